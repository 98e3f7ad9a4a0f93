package session_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

// throughTheHost runs a test on three peers of which 2 and 3 reach only peer 1, as guests who were invited do.
func throughTheHost(t *testing.T, test func(t *testing.T, a *field)) {
	for _, latency := range []time.Duration{ms, 30 * ms} {
		t.Run(fmt.Sprint(latency), func(t *testing.T) {
			inBothModes(t, 12, netsim.Link{Latency: latency}, 3, func(t *testing.T, a *field) {
				cut(a, 2, 3)
				// Every third seed puts one guest farther away.
				if a.Config.Match.Seed%3 == 2 {
					far := netsim.Link{Latency: latency + 60*ms}
					a.Net.SetLink(1, 3, far)
					a.Net.SetLink(3, 1, far)
				}
				test(t, a)
			})
		})
	}
}

// stopWhen ends each process as a game's loop would, and returns when each one ended.
func stopWhen(a *field, over func(*player) bool) map[peer.ID]time.Time {
	ended := map[peer.ID]time.Time{}
	for _, p := range a.Peers {
		p.After = func() {
			if over(p) {
				ended[p.ID] = a.Net.Now()
				leave(p)
			}
		}
	}
	a.Until(30*time.Second, func(p *player) bool { return p.Stopped })
	return ended
}

func TestGuestsWhoseOnlyPathIsTheHostGetWholeCapturesWithoutWaiting(t *testing.T) {
	throughTheHost(t, func(t *testing.T, a *field) {
		faulty := peer.ID(1 + a.Config.Match.Seed/3%3)
		for _, id := range a.Config.Owners {
			a.Join(id, func(s *setup) {
				if id == faulty {
					plant(120)(s)
				}
			})
		}
		ended := stopWhen(a, failed)
		for _, guest := range a.Peers[1:] {
			if late := ended[guest.ID].Sub(ended[1]); late > time.Second {
				t.Errorf("peer %d has its capture %v after the host", guest.ID, late)
			}
			if c := captured(t, guest); len(c.Sides) != 3 || c.Lacks != nil {
				t.Errorf("peer %d has %d sides, and lacks %q", guest.ID, len(c.Sides), c.Lacks)
			}
		}
	})
}

func TestGuestsWhoseOnlyPathIsTheHostFinishWithoutWaiting(t *testing.T) {
	throughTheHost(t, func(t *testing.T, a *field) {
		a.Game = arena.Counting(120 + kernel.Tick(a.Config.Match.Seed))
		a.JoinAll()
		ended := stopWhen(a, done)
		for _, guest := range a.Peers[1:] {
			late := ended[guest.ID].Sub(ended[1])
			if late > time.Second || guest.Hash() != a.Peers[0].Hash() {
				t.Errorf("peer %d is done %v after the host, and was told %v", guest.ID, late, guest.Told(session.PeerDropped))
			}
		}
	})
}
