// Package timeline is the part of a session that knows the game's types. It runs the simulation from the players'
// records, guesses those that have not come, and keeps the snapshots to go back to.
package timeline

import (
	"errors"
	"io"
	"reflect"
	"time"

	"github.com/isotick/isotick/internal/budget"
	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/events"
	"github.com/isotick/isotick/internal/record"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/step"
	"github.com/isotick/isotick/kernel"
)

// Config is what a timeline needs besides the game.
type Config[S, I any] struct {
	Window     int
	MaxMemory  int // for snapshots
	Sparse     bool
	RunAhead   int
	Lagging    bool // ticks are recorded some time after they are confirmed
	MaxInput   int
	Input      func(seat kernel.Seat, t kernel.Tick) I
	Ready      func(seat kernel.Seat, t kernel.Tick) bool
	Budget     int
	OverBudget func(seat kernel.Seat, t kernel.Tick, input I)
	OnConfirm  func(f *kernel.Frame[I], after *S)
	Record     io.Writer
	Meta       record.Meta
	Clock      func() time.Time
}

// Timeline is a simulation with its recent past.
type Timeline[S, I any] struct {
	game      kernel.Game[S, I]
	config    Config[S, I]
	stateType *schema.Type[S]
	inputType *schema.Type[I]
	roster    Roster

	sim        *kernel.Sim[S, I]
	control    *step.Control // of sim
	head       Head
	journal    *events.Journal
	snapshots  deque.Deque[*kernel.Sim[S, I]] // the moment before each tick, from oldest to the present
	oldest     int64
	spare      []*kernel.Sim[S, I] // last in, first out, so that the one reused is the likeliest to be in cache
	confirmed  int64
	made, most int // snapshots in all, and how many fit the cap
	size       int
	measureAt  int64

	inputs  []I // of the tick being run
	pulled  I   // it may share memory with the game's buffers, so it is never decoded into
	probe   I
	encoded []byte

	confirming[S, I]
	sparse[S, I]
	view[S, I]
	timers   Timers
	stepping int64 // the tick that was last begun, on any simulation but the scribe
}

// New starts a timeline at sim, which it takes over.
func New[S, I any](g kernel.Game[S, I], sim *kernel.Sim[S, I], c Config[S, I]) (*Timeline[S, I], error) {
	stateType, stateErr := schema.For[S]()
	inputType, inputErr := schema.For[I]()
	if err := errors.Join(stateErr, inputErr); err != nil {
		return nil, err
	}
	seats := sim.Match().Seats
	t := &Timeline[S, I]{
		game: g, config: c, stateType: stateType, inputType: inputType,
		sim: sim, control: step.Of(sim), head: Head{Tick: int64(sim.Tick())}, journal: step.Of(sim).Journal,
		oldest: int64(sim.Tick()), inputs: make([]I, seats),
	}
	t.parts = make([][]byte, seats)
	t.roster = Roster{
		predicts: g.Predict != nil,
		decode:   func(seat int, input []byte) { mustDecode(inputType.DecodeInto(input, &t.inputs[seat])) },
		format: format{
			maxInput: c.MaxInput, idle: inputType.Append(nil, new(I)),
			budget: budget.Rule{PerSecond: int64(c.Budget), Burst: int64(c.MaxInput), TickRate: int64(g.TickRate)},
		},
	}
	if t.roster.format.size, _ = inputType.FixedSize(); t.roster.format.size == 0 || !inputType.Free() {
		t.roster.format.valid = func(b []byte) bool { return inputType.DecodeInto(b, &t.probe) == nil }
	}
	t.journal.Manual = true
	t.confirmed = t.oldest
	if t.save(t.snapshots.Push(), sim); c.Sparse {
		t.restartSparse()
	}
	return t, nil
}

// StateType returns the plan of the state.
func (t *Timeline[S, I]) StateType() *schema.Type[S] { return t.stateType }

// Tick returns the next tick to run.
func (t *Timeline[S, I]) Tick() int64 { return t.head.Tick }

// Head is where a timeline stands.
type Head struct {
	Tick  int64 // the next to run
	Ended bool  // perhaps only by prediction
	// Running says that the game's rules are on the stack, so a panic that is unwinding is not a callback's.
	Running bool
}

// Head returns the timeline's own Head, which follows it. Reading that costs no call through an interface.
func (t *Timeline[S, I]) Head() *Head { return &t.head }

// Roster returns the streams that the timeline is run from.
func (t *Timeline[S, I]) Roster() *Roster { return &t.roster }

// Advance runs one tick.
func (t *Timeline[S, I]) Advance() {
	t.head.Running = true
	if t.stepping = t.head.Tick; t.stepping < t.roster.loaded.from || t.stepping >= t.roster.loaded.end {
		t.load(t.sim)
	}
	t.control.Present = t.roster.present
	switch clock := t.config.Clock; {
	case t.final != nil:
		at := t.now()
		t.sim.Step(t.inputs)
		t.timers.Step.add(at, t.now())
		*t.snapshots.Push() = nil
	case clock == nil:
		t.sim.Step(t.inputs)
		t.save(t.snapshots.Push(), t.sim)
	default:
		at := clock()
		t.sim.Step(t.inputs)
		at = t.timers.Step.add(at, clock())
		t.save(t.snapshots.Push(), t.sim)
		t.timers.Save.add(at, clock())
	}
	t.head.Tick, t.head.Ended, t.head.Running = t.head.Tick+1, t.control.Ended, false
}

// Rewind goes back to the moment before a tick that has been run and is not confirmed, or if it is sparse to the first such.
func (t *Timeline[S, I]) Rewind(tick int64) {
	from := t.final
	if from == nil {
		from = t.Before(tick)
	} else {
		tick = t.confirmed
	}
	t.snapshots.Truncate(int(tick-t.oldest) + 1) // the later ones stay in their slots, for the ticks that are run again
	t.head.Running = true
	at := t.now()
	t.sim.CopyFrom(from)
	t.timers.Restore.add(at, t.now())
	t.head = Head{Tick: tick, Ended: t.control.Ended}
	t.journal.Rewind(tick)
}

// Load puts another peer's snapshot in the place of the whole timeline, if it is of that tick and has that hash.
func (t *Timeline[S, I]) Load(snapshot []byte, tick int64, hash uint64) error {
	sim, err := kernel.Load(t.game, snapshot)
	if err != nil {
		return err
	}
	if int64(sim.Tick()) != tick || sim.Hash() != hash || !reflect.DeepEqual(sim.Match(), t.sim.Match()) {
		return errors.New("the snapshot is not the one that was agreed on")
	}
	for ; t.snapshots.Len() > 0; t.snapshots.DropFront(1) {
		t.recycle(t.snapshots.At(0))
	}
	t.sim.CopyFrom(sim)
	t.head, t.oldest, t.confirmed, t.measureAt = Head{Tick: tick, Ended: sim.Ended()}, tick, tick, tick
	if t.save(t.snapshots.Push(), t.sim); t.config.Sparse {
		t.restartSparse()
	}
	return nil
}

// Reopen makes the events from a tick on open again, after a Load.
func (t *Timeline[S, I]) Reopen(tick int64) { t.journal.Reopen(tick) }
