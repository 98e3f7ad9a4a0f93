package session_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

// TestOnlyLeaversAreDropped is the chaos simulation on a network that works. There a timeout cannot be put down to a
// fault, so it shows that the peers waited for each other in a circle.
func TestOnlyLeaversAreDropped(t *testing.T) {
	for _, seed := range seedsToPlay(t, seedCount(40, 5000), 745, 8180) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := newChaos(t, seed)
			c.playCalmly()
			if err := errors.Join(c.recovers(), c.together(), c.onlyLeaversDropped(), c.safe()); err != nil {
				t.Error(err)
			}
		})
	}
}

// playCalmly has peers come and go around a desync. Peer 1 stays, so that there is always a match to return to.
func (c *chaos) playCalmly() {
	c.Net.SetAll(netsim.Link{Latency: c.upTo(80 * ms), Jitter: c.upTo(30 * ms), Loss: c.r.Float64() / 10, Duplicate: 0.05})
	c.Config.Timeout, c.Config.MaxEvidence, c.Config.Repairs = 0, 0, 50
	c.planted = kernel.Tick((2 + c.r.IntN(3)) * c.Game.TickRate)
	for id := peer.ID(1); id < c.late; id++ {
		c.start(id)
	}
	c.Run(1500 * ms)
	for range 12 {
		id := c.ids[1+c.r.IntN(len(c.ids)-1)]
		switch p := c.live[id]; {
		case p == nil || c.chance(3):
			if p != nil && c.chance(2) {
				_ = p.Close()
			}
			c.start(id)
		case c.chance(3):
			p.Sleep(c.upTo(time.Second))
		case c.chance(2):
			c.Net.Reset(1, id)
		default:
			c.live[1].Pause()
			c.Run(c.upTo(time.Second))
			c.live[1].Unpause()
		}
		c.Run(c.upTo(600 * ms))
	}
}

func (c *chaos) onlyLeaversDropped() error {
	for _, p := range c.live {
		if p.Err != nil {
			return fmt.Errorf("peer %d: %w", p.ID, p.Err)
		}
	}
	for _, n := range c.live[1].Told(session.PeerDropped) {
		if n.Reason != session.Left && n.Reason != session.Restarted {
			return fmt.Errorf("%v; peer 1 was told %v", n, c.live[1].Seen)
		}
	}
	return nil
}
