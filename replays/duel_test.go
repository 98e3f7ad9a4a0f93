package replays_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/internal/testing/bench"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

const hour = 60 * 60 * 60

// hourOfDuel has a session record two bots, and also returns their inputs.
func hourOfDuel() (file []byte, match kernel.Match, inputs []duel.Input) { return duelOf(hour) }

func duelOf(ticks kernel.Tick) (file []byte, match kernel.Match, inputs []duel.Input) {
	return listedDuelOf(ticks, replays.Listing{})
}

func listedDuelOf(ticks kernel.Tick, listing replays.Listing) (file []byte, match kernel.Match, inputs []duel.Input) {
	match = duel.Options{TickLimit: ticks, Rematch: true}.Match(1)
	bots := []*duel.Bot{duel.NewBot(0, 1), duel.NewBot(1, 1)}
	var out bytes.Buffer
	var s *session.Session[duel.State, duel.Input]
	s = testkit.Must(rollback.New(duel.Game, session.Config[duel.State, duel.Input]{
		Match: match, Record: &out,
		Input: func(seat kernel.Seat, _ kernel.Tick) duel.Input {
			inputs = append(inputs, bots[seat].Input(s.State()))
			return inputs[len(inputs)-1]
		},
	}, rollback.Options{}))
	testkit.Must(0, s.SetListing(listing))
	for now := time.Unix(1, 0); !s.Done(); now = now.Add(time.Second / 60) {
		testkit.Must(0, s.Update(now))
	}
	testkit.Must(0, s.Close())
	return out.Bytes(), match, inputs
}

func TestAnHourOfDuelFitsInAMegabyte(t *testing.T) {
	file, _, _ := hourOfDuel()
	if r := testkit.Must(open(file)); len(file) > 1e6 || r.Info().Duration() != time.Hour {
		t.Errorf("%v takes %d bytes", r.Info().Duration(), len(file))
	}
}

// BenchmarkHourVerify times Open and Verify in turns with a plain run that hashes each tick, and gives the median ratio.
func BenchmarkHourVerify(b *testing.B) {
	file, match, inputs := hourOfDuel()
	want := testkit.Must(open(file)).Info().Hash
	var ratios []float64
	var verifying time.Duration
	for b.Loop() {
		began := time.Now()
		sim, hash := testkit.Must(kernel.New(duel.Game, match)), uint64(0)
		for tick := range hour {
			sim.Step(inputs[2*tick : 2*tick+2])
			hash = sim.Hash()
		}
		plain := time.Since(began)
		testkit.Must(0, replays.Verify(duel.Game, testkit.Must(open(file))))
		verify := time.Since(began) - plain
		ratios, verifying = append(ratios, float64(verify)/float64(plain)), verifying+verify
		if hash != want {
			b.Fatal("the plain run is of another match")
		}
	}
	slices.Sort(ratios)
	b.ReportMetric(ratios[len(ratios)/2], "x-plain")
	b.ReportMetric(float64(verifying)/float64(len(ratios)), "ns/op")
	b.ReportMetric(float64(len(file)), "file-bytes")
}

func BenchmarkHourSeek(b *testing.B) {
	file, _, _ := hourOfDuel()
	g := duel.Game
	var steps, most int
	g.Step = func(s *duel.State, f *kernel.Frame[duel.Input]) {
		steps++
		duel.Game.Step(s, f)
	}
	p, rng := testkit.Must(replays.NewPlayer(g, testkit.Must(open(file)))), kernel.NewRand(1)
	for b.Loop() {
		steps = 0
		testkit.Must(0, p.Seek(kernel.Tick(rng.IntN(hour+1))))
		most = max(most, steps)
	}
	b.ReportMetric(float64(most), "most-ticks")
}

func BenchmarkTenTimesTheReplay(b *testing.B) {
	verify := func(ticks kernel.Tick) func() {
		file, _, _ := duelOf(ticks)
		return func() { testkit.Must(0, replays.Verify(duel.Game, testkit.Must(open(file)))) }
	}
	bench.Ratio(b, "x-time", 1, verify(hour), verify(hour/10))
}
