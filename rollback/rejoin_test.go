package rollback_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// Both stays of the seat hold a button, and a deep rollback passes from one to the other on every frame.
func TestTicksRunAgainAcrossARejoinGetEachStaysInput(t *testing.T) {
	a := match(t, 1, rollback.Options{Stress: 120}, netsim.Link{Latency: 20 * ms}, arena.Owners(2)...)
	const leaves = 200
	a.Input = func(_ kernel.Seat, tick kernel.Tick) uint16 { return 1 + uint16(min(tick/(leaves+15), 1)) }
	one, two := a.Join(1), a.Join(2)
	a.Reach(leaves, 5*time.Second)
	two.Stopped = true
	a.Join(2)
	a.Run(6 * time.Second)
	left, joined := one.Told(session.PeerDropped), one.Told(session.PeerJoined)
	testkit.OK(t, one.Err)
	if len(left) != 1 || len(joined) != 1 || joined[0].Tick-left[0].Tick > 100 {
		t.Fatalf("the rollbacks do not span both stays; peer 1 was told %v", one.Seen)
	}
	a.Check()
}
