package join_test

import (
	"testing"

	"github.com/isotick/isotick/internal/engine/join"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/spectate"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/matchtest"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

// newGate returns peer 1's gate on tick 300 of a match for three players, in which seats 2 and 3 are empty. It admits peers
// with even IDs.
func newGate(t *testing.T) *join.Gate {
	node := matchtest.NewNode(t, netsim.New(1, netsim.Link{}).Endpoint(1), 1, 2, peer.None, peer.None).Start()
	node.Play(300)
	return join.NewGate(join.Config{
		Match:      node.Match,
		Pacer:      node.Pacer,
		MaxPlayers: 3,
		Admit:      func(id peer.ID, _ seats.Set) bool { return id%2 == 0 },
	})
}

func TestVetSaysWhoMayWatchAndWhoMayPlay(t *testing.T) {
	g := newGate(t)
	g.Match.Ban(6)
	for name, c := range map[string]struct {
		id     peer.ID
		wanted seats.Set
		want   spectate.Verdict
	}{
		"a spectator that Admit lets in": {4, seats.Set{}, spectate.Accepted},
		"a spectator that Admit refuses": {5, seats.Set{}, spectate.NotAdmitted},
		"a latecomer that Admit lets in": {4, seats.Of(2), spectate.Accepted},
		"a latecomer that Admit refuses": {5, seats.Of(2), spectate.NotAdmitted},
		"a seat that another holds":      {4, seats.Of(1, 2), spectate.SeatsTaken},
		"a seat that the match lacks":    {4, seats.Of(9), spectate.NotAdmitted},
		"an owner that returns":          {2, seats.Of(1), spectate.Accepted},
		"a banned peer, even to watch":   {6, seats.Set{}, spectate.Banned},
	} {
		if got := g.Vet(c.id, c.wanted); got != c.want {
			t.Errorf("%s: got verdict %d, want %d", name, got, c.want)
		}
	}
}

func TestSponsorStartsTheJoinerTwiceItsLagAhead(t *testing.T) {
	g := newGate(t)
	if g.Sponsor(4, &spectate.Request{Nonce: 7, Seats: seats.Of(2), Tick: 100}) {
		t.Error("a joiner that is 200 ticks behind was sponsored")
	}
	request := spectate.Request{Nonce: 7, Seats: seats.Of(2), Tick: 290, Window: 8}
	if !g.Sponsor(4, &request) || g.Sponsor(8, &request) {
		t.Fatal("the gate must take one order at a time")
	}
	r := wire.NewReader(g.TakeOrder().Append(nil))
	want := join.Order{Peer: 4, Nonce: 7, Seats: seats.Of(2), Lead: 2*10 + 12, Window: 8}
	if got := join.ReadOrder(&r); got != want || g.TakeOrder() != nil {
		t.Errorf("the order is %+v, want %+v", got, want)
	}
}

func TestOfTwoOrdersForOneSeatTheFirstWins(t *testing.T) {
	g := newGate(t)
	member, added := g.Decide(&join.Order{Peer: 4, Nonce: 7, Seats: seats.Of(2), Lead: 20}, 300)
	if !added || member.Start != 321 || g.Match.Owners[2] != 4 {
		t.Fatalf("the first order gave %+v, and the owners are %v", member, g.Match.Owners)
	}
	if rival, _ := g.Decide(&join.Order{Peer: 8, Nonce: 9, Seats: seats.Of(2)}, 300); rival != nil {
		t.Error("the seat was given twice")
	}
	if fourth, _ := g.Decide(&join.Order{Peer: 8, Nonce: 9, Seats: seats.Of(3)}, 300); fourth != nil {
		t.Error("a full match took another player")
	}
}

func TestOwnerReturnsOnlyAfterItsDrop(t *testing.T) {
	g := newGate(t)
	order := join.Order{Peer: 2, Nonce: 7, Seats: seats.Of(1)}
	old := g.Match.Other(2)
	old.Reason = membership.Restarted
	old.Drop(305)
	if early, _ := g.Decide(&order, 304); early != nil {
		t.Error("the peer plays twice on tick 304")
	}
	if _, added := g.Decide(&order, 305); !added {
		t.Error("the peer cannot return")
	}
}

func TestFeedDecidesTheOrdersOfItsTicks(t *testing.T) {
	g := newGate(t)
	g.Match.Fed = 400
	if member, _ := g.Decide(&join.Order{Peer: 4, Nonce: 7, Seats: seats.Of(2)}, 300); member != nil {
		t.Error("a follower admitted a peer that its feed does not know")
	}
}
