package timeline

import (
	"errors"
	"math"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/sim/events"
	"github.com/isotick/isotick/internal/sim/inputs"
	"github.com/isotick/isotick/internal/sim/roster"
	"github.com/isotick/isotick/internal/sim/snapshots"
	"github.com/isotick/isotick/internal/sim/ticklog"
	"github.com/isotick/isotick/kernel"
)

// Simulation runs the game on its roster's inputs, and keeps the snapshots to go back to.
//
// The snapshots reach from the oldest tick that has not been released up to the present. Those of confirmed ticks serve
// only as evidence of a desync, so at the memory cap they are evicted, which leaves holes.
type Simulation[S, I any] struct {
	game      kernel.Game[S, I]
	stateType *schema.Type[S]
	inputType *schema.Type[I]
	loader    *inputs.Loader[S, I]
	journal   *events.Journal
	watch     stopwatch

	live      *kernel.Sim[S, I]
	head      Head
	confirmed int64         // the first tick that is not final
	sparse    *sparse[S, I] // nil if every tick is saved

	snapshots  *snapshots.Store[S, I]
	unrecorded int64 // a recording needs the snapshots from this tick on; noRecording if there is none
	footprint
}

const noRecording = math.MaxInt64

// Head is where a simulation stands.
type Head struct {
	Tick  int64 // the next to run
	Ended bool  // perhaps only by prediction
	// Running says that the game's rules are on the stack, so a panic that is unwinding is not a callback's.
	Running bool
}

func newSimulation[S, I any](g kernel.Game[S, I], live *kernel.Sim[S, I], c Config[S, I]) (*Simulation[S, I], error) {
	stateType, stateErr := schema.For[S]()
	inputType, inputErr := schema.For[I]()
	if err := errors.Join(stateErr, inputErr); err != nil {
		return nil, err
	}
	limits := inputs.Limits{Seats: live.Match().Seats, MaxInput: c.MaxInput, Budget: c.Budget, Guesses: c.Window + c.RunAhead + 1, Ordered: c.Ordered}
	s := &Simulation[S, I]{
		game:       g,
		stateType:  stateType,
		inputType:  inputType,
		loader:     inputs.NewLoader(g, inputType, limits, int64(live.Tick())),
		journal:    control.Of(live).Journal,
		watch:      stopwatch{on: c.Clock != nil, clock: c.Clock},
		live:       live,
		head:       Head{Tick: int64(live.Tick())},
		confirmed:  int64(live.Tick()),
		unrecorded: noRecording,
		footprint:  footprint{maxMemory: c.MaxMemory, sparseAbove: c.SparseAbove},
	}
	s.journal.Manual = true
	s.snapshots = snapshots.New(live, s.neededFrom)
	if c.Sparse {
		s.sparse = newSparse(live, c.Window > 0)
	}
	s.measureAfresh()
	s.reserve(c.Window)
	return s, nil
}

// StateSize returns the size of the state's encoding when it was last measured.
func (s *Simulation[S, I]) StateSize() int { return s.stateSize }

// Roster returns the streams that the simulation is run from.
func (s *Simulation[S, I]) Roster() *roster.Roster { return s.loader.Roster() }

// Log returns the rows that the simulation is run from, in place of the roster, if its inputs are ordered.
func (s *Simulation[S, I]) Log() *ticklog.Log { return s.loader.Log() }

// Head returns a pointer that always shows where the simulation stands. It is read only.
func (s *Simulation[S, I]) Head() *Head { return &s.head }

// Tick returns the next tick to run.
func (s *Simulation[S, I]) Tick() int64 { return s.head.Tick }

// Oldest returns the first tick that can be run again.
func (s *Simulation[S, I]) Oldest() int64 { return s.snapshots.Oldest() }

// Timers returns the time spent so far.
func (s *Simulation[S, I]) Timers() Timers { return s.watch.timers }

// Final returns the confirmed state.
func (s *Simulation[S, I]) Final() *kernel.Sim[S, I] {
	if s.sparse != nil {
		return s.sparse.final
	}
	return s.snapshots.Before(s.confirmed)
}

// Advance runs one tick.
func (s *Simulation[S, I]) Advance() {
	s.head.Running = true
	inputs := s.loader.Repeat(s.live, s.head.Tick)
	if inputs == nil {
		inputs = s.loader.Prepare(s.live)
	}
	if s.watch.on {
		s.watch.start()
	}
	s.live.Step(inputs)
	if s.watch.on {
		s.watch.lap(&s.watch.timers.Step)
	}
	if s.head.Tick >= s.measureAt {
		s.measure()
	}
	if s.sparse != nil {
		s.snapshots.PushHole()
	} else {
		s.snapshots.Push(s.live)
		if s.watch.on {
			s.watch.lap(&s.watch.timers.Save)
		}
	}
	s.head.Tick++
	s.head.Ended = s.live.Ended()
	s.head.Running = false
}

// Rewind goes back to the moment before a tick that has been run and is not confirmed. A sparse simulation goes back
// to the first such tick instead.
func (s *Simulation[S, I]) Rewind(tick int64) {
	var from *kernel.Sim[S, I]
	if s.sparse != nil {
		tick = s.confirmed
		from = s.sparse.final
	} else {
		from = s.snapshots.Before(tick)
	}
	s.snapshots.Truncate(tick)
	s.head.Running = true
	s.watch.start()
	s.live.CopyFrom(from)
	s.watch.lap(&s.watch.timers.Restore)
	s.head = Head{Tick: tick, Ended: s.live.Ended()}
	s.journal.Rewind(tick)
}

// Confirmation describes a tick that has become final.
type Confirmation struct {
	State, Inputs uint64 // hashes
	Ended         bool
	Orders        bool // some record holds orders
}

// Confirm makes final the first tick that is not, which must have been run on the real records.
func (s *Simulation[S, I]) Confirm(tick int64) Confirmation {
	s.head.Running = true
	if s.sparse != nil {
		s.confirmSparse(tick)
	}
	s.confirmed = tick + 1
	after := s.Final()
	if s.watch.on {
		s.watch.start()
	}
	hash := after.Hash()
	if s.watch.on {
		s.watch.lap(&s.watch.timers.Hash)
	}
	s.head.Running = false

	ended := after.Ended()
	if ended {
		s.journal.Finish(tick + 1)
	} else {
		s.journal.Confirm(tick + 1)
	}
	digest := s.loader.Source().Digest(tick)
	return Confirmation{State: hash, Inputs: digest.Hash, Ended: ended, Orders: digest.Orders}
}

// Release frees the snapshots that only the ticks before this one need. The one that [View.Previous] shows always stays.
func (s *Simulation[S, I]) Release(tick int64) { s.snapshots.Release(min(tick, s.head.Tick-1)) }

// Reopen makes the events from a tick on open again, after a [Timeline.Load].
func (s *Simulation[S, I]) Reopen(tick int64) { s.journal.Reopen(tick) }

// neededFrom returns the first tick whose snapshot a rollback, the view or the recording may need.
func (s *Simulation[S, I]) neededFrom() int64 {
	tick := min(s.confirmed, s.head.Tick-1)
	if s.sparse != nil {
		return tick // a sparse recording does not read the snapshots
	}
	return min(tick, s.unrecorded)
}
