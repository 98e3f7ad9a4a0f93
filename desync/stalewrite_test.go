package desync_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
)

type plot struct {
	Wet  bool
	Crop int32
}

type farm struct {
	Sum   uint16
	Plots kernel.Paged[plot]
	Last  *plot `isotick:"-"`
}

type farmGame = kernel.Game[farm, uint16]

// farming runs bug in "weather". From the bad tick on, "harvest" edits the page of plots 256 to 383.
func farming(bug func(*farm, kernel.Tick)) farmGame {
	return farmGame{
		Name: "farm", TickRate: 60,
		Init: func(s *farm, _ kernel.Match) error { s.Plots.Resize(5000); return nil },
		Step: func(s *farm, f *frame) {
			f.Mark("sow")
			s.Sum += f.Inputs[0] + f.Inputs[1]
			s.Plots.Edit(4000+int(s.Sum%1000)).Crop++
			f.Mark("weather")
			bug(s, f.Tick)
			f.Mark("harvest")
			if f.Tick >= bad {
				s.Plots.Edit(301).Wet = true
			}
		},
	}
}

var soundFarm = farming(func(*farm, kernel.Tick) {})

// farmWith has a bug on one tick.
func farmWith(tick kernel.Tick, bug func(*farm)) farmGame {
	return farming(func(s *farm, now kernel.Tick) {
		if now == tick {
			bug(s)
		}
	})
}

func farmCapture(t *testing.T, first, second farmGame) *desync.Capture {
	mode := arena.With(rollback.New[farm, uint16], rollback.Options{})
	a := arena.New(t, 1, first, mode, netsim.Link{Latency: 50 * time.Millisecond}, 1, 2)
	a.Input = arena.Held(1, 6)
	for i, g := range []farmGame{first, second} {
		a.Join(a.Config.Owners[i], func(s *arena.Setup[farm, uint16]) { s.Game = g })
	}
	return captures(a)[0]
}

func TestDifferenceInAPagedNamesTheElementAndTheSystem(t *testing.T) {
	c := farmCapture(t, soundFarm, farmWith(bad, func(s *farm) { s.Plots.Edit(300).Crop = 9 }))
	wantVerdict(t, bisect(soundFarm, c), "40 peer differs[Plots[300].Crop] [weather] true [2]")
	wantVerdict(t, testkit.Must(c.Inspect()), "40 unknown[Plots[300].Crop] [weather] true []")
	testkit.OK(t, desync.Recheck(soundFarm, c))
}

func TestStaleWriteIsNamedWithItsSystem(t *testing.T) {
	for name, faulty := range map[string]farmGame{
		"through Peek": farmWith(bad, func(s *farm) { s.Plots.Peek(300).Crop = 9 }),
		"through scratch": farming(func(s *farm, tick kernel.Tick) {
			if tick == bad && s.Last != nil {
				s.Last.Crop = 9
			}
			if tick == bad-1 || tick == bad {
				s.Last = s.Plots.Edit(300)
			}
		}),
	} {
		t.Run(name, func(t *testing.T) {
			c := farmCapture(t, soundFarm, faulty)
			r := bisect(faulty, c)
			wantText(t, r.Finding, `Step makes a stale write in "weather" on tick 40: Plots[300].Crop went from 0 to 9`, "only through Edit")
			if r.Kind != desync.OutsideSnapshot || len(r.Systems) != 1 || r.Systems[0] != "weather" {
				t.Errorf("%s\n%v", verdict(r), r)
			}
			wantText(t, desync.Recheck(faulty, c), "stale write", "Plots[300].Crop")
			testkit.OK(t, desync.Recheck(soundFarm, c))
		})
	}
}

func TestStaleWriteFromBeforeTheCaptureIsNamedWithoutTheGame(t *testing.T) {
	peeking := farmWith(3, func(s *farm) { s.Plots.Peek(300).Crop = 9 })
	// The second peer behaves as one that has loaded a snapshot since the write: it has the same plots, and hashes them.
	hashing := farming(func(s *farm, tick kernel.Tick) {
		if tick == 3 {
			s.Plots.Peek(300).Crop = 9
		}
		if tick == 30 {
			s.Plots.Edit(300)
		}
	})
	for _, c := range []struct {
		first, second farmGame
		want          string
	}{
		{peeking, hashing, "30 outside the snapshot[] [] false []"},
		{peeking, soundFarm, "40 outside the snapshot[Plots[300].Crop] [] false []"},
	} {
		played := farmCapture(t, c.first, c.second)
		for _, r := range []*desync.Report{bisect(peeking, played), testkit.Must(played.Inspect())} {
			wantVerdict(t, r, c.want)
			wantText(t, r, "does not have the hash that was recorded for it, as after a stale write to Plots", "only through Edit")
		}
		testkit.OK(t, desync.Recheck(soundFarm, played))
	}
}

func TestRehashAgreesWithTheSimulation(t *testing.T) {
	state := testkit.Must(schema.For[farm]()).Description()
	sim := testkit.Must(kernel.New(soundFarm, kernel.Match{Seats: 2}))
	sim.Step(nil)
	sim.SetPresent(0, false)
	for _, plots := range []int{0, 1, 128, 129, 16 * 128, 16*128 + 1, 256*128 + 1} {
		sim.State().Plots.Resize(plots)
		for i := range plots {
			sim.State().Plots.Edit(i).Crop = int32(i)
		}
		if got := testkit.Must(capture.Rehash(state, testkit.Must(sim.MarshalBinary()))); got.Hash != sim.Hash() {
			t.Errorf("with %d plots the hash is %016x, want %016x", plots, got.Hash, sim.Hash())
		}
	}
}
