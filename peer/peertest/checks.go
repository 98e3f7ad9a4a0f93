package peertest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/isotick/isotick/peer"
)

var checks = []check{
	{"Identity", identity},
	{"Addressing", addressing},
	{"Sizes", sizes},
	{"Order", order},
	{"Buffers", buffers},
	{"Refusals", refusals},
	{"Backpressure", backpressure},
	{"DatagramFlood", datagramFlood},
}

var (
	lanes         = []peer.Lane{peer.Datagram, peer.Reliable, peer.Bulk}
	reliableLanes = lanes[1:]
)

// payload returns bytes that differ with n and size.
func payload(n, size int) []byte {
	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[:], uint64(n)<<32|uint64(size))
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(seed).Read(data)
	return data
}

// expect compares a message with the one that is due.
func expect(m peer.Message, from peer.Transport, lane peer.Lane, data []byte) error {
	switch {
	case m.From != from.Self():
		return fmt.Errorf("a message came from peer %d when one from peer %d was due", m.From, from.Self())
	case m.Lane != lane:
		return fmt.Errorf("a message came on the %v lane when one on the %v lane was due", m.Lane, lane)
	case !bytes.Equal(m.Data, data):
		return fmt.Errorf("the %v lane lost, repeated, reordered or changed a message: got %d bytes (%.8x), want %d (%.8x)",
			lane, len(m.Data), m.Data, len(data), data)
	}
	return nil
}

// carry sends data from a buffer that it then overwrites, and returns the message once it has come and is right.
// It repeats a datagram until one arrives, and passes over late copies of earlier datagrams.
func (r *rig) carry(from, to peer.Transport, lane peer.Lane, data []byte, earlier ...[]byte) (peer.Message, error) {
	var got peer.Message
	tries := 0
	err := r.until(fmt.Sprintf("%d bytes on the %v lane from peer %d to %d", len(data), lane, from.Self(), to.Self()), func() (bool, error) {
		tries++
		resend := lane == peer.Datagram && tries%10 == 0
		if tries == 1 || resend {
			buf := bytes.Clone(data)
			if err := r.send(from, to, lane, buf); err != nil {
				return false, err
			}
			clear(buf)
		}
		for {
			var ok bool
			got, ok = to.Receive()
			if !ok {
				return false, nil
			}
			if got.Lane != peer.Datagram || !slices.ContainsFunc(earlier, func(e []byte) bool { return bytes.Equal(e, got.Data) }) {
				return true, expect(got, from, lane, data)
			}
		}
	})
	return got, err
}

func identity(r *rig) error {
	var seen []peer.ID
	for _, t := range r.ends {
		if t.Self() == peer.None || slices.Contains(seen, t.Self()) {
			return fmt.Errorf("a transport's Self is %d; each needs its own ID, from 1 up", t.Self())
		}
		seen = append(seen, t.Self())
		if m, ok := t.Receive(); ok {
			return fmt.Errorf("peer %d received %d bytes before anything was sent", t.Self(), len(m.Data))
		}
	}
	return nil
}

// addressing sends on each lane between each pair. A message that goes to the wrong peer shows when that peer next receives.
func addressing(r *rig) error {
	earlier := make([][][]byte, len(r.ends)) // by receiver
	n := 0
	for _, lane := range lanes {
		for i, from := range r.ends {
			for j, to := range r.ends {
				if i == j {
					continue
				}
				n++
				data := payload(n, 24)
				if _, err := r.carry(from, to, lane, data, earlier[j]...); err != nil {
					return err
				}
				earlier[j] = append(earlier[j], data)
			}
		}
	}
	return nil
}

func sizes(r *rig) error {
	var earlier [][]byte
	for _, lane := range lanes {
		list := []int{0, 1, peer.MaxDatagram}
		if lane != peer.Datagram {
			list = append(list, 1<<16+1, peer.MaxMessage)
		}
		for _, size := range list {
			data := payload(int(lane), size)
			if _, err := r.carry(r.a, r.b, lane, data, earlier...); err != nil {
				return err
			}
			if lane == peer.Datagram {
				earlier = append(earlier, data)
			}
		}
	}
	return nil
}

// order runs both reliable lanes in both directions at once.
func order(r *rig) error {
	const count, burst = 200, 20
	message := func(side int, lane peer.Lane, n int) []byte { return payload(n<<3|int(lane)<<1|side, 4+n*37%1500) }
	var sent, got [2][3]int // by sender and lane
	pair := [2]peer.Transport{r.a, r.b}
	return r.until("a run of reliable messages", func() (bool, error) {
		for side, from := range pair {
			to := pair[1-side]
			for _, lane := range reliableLanes {
				for range min(burst, count-sent[side][lane]) {
					err := from.Send(to.Self(), lane, message(side, lane, sent[side][lane]))
					if errors.Is(err, peer.ErrBusy) {
						break
					}
					if err != nil {
						return false, fmt.Errorf("sending on the %v lane: %w", lane, err)
					}
					sent[side][lane]++
				}
			}
			for m, ok := to.Receive(); ok; m, ok = to.Receive() {
				if !slices.Contains(reliableLanes, m.Lane) {
					return false, fmt.Errorf("a reliable message came on the %v lane", m.Lane)
				}
				if err := expect(m, from, m.Lane, message(side, m.Lane, got[side][m.Lane])); err != nil {
					return false, err
				}
				got[side][m.Lane]++
			}
		}
		return got == [2][3]int{{0, count, count}, {0, count, count}}, nil
	})
}

// buffers holds a received message while others come and go.
func buffers(r *rig) error {
	first := payload(1, 100)
	second := payload(2, 100)
	reply := payload(3, 100)
	held, err := r.carry(r.a, r.b, peer.Reliable, first)
	if err != nil {
		return err
	}
	if err := r.send(r.a, r.b, peer.Reliable, second); err != nil {
		return err
	}
	if _, err := r.carry(r.b, r.a, peer.Reliable, reply); err != nil {
		return err
	}
	if !bytes.Equal(held.Data, first) {
		return errors.New("a message's Data changed before the next Receive")
	}
	return nil
}

func refusals(r *rig) error {
	huge := make([]byte, peer.MaxMessage+1)
	for _, bad := range []struct {
		what string
		to   peer.ID
		lane peer.Lane
		size int
	}{
		{"a datagram over MaxDatagram", r.b.Self(), peer.Datagram, peer.MaxDatagram + 1},
		{"a reliable message over MaxMessage", r.b.Self(), peer.Reliable, len(huge)},
		{"a bulk message over MaxMessage", r.b.Self(), peer.Bulk, len(huge)},
		{"a lane that does not exist", r.b.Self(), peer.Bulk + 1, 1},
		{"a message to peer.None", peer.None, peer.Reliable, 1},
	} {
		err := r.a.Send(bad.to, bad.lane, huge[:bad.size])
		if err == nil {
			return fmt.Errorf("%s was accepted; Send must return an error", bad.what)
		}
		if errors.Is(err, peer.ErrBusy) {
			return fmt.Errorf("%s got ErrBusy, which invites endless retries; return another error", bad.what)
		}
	}
	for _, lane := range reliableLanes {
		if _, err := r.carry(r.a, r.b, lane, payload(0, 8)); err != nil {
			return fmt.Errorf("after refused messages: %w", err)
		}
	}
	return nil
}

// backpressure fills each lane while nobody receives. Exactly what Send accepted must then arrive.
func backpressure(r *rig) error {
	const size, most = 64 << 10, 1024
	var sent, got [3]int
	// Bulk goes first, to show that it cannot use up the Reliable lane's room.
	for _, lane := range []peer.Lane{peer.Bulk, peer.Reliable} {
		// Time passes between the bursts, so that a receiver with an unbounded queue is caught too.
		for busy := 0; busy < 25; {
			err := r.a.Send(r.b.Self(), lane, payload(sent[lane], size))
			switch {
			case errors.Is(err, peer.ErrBusy) && sent[lane] == 0:
				return fmt.Errorf("the empty %v lane is busy; each lane needs its own queue", lane)
			case errors.Is(err, peer.ErrBusy):
				busy++
				r.Advance(step)
			case err != nil:
				return fmt.Errorf("filling the %v lane gave an error other than ErrBusy: %w", lane, err)
			case sent[lane] == most:
				return fmt.Errorf("the %v lane took %d MiB that nobody received; bound it and return ErrBusy", lane, most*size>>20)
			default:
				sent[lane]++
				busy = 0
			}
		}
	}
	err := r.until("the messages that Send accepted", func() (bool, error) {
		for m, ok := r.b.Receive(); ok; m, ok = r.b.Receive() {
			if !slices.Contains(reliableLanes, m.Lane) || got[m.Lane] == sent[m.Lane] {
				return false, fmt.Errorf("the %v lane delivered a message that Send did not accept", m.Lane)
			}
			if err := expect(m, r.a, m.Lane, payload(got[m.Lane], size)); err != nil {
				return false, err
			}
			got[m.Lane]++
		}
		return got == sent, nil
	})
	if err != nil {
		return err
	}
	for _, lane := range reliableLanes {
		if _, err := r.carry(r.a, r.b, lane, payload(0, 8)); err != nil {
			return fmt.Errorf("after ErrBusy: %w", err)
		}
	}
	return nil
}

// datagramFlood sends far more than any link carries, while nobody receives. Send must not block, and the lane must recover.
func datagramFlood(r *rig) error {
	const count = 20_000
	hello, flood := payload(0, 40), payload(1, 40)
	if _, err := r.carry(r.a, r.b, peer.Datagram, hello); err != nil {
		return err
	}
	for range count {
		if err := r.a.Send(r.b.Self(), peer.Datagram, flood); err != nil && !errors.Is(err, peer.ErrBusy) {
			return fmt.Errorf("a flood of datagrams gave an error other than ErrBusy: %w", err)
		}
	}
	_, err := r.carry(r.a, r.b, peer.Datagram, payload(2, 40), hello, flood)
	return err
}
