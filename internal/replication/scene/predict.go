package scene

import (
	"math"
	"slices"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
)

// MaxPrediction is the most ticks that are run past a core.
const MaxPrediction = 240

// Simulation runs the game's Step on the predicted state.
type Simulation interface {
	// Rewind makes the predicted state equal to the base state.
	Rewind()
	// Step runs a tick on one seat's encoded input, which is nil for the zero input. It returns what Step panicked with.
	Step(tick int64, present seats.Set, seat int, input []byte) (panicked any)
}

// Inputs gives what the client's seat will probably play on a tick, when the ticks before known are in the core.
type Inputs interface {
	Guess(n int, tick, known int64) (input []byte, ok bool)
}

// prediction is where the predicted state stands.
type prediction struct {
	head int64 // its next tick
	run  int64 // counts the runs from a core
	// stale says that the base state has changed, and broken that Step has panicked since then.
	stale, broken bool
}

func (t *Table) list(f *figure) {
	if !f.listed {
		f.listed = true
		f.before, f.after = t.NewValues(), t.NewValues()
		t.own = append(t.own, f)
	}
}

// predict brings the predicted state to a frame's target. After news it always runs again from the core, which costs less than
// finding out whether it must.
func (s *Scene) predict(f *Frame) {
	p := &s.prediction
	target := min(max(f.Target, s.coreTick), s.coreTick+MaxPrediction)
	reruns := p.stale || target < p.head
	if reruns {
		reached := p.head
		s.rewind()
		s.runTo(min(reached, target), f)
		if p.head == reached {
			s.measureCorrections()
		}
	}
	s.runTo(target, f)
	if reruns {
		for _, t := range s.tables {
			s.settleSpawns(t)
		}
	}
}

func (s *Scene) rewind() {
	p := &s.prediction
	p.stale, p.broken = false, false
	timing := s.timing()
	for _, t := range s.tables {
		t.own = slices.DeleteFunc(t.own, func(f *figure) bool {
			f.listed = f.predicted()
			return !f.listed
		})
		for _, f := range t.own {
			f.guessed, f.compares = append(f.guessed[:0], f.after.Words...), f.alive
		}
		t.estimate(s.coreTick, timing.horizon)
	}
	s.restore()
}

// estimate moves the movers of the base state that are not in the core to where they probably were on its tick.
func (t *Table) estimate(tick int64, horizon float64) {
	if t.Smooth == 0 {
		return
	}
	for _, f := range t.figures {
		if f.still || !f.inBase || f.mode&delta.Exact != 0 {
			continue
		}
		if k := f.newest(); !k.rests && k.tick < tick {
			k.extrapolate(&t.Record, min(float64(tick-k.tick), horizon), t.is)
			t.ScatterWords(t.base.Item(f.id.Index()), t.is)
		}
	}
}

// restore puts the prediction back on the core.
func (s *Scene) restore() {
	s.prediction.head = s.coreTick
	s.prediction.run++
	s.game.Simulation.Rewind()
	s.game.Journal.Rewind(s.coreTick)
	for _, t := range s.tables {
		t.spawns = t.coreSpawns
		for _, f := range t.own {
			f.alive = false
		}
		t.capture(s.prediction.run)
	}
}

func (s *Scene) runTo(end int64, f *Frame) {
	p := &s.prediction
	for p.head < end && !p.broken {
		var input []byte
		if f.Inputs != nil {
			input, _ = f.Inputs.Guess(0, p.head, s.coreTick)
		}
		s.watch(true)
		panicked := s.game.Simulation.Step(p.head, f.Present, s.seat, input)
		s.watch(false)
		if panicked != nil {
			s.Stats.Panics++
			s.Stats.LastPanic = panicked
			s.restore()
			p.broken = true
			return
		}
		p.head++
		for _, t := range s.tables {
			s.noteSpawns(t)
			t.capture(p.run)
		}
		for _, c := range s.game.Channels {
			c.predicted(s.seat)
		}
	}
}

func (s *Scene) watch(on bool) {
	for _, t := range s.tables {
		switch {
		case t.Kind != layout.Entities:
		case on:
			t.adds.IDs = t.adds.IDs[:0]
			t.predicted.Watch(&t.adds)
		default:
			t.predicted.Watch(nil)
		}
	}
}

// noteSpawns numbers the entities that a tick has added for the seat, as the server will.
func (s *Scene) noteSpawns(t *Table) {
	if !t.Predict {
		return
	}
	for _, added := range t.adds.IDs {
		id := kernel.Entity(added)
		if !t.predicted.Holds(id) || t.Owner(t.predicted.Item(id.Index()), s.game.Seats) != s.seat {
			continue
		}
		t.spawns++
		f := t.bySpawn[t.spawns]
		if f == nil {
			f = t.newFigure(s.newKey())
			f.provisional, f.spawn = true, t.spawns
			t.bySpawn[t.spawns] = f
			t.list(f)
		}
		f.id, f.run = id, s.prediction.run
	}
}

// capture reads the predicted figures after a tick of a run.
func (t *Table) capture(run int64) {
	for _, f := range t.own {
		wasAlive := f.alive
		f.alive = f.predicted() && (!f.provisional || f.run == run) && t.predicted.Holds(f.id)
		if !f.alive {
			continue
		}
		f.before, f.after = f.after, f.before
		t.GatherWords(t.predicted.Item(f.id.Index()), f.after.Words)
		if !wasAlive {
			copy(f.before.Words, f.after.Words)
		}
	}
}

// measureCorrections compares the new run with the old one, on the tick that the old one had reached.
func (s *Scene) measureCorrections() {
	corrected, largest := false, 0.0
	for _, t := range s.tables {
		for _, f := range t.own {
			if !f.compares || !f.alive || slices.Equal(f.guessed, f.after.Words) {
				continue
			}
			corrected = true
			if t.Cuts(layout.Values{Words: f.guessed, Blobs: f.after.Blobs}, f.after) {
				clear(f.offset)
				continue
			}
			f.hide(&t.Record, f.guessed, f.after.Words)
			largest = max(largest, t.distance(f.guessed, f.after.Words))
		}
	}
	if corrected {
		s.Stats.Corrections++
		s.Stats.TotalCorrection += largest
		s.Stats.LargestCorrection = max(s.Stats.LargestCorrection, largest)
	}
}

// distance returns how far apart two records are, in the whole units of their fields with a step.
func (t *Table) distance(a, b []int64) float64 {
	var squares float64
	for i := range t.Smooth {
		if lane := &t.Lanes[i]; lane.Angle == 0 {
			apart := lane.Whole(lane.Distance(a[i], b[i]))
			squares += apart * apart
		}
	}
	return math.Sqrt(squares)
}

// settleSpawns ends the provisional figures that a run has not added again. The server has either made such an entity and
// removed it, or never made it.
func (s *Scene) settleSpawns(t *Table) {
	for _, f := range t.own {
		if !f.provisional || f.run == s.prediction.run {
			continue
		}
		exit := Removed
		if f.spawn > t.coreSpawns {
			exit = Withdrawn
			s.Stats.Withdrawn++
		}
		t.endSpawn(f, exit)
	}
}

func (t *Table) endSpawn(f *figure, exit ChangeKind) {
	t.leave(f, 0, exit)
	f.provisional = false
	delete(t.bySpawn, f.spawn)
}
