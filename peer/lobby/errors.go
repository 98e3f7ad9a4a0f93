package lobby

import (
	"context"
	"errors"
	"fmt"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

// Why a member did not get to its match. Test with [errors.Is]; the text has the details.
var (
	ErrVersion  = errors.New("another game or version")     // of the room, or of the server's protocol
	ErrFull     = errors.New("the room is full")            // every seat belongs to another key
	ErrNoRoom   = errors.New("no such room")                // it never was, has expired or was abandoned
	ErrRefused  = errors.New("refused")                     // the server said no, for one of these reasons or another
	ErrServer   = errors.New("no connection to the server") // it was not reached, or went away
	ErrNoPath   = errors.New("no path")                     // to a peer, within Config.Timeout
	ErrPassword = errors.New("wrong password")              // or none, for a room that has one
	ErrTicket   = errors.New("the ticket was denied")       // by the server's hook
	ErrKicked   = errors.New("kicked")                      // or banned, by the room's owner
	ErrDeclined = errors.New("the rematch was declined")    // a player of the last match has left the room
	ErrNoWorker = errors.New("no dedicated server")         // none is free, or the match's own has failed
	ErrClosed   = errors.New("lobby: the room is closed")
)

// stopped is the error of a caller whose context has ended.
func stopped(ctx context.Context, p Progress) error {
	return fmt.Errorf("lobby: stopped while %v: %w", p, ctx.Err())
}

// refusal is the server's own explanation.
type refusal protocol.Error

func (r *refusal) Error() string { return (*protocol.Error)(r).Error() }

// kinds holds the error that each code matches, besides ErrRefused.
var kinds = map[protocol.Code]error{
	protocol.WrongGame: ErrVersion, protocol.WrongProtocol: ErrVersion,
	protocol.RoomFull: ErrFull,
	protocol.NoRoom:   ErrNoRoom, protocol.Expired: ErrNoRoom, protocol.Abandoned: ErrNoRoom,
	protocol.BadPassword: ErrPassword,
	protocol.BadTicket:   ErrTicket,
	protocol.Kicked:      ErrKicked,
	protocol.NoWorker:    ErrNoWorker,
}

func (r *refusal) Is(target error) bool {
	switch r.Code {
	case protocol.Stopping, protocol.Moved:
		return target == ErrServer
	case protocol.Unavailable:
		return target == ErrServer || target == ErrRefused
	}
	return target == ErrRefused || target == kinds[r.Code]
}

// isTemporary reports whether coming back to the server later may help.
func isTemporary(err error) bool {
	if r, ok := errors.AsType[*refusal](err); ok {
		switch r.Code {
		case protocol.TooFast, protocol.TooSlow, protocol.ServerFull:
			return true
		}
	}
	return errors.Is(err, ErrServer)
}
