package words

import (
	"errors"

	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/session"
)

const (
	crashed    = "The game ran into a bug, and had to stop."
	unexpected = "Something went wrong. The program's log has the details."
)

// failures is searched in order, since an error of the lobby may be ErrRefused as well as one that says why.
var failures = []struct {
	matches  func(error) bool
	sentence string
}{
	{is(session.ErrDesync), "The game went out of sync between the players, so the match had to stop."},
	{is(session.ErrMismatch), "The players do not all have the same version of the game, the same rules or the same saved game."},
	{is(session.ErrRemoved), "The match has no place for you. It may be full, or it went on without you."},
	{is(session.ErrUnreachable), "The match can no longer be reached. It may be over, or your connection may be down."},
	{is(session.ErrWritten), crashed},
	{is(session.ErrClosed), "The match is over."},
	{isA[*session.PanicError], crashed},

	{is(lobby.ErrDeclined), "A player has left, so there is no rematch."},
	{is(lobby.ErrPassword), "That is not the room's password."},
	{is(lobby.ErrTicket), "The server could not confirm your account. Sign in again."},
	{is(lobby.ErrKicked), "The owner of the room has sent you away."},
	{is(lobby.ErrNoWorker), "No dedicated server can run the match just now. Try again in a moment."},
	{is(lobby.ErrVersion), "That room is for another game, or for another version of this one."},
	{is(lobby.ErrFull), "That room is full. Try another code."},
	{is(lobby.ErrNoRoom), "That room is no longer open. Check the code."},
	{is(lobby.ErrRefused), "The server did not let you in. Check the code and your name, or try again later."},
	{is(lobby.ErrServer), "The server cannot be reached. Check its address and your connection."},
	{is(lobby.ErrNoPath), "The other players cannot be reached. They may have left, or a firewall may be in the way."},
	{is(lobby.ErrClosed), roomClosed},

	{is(quicnet.ErrWrongKey), "That is not the server that the ticket is for. Ask for a new ticket."},
	{is(quicnet.ErrRefused), "The server did not let you in. Ask for a new ticket."},

	{isA[*replays.DamageError], "The replay is damaged."},
	{isA[*replays.MismatchError], "The replay does not play as it was recorded. It may be from another version of the game."},
	{isA[*replays.PanicError], crashed},
}

func is(target error) func(error) bool {
	return func(err error) bool { return errors.Is(err, target) }
}

func isA[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// explained is an error with a sentence for the player. Its own text is still the cause's, for the log.
type explained struct {
	error
	sentence string
}

func (e explained) Unwrap() error { return e.error }

// Explain gives an error the sentence that [Error] returns if it knows no better one. It returns nil for nil, and an error that
// has been explained keeps its first sentence.
func Explain(err error, sentence string) error {
	if err == nil || isA[explained](err) {
		return err
	}
	return explained{err, sentence}
}

// Error says what went wrong. It never quotes the error, whose text belongs in the log.
func Error(err error) string {
	for _, f := range failures {
		if f.matches(err) {
			return f.sentence
		}
	}
	if e, found := errors.AsType[explained](err); found {
		return e.sentence
	}
	return unexpected
}
