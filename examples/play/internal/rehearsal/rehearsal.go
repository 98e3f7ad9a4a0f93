// Package rehearsal plays a view through the rollbacks of a slow link, for the tests of the views.
package rehearsal

import (
	"testing"
	"time"

	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
	"github.com/isotick/isotick/view"
)

// Rollbacks plays two peers on a slow link for a few seconds. It calls watch once with the first peer's session, and the function that
// watch returns after each of that session's updates.
func Rollbacks[S, I any](t *testing.T, g kernel.Game[S, I], m kernel.Match, input func(kernel.Seat, kernel.Tick) I,
	watch func(view.Match[S]) func(now time.Time),
) {
	const frame = time.Second / 60
	network := netsim.New(1, netsim.Link{Latency: 100 * time.Millisecond})
	owners := []peer.ID{1, 2}
	var peers []*session.Session[S, I]
	for _, id := range owners {
		config := session.Config[S, I]{Match: m, Owners: owners, Transport: network.Endpoint(id), Input: input}
		peers = append(peers, testkit.Must(rollback.New(g, config, rollback.Options{})))
	}
	observe := watch(peers[0])
	for range 6 * time.Second / frame {
		network.Advance(frame)
		for _, p := range peers {
			testkit.OK(t, p.Update(network.Now()))
		}
		observe(network.Now())
	}
}

// Stride measures the furthest that a point moves from one frame to the next.
type Stride struct {
	Longest float64
	last    *geom.Vec
}

// Add takes the point's place in the next frame.
func (s *Stride) Add(at geom.Vec) {
	if s.last != nil {
		s.Longest = max(s.Longest, at.Sub(*s.last).Len())
	}
	s.last = &at
}
