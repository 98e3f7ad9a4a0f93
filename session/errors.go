package session

import (
	"errors"
	"fmt"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/kernel"
)

// The errors that end a session, for [errors.Is].
var (
	// ErrDesync means that the peers' simulations differ. A [*DesyncError] holds the capture.
	ErrDesync = status.ErrDesync
	// ErrMismatch means that the peers are not set up for the same match. The error's text names the difference.
	ErrMismatch = status.ErrMismatch
	// ErrRemoved means that this peer was removed from the match, or is not let in.
	ErrRemoved = status.ErrRemoved
	// ErrUnreachable means that a spectator, a joiner or a hosted client cannot reach the match.
	ErrUnreachable = status.ErrUnreachable
	// ErrWritten means that Config.Audit has found the state written outside Step, or const data written at all.
	ErrWritten = status.ErrWritten
	// ErrClosed means that the session is closed.
	ErrClosed = status.ErrClosed
)

// publicError returns the engine's error in the form that games know.
func publicError(err error) error {
	if d, ok := errors.AsType[*engine.Desync](err); ok {
		return &DesyncError{Tick: kernel.Tick(d.Tick), Capture: d.Capture}
	}
	if p, ok := errors.AsType[*engine.Panic](err); ok {
		return &PanicError{Tick: kernel.Tick(p.Tick), Inputs: p.Inputs, Predicted: p.Predicted, Value: p.Value, Stack: p.Stack}
	}
	return err
}

// DesyncError is the error behind [ErrDesync].
type DesyncError struct {
	Tick    kernel.Tick // the first step whose result differs, or the earliest that it can be; Capture.Lacks says so
	Capture *desync.Capture
}

// Error names the tick, and whose inputs differed if any did.
func (e *DesyncError) Error() string {
	when := fmt.Sprint("tick ", e.Tick)
	if e.Capture != nil && capture.Of(e.Capture).Last > int64(e.Tick) {
		when = fmt.Sprintf("a tick from %d to %d", e.Tick, capture.Of(e.Capture).Last)
	}
	if e.Capture != nil {
		if disputed := capture.Of(e.Capture).DisputedInputs(); disputed != "" {
			when += ", where their inputs differed: " + disputed
		}
	}
	return "session: desync: the peers' simulations first differ on " + when + "; save the capture and bisect it"
}

// Unwrap returns ErrDesync.
func (e *DesyncError) Unwrap() error { return ErrDesync }

// PanicError is a panic in the game's Step, Sanitize or Predict, or in saving its state.
type PanicError struct {
	Tick      kernel.Tick
	Inputs    string // by seat, as %+v prints them
	Predicted bool   // whether the tick was run on guesses, so that other peers may never run it so
	Value     any    // what was passed to panic
	Stack     string
}

// Error gives the tick, the inputs and the stack.
func (e *PanicError) Error() string {
	kind := "tick"
	if e.Predicted {
		kind = "predicted tick"
	}
	const most = 2000
	return fmt.Sprintf("session: the game panicked on %s %d: %v\ninputs: %.*s\n%s", kind, e.Tick, e.Value, most, e.Inputs, e.Stack)
}

// Unwrap returns Value if it is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}
