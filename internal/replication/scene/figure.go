package scene

import (
	"math"

	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/kernel"
)

// figure is one record through time, as the client knows it.
type figure struct {
	key uint64
	// id is provisional while the figure is a predicted spawn that the server has yet to send.
	id          kernel.Entity
	provisional bool
	spawn       int64 // its number among the seat's spawns, or 0

	// keyframes begins with the last that the drawing clock has reached, if it has reached any.
	keyframes deque.Deque[keyframe]
	mode      delta.Mode
	serials   uint64 // of the keyframes so far

	// inBase says that the base state holds it, with baseBlobs.
	inBase    bool
	baseBlobs []string

	// The prediction has it with the values before and after its last tick, if it is alive.
	listed, alive bool
	before, after layout.Values
	// run is the run of the prediction that has last added a provisional figure.
	run int64
	// guessed is what after was before the present run, if it is to be compared.
	guessed  []int64
	compares bool

	// The drawn state holds it under drawnID, unless that is 0.
	drawnID        kernel.Entity
	drawnSerial    uint64 // of the keyframe that it has the other lanes of; 0 if it is predicted
	drawnBlobs     []string
	drawnPredicted bool
	drawnPrivate   bool
	shown          []int64 // its smooth lanes
	// offset is added to the smooth lanes, and decays. It hides a correction.
	offset []float64
	// still says that drawing it again would change nothing.
	still bool
}

// keyframe is a record's values on a tick, or its going.
type keyframe struct {
	layout.Values
	tick   int64
	serial uint64
	rests  bool
	// private says that it has the owner's fields. Otherwise those are zero, which is no value to interpolate from or to.
	private bool
	// cut says that nothing is interpolated from the keyframe before.
	cut  bool
	exit ChangeKind // 0 unless it goes
	// velocity is the change of each smooth lane in a tick since the keyframe before.
	velocity []float64
}

// maxKeyframes bounds what a figure holds while the clock stands.
const maxKeyframes = 32

func (f *figure) newest() *keyframe {
	if f.keyframes.Len() == 0 {
		return nil
	}
	return f.keyframes.Back()
}

// exists reports whether the newest news of the figure is that it is there.
func (f *figure) exists() bool { return f.keyframes.Len() > 0 && f.keyframes.Back().exit == 0 }

func (f *figure) predicted() bool { return f.provisional || f.mode&delta.Predicted != 0 }

// push adds a keyframe for a tick, in place of any from that tick on.
func (f *figure) push(tick int64) *keyframe {
	for f.keyframes.Len() > 0 && f.keyframes.Back().tick >= tick {
		f.keyframes.Truncate(f.keyframes.Len() - 1)
	}
	if f.keyframes.Len() == maxKeyframes {
		f.keyframes.DropFront(1)
	}
	f.serials++
	f.still = false
	k := f.keyframes.Push()
	k.tick, k.serial, k.exit, k.cut = tick, f.serials, 0, true
	return k
}

// add takes a sample. A record that was at rest has begun to move no sooner than a round before.
func (f *figure) add(r *layout.Record, sample *delta.Sample, mode delta.Mode, interval float64) {
	k := f.push(sample.Tick)
	k.CopyFrom(sample.Values)
	if mode&delta.Exact == 0 {
		r.Restore(k.Words)
	}
	k.rests, k.private = sample.Rest, mode&delta.Private != 0
	k.velocity = zeroed(k.velocity, r.Smooth)
	f.mode = mode
	if f.keyframes.Len() < 2 {
		return
	}
	before := f.keyframes.At(f.keyframes.Len() - 2)
	k.cut = before.exit != 0 || r.Cuts(before.Values, k.Values)
	if k.cut || k.rests {
		return
	}
	span := float64(k.tick) - departure(before, k, interval)
	for i := range k.velocity {
		k.velocity[i] = r.Lanes[i].Distance(before.Words[i], k.Words[i]) / span
	}
	if k.private != before.private {
		clearPrivate(r, k.velocity)
	}
}

// clearPrivate zeroes the numbers of the smooth lanes that are for the owner alone.
func clearPrivate(r *layout.Record, bySmoothLane []float64) {
	for i := range bySmoothLane {
		if r.Lanes[i].Private {
			bySmoothLane[i] = 0
		}
	}
}

// showsPrivate reports whether a visible figure is drawn with its owner's fields.
func (f *figure) showsPrivate() bool {
	if f.predicted() {
		return f.provisional || f.mode&delta.Private != 0
	}
	return f.keyframes.At(0).private
}

func zeroed[T any](list []T, length int) []T { return append(list[:0], make([]T, length)...) }

// departure returns when the movement from one keyframe to the next began.
func departure(from, to *keyframe, interval float64) float64 {
	if from.rests {
		return max(float64(from.tick), float64(to.tick)-math.Ceil(interval))
	}
	return float64(from.tick)
}

// reach forgets the keyframes that a moment has left behind.
func (f *figure) reach(now float64) {
	for f.keyframes.Len() > 1 && float64(f.keyframes.At(1).tick) <= now {
		f.keyframes.DropFront(1)
	}
}

// timing is what turns keyframes into values. All is in ticks.
type timing struct {
	now      float64
	interval float64 // between two rounds
	horizon  float64 // the furthest that a mover is extrapolated
}

// locate sets the smooth lanes for a moment that the figure has reached. It reports whether they will stay so.
func (f *figure) locate(r *layout.Record, t timing, words []int64) (stays bool) {
	from := f.keyframes.At(0)
	if f.keyframes.Len() == 1 || f.keyframes.At(1).cut {
		from.extrapolate(r, min(t.now-float64(from.tick), t.horizon), words)
		return f.keyframes.Len() == 1 && from.rests
	}
	to := f.keyframes.At(1)
	start := departure(from, to, t.interval)
	Blend(r, from.Words, to.Words, max(t.now-start, 0)/(float64(to.tick)-start), words)
	if from.private != to.private {
		from.holdPrivate(r, words)
	}
	return false
}

func (k *keyframe) holdPrivate(r *layout.Record, words []int64) {
	for i := range words {
		if r.Lanes[i].Private {
			words[i] = k.Words[i]
		}
	}
}

func (k *keyframe) extrapolate(r *layout.Record, ticks float64, words []int64) {
	for i := range words {
		words[i] = r.Lanes[i].Move(k.Words[i], k.velocity[i]*max(ticks, 0))
	}
}

// Blend sets the smooth lanes in words to a part of the way from one record's to another's.
func Blend(r *layout.Record, from, to []int64, part float64, words []int64) {
	if part >= 1 {
		copy(words, to)
		return
	}
	for i := range words {
		lane := &r.Lanes[i]
		words[i] = lane.Move(from[i], lane.Distance(from[i], to[i])*part)
	}
}

// hide adds the distance from some smooth lanes to where they were to the offset, so that the figure does not jump.
func (f *figure) hide(r *layout.Record, was, is []int64) {
	for i := range f.offset {
		f.offset[i] += r.Lanes[i].Distance(is[i], was[i])
	}
}

// smooth adds the offset to the smooth lanes, and keeps a share of it for the next frame. It reports whether any is left.
func (f *figure) smooth(r *layout.Record, words []int64, keep float64) (left bool) {
	for i, offset := range f.offset {
		if offset == 0 {
			continue
		}
		lane := &r.Lanes[i]
		offset *= keep
		if lane.Negligible(offset) {
			offset = 0
		}
		f.offset[i] = offset
		words[i] = lane.Move(words[i], offset)
		left = left || offset != 0
	}
	return left
}
