package netns

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"os"
	"strconv"
	"time"
)

// maxInFlight bounds the packets on one direction of a link. Beyond it the kernel's queue fills, and drops the newest.
const maxInFlight = 4096

// Link describes the line between a host and its router.
type Link struct {
	Delay time.Duration // in each direction
	Loss  float64       // the share of packets that each direction drops
	MTU   int           // 0 means 1500; IPv6 needs at least 1280
}

// addDevice makes one end of a link.
func (n *namespace) addDevice(name string, link Link) *os.File {
	n.tb.Helper()
	var device *os.File
	n.Do(func() (err error) {
		device, err = openTUN(name)
		return err
	})
	n.tb.Cleanup(func() { _ = device.Close() })
	n.Run("ip", "link", "set", name, "mtu", strconv.Itoa(cmp.Or(link.MTU, 1500)), "up")
	return device
}

// carry copies packets from one device to the other, until the first device is closed.
func (l Link) carry(from, to *os.File) {
	type packet struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan packet, maxInFlight)
	defer close(inFlight)
	go func() {
		for p := range inFlight {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // a failure is a lost packet
		}
	}()
	buffer := make([]byte, 1<<16)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if rand.Float64() >= l.Loss {
			inFlight <- packet{bytes.Clone(buffer[:n]), time.Now().Add(l.Delay)}
		}
	}
}
