// Package effects turns a game's events into sounds and short-lived sights, and takes back those that a rollback cancels.
package effects

import (
	"slices"

	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/sound"
	"github.com/isotick/isotick/kernel"
)

// Speaker plays sounds under the IDs of their events.
type Speaker interface {
	Play(id uint64, clip sound.Clip)
	Stop(id uint64)
}

// Look says how a view draws an effect.
type Look uint8

// The looks.
const (
	Unseen Look = iota
	Spark
	Shield
	Arrow
	Blast
	Tracer
)

// Effect is what one event looks and sounds like. Positions are in the game's units.
type Effect struct {
	Look      Look
	Clip      sound.Clip
	At, From  geom.Vec
	Size      float64
	Life, Age float64 // in seconds
	ID        uint64
}

// Part returns how much of its life is over, from 0 to 1.
func (e Effect) Part() float64 { return e.Age / e.Life }

const maxLive = 600

// List holds the effects that are going on.
type List struct {
	Speaker Speaker
	Live    []Effect
}

// Take starts an effect for each new event of type E, and ends those of cancelled ones. Call it once after each Update.
// It keeps no record of what it has played: the session reports an event once, however often its tick is re-run.
func Take[E comparable](l *List, src kernel.EventSource, effectOf func(E) Effect) {
	var heard []sound.Clip
	for _, event := range kernel.Events[E](src) {
		e := effectOf(event.Value)
		e.ID = event.ID
		// A hundred blows on one tick would only be one very loud blow.
		if e.Clip != sound.Silence && !slices.Contains(heard, e.Clip) {
			heard = append(heard, e.Clip)
			l.Speaker.Play(e.ID, e.Clip)
		}
		if e.Look != Unseen && len(l.Live) < maxLive {
			l.Live = append(l.Live, e)
		}
	}
	for _, event := range kernel.CancelledEvents[E](src) {
		l.Speaker.Stop(event.ID)
		l.Live = slices.DeleteFunc(l.Live, func(e Effect) bool { return e.ID == event.ID })
	}
}

// Age lets time pass.
func (l *List) Age(seconds float64) {
	for i := range l.Live {
		l.Live[i].Age += seconds
	}
	l.Live = slices.DeleteFunc(l.Live, func(e Effect) bool { return e.Age >= e.Life })
}
