package resync

import (
	"testing"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/peer"
)

// side has confirmed the ticks from first up to end, and went wrong on bad.
func side(first, end, bad int64) capture.Side {
	s := capture.Side{First: first}
	for t := first; t <= end; t++ {
		var p hashchain.Point
		if t > bad {
			p.Chains.State = uint64(bad) + 1
		}
		s.Points = append(s.Points, p)
	}
	return s
}

func TestFirstBadIsTheEarliestDifferenceBetweenAnyTwoSides(t *testing.T) {
	const never, none = 99, -1
	inputs := side(0, 9, never)
	inputs.Points[9].Chains.Inputs = 1
	for name, c := range map[string]struct {
		sides []capture.Side
		want  int64
	}{
		"all agree":          {[]capture.Side{side(0, 9, never), side(3, 12, never)}, none},
		"the first tick":     {[]capture.Side{side(0, 9, never), side(0, 9, 0)}, 0},
		"the last in common": {[]capture.Side{side(0, 9, never), side(3, 12, 8)}, 8},
		"past the other":     {[]capture.Side{side(0, 9, never), side(3, 12, 9)}, none},
		"the earliest pair":  {[]capture.Side{side(5, 9, never), side(0, 9, 7), side(0, 4, 2)}, 2},
		"a silent side":      {[]capture.Side{{}, side(0, 9, 4)}, none},
		"inputs alone":       {[]capture.Side{side(0, 9, never), inputs}, 8},
	} {
		if tick, found := FirstBad(c.sides); found != (c.want != none) || found && tick != c.want {
			t.Errorf("%s: got %d, %v", name, tick, found)
		}
	}
}

func TestSourceIsOfTheLargestGroupOfVoters(t *testing.T) {
	const tick = 5
	of := func(id peer.ID, state, inputs uint64, snapshot string) capture.Side {
		return capture.Side{Peer: id, First: tick, State: []byte(snapshot), Points: []hashchain.Point{{}, {Chains: hashchain.Chains{State: state, Inputs: inputs}}}}
	}
	for name, c := range map[string]struct {
		sides []capture.Side
		want  peer.ID
		ok    bool
	}{
		"the majority":          {[]capture.Side{of(1, 7, 0, "s"), of(3, 8, 0, "s"), of(2, 8, 0, "s")}, 2, true},
		"a tie":                 {[]capture.Side{of(4, 7, 0, "s"), of(3, 8, 0, "s"), of(2, 8, 0, "s"), of(1, 7, 0, "s")}, 1, true},
		"one lacks a state":     {[]capture.Side{of(1, 7, 0, ""), of(2, 8, 0, "s"), of(3, 7, 0, "s")}, 3, true},
		"the winners do":        {[]capture.Side{of(1, 7, 0, ""), of(2, 8, 0, "s")}, peer.None, false},
		"other inputs":          {[]capture.Side{of(1, 7, 0, "s"), of(2, 8, 1, "s")}, peer.None, false},
		"joiners have none":     {[]capture.Side{of(5, 7, 0, "s"), of(6, 7, 0, "s"), of(9, 8, 0, "s")}, 9, true},
		"but may lend a state":  {[]capture.Side{of(5, 8, 0, "s"), of(6, 7, 0, "s"), of(9, 7, 0, "")}, 6, true},
		"only joiners are left": {[]capture.Side{of(6, 7, 0, "s"), of(5, 8, 0, "s")}, 5, true},
		"one has no say":        {[]capture.Side{{Peer: 1}, of(2, 8, 0, "s")}, peer.None, true},
	} {
		got := peer.None
		source, ok := Source(c.sides, tick, []peer.ID{1, 2, 3, 4, 9})
		if source != nil {
			got = source.Peer
		}
		if got != c.want || ok != c.ok {
			t.Errorf("%s: got peer %d, %v", name, got, ok)
		}
	}
}
