package replays

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/kernel"
)

// DamageError locates a damaged chunk. To play what comes before it, pass Offset to [Open] as the size.
type DamageError struct {
	Offset int64       // where the chunk begins
	Tick   kernel.Tick // the ticks before this one are whole
	Cause  string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("replays: the chunk at byte %d is damaged: %s; the ticks before %d are whole", e.Offset, e.Cause, e.Tick)
}

// MismatchError says that a re-run differs from the recording.
type MismatchError struct {
	// Tick is the first tick whose result differs, or that starts from a different state.
	Tick kernel.Tick
	// Last equals Tick, except for about one difference in 65,536, which can be placed only between the two.
	Last kernel.Tick
	// Before is true if the state differs before Tick runs: Init has changed, or the state was written between ticks.
	Before bool
}

func (e *MismatchError) Error() string {
	where := fmt.Sprintf("on tick %d", e.Tick)
	if e.Before {
		where = fmt.Sprintf("before tick %d", e.Tick)
	} else if e.Last != e.Tick {
		where = fmt.Sprintf("between ticks %d and %d", e.Tick, e.Last)
	}
	return "replays: the re-run first differs from the recording " + where +
		"; either the rules changed without a new Game.Version, or the game is not deterministic"
}

// Flaw is why a replay cannot stand as proof of a result.
type Flaw string

// The flaws.
const (
	FlawResumed  Flaw = "resumed"  // it does not begin with the state that Init gives
	FlawRepaired Flaw = "repaired" // the result of a tick was replaced by a stored state
	FlawCut      Flaw = "cut"      // the recording was never closed, or the file lost its end
	FlawFault    Flaw = "fault"    // it records a panic
	FlawTickRate Flaw = "tickRate" // it states another tick rate than the game's, and so a false duration
)

// StrictError says why [VerifyStrict] refuses a replay that [Verify] may accept.
type StrictError struct {
	Flaw Flaw
	Tick kernel.Tick // where the flaw is
}

func (e *StrictError) Error() string {
	cause := "has the flaw " + string(e.Flaw)
	switch e.Flaw {
	case FlawResumed:
		cause = fmt.Sprintf("begins on tick %d from a saved state, and not from Init", e.Tick)
	case FlawRepaired:
		cause = fmt.Sprintf("replaces the result of tick %d with a stored state, as the repair of a desync does", e.Tick)
	case FlawCut:
		cause = fmt.Sprintf("was cut short before tick %d", e.Tick)
	case FlawFault:
		cause = fmt.Sprintf("records a panic on tick %d", e.Tick)
	case FlawTickRate:
		cause = "states another tick rate than the game's"
	}
	return "replays: the replay " + cause + ", so it proves no result; use the replay of a peer that recorded the whole match"
}

// PanicError says that the game panicked during a re-run.
type PanicError struct {
	Tick  kernel.Tick
	Value any // what was passed to panic
	Stack string
}

// newPanicError is called while the panic is being recovered, when the stack still shows where it arose.
func newPanicError(tick kernel.Tick, value any) *PanicError {
	return &PanicError{Tick: tick, Value: value, Stack: string(debug.Stack())}
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("replays: the game panicked on tick %d: %v\n%s", e.Tick, e.Value, e.Stack)
}

// locate says where in the file err arose.
func locate(err error, offset int64, whole kernel.Tick) error {
	if damage, ok := errors.AsType[replayfile.Damage](err); ok {
		return &DamageError{Offset: offset, Tick: whole, Cause: string(damage)}
	}
	return fmt.Errorf("replays: %w", err)
}
