package cli

import (
	"testing"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/hashchain"
)

func TestTheFullerOfTwoCapturesIsChosen(t *testing.T) {
	whole := func() *capture.Contents {
		side := capture.Side{Peer: 1, First: 5, Points: []hashchain.Point{{Hash: 1}}, State: []byte{1}}
		return &capture.Contents{Tick: 5, Last: 5, Sides: []capture.Side{side, {Peer: 2, State: []byte{2}}}}
	}
	for name, test := range map[string]struct {
		change    func(*capture.Contents)
		unrelated bool
	}{
		"lacks a state":   {change: func(c *capture.Contents) { c.Sides[1].State = nil }},
		"lacks the tick":  {change: func(c *capture.Contents) { c.Tick = 2 }},
		"lacks something": {change: func(c *capture.Contents) { c.Lack("inputs") }},
		"another tick":    {func(c *capture.Contents) { c.Tick, c.Last = 6, 6 }, true},
		"another history": {func(c *capture.Contents) { c.Sides[0].Points[0].Hash++ }, true},
	} {
		other := whole()
		test.change(other)
		for want, pair := range [][2]*capture.Contents{{whole(), other}, {other, whole()}} {
			got, err := moreComplete(pair[0], pair[1])
			refused := err != nil
			if refused != test.unrelated || !refused && got != want {
				t.Errorf("%s, with the whole one at %d: got %d, %v", name, want, got, err)
			}
		}
	}
}
