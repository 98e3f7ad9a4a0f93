package simtest

import (
	"time"

	"github.com/isotick/isotick/internal/proptest/inputgen"
)

// Work is counted, not timed, so that a seed plays the same matches on every machine. A step costs more the larger the
// state is; the weights make a unit about a nanosecond.
const (
	totalWork = 1_500_000_000 // for the usual matches, and half as much again for the long ones
	stepWork  = 250
	blockWork = 60   // each slice, map and pointer
	entryWork = 150  // each entry of a map
	constWork = 100  // hashing each value of the const data
	smallSize = 1024 // bytes past these count three times, since a large state has many entities to move
	seatWork  = 20   // in a step, for each seat past kernel.MaxSeats
	drawWork  = 200  // making up such a seat's input
	// deepInput is how many times more those two take for an input that holds a slice, map or pointer.
	deepInput = 4
	initWork  = 20 // in steps
	// bareShare is how many times cheaper a step is when its state is neither copied nor compared. A hash costs the same.
	bareShare = 24

	largerMatchSeats = 4
	minTicks         = 64      // however heavy the game
	lateTicks        = 2500    // that a long match lasts, however large the state
	longestTicks     = 1 << 20 // of a soak's match, whose inputs must fit in memory
)

// plan is the shape of one match.
type plan struct {
	cast
	index     int
	length    int
	least     int       // ticks that are played whatever work they take
	repeats   int       // of each tick
	allowed   int64     // the most work that it should take
	networked bool      // a part of it is also played between sessions
	full      bool      // it has as many seats as the game takes
	long      bool      // its point is the late game
	recorded  bool      // it follows a replay
	stopAt    time.Time // when the forward run must end, to leave time for the passes; zero for never
}

// cast is who plays a match.
type cast struct {
	style    inputgen.Style
	varied   bool // some seats have other styles
	bots     bool
	mirrored bool // equal inputs make ties
	larger   bool // it has more seats than usual
	absences absences
}

type absences int

const (
	noAbsences absences = iota
	frequentAbsences
	briefAbsences
)

var styles = []inputgen.Style{
	inputgen.Mixed, inputgen.Mash, inputgen.Hold, inputgen.Mixed, inputgen.Mash, inputgen.Combo, inputgen.Charge,
	inputgen.Lean, inputgen.Tap, inputgen.Mash, inputgen.Idle,
}

func castFor(index int) cast {
	c := cast{
		style:    styles[index%len(styles)],
		varied:   index >= len(styles),
		bots:     index%2 == 1,
		mirrored: index%7 == 5,
		larger:   index > 1 && index%5 == 1,
	}
	if index%3 == 2 {
		c.absences = frequentAbsences
	}
	return c
}

// planFor puts short matches first, since their failures are the easiest to read, then the ones that reach late ticks
// if the state is small, then many of middling length.
func (c *checker[S, I]) planFor(index int) plan {
	p := plan{length: 100 << (index % 4), repeats: 2 << (index % 3), allowed: totalWork / 20}
	switch index % 1024 {
	case 0, 1, 2, 3:
		p.repeats = 32
	case 8:
		p = plan{length: 4000, repeats: 40, allowed: totalWork / 8}
	case 9:
		p = plan{length: 12_000, repeats: 24, allowed: totalWork / 6}
	case 10:
		p = plan{length: 110_000, repeats: 2, allowed: totalWork / 5}
	}
	p.cast = castFor(index)
	p.index = index
	p.least = minTicks
	p.networked = index <= 2 || index%48 == 0
	p.full = c.triesFull && index%48 == 2
	if c.Ticks > 0 {
		p.length = c.Ticks
		p.least = c.Ticks
		p.allowed = totalWork / 2
	}
	return p
}

// longCasts begins with the players that try the most, since a large state can afford only one long match. Those that
// follow are for a game that ends when a player leaves, or soon after the players begin to press buttons.
var longCasts = []cast{
	{style: inputgen.Mixed, bots: true, absences: briefAbsences},
	{style: inputgen.Mixed},
	{style: inputgen.Tap, bots: true},
	{style: inputgen.Idle},
	{style: inputgen.Mash, varied: true, larger: true},
	{style: inputgen.Hold, bots: true, absences: frequentAbsences},
	{style: inputgen.Combo, mirrored: true},
}

// firstLongIndex keeps the seeds of the long matches apart from those of the others.
const firstLongIndex = 1 << 30

// longPlan is the plan of the long match with a number, counted from 0.
func longPlan(number, length int) plan {
	return plan{
		cast:  longCasts[number%len(longCasts)],
		index: firstLongIndex + number, length: length, least: length,
		repeats: 2, allowed: totalWork / 16, networked: true, long: true,
	}
}
