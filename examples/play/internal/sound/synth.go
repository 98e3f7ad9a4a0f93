// Package sound synthesizes the games' sounds and mixes them. It opens no device.
package sound

import (
	"math"
	"sync"

	"github.com/isotick/isotick/examples/play/internal/geom"
)

// Rate is the number of samples in a second.
const Rate = 44100

// Clip names a sound.
type Clip uint8

// The clips.
const (
	Silence Clip = iota
	Gong
	Jump
	Thud
	Whoosh
	Flame
	Punch
	Smash
	Clink
	Boom
	Chime
	Buzz
	clips
)

// A recipe is a tone that slides between two pitches, mixed with filtered noise, and dies away.
type recipe struct{ seconds, fromHz, toHz, tone, noise, brightness float64 }

var recipes = [clips]recipe{
	Gong:   {0.9, 330, 326, 0.5, 0.05, 0.6},
	Jump:   {0.14, 220, 480, 0.2, 0.05, 0.2},
	Thud:   {0.13, 110, 45, 0.4, 0.3, 0.08},
	Whoosh: {0.12, 0, 0, 0, 0.35, 0.25},
	Flame:  {0.4, 160, 520, 0.25, 0.6, 0.12},
	Punch:  {0.12, 240, 70, 0.5, 0.5, 0.45},
	Smash:  {0.26, 170, 40, 0.65, 0.7, 0.35},
	Clink:  {0.09, 1250, 1100, 0.18, 0.15, 0.9},
	Boom:   {0.9, 95, 28, 0.7, 0.9, 0.1},
	Chime:  {0.3, 780, 800, 0.25, 0, 0},
	Buzz:   {0.25, 140, 120, 0.45, 0.1, 0.5},
}

var samples = sync.OnceValue(func() (all [clips][]float32) {
	for clip, r := range recipes {
		all[clip] = r.render()
	}
	return all
})

func (r recipe) render() []float32 {
	out := make([]float32, int(r.seconds*Rate))
	var phase, hiss float64
	for i := range out {
		t := float64(i) / float64(len(out))
		phase += 2 * math.Pi * (r.fromHz + (r.toHz-r.fromHz)*t) / Rate
		hiss += (2*geom.Noise(i, 0) - 1 - hiss) * r.brightness
		envelope := min(float64(i)/100, 1) * (1 - t) * (1 - t) // both ends at zero, or they click
		out[i] = float32(envelope * (r.tone*(math.Sin(phase)+0.3*math.Sin(2.76*phase)) + r.noise*hiss))
	}
	return out
}
