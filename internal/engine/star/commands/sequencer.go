package commands

import (
	"bytes"

	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/kernel"
)

// Rules is what a sequencer must know of the game. Package timeline documents the methods.
type Rules interface {
	ledger.Inputs
	Predicts() bool
	Guess(seat int, last []byte, age int) []byte
	HasLags() bool
	AppendAged(b, input []byte, late int64, limit kernel.Lag) []byte
}

// Sequencer decides what each present seat plays on each tick. It never waits for an input.
type Sequencer struct {
	rules  Rules
	queues []*queue // by seat; nil for an absent seat
	// turn is the seat whose command has the first claim on the next tick.
	turn int

	// Scratch.
	changes   []ledger.Change
	rewritten []byte // the inputs that were guessed or aged
}

// NewSequencer returns a sequencer with no seat attached.
func NewSequencer(rules Rules, seatCount int) *Sequencer {
	return &Sequencer{rules: rules, queues: make([]*queue, seatCount)}
}

// Attach plays an inbox's seats from it. They must be present in the ledger.
func (s *Sequencer) Attach(in *Inbox) {
	for i := range in.queues {
		s.queues[in.queues[i].seat] = &in.queues[i]
	}
}

// Detach undoes Attach, if the inbox is attached.
func (s *Sequencer) Detach(in *Inbox) {
	for i := range in.queues {
		if q := &in.queues[i]; s.queues[q.seat] == q {
			s.queues[q.seat] = nil
		}
	}
}

// Expire removes the commands that were given for a tick before oldest, and those that only take their turn. It calls
// expired for each seat that has any.
func (s *Sequencer) Expire(oldest int64, expired func(seat, count int)) {
	for seat, q := range s.queues {
		if q == nil {
			continue
		}
		count := 0
		for q.commands.Len() > 0 && (q.commands.At(0).tick < oldest || len(q.commands.At(0).input) == 0) {
			q.pop()
			count++
		}
		if count > 0 {
			expired(seat, count)
		}
	}
}

// Order returns the changes of a ledger's next tick. They are valid until the next call, or until an inbox receives.
func (s *Sequencer) Order(l *ledger.Ledger) []ledger.Change {
	s.chooseCommands(l.Tick, l.CommandBytes)
	s.changes, s.rewritten = s.changes[:0], s.rewritten[:0]
	predicts, hasLags := s.rules.Predicts(), s.rules.HasLags()
	for seat, q := range s.queues {
		if q == nil {
			continue
		}
		inTime := q.reach(l.Tick)
		q.inbox.Inputs++
		if !inTime {
			q.inbox.Replaced++
		}
		input, givenFor := q.last, q.lastTick
		switch {
		case q.playing.input != nil:
			input, givenFor = q.playing.input, q.playing.tick
			q.playing = command{}
		case !inTime && predicts:
			input = s.guess(q, l.Tick)
		}
		if hasLags {
			start := len(s.rewritten)
			s.rewritten = s.rules.AppendAged(s.rewritten, input, l.Tick-givenFor, q.inbox.MaxLag)
			input = s.rewritten[start:]
		}
		if !bytes.Equal(input, l.Held(seat)) {
			s.changes = append(s.changes, ledger.Change{Seat: seat, Input: input})
		}
	}
	return s.changes
}

func (s *Sequencer) guess(q *queue, tick int64) []byte {
	guess := s.rules.Guess(q.seat, q.last, int(min(tick-q.lastTick, maxAge)))
	if len(guess) > maxHeld(s.rules.Format()) {
		return q.last
	}
	start := len(s.rewritten)
	s.rewritten = append(s.rewritten, guess...)
	return s.rewritten[start:]
}

// maxAge keeps the age of an input within an int, whatever tick a client has named.
const maxAge = 1 << 30

// chooseCommands shares out a tick's room for commands. The seats take turns: the first that finds no room has the first
// claim on the next tick, and the first command of a tick is played whatever its size.
func (s *Sequencer) chooseCommands(tick int64, room int) {
	first := s.turn
	anyPlayed, anyPassedOver := false, false
	for i := range s.queues {
		seat := (first + i) % len(s.queues)
		q := s.queues[seat]
		if q == nil || q.commands.Len() == 0 || q.commands.At(0).tick > tick {
			continue
		}
		input := q.commands.At(0).input
		if anyPlayed && len(input) > room {
			if !anyPassedOver {
				s.turn, anyPassedOver = seat, true
			}
			continue
		}
		if affordable := s.charge(q, tick, input); affordable {
			q.playing = *q.commands.At(0)
			q.pop()
			room -= len(input)
			anyPlayed = true
		}
	}
}

// charge takes a command out of its seat's budget, and reports whether the budget had room for it.
func (s *Sequencer) charge(q *queue, tick int64, input []byte) bool {
	format := s.rules.Format()
	return format.Budget.PerSecond == 0 || q.account.Spend(format.Budget, tick, cost(format, input))
}
