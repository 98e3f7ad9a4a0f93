package inputs_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/inputs"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// aimed has a fixed size, or none, by its payload.
type aimed[P any] struct {
	Payload P
	Lags    [2]kernel.Lag
}

func encode[P any](payload P, first, second kernel.Lag) []byte {
	return testkit.Must(schema.For[aimed[P]]()).Append(nil, &aimed[P]{payload, [2]kernel.Lag{first, second}})
}

func TestAgingAddsTheLatenessUpToTheLimit(t *testing.T) {
	commands := inputs.NewCommands(kernel.Game[string, aimed[string]]{}, testkit.Must(schema.For[aimed[string]]()))
	if !commands.HasLags() || inputs.NewCommands(chat, textType).HasLags() {
		t.Error("HasLags does not tell an input with lags from one without")
	}
	for name, c := range map[string]struct {
		late                 int64
		limit, first, second kernel.Lag
	}{
		"in time":             {0, 100, 5, 100},
		"two ticks late":      {2, 100, 37, 100},
		"past the limit":      {6, 100, 100, 100},
		"early":               {-3, 100, 5, 100},
		"no lag is allowed":   {2, 0, 0, 0},
		"the latest":          {math.MaxInt64, 100, 100, 100},
		"late enough to wrap": {1<<59 + 100, 100, 100, 100},
	} {
		got := commands.AppendAged([]byte{9}, encode("fire", 5, math.MaxUint16), c.late, c.limit)
		if want := append([]byte{9}, encode("fire", c.first, c.second)...); !bytes.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

// checkMeshLags pulls a record from a player who gives lags, and tries such inputs on the format.
func checkMeshLags[P any](t *testing.T, payload P) {
	t.Helper()
	inputType := testkit.Must(schema.For[aimed[P]]())
	limits := inputs.Limits{Seats: 1, MaxInput: 20, Guesses: 1}
	roster := inputs.NewLoader(kernel.Game[string, aimed[P]]{TickRate: 1}, inputType, limits, 0).Roster()
	player := inputs.Player[aimed[P]]{
		Input: func(kernel.Seat, kernel.Tick) aimed[P] { return aimed[P]{payload, [2]kernel.Lag{3, 4}} },
	}
	stream := roster.Add(seats.Of(0), 0)
	record := testkit.Must(inputs.NewLocal(player, inputType, roster.Format()).Pull(nil, stream))
	if !bytes.HasSuffix(record, encode(payload, 0, 0)) || !stream.Valid(record) {
		t.Errorf("with a %T the record is %v", payload, record)
	}
	record[len(record)-1] = 1
	if stream.Valid(record) {
		t.Errorf("with a %T a mesh accepts a lag", payload)
	}
	limits.Ordered = true
	if valid := inputs.NewFormat(inputType, limits, 1).Valid; valid != nil && !valid(encode(payload, 3, 4)) {
		t.Errorf("with a %T a server refuses a lag", payload)
	}
}

func TestMeshSendsZeroLagsAndRefusesOthers(t *testing.T) {
	checkMeshLags(t, uint16(7))
	checkMeshLags(t, "fire")
}

func TestReadReplacesTheLagsThatTheGameGives(t *testing.T) {
	inputType := testkit.Must(schema.For[aimed[string]]())
	format := inputs.NewFormat(inputType, inputs.Limits{MaxInput: 20, Ordered: true}, 1)
	player := inputs.Player[aimed[string]]{
		Input: func(kernel.Seat, kernel.Tick) aimed[string] { return aimed[string]{"fire", [2]kernel.Lag{3, 4}} },
		Lag:   func(tick kernel.Tick) kernel.Lag { return kernel.Lag(2 * tick) },
	}
	if got := testkit.Must(inputs.NewLocal(player, inputType, &format).Read(0, 9)); !bytes.Equal(got, encode("fire", 18, 18)) {
		t.Errorf("got %v, want lags of 18", got)
	}
}
