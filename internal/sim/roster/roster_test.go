package roster_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/budget"
	"github.com/isotick/isotick/internal/sim/roster"
)

// match is a roster of three seats whose inputs are one character each. The zero input is a dot.
type match struct {
	*roster.Roster
	inputs  []byte
	decodes int
}

func newMatch(predict func(seat, age int) []byte) *match {
	m := &match{inputs: []byte("???")}
	m.Roster = roster.New(roster.Config{
		Seats:   len(m.inputs),
		Format:  roster.Format{Size: 1, MaxInput: 1, Idle: []byte(".")},
		Predict: predict,
		Guesses: 8,
		Decode: func(seat int, input []byte) {
			m.inputs[seat] = input[0]
			m.decodes++
		},
	})
	return m
}

// want loads a tick and checks its inputs, in which a dash is an absent seat.
func (m *match) want(t *testing.T, tick int64, want string) {
	t.Helper()
	got := []byte("---")
	for seat := range m.Load(tick).All() {
		got[seat] = m.inputs[seat]
	}
	if string(got) != want {
		t.Errorf("tick %d has the inputs %s, want %s", tick, got, want)
	}
}

func play(s *roster.Stream, records ...string) *roster.Stream {
	for _, record := range records {
		s.Log.Append([]byte(record))
	}
	return s
}

func TestLoadGivesEachSeatItsInputAndRepeatsTheNewest(t *testing.T) {
	m := newMatch(nil)
	play(m.Add(seats.Of(0, 2), 0), "ac", "be", "df")
	late := m.Add(seats.Of(1), 1)
	m.want(t, 0, "a-c")
	m.want(t, 1, "b.e") // a stream that has sent nothing
	m.want(t, 5, "d.f")
	play(late, "x", "y")
	m.want(t, 5, "dyf")
	m.want(t, 1, "bxe")
}

func TestHeldInputIsDecodedOnce(t *testing.T) {
	m := newMatch(nil)
	play(m.Add(seats.Of(0), 0), "a", "a", "a", "b")
	for tick := range int64(6) {
		m.Load(tick)
	}
	if m.decodes != 2 {
		t.Errorf("two inputs took %d decodes", m.decodes)
	}
}

func TestSeatPassesFromADroppedStreamToANewOne(t *testing.T) {
	m := newMatch(nil)
	old := play(m.Add(seats.Of(0), 0), "a", "a")
	m.want(t, 2, "a--")
	old.Drop(2)
	m.want(t, 2, "---")
	play(m.Add(seats.Of(0), 4), "b")
	m.want(t, 4, "b--")
	m.want(t, 1, "a--")

	m.Forget(3)
	m.want(t, 0, "---")
	m.want(t, 4, "b--")
	m.Reset()
	m.want(t, 4, "---")
}

func TestKnownWaitsOnlyForOpenStreams(t *testing.T) {
	m := newMatch(nil)
	play(m.Add(seats.Of(0), 0), "a", "a", "a")
	slow := play(m.Add(seats.Of(1), 0), "b")
	if got := m.Known(roster.Open); got != 1 {
		t.Errorf("with the slow stream open, Known is %d", got)
	}
	slow.Drop(1)
	if m.Known(roster.Open) != 3 || m.Known(2) != 2 {
		t.Errorf("after the drop, Known is %d, and %d with a limit of 2", m.Known(roster.Open), m.Known(2))
	}
}

func TestRepeatedInputIsWrongFromItsFirstChange(t *testing.T) {
	m := newMatch(nil)
	s := m.Add(seats.Of(0), 0)
	m.News()
	play(s, ".", ".")
	if m.News() {
		t.Error("a record that was guessed right is news")
	}
	play(s, "a", "b")
	if !m.News() || s.FirstWrong(6) != 2 {
		t.Error("the change on tick 2 was missed")
	}
	if s.FirstWrong(6) != 6 {
		t.Error("a mistake was reported twice")
	}
}

func TestGameGuessesAreComparedWithTheRealRecords(t *testing.T) {
	m := newMatch(func(_, age int) []byte { return fmt.Append(nil, age) })
	s := play(m.Add(seats.Of(1), 0), "a")
	s.FirstWrong(0)
	for tick, want := range []string{"-a-", "-1-", "-2-", "-3-"} {
		m.want(t, int64(tick), want)
	}
	present, inputs := m.Split(2)
	if present != seats.Of(1) || fmt.Sprintf("%s", inputs) != "[ 2 ]" {
		t.Errorf("Split shows seats %v with %q, and not the guess that was run", present, inputs)
	}
	play(s, "1", "2", "2")
	if got := s.FirstWrong(4); got != 3 {
		t.Errorf("the first wrong tick is %d, want 3", got)
	}
}

func TestDigestDependsOnWhoPlayedWhatAndNotOnTheOrderOfStreams(t *testing.T) {
	digest := func(firstSeat int, first string, secondSeat int, second string) roster.Digest {
		m := newMatch(nil)
		play(m.Add(seats.Of(firstSeat), 0), "z", first)
		play(m.Add(seats.Of(secondSeat), 0), "z", second)
		m.Digest(0)
		return m.Digest(1)
	}
	plain := digest(0, "a", 1, "b")
	if plain != digest(1, "b", 0, "a") {
		t.Error("the order of the streams matters")
	}
	if plain == digest(0, "b", 1, "a") {
		t.Error("swapping two seats' inputs changes nothing")
	}
	if plain.Orders || !digest(0, "a pause", 1, "b").Orders {
		t.Error("Orders does not say whether a record holds orders")
	}
}

// sizedStream returns a stream of two seats whose inputs have a length before them, and may not be "bad".
func sizedStream() *roster.Stream {
	format := roster.Format{
		MaxInput: 4,
		Budget:   budget.Rule{PerSecond: 1, Burst: 4, TickRate: 1},
		Valid:    func(input []byte) bool { return string(input) != "bad" },
	}
	return roster.New(roster.Config{Seats: 2, Format: format}).Add(seats.First(2), 0)
}

func TestStreamRefusesMalformedRecords(t *testing.T) {
	s := sizedStream()
	const inputs = "\x01a\x00"
	for record, want := range map[string]bool{
		"":                                false,
		inputs + strings.Repeat("o", 256): true,
		inputs + strings.Repeat("o", 257): false,
		"\x01a":                           false,
		"\x05large\x00":                   false,
		"\x00\x03bad":                     false,
	} {
		if s.Valid([]byte(record)) != want {
			t.Errorf("Valid(%.12q) is %t", record, !want)
		}
	}
	if orders := s.Orders([]byte(inputs + "pause")); string(orders) != "pause" {
		t.Errorf("the orders are %q", orders)
	}
}

func TestRecordOfFixedSizeNeedsEveryInputAndFewOrders(t *testing.T) {
	s := newMatch(nil).Add(seats.First(2), 0)
	for size, want := range map[int]bool{0: false, 1: false, 2: true, 2 + 256: true, 2 + 257: false} {
		if s.Valid(make([]byte, size)) != want {
			t.Errorf("Valid of %d bytes is %t", size, !want)
		}
	}
}

func TestLoadedTicksEndAtTheNextChange(t *testing.T) {
	m := newMatch(nil)
	first := play(m.Add(seats.Of(0), 0), "a", "a")
	play(m.Add(seats.Of(1), 0), "x", "x", "x", "x", "y")
	m.Load(1)
	if got := m.Loaded().Ticks; got != (roster.Ticks{From: 1, End: 4}) {
		t.Errorf("the inputs hold for the ticks %v", got)
	}
	play(first, "a", "b")
	if got := m.Loaded().Ticks; got != (roster.Ticks{From: 1, End: 3}) {
		t.Errorf("after a change on tick 3, the inputs hold for the ticks %v", got)
	}
}

func TestEachSeatHasABudgetOfItsOwn(t *testing.T) {
	s := play(sizedStream(), "\x04aaaa\x00", "\x01a\x04bbbb", "\x02aa\x00")
	for tick, want := range []bool{true, true, false} {
		if s.Afford(int64(tick)) != want {
			t.Errorf("Afford(%d) is %t", tick, !want)
		}
	}
}

func TestSkipBeginsFromTheGivenRecord(t *testing.T) {
	m := newMatch(nil)
	s := m.Add(seats.Of(0, 1), 0)
	m.want(t, 50, "..-")
	if !s.Skip(50, []byte("ab")) || s.Log.End() != 50 {
		t.Fatalf("the skip failed, and the log ends at %d", s.Log.End())
	}
	m.want(t, 50, "ab-")
	if s.Skip(60, []byte("a")) {
		t.Error("a record that lacks a seat was accepted")
	}
}
