package view

import "time"

// track is how one thing was drawn in one frame.
type track struct {
	previous, current vector
	step              vector // the way from previous to current
	offset            offset
}

// at interpolates.
func (t *track) at(alpha float64) vector {
	if alpha == 1 {
		return t.current
	}
	return t.previous.plus(t.step.times(alpha))
}

// offset is what is added to a thing's value to hide its corrections.
type offset struct {
	by   vector
	left time.Duration // until it has faded
}

// faded returns the offset some time later. An even fade has the smallest largest step, and it ends.
func (o offset) faded(elapsed time.Duration) offset {
	if elapsed >= o.left {
		return offset{}
	}
	left := o.left - elapsed
	return offset{by: o.by.times(float64(left) / float64(o.left)), left: left}
}

// speedMargin is how much faster a thing may have moved in ticks that no frame showed than in the ticks on both sides of them.
// It leaves room for the first tick of a jump, or the last of a fall.
const speedMargin = 1.25

// findJump compares two frames of a thing at a moment that both describe. It returns the way from the new frame's value at that
// moment to the old frame's, and reports whether a correction is the cause.
func findJump[V Value](before, now *track, f *frame) (jump vector, isCorrection bool) {
	unchanged := before.previous == now.previous && before.current == now.current
	switch {
	case unchanged && f.alpha == 1:
		// A view that runs ahead of the simulation stands still like this while ticks run, after the input delay has fallen.
		return vector{}, false
	case f.ticks == 0:
		jump = between[V](now.at(f.alphaBefore), before.at(f.alphaBefore))
	case f.ticks == 1:
		jump = between[V](now.previous, before.current)
	default:
		return estimateJump[V](before, now, f)
	}
	return jump, jump != vector{}
}

// estimateJump is findJump for frames that have no moment in common. It takes the thing to have crossed the ticks between them at
// its newest velocity. A way that the thing could have gone at its own speed, with any turns, counts as movement.
func estimateJump[V Value](before, now *track, f *frame) (jump vector, isCorrection bool) {
	unseen := float64(f.ticks - 1)
	expected := before.current.plus(now.step.times(unseen))
	jump = between[V](now.previous, expected)

	speed := max(before.step.length(), now.step.length())
	moved := between[V](before.current, now.previous).length()
	tooFar := moved > unseen*speed*speedMargin
	return jump, tooFar && f.mayHaveRolledBack
}
