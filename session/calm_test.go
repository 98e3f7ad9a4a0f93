package session_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

// TestOnlyLeaversAreDropped is the chaos simulation on a network that works. There a timeout cannot be put down to a
// fault, so any timeout shows that the peers waited for each other in a circle.
func TestOnlyLeaversAreDropped(t *testing.T) {
	playSeeds(t, testkit.SeedCount(40, 5000), func(c *chaos) error {
		c.playCalmly()
		return errors.Join(c.checkRecovery(), c.checkAgreement(), c.checkMail(), c.checkOnlyLeaversDropped(), c.untold, c.checkSafety())
	})
}

// playCalmly has peers come and go around a desync. Peer 1 stays, so that there is always a match to return to.
func (c *chaos) playCalmly() {
	c.Net.SetAll(netsim.Link{
		Latency:   c.upTo(80 * ms),
		Jitter:    c.upTo(30 * ms),
		Loss:      c.random.Float64() / 10,
		Duplicate: 0.05,
		Bandwidth: c.bandwidth,
	})
	c.Config.Timeout, c.Config.MaxEvidence = 0, 0 // the defaults
	c.Config.Repairs = 50
	c.desyncTick = kernel.Tick((2 + c.random.IntN(3)) * c.Game.TickRate)
	for id := peer.ID(1); id < c.latecomer; id++ {
		c.start(id)
	}
	c.Run(1500 * ms)
	for range 12 {
		c.chatter()
		c.disturbCalmly(pick(c.random, c.ids[1:]...))
		c.Run(c.upTo(600 * ms))
	}
}

// disturbCalmly does something to a peer that is no reason for a timeout.
func (c *chaos) disturbCalmly(id peer.ID) {
	p := c.latest[id]
	if p == nil || c.oneIn(3) {
		if p != nil && c.oneIn(2) {
			leave(p.player)
		}
		c.start(id)
		return
	}
	switch {
	case c.oneIn(4):
		pick(c.random, jumpClock, refuseSends)(c, p, 1)
	case c.oneIn(3):
		p.Sleep(c.upTo(time.Second))
	case c.oneIn(2):
		c.Net.Reset(1, id)
	default:
		pauseBriefly(c, c.latest[1], id)
	}
}

func (c *chaos) checkOnlyLeaversDropped() error {
	for _, p := range c.latest {
		if p.Err != nil {
			return fmt.Errorf("peer %d: %w", p.ID, p.Err)
		}
	}
	for _, n := range c.latest[1].Told(session.PeerDropped) {
		if n.Reason != session.Left && n.Reason != session.Restarted {
			return fmt.Errorf("%v; peer 1 was told %v", n, c.latest[1].Seen)
		}
	}
	return nil
}
