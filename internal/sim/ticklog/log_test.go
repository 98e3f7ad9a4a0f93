package ticklog

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/seats"
)

// fill makes a row of these inputs, in which a seat with none is absent.
func fill(row *Row, fresh seats.Set, inputs ...string) {
	var present seats.Set
	for seat, input := range inputs {
		if input != "" {
			present = present.With(seat)
		}
	}
	row.Reset(present, fresh)
	for _, input := range inputs {
		row.Add([]byte(input))
	}
}

func commit(l *Log, fresh seats.Set, inputs ...string) {
	fill(l.Next(), fresh, inputs...)
	l.Commit()
}

func TestOnlyARowThatDiffersFromItsGuessIsWrong(t *testing.T) {
	for name, c := range map[string]struct {
		fresh  seats.Set
		inputs []string
		want   int64
	}{
		"the guess":          {inputs: []string{"ab", "c"}, want: math.MaxInt64},
		"another input":      {inputs: []string{"ab", "d"}, want: 11},
		"another boundary":   {inputs: []string{"a", "bc"}, want: 11},
		"an absent seat":     {inputs: []string{"ab", ""}, want: 11},
		"a seat's new owner": {fresh: seats.Of(1), inputs: []string{"ab", "c"}, want: 11},
	} {
		l := New(2, 10, func(int, []byte) {})
		l.Guess = func(_ int64, row *Row) { fill(row, seats.Set{}, "ab", "c") }
		l.Load(10)
		l.Load(11)
		commit(l, seats.Set{}, "ab", "c")
		commit(l, c.fresh, c.inputs...)
		commit(l, seats.Set{}, "never", "guessed")
		if got := l.TakeWrong(); got != c.want || l.TakeWrong() != math.MaxInt64 || l.Known() != 13 {
			t.Errorf("with %s the first wrong tick is %d, want %d", name, got, c.want)
		}
	}
}

func TestLoadDecodesOnlyTheSeatsThatChange(t *testing.T) {
	var decoded []string
	l := New(2, 0, func(seat int, input []byte) { decoded = append(decoded, fmt.Sprint(seat, string(input))) })
	for _, inputs := range [][]string{{"a", "b"}, {"a", "b"}, {"a", "c"}, {"", "c"}} {
		commit(l, seats.Set{}, inputs...)
	}
	for _, tick := range []int64{0, 1, 2, 3, 1} {
		l.Load(tick)
	}
	if want := []string{"0a", "1b", "1c", "0a", "1b"}; !slices.Equal(decoded, want) {
		t.Errorf("it decoded %v, want %v", decoded, want)
	}
}

func TestTrimKeepsTheLaterRowsAndTheirDigests(t *testing.T) {
	l := New(2, 0, nil)
	commit(l, seats.Set{}, "", "x")
	commit(l, seats.Set{}, "", "x")
	commit(l, seats.Of(1), "", "x")
	first := l.Digest(0)
	l.Trim(1)
	gone, _ := l.Split(0)
	present, inputs := l.Split(1)
	if !gone.Empty() || present != seats.Of(1) || inputs[0] != nil || string(inputs[1]) != "x" {
		t.Errorf("tick 0 has the seats %v, and tick 1 has %v with %q", gone, present, inputs)
	}
	if l.Digest(1) != first || l.Digest(2) == first || l.Fresh(2) != seats.Of(1) {
		t.Error("the digest must follow the row, with its fresh seats")
	}
}

func TestReplaceMovesTheLaterSeats(t *testing.T) {
	for _, input := range []string{"", "xy", "longer"} {
		var row Row
		fill(&row, seats.Set{}, "a", "bc", "d")
		row.Replace(1, []byte(input))
		if string(row.Input(0)) != "a" || string(row.Input(1)) != input || string(row.Input(2)) != "d" {
			t.Errorf("with %q the row is %q, ending at %v", input, row.data, row.ends)
		}
	}
}

func TestRowLetsGoOfALargeCommand(t *testing.T) {
	var row Row
	fill(&row, seats.Set{}, string(make([]byte, 1<<20)))
	fill(&row, seats.Set{}, "small")
	fill(&row, seats.Set{}, "small")
	if cap(row.data) > keptBytes {
		t.Errorf("the row keeps %d bytes", cap(row.data))
	}
}
