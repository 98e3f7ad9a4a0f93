package netns_test

import (
	"net"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/netns"
	"github.com/isotick/isotick/internal/testing/testkit"
)

func TestLinkDelaysPacketsAndAHostDropsTheChosenOnes(t *testing.T) {
	t.Parallel()
	internet := netns.New(t)
	sender := internet.Host(farLink, "203.0.113.1")
	receiver := internet.Host(netns.Link{}, "198.51.100.1")
	var in net.PacketConn
	var out net.Conn
	receiver.Do(func() (err error) {
		in, err = net.ListenPacket("udp", ":9000")
		return err
	})
	defer func() { _ = in.Close() }()
	sender.Do(func() (err error) {
		out, err = net.Dial("udp", "198.51.100.1:9000")
		return err
	})
	defer func() { _ = out.Close() }()
	testkit.OK(t, in.SetDeadline(time.Now().Add(testkit.Patience)))
	firstToArrive := func(packets ...string) string {
		for _, packet := range packets {
			testkit.Must(out.Write([]byte(packet)))
		}
		buffer := make([]byte, 100)
		n, _, err := in.ReadFrom(buffer)
		testkit.OK(t, err)
		return string(buffer[:n])
	}

	receiver.Drop("udp length > 10")
	start := time.Now()
	if got := firstToArrive("long", "s"); got != "s" || time.Since(start) < farLink.Delay {
		t.Errorf("%q arrived first, after %v", got, time.Since(start))
	}
	receiver.StopDropping()
	if got := firstToArrive("long", "s"); got != "long" {
		t.Errorf("with no rule, %q arrived first", got)
	}
}
