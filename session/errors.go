package session

import (
	"errors"
	"fmt"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/kernel"
)

// The errors that end a session, for [errors.Is].
var (
	ErrDesync      = errors.New("session: the peers' simulations differ")
	ErrMismatch    = errors.New("session: the peers are not set up for the same match")
	ErrRemoved     = errors.New("session: this peer is not in the match")
	ErrUnreachable = errors.New("session: the match is out of reach")
	ErrWritten     = errors.New("session: the state was written outside Step")
	ErrClosed      = errors.New("session: the session is closed")
)

// detailed is one of the errors above in more exact words.
type detailed struct {
	kind error
	text string
}

func (e *detailed) Error() string { return "session: " + e.text }
func (e *detailed) Unwrap() error { return e.kind }

// DesyncError is the error behind [ErrDesync].
type DesyncError struct {
	Tick    kernel.Tick // the first step whose result differs, or the earliest that it can be; Capture.Lacks says so
	Capture *desync.Capture
}

// Error names the tick.
func (e *DesyncError) Error() string {
	when := fmt.Sprint("tick ", e.Tick)
	if e.Capture != nil && evidence.Of(e.Capture).Last > int64(e.Tick) {
		when = fmt.Sprintf("a tick from %d to %d", e.Tick, evidence.Of(e.Capture).Last)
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
