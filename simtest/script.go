package simtest

import (
	"errors"
	"fmt"
	"math/rand"
	"reflect"
	"strings"

	"github.com/leanovate/gopter"

	"github.com/isotick/isotick/internal/inputgen"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/step"
	"github.com/isotick/isotick/kernel"
)

// script is all that a trial depends on.
type script[I any] struct {
	match kernel.Match
	seed  uint64
	ticks []tick[I]
}

// tick is what one step is given. Scripts share the inputs, so nothing writes to them.
type tick[I any] struct {
	inputs  []I
	present uint64
}

// source gives the next tick of a match, or false to end it.
type source[S, I any] func(state *S, encoded []byte) (tick[I], bool)

// drawer returns the suite's generator over the randomness of values.
func (t *trial[S, I]) drawer(values *inputgen.Values) func() I {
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

var styles = []inputgen.Style{
	inputgen.Mixed, inputgen.Mash, inputgen.Hold, inputgen.Mixed, inputgen.Mash, inputgen.Combo, inputgen.Charge,
	inputgen.Lean, inputgen.Tap, inputgen.Mash, inputgen.Idle,
}

// players returns the source for a match of made-up inputs.
func (t *trial[S, I]) players() source[S, I] {
	r := rand.New(rand.NewSource(int64(t.seed)))
	values := &inputgen.Values{Rand: r}
	seats, style := t.match.Seats, styles[t.index%len(styles)]
	players := make([]func(*S) I, seats)
	for seat := range players {
		p := &inputgen.Player[I]{Rand: r, Draw: t.drawer(values), Style: style}
		if t.index >= len(styles) && r.Intn(4) == 0 {
			p.Style = styles[r.Intn(len(styles))]
		}
		players[seat] = func(*S) I { return p.Next() }
		if t.Bot != nil && t.index%2 == 1 {
			bot := t.Bot(kernel.Seat(seat), r.Uint64())
			players[seat] = func(s *S) I { return t.received(bot(s)) }
		}
	}
	mirrored := t.index%7 == 5 // equal inputs make ties
	comings, present := t.index%3 == 2 && seats > 1, step.AllSeats(seats)
	pace := 10 << r.Intn(6)
	return func(state *S, encoded []byte) (tick[I], bool) {
		values.Hints = encoded
		if comings && (r.Intn(pace) == 0 || len(t.ticks) == 0 && r.Intn(4) == 0) {
			if next := present ^ 1<<r.Intn(seats); next != 0 { // a match with nobody in it does not run
				present = next
			}
		}
		inputs := make([]I, seats)
		for seat, next := range players {
			if inputs[seat] = inputs[0]; seat == 0 || !mirrored {
				inputs[seat] = next(state)
			}
		}
		return tick[I]{inputs, present}, true
	}
}

// describe writes the ticks one to a line, and equal neighbours as one.
func (c *checker[S, I]) describe(ticks []tick[I]) (lines []string) {
	from, last := 0, ""
	for i, k := range ticks {
		words := make([]string, len(k.inputs))
		for seat, in := range k.inputs {
			if words[seat] = "absent"; k.present>>seat&1 != 0 {
				words[seat] = fmt.Sprintf("%.100s", c.show(in))
			}
		}
		if text := strings.Join(words, " | "); i > 0 && text == last {
			lines[len(lines)-1] = fmt.Sprintf("ticks %d-%d: %s", from, i, text)
		} else {
			from, last, lines = i, text, append(lines, fmt.Sprintf("tick %d: %s", i, text))
		}
	}
	return lines
}

// show writes an input in words. Package fmt would give a pointer's address, and a string's control characters raw.
func (c *checker[S, I]) show(in I) string {
	if c.inputType.Plain() {
		return fmt.Sprintf("%+v", in)
	}
	var words []string
	_ = c.inputType.Description().Walk(c.inputType.Append(nil, &in), func(l schema.Leaf) bool { // it was just encoded
		words = append(words, strings.TrimPrefix(l.Path+":"+l.Text, ":"))
		return true
	})
	return "{" + strings.Join(words, " ") + "}"
}
