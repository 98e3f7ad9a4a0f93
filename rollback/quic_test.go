package rollback_test

import (
	"errors"
	"net"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/lossy"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// quitBit in an input ends the match, so the test decides when, and no length has to outlast a slow machine.
const quitBit = 1 << 15

// quicGame folds every input of every tick into its state.
var quicGame = kernel.Game[uint64, uint16]{
	Name: "fold", Version: "1", TickRate: 120,
	Init: func(sum *uint64, m kernel.Match) error { *sum = m.Seed; return nil },
	Step: func(sum *uint64, f *kernel.Frame[uint16]) {
		for _, in := range f.Inputs {
			*sum = *sum*31 + uint64(in)
			if in&quitBit != 0 {
				f.End()
			}
		}
	},
}

var quicMatch = kernel.Match{Seats: 2, Seed: 7}

// quicPlayer is one machine: a session, over QUIC, over a bad socket.
type quicPlayer struct {
	*session.Session[uint64, uint16]
	socket   *lossy.Conn
	endpoint *quicnet.Endpoint
	given    []uint16 // by tick
	quit     bool
	cutOff   bool // by the latest notice
}

func newQUICPlayer(t *testing.T, id peer.ID) *quicPlayer {
	t.Helper()
	conn, err := net.ListenPacket("udp4", "127.0.0.1:0")
	testkit.OK(t, err)
	p := &quicPlayer{socket: lossy.Wrap(conn, lossy.Config{Latency: 15 * ms, Jitter: 3 * ms, Loss: 0.1, Seed: uint64(id)})}
	p.endpoint, err = quicnet.Listen(quicnet.Config{Self: id, Conn: p.socket, Linger: -1})
	if err != nil {
		t.Fatal(errors.Join(err, p.socket.Close()))
	}
	t.Cleanup(func() {
		if err := p.endpoint.Close(); err != nil {
			t.Error(err)
		}
	})
	p.Session, err = rollback.New(quicGame, session.Config[uint64, uint16]{
		Match: quicMatch, Owners: []peer.ID{1, 2}, Transport: p.endpoint,
		Timeout: time.Minute, // the blackout lasts until both have noticed it, however slow the machine
		Input: func(seat kernel.Seat, tick kernel.Tick) uint16 {
			in := uint16(tick/3) * uint16(seat+1) % quitBit
			if p.quit {
				in |= quitBit
			}
			p.given = append(p.given, in)
			return in
		},
	}, rollback.Options{Delay: 1})
	testkit.OK(t, err)
	return p
}

func (p *quicPlayer) frame(t *testing.T) {
	t.Helper()
	if err := p.Update(time.Now()); err != nil {
		t.Fatalf("peer %d: %v", p.endpoint.Self(), err)
	}
	for _, n := range p.Notices() {
		switch n.Kind {
		case session.LinkInterrupted, session.LinkResumed:
			p.cutOff = n.Kind == session.LinkInterrupted
		case session.PeerDropped:
			t.Fatalf("peer %d was told that %v", p.endpoint.Self(), n)
		}
	}
}

// Each phase waits for its effect and not for a time.
func TestMatchOverQUICOutlivesABlackout(t *testing.T) {
	a, b := newQUICPlayer(t, 1), newQUICPlayer(t, 2)
	testkit.OK(t, errors.Join(a.endpoint.AddPeer(b.endpoint.Peer()), b.endpoint.AddPeer(a.endpoint.Peer())))
	playUntil := func(what string, reached func(*quicPlayer) bool) {
		t.Helper()
		giveUp := time.Now().Add(time.Minute)
		for !reached(a) || !reached(b) {
			if time.Now().After(giveUp) {
				t.Fatalf("gave up waiting for %s, on ticks %d and %d", what, a.Confirmed(), b.Confirmed())
			}
			a.frame(t)
			b.frame(t)
			time.Sleep(4 * ms)
		}
	}

	// Loss comes first, because it shrinks QUIC's window, which makes a blackout hard to recover from.
	playUntil("play and rollbacks under loss", func(p *quicPlayer) bool {
		return p.Confirmed() >= 60 && p.Stats().Rollbacks > 0 && !p.cutOff
	})

	a.socket.SetBlackout(true)
	b.socket.SetBlackout(true)
	playUntil("the interruption, in the session and in the transport", func(p *quicPlayer) bool {
		link, _ := p.endpoint.Status(3 - p.endpoint.Self())
		return p.cutOff && link.State == quicnet.Interrupted
	})

	stalledOn := max(a.Tick(), b.Tick())
	a.socket.SetBlackout(false)
	b.socket.SetBlackout(false)
	playUntil("the resumption and more play", func(p *quicPlayer) bool { return !p.cutOff && p.Confirmed() >= stalledOn+30 })

	a.quit = true
	playUntil("the end", (*quicPlayer).Done)

	forward, err := kernel.New(quicGame, quicMatch)
	testkit.OK(t, err)
	for tick := 0; tick < min(len(a.given), len(b.given)) && !forward.Ended(); tick++ {
		forward.Step([]uint16{a.given[tick], b.given[tick]})
	}
	for _, p := range []*quicPlayer{a, b} {
		if !forward.Ended() || p.Confirmed() != forward.Tick() || p.Hash() != forward.Hash() {
			t.Errorf("peer %d ends on tick %d with hash %016x, and the forward run stops on tick %d with %016x (ended: %v)",
				p.endpoint.Self(), p.Confirmed(), p.Hash(), forward.Tick(), forward.Hash(), forward.Ended())
		}
	}
}
