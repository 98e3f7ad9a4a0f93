package effects

import (
	"github.com/isotick/isotick/examples/brawl"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/sound"
	"github.com/isotick/isotick/kernel"
)

var brawlClips = map[brawl.SoundKind]sound.Clip{
	brawl.SoundJump: sound.Jump, brawl.SoundLand: sound.Thud, brawl.SoundSwing: sound.Whoosh, brawl.SoundCrate: sound.Clink,
}

// Brawl takes the events of a brawl.
func (l *List) Brawl(src kernel.EventSource) {
	Take(l, src, func(e brawl.Sound) Effect { return Effect{Clip: brawlClips[e.Kind]} })
	Take(l, src, func(e brawl.Hit) Effect {
		clip := sound.Punch
		if e.Damage >= 10 {
			clip = sound.Smash
		}
		return Effect{Look: Spark, Clip: clip, At: geom.Of(e.At), Size: 0.5 + float64(e.Damage)/15, Life: 0.3}
	})
	Take(l, src, func(e brawl.Knockout) Effect {
		return Effect{Look: Blast, Clip: sound.Boom, At: geom.Of(e.At), Size: 7, Life: 0.9}
	})
}
