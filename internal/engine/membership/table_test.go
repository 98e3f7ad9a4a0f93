package membership_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/peer"
)

func key(id int) membership.Key { return membership.Key{Peer: peer.ID(id)} }

// node is one peer of the model. A log is no more than its length.
type node struct {
	table     membership.Table
	logs      []int64
	confirmed int64
	drops     map[int]int64
	dead      bool
}

// message is a vote, or else a copy of one player's log.
type message struct {
	from, to, player int
	length           int64
	vote             membership.Vote
}

func (n *node) length(k membership.Key) int64 { return n.logs[k.Peer] }

func (n *node) receive(m message) (replies []message) {
	if n.dead || n.table.Reason(key(m.from)) != 0 {
		return nil
	}
	if _, dropped := n.drops[m.player]; m.vote == nil && !dropped {
		n.logs[m.player] = max(n.logs[m.player], m.length)
	}
	for _, s := range m.vote {
		n.table.Suspect(s.Key, s.Reason)
		if n.length(s.Key) > s.Length {
			replies = append(replies, message{from: m.to, to: m.from, player: int(s.Peer), length: n.length(s.Key)})
		}
	}
	n.table.Count(key(m.from), m.vote)
	return replies
}

func (n *node) confirm() {
	for {
		known := true
		for id, length := range n.logs {
			_, dropped := n.drops[id]
			known = known && (dropped || length > n.confirmed)
		}
		if known {
			n.confirmed++
		} else if k, ok := n.table.Decide(n.confirmed, n.length); ok {
			n.drops[int(k.Peer)] = n.confirmed
		} else {
			return
		}
	}
}

// Peers die at random moments, often in the middle of a vote, on a network that loses and reorders.
func TestSurvivorsDropOnTheSameTicks(t *testing.T) {
	const ticks = 40
	for seed := range uint64(1000) {
		rng := rand.New(rand.NewPCG(seed, 0))
		nodes := make([]node, 3+rng.IntN(3))
		for i := range nodes {
			nodes[i] = node{logs: make([]int64, len(nodes)), drops: map[int]int64{}}
			for j := range nodes {
				if j != i {
					nodes[i].table.Add(key(j))
				}
			}
		}
		victims := 1 + rng.IntN(len(nodes)-2)
		survivors := nodes[victims:]
		var flight []message
		for step := 0; slices.ContainsFunc(survivors, func(n node) bool { return n.confirmed < ticks }); step++ {
			if step > 100000 {
				t.Fatalf("seed %d: the survivors are stuck", seed)
			}
			i, j := rng.IntN(len(nodes)), rng.IntN(len(nodes))
			switch n := &nodes[i]; {
			case n.dead || i == j:
			case i < victims && (rng.IntN(25) == 0 || n.logs[i] >= ticks/2):
				n.dead = true
			case nodes[j].dead && rng.IntN(4) == 0:
				n.table.Suspect(key(j), membership.Silent)
			case n.table.Reason(key(j)) == 0:
				n.logs[i] = min(n.logs[i]+1, n.confirmed+8, ticks)
				flight = append(flight, message{from: i, to: j, player: i, length: n.logs[i]})
				if n.table.Busy() {
					flight = append(flight, message{from: i, to: j, vote: n.table.Vote(n.length)})
				}
				n.confirm()
			}
			for len(flight) > rng.IntN(30) {
				at := rng.IntN(len(flight))
				m := flight[at]
				flight = slices.Delete(flight, at, at+1)
				if rng.IntN(4) > 0 {
					flight = append(flight, nodes[m.to].receive(m)...)
					nodes[m.to].confirm()
				}
			}
		}
		for _, n := range survivors {
			if len(n.drops) != victims || !maps.Equal(n.drops, survivors[0].drops) {
				t.Fatalf("seed %d: of %d leavers, one survivor dropped %v and another %v", seed, victims, n.drops, survivors[0].drops)
			}
		}
	}
}

func TestWhoMustVote(t *testing.T) {
	leaver := key(1)
	voter := key(2)
	second := key(3)
	joiner := membership.Key{Peer: 4, Start: 11}
	var table membership.Table
	for _, k := range []membership.Key{leaver, voter, second, joiner} {
		table.Add(k)
	}
	expect := func(why string, tick int64, want ...membership.Key) {
		t.Helper()
		var got []membership.Key
		for range 3 {
			if k, ok := table.Decide(tick, func(membership.Key) int64 { return 10 }); ok {
				got = append(got, k)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%s: dropped %v, want %v", why, got, want)
		}
	}
	if !table.Suspect(leaver, membership.Left) || table.Suspect(leaver, membership.Silent) || table.Reason(leaver) != membership.Left {
		t.Fatal("the first reason must stand")
	}
	table.Count(voter, membership.Vote{{Key: leaver, Length: 10}})
	expect("a member has not voted", 10)
	table.Suspect(second, membership.Silent)
	expect("the vote lacks the second suspect", 10)
	table.Count(voter, membership.Vote{{Key: leaver, Length: 10}, {Key: second, Length: 11}})
	table.Count(voter, membership.Vote{{Key: leaver, Length: 9}, {Key: second, Length: 9}}) // an old vote, late
	expect("this peer has the record", 9)
	expect("the joiner has yet to play, but may hold records", 10)
	table.Count(joiner, membership.Vote{{Key: leaver, Length: 10}, {Key: second, Length: 10}})
	expect("the voter has more of the second", 10, leaver)
	table.Forget(leaver)
	table.Forget(second)
	if table.Busy() || table.Reason(leaver) != 0 {
		t.Error("the leavers are not forgotten")
	}
}

func TestVotesOnTheWire(t *testing.T) {
	want := membership.Vote{{Key: membership.Key{Peer: 300, Start: 5}, Length: 1 << 33, Reason: membership.Parted}, {Reason: membership.Silent}}
	if got, err := membership.ParseVote(want.Append(nil)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	bad := [][]byte{
		membership.Vote{{}}.Append(nil),
		membership.Vote{{Reason: 200}}.Append(nil),
		membership.Vote{{Key: want[0].Key, Length: 4, Reason: membership.Left}}.Append(nil),
		slices.Repeat(want, 1000).Append(nil),
	}
	for one := want[:1].Append(nil); len(one) > 1; one = one[:len(one)-1] {
		bad = append(bad, one[:len(one)-1])
	}
	for i, body := range bad {
		if _, err := membership.ParseVote(body); err == nil {
			t.Errorf("bad vote %d parses", i)
		}
	}
}
