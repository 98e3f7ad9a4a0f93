package simtest

import (
	"errors"
	"fmt"
	"math/rand"
	"reflect"
	"strings"

	"github.com/leanovate/gopter"

	"github.com/isotick/isotick/internal/proptest/inputgen"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// script is all that a test case depends on.
type script[I any] struct {
	origin
	match kernel.Match
	seed  uint64
	ticks []tick[I]
}

// tick is what one step is given. Scripts share the inputs, so nothing writes to them.
type tick[I any] struct {
	inputs  []I
	present seats.Set
	fresh   seats.Set // the seats that have a new owner
}

// seat tells a simulation who plays the tick. The fresh seats are no part of a copy, so every step needs this.
func (k tick[I]) seat(c *control.Control) {
	c.Present = k.present
	c.Fresh = k.fresh
}

// source gives the next tick of a match, or false to end it.
type source[S, I any] func(state *S, encoded []byte) (tick[I], bool)

// drawer returns a function that draws one input from the suite's generator, with the random numbers of values.
func (t *testCase[S, I]) drawer(values *inputgen.Values) func() I {
	if t.Inputs == nil {
		return func() I { return t.received(inputgen.Draw[I](values)) }
	}
	params := &gopter.GenParameters{MaxSize: 16, Rng: values.Rand}
	return func() I {
		for range 1000 {
			if v, ok := t.Inputs(params).Retrieve(); ok {
				in, ok := v.(I)
				if !ok {
					panic(stop{fmt.Errorf("simtest: Suite.Inputs gave a %T; map it to the input type, %v", v, reflect.TypeFor[I]())})
				}
				return t.received(in)
			}
		}
		panic(stop{errors.New("simtest: Suite.Inputs gave no value in 1,000 tries; loosen its SuchThat")})
	}
}

// received returns a copy of an input as another peer would get it.
func (c *checker[S, I]) received(in I) I {
	if c.inputType.Plain() {
		return in
	}
	var out I
	if err := c.inputType.Decode(c.inputType.Append(nil, &in), &out); err != nil {
		panic(stop{fmt.Errorf("simtest: an input does not load from its own encoding: %w", err)})
	}
	return out
}

// encodeInputs returns the encodings of a tick's inputs, by seat.
func (c *checker[S, I]) encodeInputs(k tick[I]) [][]byte {
	encoded := make([][]byte, len(k.inputs))
	for seat := range k.inputs {
		encoded[seat] = c.inputType.Append(nil, &k.inputs[seat])
	}
	return encoded
}

// players returns the source for a match of made-up inputs.
func (t *testCase[S, I]) players() source[S, I] {
	r := rand.New(rand.NewSource(int64(t.seed)))
	values := &inputgen.Values{Rand: r}
	seatCount := t.match.Seats
	players := make([]func(*S) I, seatCount)
	for seat := range players {
		p := &inputgen.Player[I]{Rand: r, Draw: t.drawer(values), Style: t.style}
		if t.varied && r.Intn(4) == 0 {
			p.Style = styles[r.Intn(len(styles))]
		}
		players[seat] = func(*S) I { return p.Next() }
		if t.Bot != nil && t.bots {
			bot := t.Bot(kernel.Seat(seat), r.Uint64())
			players[seat] = func(s *S) I { return t.received(bot(s)) }
		}
	}
	nextPresence := t.presence(r)
	nextOwners := t.newOwners()
	return func(state *S, encoded []byte) (tick[I], bool) {
		values.Hints = encoded
		present := nextPresence()
		inputs := make([]I, seatCount)
		for seat, next := range players {
			if t.mirrored && seat > 0 {
				inputs[seat] = inputs[0]
			} else {
				inputs[seat] = next(state)
			}
		}
		return tick[I]{inputs, present, nextOwners(present)}, true
	}
}

// describe writes the ticks one to a line, and equal neighbours as one.
func (c *checker[S, I]) describe(s script[I]) (lines []string) {
	from := 0
	last := ""
	for n, k := range s.ticks {
		i := s.first + n
		text, whole := c.describeTick(k)
		if n > 0 && whole && text == last {
			lines[len(lines)-1] = fmt.Sprintf("ticks %d-%d: %s", from, i, text)
		} else {
			from = i
			last = text
			lines = append(lines, fmt.Sprintf("tick %d: %s", i, text))
		}
	}
	return lines
}

// shownSeats is the most seats that a line names, in a match of more than kernel.MaxSeats.
const shownSeats = 8

// describeTick lists the seats of a tick. Of many it names only those that are not idle, and may have no room for all.
func (c *checker[S, I]) describeTick(k tick[I]) (text string, whole bool) {
	var words []string
	if len(k.inputs) <= kernel.MaxSeats {
		for seat := range k.inputs {
			words = append(words, c.describeSeat(k, seat))
		}
		return strings.Join(words, " | "), true
	}
	idle := c.inputType.Hash(new(I))
	for seat := range k.inputs {
		if k.present.Has(seat) && !k.fresh.Has(seat) && c.inputType.Hash(&k.inputs[seat]) == idle {
			continue
		}
		if len(words) == shownSeats {
			return strings.Join(append(words, "and more"), " | "), false
		}
		words = append(words, fmt.Sprintf("seat %d %s", seat, c.describeSeat(k, seat)))
	}
	if len(words) == 0 {
		return "all idle", true
	}
	return strings.Join(append(words, "the rest idle"), " | "), true
}

func (c *checker[S, I]) describeSeat(k tick[I], seat int) string {
	switch {
	case !k.present.Has(seat):
		return "absent"
	case k.fresh.Has(seat):
		return fmt.Sprintf("fresh %.100s", c.show(k.inputs[seat]))
	}
	return fmt.Sprintf("%.100s", c.show(k.inputs[seat]))
}

// show writes an input in words. Package fmt would give a pointer's address, and a string's control characters raw.
func (c *checker[S, I]) show(in I) string {
	if c.inputType.Plain() {
		return fmt.Sprintf("%+v", in)
	}
	var words []string
	data := c.inputType.Append(nil, &in)
	_ = c.inputType.Description().Walk(data, func(l schema.Leaf) bool { // data that was just encoded is valid
		words = append(words, strings.TrimPrefix(l.Path+":"+l.Text, ":"))
		return true
	})
	return "{" + strings.Join(words, " ") + "}"
}
