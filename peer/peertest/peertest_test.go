package peertest

import (
	"bytes"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

type (
	sendFunc    func(to peer.ID, lane peer.Lane, data []byte) error
	receiveFunc func() (peer.Message, bool)
)

// broken is a sound transport with one of its methods replaced.
type broken struct {
	peer.Transport
	send    sendFunc
	receive receiveFunc
}

func (b *broken) Send(to peer.ID, lane peer.Lane, data []byte) error { return b.send(to, lane, data) }
func (b *broken) Receive() (peer.Message, bool)                      { return b.receive() }

// onSend and onReceive make a fault from a replacement that can call the sound method.
func onSend(f func(t peer.Transport, to peer.ID, lane peer.Lane, data []byte) error) func(*broken) {
	return func(b *broken) {
		b.send = func(to peer.ID, lane peer.Lane, data []byte) error { return f(b.Transport, to, lane, data) }
	}
}

func onReceive(change func(*peer.Message)) func(*broken) {
	return func(b *broken) {
		b.receive = func() (peer.Message, bool) {
			m, ok := b.Transport.Receive()
			change(&m)
			return m, ok
		}
	}
}

func TestEachFaultIsCaught(t *testing.T) {
	release := make(chan struct{})
	t.Cleanup(func() { close(release) })
	const garbled = "lost, repeated, reordered or changed"
	for _, c := range []struct {
		name, check, want string
		queue             int
		fault             func(*broken)
	}{
		{"wrong sender", "Addressing", "came from peer 9", 0, onReceive(func(m *peer.Message) { m.From = 9 })},
		{"wrong lane", "Addressing", "came on the reliable lane", 0, onReceive(func(m *peer.Message) { m.Lane = min(m.Lane, peer.Reliable) })},
		{"truncates", "Sizes", garbled, 0, onReceive(func(m *peer.Message) { m.Data = m.Data[:min(len(m.Data), 1<<16)] })},
		{"panics", "Identity", "panicked", 0, onReceive(func(m *peer.Message) { _ = m.Data[0] })},
		{"unbounded", "Backpressure", "bound it", 1 << 30, func(*broken) {}},
		{"broadcasts", "Addressing", garbled, 0, onSend(func(t peer.Transport, to peer.ID, lane peer.Lane, data []byte) error {
			_ = t.Send(6-to-t.Self(), lane, data)
			return t.Send(to, lane, data)
		})},
		{"drops empty messages", "Sizes", "for 0 bytes", 0, onSend(func(t peer.Transport, to peer.ID, lane peer.Lane, data []byte) error {
			if len(data) == 0 {
				return nil
			}
			return t.Send(to, lane, data)
		})},
		{"repeats", "Order", garbled, 0, onSend(func(t peer.Transport, to peer.ID, lane peer.Lane, data []byte) error {
			if len(data) == 4+37*9 {
				_ = t.Send(to, lane, data)
			}
			return t.Send(to, lane, data)
		})},
		{"hides errors", "Refusals", "was accepted", 0, onSend(func(t peer.Transport, to peer.ID, lane peer.Lane, data []byte) error {
			_ = t.Send(to, lane, data)
			return nil
		})},
		{"blocks when full", "Backpressure", "blocked", 0, onSend(func(t peer.Transport, to peer.ID, lane peer.Lane, data []byte) error {
			err := t.Send(to, lane, data)
			if errors.Is(err, peer.ErrBusy) {
				<-release
				return errors.New("released")
			}
			return err
		})},
		{"keeps data", "Addressing", garbled, 0, func(b *broken) {
			var kept []func()
			b.send = func(to peer.ID, lane peer.Lane, data []byte) error {
				for _, send := range kept {
					send()
				}
				kept = []func(){func() { _ = b.Transport.Send(to, lane, data) }}
				return nil
			}
		}},
		{"shares one buffer", "Buffers", "Data changed", 0, func(b *broken) {
			var last []byte
			onReceive(func(m *peer.Message) {
				m.Data = bytes.Clone(m.Data)
				last = m.Data
			})(b)
			b.send = func(to peer.ID, lane peer.Lane, data []byte) error {
				copy(last, data)
				return b.Transport.Send(to, lane, data)
			}
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			sim := netsim.New(1, netsim.Link{Latency: 5 * time.Millisecond, Queue: c.queue})
			n := Network{Advance: sim.Advance}
			if c.want == "blocked" {
				n.Blocked = 100 * time.Millisecond
			}
			for id := peer.ID(1); id <= 3; id++ {
				sound := sim.Endpoint(id)
				b := &broken{sound, sound.Send, sound.Receive}
				c.fault(b)
				n.Transports = append(n.Transports, b)
			}
			var err error
			for _, check := range checks {
				if check.name == c.check {
					err = check.on(n)
				}
			}
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s gave %v, want an error with %q", c.check, err, c.want)
			}
		})
	}
}

// t.Fatal in a transport or in Advance ends the goroutine in this way.
func TestAnExitIsReportedAndHangsNothing(t *testing.T) {
	sim := netsim.New(1, netsim.Link{Latency: time.Second})
	n := Network{Transports: []peer.Transport{sim.Endpoint(1), sim.Endpoint(2)}, Advance: func(time.Duration) { runtime.Goexit() }}
	testkit.WantError(t, check{"Sizes", sizes}.on(n), "t.Fatal")
}
