package replays

import (
	"errors"
	"fmt"

	"github.com/isotick/isotick/internal/replayfile"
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

// PanicError says that the game panicked during a re-run.
type PanicError struct {
	Tick  kernel.Tick
	Value any // what was passed to panic
	Stack string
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
