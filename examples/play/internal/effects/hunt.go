package effects

import (
	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/sound"
	"github.com/isotick/isotick/kernel"
)

// Hunt takes the events of a hunt that lie in an area. A player gets only those in sight, but a spectator gets them all.
func (l *List) Hunt(src kernel.EventSource, s *hunt.State, seat kernel.Seat, area geom.Rect) {
	// An event may name a hunter whom the client does not see.
	placeOf := func(seat kernel.Seat) (geom.Vec, bool) {
		for _, h := range s.Hunters.All() {
			if h.Seat == seat {
				return geom.Of(h.Pos), area.Has(geom.Of(h.Pos))
			}
		}
		return geom.Vec{}, false
	}
	Take(l, src, func(e hunt.Shot) Effect {
		from, to := geom.Of(e.From), geom.Of(e.To)
		return shownIf(area.Has(from) || area.Has(to), Effect{Look: Tracer, Clip: sound.Punch, From: from, At: to, Size: 0.6, Life: 0.25})
	})
	Take(l, src, func(e hunt.Launched) Effect {
		_, seen := placeOf(e.Seat)
		return heardIf(seen, sound.Flame)
	})
	Take(l, src, func(e hunt.Burst) Effect {
		at := geom.Of(e.At)
		return shownIf(area.Has(at), Effect{Look: Blast, Clip: sound.Smash, At: at, Size: hunt.BurstRadius.Float64() * 0.7, Life: 0.5})
	})
	Take(l, src, func(e hunt.Hit) Effect {
		at, seen := placeOf(e.Victim)
		hit := shownIf(seen, Effect{Look: Spark, At: at, Size: 1.2, Life: 0.3})
		switch seat {
		case e.By:
			hit.Clip = sound.Clink
		case e.Victim:
			hit.Clip = sound.Thud
		}
		return hit
	})
	Take(l, src, func(e hunt.Killed) Effect { return heardIf(e.By == seat || e.Victim == seat, sound.Boom) })
	Take(l, src, func(e hunt.Took) Effect { return heardIf(e.Seat == seat, sound.Chime) })
}

func shownIf(shown bool, e Effect) Effect {
	if !shown {
		return Effect{}
	}
	return e
}
