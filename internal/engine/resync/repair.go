package resync

import (
	"cmp"
	"slices"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/peer"
)

// DecideRepair reports whether the match survives the desync in a capture, and if so begins the next epoch. source is the
// side that all go on from. It is nil if the players that remain agree, since only a peer that has left was different.
func (r *Resync) DecideRepair(c *capture.Contents) (source *capture.Side, survives bool) {
	if r.Match.Epoch >= int64(r.Port.Terms.Repairs) {
		return nil, false
	}
	remaining := slices.DeleteFunc(slices.Clone(c.Sides), func(s capture.Side) bool {
		return s.Peer != r.Port.Self && r.Match.Other(s.Peer) == nil
	})
	var voters []peer.ID
	for _, member := range r.Match.Members {
		if member.Plays(c.Tick) {
			voters = append(voters, member.Key.Peer)
		}
	}
	source, survives = Source(remaining, c.Tick, voters)
	if survives {
		r.Match.Epoch++
		r.inbox.advance()
		r.inbox.keepOnly(r.Network.Peers())
	}
	return source, survives
}

// Source chooses the side that a repair goes on from. It is of the largest group that agrees after the tick, and of equal
// groups that with the lowest peer ID. Only the voters count, who played that tick, because a joiner's side may reach some
// peers and not others.
//
// With one group there is nothing to repair, and the source is nil. There can be no repair if the inputs differed, or if
// nobody in the winning group still has the state.
func Source(sides []capture.Side, tick int64, voters []peer.ID) (source *capture.Side, ok bool) {
	groups := groupSides(sides, tick, voters)
	if len(groups) < 2 {
		return nil, true
	}
	winner := &groups[0]
	for i := range groups {
		if groups[i].chains.Inputs != winner.chains.Inputs {
			return nil, false
		}
		if groups[i].votes > winner.votes {
			winner = &groups[i]
		}
	}
	for _, side := range winner.sides {
		if side.HasStateAfter(tick) {
			return side, true
		}
	}
	return nil, false
}

// group is the sides that agree after a tick.
type group struct {
	chains hashchain.Chains
	sides  []*capture.Side
	votes  int
}

// groupSides groups the sides that have confirmed a tick. Groups, and the sides in each, are in the order that breaks ties:
// voters first, and then by peer ID.
func groupSides(sides []capture.Side, tick int64, voters []peer.ID) []group {
	rank := func(s capture.Side) int {
		if slices.Contains(voters, s.Peer) {
			return int(s.Peer)
		}
		return int(s.Peer) + 1<<16
	}
	sides = slices.SortedFunc(slices.Values(sides), func(a, b capture.Side) int { return cmp.Compare(rank(a), rank(b)) })
	var groups []group
	for i := range sides {
		side := &sides[i]
		point, confirmed := side.Point(tick + 1)
		if !confirmed {
			continue
		}
		at := slices.IndexFunc(groups, func(g group) bool { return g.chains == point.Chains })
		if at < 0 {
			at = len(groups)
			groups = append(groups, group{chains: point.Chains})
		}
		groups[at].sides = append(groups[at].sides, side)
		if slices.Contains(voters, side.Peer) {
			groups[at].votes++
		}
	}
	return groups
}
