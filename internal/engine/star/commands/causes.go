package commands

import "errors"

// Report tells the game why a command of a tick was not played.
type Report func(seat int, tick int64, cause error)

// The causes that an outbox finds by itself.
var (
	errTooLarge   = errors.New("it was past Config.MaxInput")
	errOverBudget = errors.New("it was past Config.Budget")
	errQueueFull  = errors.New("too many commands were waiting for the server")
	errExpired    = errors.New("the server could not play it in time")
)

// The causes for which an outbox is told to give up its commands.
var (
	ErrSeatLost = errors.New("this peer has lost the seat")
	ErrClosed   = errors.New("the server has closed the match")
)
