package inquest

import (
	"testing"

	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/peer"
)

// side has confirmed the ticks from first up to end, and went wrong on bad.
func side(first, end, bad int64) evidence.Side {
	s := evidence.Side{First: first}
	for t := first; t <= end; t++ {
		var p verify.Point
		if t > bad {
			p.Chains.State = uint64(bad) + 1
		}
		s.Points = append(s.Points, p)
	}
	return s
}

func TestFirstBad(t *testing.T) {
	const never, none = 99, -1
	inputs := side(0, 9, never)
	inputs.Points[9].Chains.Inputs = 1
	for name, c := range map[string]struct {
		sides []evidence.Side
		want  int64
	}{
		"all agree":          {[]evidence.Side{side(0, 9, never), side(3, 12, never)}, none},
		"the first tick":     {[]evidence.Side{side(0, 9, never), side(0, 9, 0)}, 0},
		"the last in common": {[]evidence.Side{side(0, 9, never), side(3, 12, 8)}, 8},
		"past the other":     {[]evidence.Side{side(0, 9, never), side(3, 12, 9)}, none},
		"the earliest pair":  {[]evidence.Side{side(5, 9, never), side(0, 9, 7), side(0, 4, 2)}, 2},
		"a silent side":      {[]evidence.Side{{}, side(0, 9, 4)}, none},
		"inputs alone":       {[]evidence.Side{side(0, 9, never), inputs}, 8},
	} {
		if tick, found := FirstBad(c.sides); found != (c.want != none) || found && tick != c.want {
			t.Errorf("%s: got %d, %v", name, tick, found)
		}
	}
}

func TestSource(t *testing.T) {
	const tick = 5
	of := func(id peer.ID, state, inputs uint64, snapshot string) evidence.Side {
		return evidence.Side{Peer: id, First: tick, State: []byte(snapshot), Points: []verify.Point{{}, {Chains: verify.Chains{State: state, Inputs: inputs}}}}
	}
	for name, c := range map[string]struct {
		sides     []evidence.Side
		want      peer.ID
		split, ok bool
	}{
		"the majority":          {[]evidence.Side{of(1, 7, 0, "s"), of(3, 8, 0, "s"), of(2, 8, 0, "s")}, 2, true, true},
		"a tie":                 {[]evidence.Side{of(4, 7, 0, "s"), of(3, 8, 0, "s"), of(2, 8, 0, "s"), of(1, 7, 0, "s")}, 1, true, true},
		"one lacks a state":     {[]evidence.Side{of(1, 7, 0, ""), of(2, 8, 0, "s"), of(3, 7, 0, "s")}, 3, true, true},
		"the winners do":        {[]evidence.Side{of(1, 7, 0, ""), of(2, 8, 0, "s")}, peer.None, true, false},
		"other inputs":          {[]evidence.Side{of(1, 7, 0, "s"), of(2, 8, 1, "s")}, peer.None, true, false},
		"joiners have none":     {[]evidence.Side{of(5, 7, 0, "s"), of(6, 7, 0, "s"), of(9, 8, 0, "s")}, 9, true, true},
		"but may lend a state":  {[]evidence.Side{of(5, 8, 0, "s"), of(6, 7, 0, "s"), of(9, 7, 0, "")}, 6, true, true},
		"only joiners are left": {[]evidence.Side{of(6, 7, 0, "s"), of(5, 8, 0, "s")}, 5, true, true},
		"one has no say":        {[]evidence.Side{{Peer: 1}, of(2, 8, 0, "s")}, peer.None, false, true},
	} {
		got := peer.None
		source, split, ok := Source(c.sides, tick, []peer.ID{1, 2, 3, 4, 9})
		if source != nil {
			got = source.Peer
		}
		if got != c.want || split != c.split || ok != c.ok {
			t.Errorf("%s: got peer %d, %v, %v", name, got, split, ok)
		}
	}
}
