package effects

import (
	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/sound"
	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/kernel"
)

var duelClips = map[duel.SoundKind]sound.Clip{
	duel.SoundFight: sound.Gong, duel.SoundJump: sound.Jump, duel.SoundLand: sound.Thud, duel.SoundSwing: sound.Whoosh,
	duel.SoundFireball: sound.Flame, duel.SoundHit: sound.Punch, duel.SoundHeavyHit: sound.Smash, duel.SoundBlock: sound.Clink,
	duel.SoundClash: sound.Smash, duel.SoundFall: sound.Thud, duel.SoundKnockout: sound.Boom, duel.SoundTimeUp: sound.Gong,
}

// Duel takes the events of a duel.
func (l *List) Duel(src kernel.EventSource) {
	Take(l, src, func(e duel.Sound) Effect { return Effect{Clip: duelClips[e.Kind]} })
	Take(l, src, func(e duel.Spark) Effect {
		look := [...]Look{duel.SparkHit: Spark, duel.SparkBlock: Shield, duel.SparkClash: Blast}[e.Kind]
		return Effect{Look: look, At: geom.Of(e.At), Size: 60, Life: 0.3}
	})
}

// Skirmish takes the events of a skirmish: the fighting that is in view, and the news for one seat.
func (l *List) Skirmish(src kernel.EventSource, s *skirmish.State, seat kernel.Seat, view geom.Rect) {
	Take(l, src, func(e skirmish.Struck) Effect {
		by, target := s.Units.Get(e.By), s.Units.Get(e.Target)
		if by == nil || target == nil || !view.Has(geom.Of(target.Pos)) {
			return Effect{}
		}
		from, at := geom.Of(by.Pos), geom.Of(target.Pos)
		if e.Kind == skirmish.Archer || e.Kind == skirmish.Tower {
			return Effect{Look: Arrow, Clip: sound.Whoosh, From: from, At: at, Size: 0.8, Life: 0.2}
		}
		return Effect{Look: Spark, Clip: sound.Clink, At: from.Lerp(at, 0.6), Size: 0.7, Life: 0.2}
	})
	Take(l, src, func(e skirmish.Died) Effect {
		at := geom.V(float64(e.X)+0.5, float64(e.Y)+0.5)
		switch {
		case !view.Has(at):
			return Effect{}
		case e.Kind.IsBuilding():
			return Effect{Look: Blast, Clip: sound.Boom, At: at, Size: 4, Life: 0.9}
		}
		return Effect{Look: Blast, Clip: sound.Thud, At: at, Size: 1, Life: 0.45}
	})
	Take(l, src, func(e skirmish.Finished) Effect { return heardIf(e.Seat == seat, sound.Chime) })
	Take(l, src, func(e skirmish.Refused) Effect { return heardIf(e.Seat == seat, sound.Buzz) })
	Take(l, src, func(skirmish.Defeated) Effect { return Effect{Clip: sound.Gong} })
}

func heardIf(heard bool, clip sound.Clip) Effect {
	if !heard {
		return Effect{}
	}
	return Effect{Clip: clip}
}
