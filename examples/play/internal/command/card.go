package command

import (
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/skirmish"
)

// Button is something that the selection can train or build.
type Button struct {
	Kind skirmish.Kind
	Key  controls.Key
	Rect geom.Rect
}

var cardKeys = [...][2]controls.Key{{"Q", controls.PadX}, {"W", controls.PadY}, {"E", controls.PadRB}}

// Card returns the buttons for the first selected unit that can make something.
func (c *Commander) Card(s *skirmish.State) (card []Button) {
	for _, id := range c.Selected {
		u := s.Units.Get(id)
		if u == nil || u.Order == skirmish.Unfinished {
			continue
		}
		for kind := skirmish.Worker; kind <= skirmish.Tower; kind++ {
			if kind.Stats().Maker == u.Kind {
				n := len(card)
				card = append(card, Button{kind, cardKeys[n][0], geom.R(930+114*float64(n), 604, 106, 104)})
			}
		}
		if card != nil {
			break
		}
	}
	return card
}

func (c *Commander) useCard(f *controls.Frame, s *skirmish.State) {
	for i, b := range c.Card(s) {
		clicked := f.Hit(primary...) && b.Rect.Has(c.Pointer)
		if !clicked && !f.Hit(cardKeys[i][:]...) {
			continue
		}
		if b.Kind.IsBuilding() {
			c.Placing = b.Kind
		} else {
			c.give(skirmish.Command{Verb: skirmish.Train, Kind: b.Kind})
		}
	}
}
