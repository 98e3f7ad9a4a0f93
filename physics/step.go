package physics

import (
	"sync"

	"github.com/isotick/isotick/fixed"
)

// leastSubstepRate is how many substeps a second has at least, so that stacks and joints are as stiff at any tick rate.
const leastSubstepRate = 240

// stepper is the working memory of one step. Each field is filled before it is read, so what an earlier step left cannot matter.
type stepper struct {
	*World
	substepRate int64

	broadPhase
	narrowPhase
	solver
	islands  []int32 // by place in the solver
	rested   []restingIsland
	begun    []Event // which follow those that ended
	obstacle tree    // what fast bodies are swept against, besides the statics
}

var steppers = sync.Pool{New: func() any { return new(stepper) }}

// Step advances the world by one tick.
func (w *World) Step() {
	if !w.usable() {
		return
	}
	//isotick:ignore a stepper is working memory, which never affects a result
	s := steppers.Get().(*stepper)
	s.World = w
	s.step()
	s.World = nil
	steppers.Put(s)
}

func (s *stepper) step() {
	s.substepRate = s.substeps() * int64(s.tickRate)
	s.catchUp()
	s.collide()
	s.solve()
	s.stopFastBodies()
	s.report()
	s.contacts = append(s.contacts[:0], s.fresh...)
	s.forces = s.forces[:0]
	s.putToSleep()
	s.freeRemoved()
}

// catchUp follows what the game has changed since the last step.
func (s *stepper) catchUp() {
	if s.staticsChanged {
		s.indexStatics()
		s.wakeNearDisturbed()
	}
	if s.hasRemoved || s.staticsChanged {
		s.wakeOrphans()
	}
	s.tendJoints()
	if s.staticsChanged {
		for i := range s.bodies {
			s.bodies[i].disturbed = false
		}
		s.staticsChanged = false
	}
}

// substeps returns how many a step has.
func (w *World) substeps() int64 {
	rate := int64(max(w.tickRate, 1))
	return max((leastSubstepRate+rate-1)/rate, 2)
}

// perTick returns how far a velocity carries in one step.
func (w *World) perTick(velocity fixed.Vec2) fixed.Vec2 {
	rate := int64(max(w.tickRate, 1))
	return fixed.Vec2{X: divided(velocity.X, rate), Y: divided(velocity.Y, rate)}
}

// divided returns x divided by a positive count, rounded to the nearest.
func divided(x fixed.Q32, count int64) fixed.Q32 {
	return fixed.Q32((int64(x) + int64(x.Sign())*(count/2)) / count)
}

// resized returns a slice of zero values, in the memory of an old one if that is large enough.
func resized[T any](old []T, length int) []T {
	if cap(old) < length {
		return make([]T, length, length+length/4)
	}
	clear(old[:length])
	return old[:length]
}
