package cli

import (
	"testing"

	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/verify"
)

func TestFuller(t *testing.T) {
	whole := func() *evidence.Case {
		side := evidence.Side{Peer: 1, First: 5, Points: []verify.Point{{Hash: 1}}, State: []byte{1}}
		return &evidence.Case{Tick: 5, Last: 5, Sides: []evidence.Side{side, {Peer: 2, State: []byte{2}}}}
	}
	for name, test := range map[string]struct {
		change    func(*evidence.Case)
		unrelated bool
	}{
		"lacks a state":   {change: func(c *evidence.Case) { c.Sides[1].State = nil }},
		"lacks the tick":  {change: func(c *evidence.Case) { c.Tick = 2 }},
		"lacks something": {change: func(c *evidence.Case) { c.Lack("inputs") }},
		"another tick":    {func(c *evidence.Case) { c.Tick, c.Last = 6, 6 }, true},
		"another history": {func(c *evidence.Case) { c.Sides[0].Points[0].Hash++ }, true},
	} {
		other := whole()
		test.change(other)
		for want, pair := range [][2]*evidence.Case{{whole(), other}, {other, whole()}} {
			if got, err := fuller(pair[0], pair[1]); (err != nil) != test.unrelated || err == nil && got != want {
				t.Errorf("%s, with the whole one at %d: got %d, %v", name, want, got, err)
			}
		}
	}
}
