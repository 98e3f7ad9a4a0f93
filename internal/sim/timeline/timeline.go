// Package timeline is the part of a session that knows the game's types. It has no network, and decides nothing: the
// engine tells it when to step, roll back and confirm.
//
// A [Simulation] steps, rolls back and confirms. [View], [Recording], [Evidence], [StressTest] and [ConstWatch] each add
// one job to a Simulation, and know nothing of one another. A [Timeline] is all of them together.
package timeline

import (
	"io"
	"time"

	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/sim/inputs"
	"github.com/isotick/isotick/kernel"
)

// Config is what a timeline needs besides the game.
type Config[S, I any] struct {
	Window    int  // the most ticks that are predicted
	RunAhead  int  // the most ticks that the view runs beyond those
	Sparse    bool // do not save a snapshot on every tick
	Ordered   bool // one peer orders all the inputs, in Log
	MaxMemory int  // bytes for snapshots
	// SparseAbove makes a simulation that never predicts sparse once a snapshot copies more bytes than this, until the game
	// calls Previous. 0 means never.
	SparseAbove int

	MaxInput   int // bytes in one encoded input
	Budget     int // bytes a second for each seat, or 0 for no limit
	Input      func(seat kernel.Seat, t kernel.Tick) I
	Ready      func(seat kernel.Seat, t kernel.Tick) bool
	OverBudget func(seat kernel.Seat, t kernel.Tick, input I)
	HandsBack  bool // OverBudget also gets an input past MaxInput
	OnConfirm  func(f *kernel.Frame[I], after *S)

	Record  io.Writer // nil for no replay
	Meta    recorder.Meta
	Lagging bool // ticks are recorded some time after they are confirmed

	Clock func() time.Time // for Timers; may be nil
}

// Timeline is a simulation with its recent past, and every job that is done on them.
type Timeline[S, I any] struct {
	*Simulation[S, I]
	*inputs.Local[I]
	*inputs.Commands[S, I]
	*View[S, I]
	*Recording[S, I]
	*Evidence[S, I]
	*StressTest[S, I]
	*ConstWatch[S, I]

	preload   preload[S, I]
	frames    *inputs.Frames[I]
	onConfirm func(f *kernel.Frame[I], after *S)
}

// New starts a timeline at start, which it takes over.
func New[S, I any](g kernel.Game[S, I], start *kernel.Sim[S, I], c Config[S, I]) (*Timeline[S, I], error) {
	sim, err := newSimulation(g, start, c)
	if err != nil {
		return nil, err
	}
	player := inputs.Player[I]{Input: c.Input, Ready: c.Ready, OverBudget: c.OverBudget, HandsBack: c.HandsBack}
	return &Timeline[S, I]{
		Simulation: sim,
		Local:      inputs.NewLocal(player, sim.inputType, sim.Roster().Format()),
		Commands:   inputs.NewCommands(g, sim.inputType),
		View:       &View[S, I]{sim: sim},
		Recording:  &Recording[S, I]{sim: sim, dst: c.Record, meta: c.Meta, lagging: c.Lagging},
		Evidence:   &Evidence[S, I]{sim: sim},
		StressTest: &StressTest[S, I]{sim: sim},
		ConstWatch: newConstWatch(sim),
		frames:     inputs.NewFrames(sim.loader.Source(), sim.inputType),
		onConfirm:  c.OnConfirm,
	}, nil
}

// Announce calls OnConfirm for the tick that Confirm has just been given.
func (t *Timeline[S, I]) Announce(tick int64) { t.onConfirm(t.frames.At(tick), t.Final().State()) }

// Guess returns the held part of what Game.Predict makes of a seat's last input, for the next tick of the live simulation.
func (t *Timeline[S, I]) Guess(seat int, last []byte, age int) []byte {
	wasRunning := t.head.Running
	t.head.Running = true
	t.loader.Begin(t.head.Tick)
	guess := t.Predict(t.live.State(), seat, last, age)
	t.head.Running = wasRunning
	return guess
}

// Fault notes that the game panicked. It writes the ticks from confirmed up to the panic into the replay, and returns
// the tick that panicked, with its inputs as text.
func (t *Timeline[S, I]) Fault(confirmed int64, message string) (tick int64, inputs string) {
	t.head.Running = false
	tick = t.loader.LastTick()
	t.writeFault(confirmed, tick, message)
	inputs = t.loader.Text(tick)
	t.endAutomaticSparse(false) // so that the game can still save the confirmed state
	return tick, inputs
}
