package crosscheck

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/schema/text"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
)

var (
	presenceQuestion = seatsQuestion(TopicPresence, func(w *witness) seats.Set { return w.tick.Present })
	freshQuestion    = seatsQuestion(TopicFresh, func(w *witness) seats.Set { return w.tick.Fresh })
	hashBitsQuestion = question{
		TopicHash,
		func(a, b *witness) bool { return a.tick.HashBits == b.tick.HashBits },
		func(w, _ *witness) string { return fmt.Sprintf("…%04x", w.tick.HashBits) },
	}
	wholeHashQuestion = question{
		TopicHash,
		func(a, b *witness) bool { return a.tick.Hash == b.tick.Hash },
		func(w, _ *witness) string { return fmt.Sprintf("%016x", w.tick.Hash) },
	}
	endingQuestion = question{
		TopicEnding,
		func(a, b *witness) bool { return a.ends() == b.ends() },
		func(w, _ *witness) string {
			if w.ends() {
				return "the end of the match"
			}
			return "no end"
		},
	}
)

// maxListedSeats is the most seats that a match may have for a set of them to be shown whole.
const maxListedSeats = 16

// seatsQuestion returns a question whose answer is a set of seats. Of a large match it shows only the seats that differ.
func seatsQuestion(topic Topic, setOf func(*witness) seats.Set) question {
	return question{
		topic,
		func(a, b *witness) bool { return setOf(a) == setOf(b) },
		func(w, other *witness) string {
			own := setOf(w)
			shared, extra := own.Intersection(setOf(other)), own.Difference(setOf(other))
			switch {
			case w.info.Match.Seats <= maxListedSeats || shared.Empty():
				return fmt.Sprint("seats ", own)
			case extra.Empty():
				return fmt.Sprintf("the %d shared seats alone", shared.Len())
			}
			return fmt.Sprintf("seats %v besides the %d shared ones", extra, shared.Len())
		},
	}
}

func inputQuestion(seat int) question {
	return question{
		TopicInput,
		func(a, b *witness) bool { return bytes.Equal(a.tick.Inputs[seat], b.tick.Inputs[seat]) },
		func(w, _ *witness) string {
			input, encoding := w.view.Input, w.tick.Inputs[seat]
			if input.Check(encoding) != nil {
				return "the malformed input " + showBytes(encoding)
			}
			return text.Value(input.Graph, input.Root(), encoding)
		},
	}
}

// panel is the replays that hold the tick in question.
type panel struct {
	tick    kernel.Tick
	members []*witness
	inputs  []question // by seat
	scratch []*witness
}

// compareTicks goes through the ticks of replays that are of one match.
func compareTicks(waiting []*witness) {
	if len(waiting) == 0 {
		return
	}
	var p panel
	for seat := range waiting[0].info.Match.Seats {
		p.inputs = append(p.inputs, inputQuestion(seat))
	}
	slices.SortStableFunc(waiting, func(a, b *witness) int { return cmp.Compare(a.info.Start, b.info.Start) })
	for len(waiting) > 0 || len(p.members) > 0 {
		if len(p.members) == 0 {
			p.tick = waiting[0].info.Start - 1
		}
		p.compareInputs()
		// A replay joins on the tick before its first, since its first state is that tick's result.
		for len(waiting) > 0 && waiting[0].info.Start == p.tick+1 {
			p.members = append(p.members, waiting[0])
			waiting = waiting[1:]
		}
		p.compareResults()
		p.advance()
	}
}

// ask puts a question to some members, and removes those that dissent. It returns them.
func (p *panel) ask(q question, asked []*witness) []*witness {
	dissenters := q.ask(asked)
	for _, w := range dissenters {
		w.Difference.Tick = new(max(p.tick, w.info.Start))
		if p.tick < w.info.Start {
			w.Difference.Topic = TopicStart
		}
	}
	if len(dissenters) > 0 {
		p.members = standing(p.members)
	}
	return dissenters
}

func (p *panel) compareInputs() {
	for _, w := range p.members {
		switch {
		case !w.stopsSoon():
		case w.hosted():
			w.Superseded = slices.ContainsFunc(p.members, w.supersededBy)
		default:
			w.Dropped = slices.ContainsFunc(p.members, w.droppedBy)
		}
	}
	p.members = standing(p.members)
	p.ask(presenceQuestion, p.members)
	p.ask(freshQuestion, p.members)
	for seat, q := range p.inputs {
		for _, w := range p.ask(q, p.members) {
			w.Difference.Seat = new(seat)
		}
	}
}

func (p *panel) compareResults() {
	p.ask(hashBitsQuestion, p.members)
	// Only the last tick of a chunk has its whole hash.
	p.scratch = keep(p.scratch, p.members, func(w *witness) bool { return w.tick.Last })
	p.ask(wholeHashQuestion, p.scratch)
	p.ask(endingQuestion, p.members)
}

// advance credits the members with the tick, and moves to the next.
func (p *panel) advance() {
	p.scratch = keep(p.scratch, p.members, func(w *witness) bool { return w.info.Start <= p.tick })
	for _, w := range p.scratch {
		w.Until = p.tick + 1
		if len(p.scratch) > 1 {
			w.Shared++
		}
	}
	p.tick++
	p.members = keep(p.members, p.members, (*witness).advance)
}
