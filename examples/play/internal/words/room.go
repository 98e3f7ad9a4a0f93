package words

import (
	"cmp"
	"errors"
	"time"

	"github.com/isotick/isotick/peer/lobby"
)

// RoomTitle returns what to call a room, which may have no title.
func RoomTitle(title, code string) string { return cmp.Or(title, "Room "+code) }

// Countdown says when a match begins.
func Countdown(left time.Duration) string { return "Starting in " + seconds(left) }

// Awaiting says whom a room waits for: players to decide on a rematch, to come, or to get ready.
func Awaiting(undecided, missing, unready int) string {
	switch {
	case undecided > 0:
		return "Waiting for " + count(undecided, "player") + " to decide on a rematch."
	case missing > 0:
		return "Waiting for " + count(missing, "more player") + "."
	case unready > 0:
		return "Waiting for " + count(unready, "player") + " to get ready."
	}
	return "Everyone is ready."
}

const (
	reconnecting = "The connection to the server is lost, and is being made again."
	roomRefused  = "The room did not allow that just now."
	roomClosed   = "The room has closed."
)

// Trouble says what is wrong in a room that the player is still in, or returns "" for nil.
func Trouble(err error) string {
	switch {
	case err == nil:
		return ""
	case errors.Is(err, lobby.ErrServer):
		return reconnecting
	case errors.Is(err, lobby.ErrNoWorker), errors.Is(err, lobby.ErrNoRoom):
		return Parting(err)
	}
	return roomRefused
}

// Parting is [Error] for a room that the player had entered, whose code was therefore right.
func Parting(err error) string {
	if errors.Is(err, lobby.ErrNoRoom) && !errors.Is(err, lobby.ErrDeclined) {
		return roomClosed
	}
	return Error(err)
}
