package commands

import (
	"bytes"
	"fmt"

	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/budget"
)

// Player is the game's side of the local seats. Package timeline documents the methods.
type Player interface {
	ledger.Inputs
	Read(seat int, tick int64) ([]byte, error)
	Refuse(seat int, tick int64)
	HandBack(seat int, tick int64, input []byte)
}

// Outbox holds what the local player has given, until the log shows what became of it.
type Outbox struct {
	Seats seats.Set

	player Player
	report Report
	seats  []localSeat
	// The held inputs of the ticks from first up to end are kept. More are read only while the outbox is open.
	first, end int64
	open       bool
	sentEnds   [MaxCopies]int64 // what end was at each of the last packets, the newest first
	scratch    []byte
}

// localSeat is one seat's part of an outbox.
type localSeat struct {
	seat int
	held deque.Deque[[]byte]
	// commands begins with number first. Those before settled are kept for a while, since a successor's log may lack them.
	commands       deque.Deque[command]
	first, settled int64
	// sent is the first command that neither the server has acknowledged nor a reliable channel carries.
	sent int64
	// unsettledBytes and settledBytes are the sizes of the commands that are kept.
	unsettledBytes, settledBytes int
	account                      budget.Account
}

// NewOutbox returns a closed outbox. The ledger must have settled all the earlier commands of these seats.
func NewOutbox(player Player, report Report, owned seats.Set, l *ledger.Ledger) *Outbox {
	o := &Outbox{Seats: owned, player: player, report: report}
	for seat := range owned.All() {
		next := l.Tallies[seat].Settled()
		o.seats = append(o.seats, localSeat{seat: seat, first: next, settled: next, sent: next})
	}
	return o
}

// IsOpen reports whether the outbox reads inputs.
func (o *Outbox) IsOpen() bool { return o.open }

// First returns the first tick whose inputs are kept.
func (o *Outbox) First() int64 { return o.first }

// End returns the first tick whose inputs have not been read.
func (o *Outbox) End() int64 { return o.end }

// Open gives inputs from a tick on. The game is not asked twice for a tick, so those that were read before Close are used.
func (o *Outbox) Open(tick int64) {
	o.open = true
	if tick < o.end {
		o.dropHeld(tick)
	} else {
		o.moveTo(tick)
	}
	o.Resend()
}

// Close stops the reading, while the seats are absent. The inputs stay.
func (o *Outbox) Close() { o.open = false }

// Rewind closes the outbox and gives up the held inputs, so that the ticks from one on can be read again.
func (o *Outbox) Rewind(tick int64) {
	o.Close()
	o.moveTo(tick)
}

// moveTo makes a tick the next to read. Commands that are waiting for a later one may be played from then on.
func (o *Outbox) moveTo(tick int64) {
	o.first, o.end = tick, tick
	for i := range o.seats {
		s := &o.seats[i]
		s.held.Truncate(0)
		s.account = budget.Account{}
		for j := range s.commands.Len() {
			c := s.commands.At(j)
			c.tick = min(c.tick, tick)
		}
	}
}

// dropHeld forgets the held inputs before a tick.
func (o *Outbox) dropHeld(tick int64) {
	count := max(min(tick, o.end)-o.first, 0)
	o.first += count
	for i := range o.seats {
		o.seats[i].held.DropFront(int(count))
	}
}

// Pull reads the inputs of the next tick. It hands back a command that is past a limit, and keeps only its held part.
func (o *Outbox) Pull() error {
	format := o.player.Format()
	for i := range o.seats {
		s := &o.seats[i]
		input, err := o.player.Read(s.seat, o.end)
		if err != nil {
			return err
		}
		held := s.held.Push()
		*held = append((*held)[:0], o.player.Held(input)...)
		if len(*held) > maxHeld(format) {
			return fmt.Errorf("the input of seat %d on tick %d takes %d bytes without its once values, and the limit is %d; "+
				"tag what is large `isotick:\"once\"`", s.seat, o.end, len(*held), maxHeld(format))
		}
		if isCommand := !bytes.Equal(input, *held); isCommand {
			o.queue(s, input)
		}
	}
	o.end++
	return nil
}

func (o *Outbox) queue(s *localSeat, input []byte) {
	if cause := o.charge(s, input); cause != nil {
		o.report(s.seat, o.end, cause)
		o.player.Refuse(s.seat, o.end)
		return
	}
	c := s.commands.Push()
	c.tick = o.end
	c.input = append(c.input[:0], input...)
	s.unsettledBytes += len(input)
}

// charge takes a new command's cost from the seat's budget, or returns why the command cannot be queued.
func (o *Outbox) charge(s *localSeat, input []byte) error {
	format := o.player.Format()
	switch {
	case len(input) > format.MaxInput:
		return errTooLarge
	case s.next()-s.settled >= ledger.MaxUnsettled || s.unsettledBytes+len(input) > maxQueued(format):
		return errQueueFull
	case format.Budget.PerSecond == 0:
		return nil
	}
	if paid := s.account.Spend(format.Budget, o.end, cost(format, input)); !paid {
		return errOverBudget
	}
	return nil
}

// next returns the number of the seat's next command.
func (s *localSeat) next() int64 { return s.first + int64(s.commands.Len()) }

// command returns a command by its number. One that is no longer kept reads as handed back.
func (s *localSeat) command(number int64) command {
	if number < s.first {
		return command{}
	}
	return *s.commands.At(int(number - s.first))
}

// Settle follows the ledger, and hands back the commands that have expired. After a change of server the ledger may have
// settled fewer than it had, and the rest are then on their way again.
func (o *Outbox) Settle(l *ledger.Ledger) {
	for i := range o.seats {
		s := &o.seats[i]
		tally := &l.Tallies[s.seat]
		if tally.Settled() < s.settled {
			s.unsettle(tally.Settled())
		}
		// The commands that are no longer kept need no look, however many they are.
		s.settled = max(s.settled, min(tally.Settled(), s.first))
		for s.settled < min(tally.Settled(), s.next()) {
			o.settleNext(s, tally.HasExpired(s.settled), errExpired)
		}
		if tally.Settled() > s.next() {
			// Another session has played this seat meanwhile.
			s.commands.Truncate(0)
			s.first, s.settled, s.settledBytes = tally.Settled(), tally.Settled(), 0
		}
	}
}

func (s *localSeat) unsettle(number int64) {
	for n := max(number, s.first); n < s.settled; n++ {
		size := len(s.command(n).input)
		s.settledBytes -= size
		s.unsettledBytes += size
	}
	s.settled = number
}

// settleNext hands the next command back if it was not played, and reports the cause unless that is nil.
func (o *Outbox) settleNext(s *localSeat, unplayed bool, cause error) {
	c := s.commands.At(int(s.settled - s.first))
	s.settled++
	s.unsettledBytes -= len(c.input)
	if unplayed && len(c.input) > 0 {
		input := c.input
		c.input = c.input[:0]
		if cause != nil {
			o.report(s.seat, c.tick, cause)
		}
		o.player.HandBack(s.seat, c.tick, input)
	}
	s.settledBytes += len(c.input)
}

// Finish is HandBackAll for the end of the match. A command that the end overtakes is nobody's fault, so nothing is reported.
func (o *Outbox) Finish() { o.HandBackAll(nil) }

// HandBackAll closes the outbox, and hands back the commands that were not played.
func (o *Outbox) HandBackAll(cause error) {
	o.Close()
	for i := range o.seats {
		s := &o.seats[i]
		s.settled = max(s.settled, s.first)
		for s.settled < s.next() {
			o.settleNext(s, true, cause)
		}
	}
}

// HandBackKept is HandBackAll for the commands that were played too, when the history that played them has been replaced.
func (o *Outbox) HandBackKept() {
	for i := range o.seats {
		s := &o.seats[i]
		s.unsettle(s.first)
	}
	o.HandBackAll(ErrSeatLost)
}

// Guess returns what the nth seat will probably play on a tick from known on, or false if that tick has not been read. The
// commands that are on their way take the first ticks that they can.
func (o *Outbox) Guess(n int, tick, known int64) (input []byte, ok bool) {
	s := &o.seats[n]
	free := known
	for number := max(s.settled, s.first); number < s.next() && free <= tick; number++ {
		c := s.command(number)
		if len(c.input) == 0 {
			continue
		}
		free = max(free, c.tick)
		if free == tick {
			return c.input, true
		}
		free++
	}
	if tick < o.first || tick >= o.end {
		return nil, false
	}
	return *s.held.At(int(tick - o.first)), true
}

// Trim forgets the held inputs before a tick, and the settled commands that were given before an older one.
func (o *Outbox) Trim(heldFrom, commandsFrom int64) {
	o.dropHeld(heldFrom)
	limit := maxQueued(o.player.Format())
	for i := range o.seats {
		s := &o.seats[i]
		for s.first < s.settled && (s.commands.At(0).tick < commandsFrom || s.settledBytes > limit) {
			s.settledBytes -= len(s.commands.At(0).input)
			s.commands.At(0).release()
			s.commands.DropFront(1)
			s.first++
		}
	}
}
