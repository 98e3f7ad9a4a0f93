package lobby

import (
	"context"
	"errors"
	"fmt"

	"github.com/isotick/isotick/internal/signal"
)

// Why a member did not get to its match. Test with [errors.Is]; the text has the details.
var (
	ErrVersion = errors.New("another game or version")     // of the room, or of the server's protocol
	ErrFull    = errors.New("the room is full")            // every seat belongs to another key
	ErrNoRoom  = errors.New("no such room")                // it never was, has expired or was abandoned
	ErrRefused = errors.New("refused")                     // the server said no, for one of these reasons or another
	ErrServer  = errors.New("no connection to the server") // it was not reached, or went away
	ErrNoPath  = errors.New("no path")                     // to a peer, within Config.Timeout
	ErrClosed  = errors.New("lobby: the room is closed")
)

// stopped is the error of a caller whose context has ended.
func stopped(ctx context.Context, p Progress) error {
	return fmt.Errorf("lobby: stopped while %v: %w", p, ctx.Err())
}

// refusal is the server's own explanation.
type refusal signal.Error

func (r *refusal) Error() string { return (*signal.Error)(r).Error() }

func (r *refusal) Is(target error) bool {
	switch r.Code {
	case signal.WrongGame, signal.WrongProtocol:
		return target == ErrVersion || target == ErrRefused
	case signal.RoomFull:
		return target == ErrFull || target == ErrRefused
	case signal.NoRoom, signal.Expired, signal.Abandoned:
		return target == ErrNoRoom || target == ErrRefused
	case signal.Stopping:
		return target == ErrServer
	}
	return target == ErrRefused
}

// passing reports whether coming back to the server later may help.
func passing(err error) bool {
	if r, ok := errors.AsType[*refusal](err); ok && (r.Code == signal.TooFast || r.Code == signal.TooSlow || r.Code == signal.ServerFull) {
		return true
	}
	return errors.Is(err, ErrServer)
}
