package status

import (
	"errors"
	"fmt"
)

// The errors that end a session. Package session exports them.
var (
	ErrDesync      = errors.New("session: the peers' simulations differ")
	ErrMismatch    = errors.New("session: the peers are not set up for the same match")
	ErrRemoved     = errors.New("session: this peer is not in the match")
	ErrUnreachable = errors.New("session: the match is out of reach")
	ErrWritten     = errors.New("session: the state was written outside Step")
	ErrClosed      = errors.New("session: the session is closed")
)

// Errorf returns an error that is kind for errors.Is, and has more exact words.
func Errorf(kind error, format string, args ...any) error {
	return &detailed{kind: kind, text: fmt.Sprintf(format, args...)}
}

type detailed struct {
	kind error
	text string
}

func (e *detailed) Error() string { return "session: " + e.text }
func (e *detailed) Unwrap() error { return e.kind }
