package replays_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/testing/largemap"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

// seekInUnits does all of a seek that could be spread over frames.
func seekInUnits[S, I any](p *replays.Player[S, I], t kernel.Tick) error {
	seek, err := p.BeginSeek(t)
	for done := false; err == nil && !done; {
		done, err = seek.Work()
	}
	return err
}

func TestSeekInUnitsComesToWhatSeekDoesWhileThePlayerPlaysOn(t *testing.T) {
	steps := 0
	hook := func(*state, *kernel.Frame[uint16]) { steps++ }
	small, large, slow := newGame(4, 3, hook), newGame(2, 30_000, hook), newGame(1, 0, hook)
	for name, c := range map[string]struct {
		game kernel.Game[state, uint16]
		file []byte
	}{
		"small":                     {small, play(small, 5, 130, buttons).finish()},
		"inputs only":               {small, playKeeping(inputsOnly, small, 0, 130, buttons).finish()},
		"repairs":                   {small, strip(repaired(small, 130, false, 20, 21, 70).finish())},
		"keyframes in pieces":       {large, play(large, 0, 61, buttons).finish()},
		"more keyframes than index": {slow, playKeeping(2*time.Second, slow, 0, 5000, buttons).finish()},
	} {
		t.Run(name, func(t *testing.T) {
			r := testkit.Must(open(c.file))
			p, twin := testkit.Must(replays.NewPlayer(c.game, r)), testkit.Must(replays.NewPlayer(c.game, r))
			agree := func(when string) {
				t.Helper()
				if p.Tick() != twin.Tick() || p.Hash() != twin.Hash() {
					t.Fatalf("%s the player is at tick %d, and should be at %d", when, p.Tick(), twin.Tick())
				}
			}
			stepBoth := func() {
				t.Helper()
				if p.Tick() < r.End() {
					testkit.OK(t, errors.Join(p.Step(), twin.Step()))
					if !slices.Equal(p.Inputs(), twin.Inputs()) || len(kernel.Events[kernel.Tick](p)) != 1 {
						t.Fatalf("tick %d has other inputs or events", p.Tick()-1)
					}
				}
			}
			pointer, rng := p.State(), kernel.NewRand(1)
			for range 30 {
				target := r.Start() + kernel.Tick(rng.IntN(int(r.Info().Ticks())+1))
				seek, progress := testkit.Must(p.BeginSeek(target)), 0.0
				for {
					steps = 0
					done := testkit.Must(seek.Work())
					if steps > 1 || seek.Progress() < progress || (seek.Progress() == 1) != done {
						t.Fatalf("a unit ran %d ticks, and took the progress from %v to %v", steps, progress, seek.Progress())
					}
					if done {
						break
					}
					progress = seek.Progress()
					agree("during a seek")
					if rng.Chance(1, 3) {
						stepBoth()
					}
				}
				testkit.OK(t, twin.Seek(target))
				agree("after a seek")
				if p.State() != pointer || len(kernel.Events[kernel.Tick](p)) > 0 {
					t.Fatal("the state has moved, or the seek has left events")
				}
				stepBoth()
			}
		})
	}
}

// recordMap records a match on a paged map.
func recordMap(g kernel.Game[largemap.Paged, largemap.Input], ticks int, interval time.Duration) *replays.Replay {
	var file bytes.Buffer
	sim := testkit.Must(kernel.New(g, kernel.Match{Seats: 1}))
	rec := testkit.Must(recorder.New(&file, g, sim, recorder.Meta{Keyframes: interval}))
	for range ticks {
		sim.Step(nil)
		testkit.Must(0, rec.Tick([][]byte{{0}}, sim, sim.Hash()))
	}
	testkit.Must(0, rec.Close())
	return testkit.Must(open(file.Bytes()))
}

func TestSeekCanceledAfterAnyUnitLosesNothing(t *testing.T) {
	g := largemap.PagedGame(600 << 10)
	g.TickRate = 10
	r := recordMap(g, 70, 2*time.Second)
	p := testkit.Must(replays.NewPlayer(g, r))
	for units, done := 0, false; !done; units++ {
		testkit.OK(t, p.Seek(43))
		hash := p.Hash()
		seek := testkit.Must(p.BeginSeek(25))
		for range units {
			done = testkit.Must(seek.Work())
		}
		seek.Cancel()
		if _, err := seek.Work(); (err == nil) != done {
			t.Fatalf("after %d units and Cancel, Work gives %v", units, err)
		}
		if !done && p.Hash() != hash {
			t.Fatalf("the player changed in %d units", units)
		}
		if done && units < 20 {
			t.Errorf("ten pieces and five ticks took only %d units", units)
		}
		// Each step is checked against the recording.
		testkit.OK(t, errors.Join(p.Step(), seekInUnits(p, 63), p.Step()))
	}
}

func TestLaterSeekCancelsAnEarlierOne(t *testing.T) {
	g := newGame(4, 3, nil)
	p := testkit.Must(replays.NewPlayer(g, testkit.Must(open(play(g, 0, 90, buttons).finish()))))
	first := testkit.Must(p.BeginSeek(10))
	second := testkit.Must(p.BeginSeek(20))
	testkit.OK(t, p.Seek(30))
	for _, seek := range []*replays.Seeking[state, uint16]{first, second} {
		_, err := seek.Work()
		testkit.WantError(t, err, "canceled")
	}
	_, err := p.BeginSeek(91)
	testkit.WantError(t, err, "use 0 to 90")
}

func TestFailedSeekLeavesThePlayerUsable(t *testing.T) {
	file := play(newGame(4, 3, nil), 0, 90, buttons).finish()
	unsealed := rewrite(file, func(_ int, l *replayfile.Label, payload []byte) []byte {
		if l.Kind == replayfile.KindKeyframe && l.Tick == 40 {
			payload[len(payload)-1]++
		}
		return payload
	})
	for want, c := range map[string]struct {
		file   []byte
		onTick func(*state)
	}{
		"panicked on tick 45": {file, func(*state) { panic("boom") }},
		"on tick 45; either":  {file, func(s *state) { s.Sum++ }},
		"does not load":       {unsealed, func(*state) {}},
	} {
		g := newGame(4, 3, func(s *state, f *kernel.Frame[uint16]) {
			if f.Tick == 45 {
				c.onTick(s)
			}
		})
		p := testkit.Must(replays.NewPlayer(g, testkit.Must(open(c.file))))
		testkit.WantError(t, seekInUnits(p, 50), want)
		if err := p.Step(); err != nil || p.Tick() != 1 {
			t.Errorf("the player is at tick %d: %v", p.Tick(), err)
		}
		testkit.WantError(t, p.Seek(50), want)
		testkit.OK(t, errors.Join(seekInUnits(p, 85), p.Step()))
	}
}
