package inputs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/inputs"
	"github.com/isotick/isotick/internal/sim/roster"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// chat's state is the inputs of the last tick.
var chat = kernel.Game[string, string]{
	Name: "chat", TickRate: 1,
	Init: func(*string, kernel.Match) error { return nil },
	Step: func(s *string, f *kernel.Frame[string]) { *s = strings.Join(f.Inputs, ",") },
}

var textType = testkit.Must(schema.For[string]())

// match has three seats, of which one stream plays 0 and 2.
type match struct {
	*inputs.Loader[string, string]
	sim     *kernel.Sim[string, string]
	stream  *roster.Stream
	refused []string
}

func newMatch(g kernel.Game[string, string], budget int) *match {
	loader := inputs.NewLoader(g, textType, inputs.Limits{Seats: 3, MaxInput: 8, Budget: budget, Guesses: 4}, 0)
	return &match{
		Loader: loader,
		sim:    testkit.Must(kernel.New(g, kernel.Match{Seats: 3})),
		stream: loader.Roster().Add(seats.Of(0, 2), 0),
	}
}

// say adds a record with the inputs of the two seats.
func (m *match) say(first, second string) error {
	player := inputs.Player[string]{
		Input: func(seat kernel.Seat, _ kernel.Tick) string { return []string{first, "nobody", second}[seat] },
		OverBudget: func(seat kernel.Seat, t kernel.Tick, input string) {
			m.refused = append(m.refused, fmt.Sprintf("seat %d, tick %d: %s", seat, t, input))
		},
	}
	record, err := inputs.NewLocal(player, textType, m.Roster().Format()).Pull(nil, m.stream)
	if err == nil {
		m.stream.Log.Append(record)
	}
	return err
}

func (m *match) step(t *testing.T, want string) {
	t.Helper()
	m.Step(m.sim)
	if got := *m.sim.State(); got != want {
		t.Errorf("tick %d ran on %q, want %q", m.sim.Tick()-1, got, want)
	}
}

func TestPulledInputsReachTheStep(t *testing.T) {
	m := newMatch(chat, 0)
	testkit.OK(t, m.say("a", "bc"))
	m.step(t, "a,,bc")
	if m.sim.Present(1) || !m.sim.Present(2) {
		t.Error("the presence is not that of the roster")
	}
	if text := m.Text(0); text != "[a  bc]" {
		t.Errorf("the inputs read as %q", text)
	}
}

func TestOversizedInputIsAnErrorThatNamesTheLimit(t *testing.T) {
	testkit.WantError(t, newMatch(chat, 0).say("", "12345678"), "seat 2", "9 bytes", "MaxInput is 8")
}

func TestInputOverTheBudgetIsReportedAndNotPlayed(t *testing.T) {
	m := newMatch(chat, 1)
	testkit.OK(t, m.say("1234567", "a"))
	testkit.OK(t, m.say("abc", "abc"))
	m.step(t, "1234567,,a")
	m.step(t, ",,abc")
	if got := fmt.Sprint(m.refused); got != "[seat 0, tick 1: abc]" {
		t.Errorf("OverBudget heard %s", got)
	}
}

func TestReadyWaitsForEverySeatOfTheStream(t *testing.T) {
	m := newMatch(chat, 0)
	for thinking, want := range []bool{false, true, false} {
		player := inputs.Player[string]{Ready: func(seat kernel.Seat, _ kernel.Tick) bool { return int(seat) != thinking }}
		if inputs.NewLocal(player, textType, m.Roster().Format()).Ready(m.stream) != want {
			t.Errorf("while seat %d thinks, Ready is %t", thinking, !want)
		}
	}
}

func TestPredictSeesTheStateTheNewestRealInputAndItsAge(t *testing.T) {
	g := chat
	g.Predict = func(s *string, _ kernel.Seat, last string, age int) string {
		return fmt.Sprintf("%s%d/%d", last, age, len(*s))
	}
	m := newMatch(g, 0)
	testkit.OK(t, m.say("a", "b"))
	m.step(t, "a,,b")
	m.step(t, "a1/4,,b1/4")
	m.step(t, "a2/10,,b2/10")
}

func TestRecordWhoseInputDoesNotDecodeIsNotValid(t *testing.T) {
	s := newMatch(chat, 0).stream
	if !s.Valid([]byte("\x02\x01a\x01\x00")) || s.Valid([]byte("\x02\x05a\x01\x00")) {
		t.Error("Valid does not tell a whole string from one that is cut short")
	}
}

func TestStepAsideLeavesTheLastTickAlone(t *testing.T) {
	m := newMatch(chat, 0)
	other := m.sim.Clone()
	for range 3 {
		m.Step(m.sim)
	}
	m.StepAside(other)
	if m.LastTick() != 2 || other.Tick() != 1 {
		t.Errorf("the last tick is %d, and the other simulation is at %d", m.LastTick(), other.Tick())
	}
}

func TestFramesMayBeKept(t *testing.T) {
	m := newMatch(chat, 0)
	frames := inputs.NewFrames(m.Roster(), textType)
	var kept []*kernel.Frame[string]
	for tick := range int64(200) {
		testkit.OK(t, m.say(fmt.Sprint(tick), "x"))
		kept = append(kept, frames.At(tick))
	}
	for tick, f := range kept {
		got := fmt.Sprint(f.Tick, f.Inputs, f.Present(0), f.Present(1))
		if want := fmt.Sprintf("%d [%d  x] true false", tick, tick); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
