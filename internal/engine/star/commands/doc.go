// Package commands takes a star's inputs from a player to the tick on which they are played.
//
// An input's held part, such as a stick's direction, is good only for its own tick. It is sent a few times, and replaced if
// it comes late. A command is an input whose once values are not all zero. It is numbered, sent until it is acknowledged,
// and queued whole, so that it plays exactly once and in order, or expires and is handed back.
//
// An [Outbox] is a player's end and an [Inbox] the server's. The [Sequencer] decides what each tick plays. Their message is:
//
//	uvarint   the first tick after the held inputs
//	uvarint   how many ticks of held inputs there are
//	each of the player's seats, for as many ticks:
//	  uvarint   how many ticks an input lasts
//	  ...       that input as a delta from the one before, or at first from the zero input
//	each command, to the end of the message:
//	  uvarint   which of the player's seats, counted from 0
//	  uvarint   its number
//	  uvarint   the tick that it was given for
//	  ...       the input, with a length. An empty one stands for a command that was handed back, and only takes its turn.
package commands

import (
	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/internal/sim/roster"
)

const (
	// maxTicks is the most ticks of held inputs in one message.
	maxTicks = 256
	// maxAhead is how many ticks early the server takes an input.
	maxAhead = 1024
	// heldSlack is how much longer than the zero input a held part may be. Only a value that saves itself makes it longer.
	heldSlack = 1 << 10
)

// maxQueued returns the most bytes of one seat's commands that may be on their way to be played.
func maxQueued(format *roster.Format) int { return max(2*format.MaxInput, 64<<10) }

func maxHeld(format *roster.Format) int { return min(len(format.Idle)+heldSlack, format.MaxInput) }

// cost returns what an input takes of its seat's budget.
func cost(format *roster.Format, input []byte) int { return max(len(input)-len(format.Idle), 0) }

// MaxMessage returns the most bytes of a message from a player with so many seats.
func MaxMessage(format *roster.Format, seatCount int) int {
	const overhead = 64
	return max(format.MaxInput, 2*seatCount*maxHeld(format)) + overhead*(seatCount+1)
}

// Fits reports whether the largest tick of a match fits in an entry of the log.
func Fits(format *roster.Format, seatCount int) bool {
	return int64(MaxMessage(format, seatCount))+2*int64(format.MaxInput+ledger.MaxCommandBytes) <= ledger.MaxEntry
}

// command is an input that is played once.
type command struct {
	tick  int64 // the first on which it may be played
	input []byte
}

// keptBytes is the largest buffer of a settled command that is kept for reuse.
const keptBytes = 1 << 10

func (c *command) release() {
	if cap(c.input) > keptBytes {
		c.input = nil
	}
}
