package huntview

import (
	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/view"
)

// motion interpolates a replay between its ticks. It needs no view.Smoother: a replay has no corrections, and a replica's client
// has smoothed its state already and gives it as Previous too.
type motion struct{ match view.Match[hunt.State] }

func (m motion) hunter(id kernel.Entity, h *hunt.Hunter) geom.Vec {
	before := m.match.Previous().Hunters.Get(id)
	if before == nil || before.Life != h.Life {
		return geom.Of(h.Pos)
	}
	return m.between(before.Pos, h.Pos)
}

func (m motion) rocket(id kernel.Entity, r *hunt.Rocket) geom.Vec {
	before := m.match.Previous().Rockets.Get(id)
	if before == nil {
		return geom.Of(r.Pos)
	}
	return m.between(before.Pos, r.Pos)
}

func (m motion) between(previous, current fixed.Vec2) geom.Vec {
	return geom.Of(previous).Lerp(geom.Of(current), m.match.Alpha())
}
