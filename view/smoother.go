package view

import (
	"math"
	"time"

	"github.com/isotick/isotick/kernel"
)

// DefaultFade is how long a correction takes to fade when [Smoother.Fade] is not set.
const DefaultFade = 100 * time.Millisecond

// Timeline is what a [Smoother] reads of a match. Give it the session, the replica's client or the replay's player itself.
// A type that wraps a session must pass on its Confirmed and Stats too, or corrections will show in frames that run several ticks.
// One that wraps a replica's client must pass on its ViewTick, or the values will be smoothed twice.
type Timeline interface {
	// Tick returns the next tick to run.
	Tick() kernel.Tick
	// Alpha returns how far the view stands between the previous state and the newest.
	Alpha() float64
}

// Smoother interpolates one value of each of many things, such as the position of each unit, and fades out the jumps that
// corrections would cause. K tells the things apart: a [kernel.Entity], a [kernel.Seat] or any other key.
//
// The zero value is ready for use. A Smoother must not be copied once it is in use, or be used by two goroutines at once.
type Smoother[K comparable, V Value] struct {
	// Fade is how long a correction takes to fade, in real time. If it is not above 0, it is [DefaultFade].
	Fade time.Duration
	// Teleport is the distance, or the angle, past which a correction or one tick's movement is drawn at once. If it is not
	// above 0, there is no such distance.
	Teleport float64

	frame frame
	// drawn is filled in this frame from drawnBefore, which is the last frame's. So a key that misses a frame is forgotten.
	drawn, drawnBefore map[K]track
}

// Frame begins a frame. Call it once for each frame that is drawn, after the match's Update and before [Smoother.At].
// If the match has gone back, or far ahead, the Smoother starts afresh.
func (s *Smoother[K, V]) Frame(match Timeline, now time.Time) {
	s.frame.advance(match, now)
	s.drawn, s.drawnBefore = s.drawnBefore, s.drawn
	clear(s.drawn)
	if !s.frame.continues() {
		clear(s.drawnBefore)
	}
}

// At returns where to draw a thing, given its values in the match's Previous and State. It may be called more than once in a
// frame. A thing for which neither At nor [Smoother.Place] is called in a frame is forgotten.
//
// If either value is NaN or infinite, the result is current.
func (s *Smoother[K, V]) At(key K, previous, current V) V {
	t := track{previous: vectorOf(previous), current: vectorOf(current)}
	t.step = between[V](t.previous, t.current)
	if s.frame.blended || s.isTeleport(t.step) {
		return s.Place(key, current)
	}
	if before, known := s.drawnBefore[key]; known {
		t.offset = s.offsetAfter(&before, &t)
	}
	s.remember(key, t)
	return valueOf[V](t.at(s.frame.alpha).plus(t.offset.by))
}

// Place is [Smoother.At] for a thing that was put where it is on the newest tick: one that Previous lacks, or one that the game
// knows to have teleported. It drops what is left of a correction, and returns current.
func (s *Smoother[K, V]) Place(key K, current V) V {
	at := vectorOf(current)
	s.remember(key, track{previous: at, current: at})
	return current
}

// Reset forgets every thing, so that nothing glides from where it was. Call it after loading a state or changing to another match.
func (s *Smoother[K, V]) Reset() {
	clear(s.drawn)
	clear(s.drawnBefore)
}

func (s *Smoother[K, V]) remember(key K, t track) {
	if s.drawn == nil {
		s.drawn = map[K]track{}
	}
	s.drawn[key] = t
}

// offsetAfter returns a thing's offset in this frame: the last frame's, with any new correction, faded by the time between them.
func (s *Smoother[K, V]) offsetAfter(before, now *track) offset {
	jump, isCorrection := findJump[V](before, now, &s.frame)
	if s.isTeleport(jump) {
		return offset{}
	}
	o := before.offset
	if isCorrection {
		o = offset{by: o.by.plus(jump), left: s.fade()}
	}
	return o.faded(s.frame.elapsed)
}

// isTeleport also holds for a way that is NaN or infinite, which keeps those out of the offsets.
func (s *Smoother[K, V]) isTeleport(way vector) bool {
	limit := math.MaxFloat64
	if s.Teleport > 0 {
		limit = min(s.Teleport, limit)
	}
	within := way.length() <= limit
	return !within
}

func (s *Smoother[K, V]) fade() time.Duration {
	if s.Fade <= 0 {
		return DefaultFade
	}
	return s.Fade
}
