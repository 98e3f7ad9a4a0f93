package commands

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/budget"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
)

// maxAck is the most bytes of one acknowledgement. The seats that it has no room for come in the next.
const maxAck = 48

// Inbox holds what one player has sent, until it is played.
type Inbox struct {
	// Inputs counts the ticks that its seats have played, and Replaced those for which the held input had not come.
	Inputs, Replaced int64
	// MaxLag bounds the lags of the inputs that are played.
	MaxLag kernel.Lag

	inputs ledger.Inputs
	queues []queue
	// first is the tick of the first held input that has come, and end is the tick after the last. Both are 0 until then.
	first, end       int64
	decoded, earlier []byte // scratch
}

// queue is one seat's part of an inbox.
type queue struct {
	inbox *Inbox
	seat  int

	held deque.Deque[run]
	// last is the newest held input whose tick has been reached, and lastTick is that tick.
	last     []byte
	lastTick int64

	commands deque.Deque[command]
	next     int64 // the number of the command that is expected
	bytes    int   // of commands
	ackOwed  bool
	account  budget.Account

	playing command // the command that the present tick plays, if any
}

// run is a held input and the ticks that it lasts.
type run struct {
	from, end int64
	input     []byte
}

// NewInbox returns an empty inbox, which expects the first commands that the ledger has not settled.
func NewInbox(inputs ledger.Inputs, owned seats.Set, l *ledger.Ledger) *Inbox {
	in := &Inbox{inputs: inputs}
	for seat := range owned.All() {
		last := inputs.Format().Idle
		if l.Present.Has(seat) {
			last = l.Held(seat)
		}
		q := queue{inbox: in, seat: seat, last: bytes.Clone(last), lastTick: l.Tick - 1, next: l.Tallies[seat].Settled()}
		in.queues = append(in.queues, q)
	}
	return in
}

// First returns the tick of the first held input that has come, if any has.
func (in *Inbox) First() (tick int64, ok bool) { return in.first, in.end > 0 }

// End returns the tick after the newest held input.
func (in *Inbox) End() int64 { return in.end }

var errInput = errors.New("an input does not decode, or is past a limit")

// Receive reads a message, when head is the next tick to play. What it has taken before an error stays.
func (in *Inbox) Receive(message []byte, head int64) error {
	r := wire.NewReader(message)
	end := r.Tick()
	from := end - int64(r.Count(int(min(end, maxTicks))))
	fresh := max(from, in.end)
	if end > head+maxAhead {
		fresh = end // It cannot be kept yet, and will be sent again if the player is honest.
	}
	if fresh < end {
		if in.end == 0 {
			in.first = fresh
		}
		in.end = end
	}
	for i := range in.queues {
		in.readHeld(&r, &in.queues[i], from, fresh, end)
	}
	for r.Len() > 0 {
		in.readCommand(&r, head)
	}
	return r.Err()
}

// readHeld reads a seat's held inputs for the ticks from one up to end, and keeps those from fresh on.
func (in *Inbox) readHeld(r *wire.Reader, q *queue, from, fresh, end int64) {
	format := in.inputs.Format()
	in.earlier = append(in.earlier[:0], format.Idle...)
	for from < end && r.Err() == nil {
		length := int64(r.Count(int(end - from)))
		in.decoded = ledger.ReadDelta(in.decoded[:0], r, format, in.earlier)
		if length == 0 {
			r.Fail(errInput)
		}
		if r.Err() == nil && from+length > fresh {
			if kept := q.addHeld(max(from, fresh), from+length, in.decoded); !kept {
				r.Fail(errInput)
			}
		}
		in.decoded, in.earlier = in.earlier, in.decoded
		from += length
	}
}

// addHeld reports whether the input is a valid held part, and if so keeps it.
func (q *queue) addHeld(from, end int64, input []byte) bool {
	if q.held.Len() > 0 {
		if back := q.held.Back(); back.end == from && bytes.Equal(back.input, input) {
			back.end = end
			return true
		}
	}
	inputs := q.inbox.inputs
	known := bytes.Equal(input, q.last)
	if !known && (len(input) > maxHeld(inputs.Format()) || !inputs.Format().Allows(input)) {
		return false
	}
	if !known && !bytes.Equal(inputs.Held(input), input) {
		return false
	}
	// While no ticks run, nothing else would take out the inputs for ticks that are long past.
	if q.held.Len() == maxAhead {
		q.held.DropFront(1)
	}
	added := q.held.Push()
	added.from, added.end = from, end
	added.input = append(added.input[:0], input...)
	return true
}

func (in *Inbox) readCommand(r *wire.Reader, head int64) {
	format := in.inputs.Format()
	n, number, tick := r.Count(len(in.queues)-1), r.Tick(), r.Tick()
	input := r.Bytes(format.MaxInput)
	if r.Err() != nil {
		return
	}
	q := &in.queues[n]
	q.ackOwed = true
	if number != q.next {
		return // It has come before, or has overtaken another and will be sent again.
	}
	full := q.commands.Len() == ledger.MaxUnsettled || q.bytes+len(input) > maxQueued(format)
	if full || len(input) > 0 && !in.isCommand(input) {
		r.Fail(errInput)
		return
	}
	c := q.commands.Push()
	c.tick = min(tick, head+maxAhead)
	c.input = append(c.input[:0], input...)
	q.bytes += len(input)
	q.next++
}

func (in *Inbox) isCommand(input []byte) bool {
	format := in.inputs.Format()
	if !format.Allows(input) {
		return false
	}
	held := in.inputs.Held(input)
	return len(held) <= maxHeld(format) && !bytes.Equal(held, input)
}

// AppendAck appends, for each seat whose commands have come since the last call, which of the player's seats it is and the
// number of the next command, both as uvarints.
func (in *Inbox) AppendAck(b []byte) []byte {
	limit := len(b) + maxAck
	for n := range in.queues {
		q := &in.queues[n]
		if q.ackOwed && len(b) < limit {
			b = binary.AppendUvarint(b, uint64(n))
			b = binary.AppendUvarint(b, uint64(q.next))
			q.ackOwed = false
		}
	}
	return b
}

// reach moves to a tick, and reports whether last is that tick's own input.
func (q *queue) reach(tick int64) (inTime bool) {
	for q.held.Len() > 0 && q.held.At(0).from <= tick {
		front := q.held.At(0)
		q.last = append(q.last[:0], front.input...)
		q.lastTick = min(front.end-1, tick)
		if front.end > tick+1 {
			break
		}
		q.held.DropFront(1)
	}
	return q.lastTick == tick
}

// pop removes the first command. Its input stays valid until another is added.
func (q *queue) pop() {
	c := q.commands.At(0)
	q.bytes -= len(c.input)
	c.release()
	q.commands.DropFront(1)
}
