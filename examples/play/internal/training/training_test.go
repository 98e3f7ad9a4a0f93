package training

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// bench drives a training at 60 frames a second.
type bench struct {
	*Training
	t   *testing.T
	now time.Time
}

func newBench(t *testing.T) *bench {
	b := &bench{Training: testkit.Must(New(1)), t: t, now: time.Unix(1, 0)}
	b.hold(1)
	return b
}

func (b *bench) frame(f controls.Frame) {
	b.t.Helper()
	b.now = b.now.Add(time.Second / duel.TickRate)
	testkit.OK(b.t, b.Update(&f, b.now))
}

// press taps each key in a frame of its own.
func (b *bench) press(keys ...controls.Key) {
	b.t.Helper()
	for _, key := range keys {
		b.frame(controls.Frame{Buttons: controls.Buttons{Pressed: []controls.Key{key}}})
	}
}

func (b *bench) hold(frames int, keys ...controls.Key) {
	b.t.Helper()
	for range frames {
		b.frame(controls.Frame{Buttons: controls.Buttons{Held: keys}})
	}
}

func (b *bench) dummyFighter() duel.Fighter { return b.match.State().Fighters[1-b.seat] }

func (b *bench) damage() int32 { return b.match.State().Table.Body.Health - b.dummyFighter().Health }

func (b *bench) approach() {
	for b.dummyFighter().Pos.X-b.match.State().Fighters[0].Pos.X > 90*fixed.One {
		b.hold(1, "D")
	}
}

func TestFrameAdvanceShowsAJabFrameByFrame(t *testing.T) {
	b := newBench(t)
	b.press("P")
	start := b.match.Tick()
	b.press("F") // a tap in the pause counts for the next tick
	b.hold(10)
	var got []string
	for range 8 {
		b.press("Space")
		b.hold(3)
		got = append(got, Readout(b.match.State(), 0))
	}
	if ran := b.match.Tick() - start; ran != 8 {
		t.Errorf("8 advances ran %d ticks", ran)
	}
	want := []string{"jab, frame 4 of 14: startup", "jab, frame 5 of 14: active", "jab, frame 6 of 14: active",
		"jab, frame 7 of 14: active", "jab, frame 8 of 14: recovery"}
	if !slices.Equal(got[3:], want) {
		t.Errorf("got %q", got)
	}
}

func TestSlowMotion(t *testing.T) {
	b := newBench(t)
	for _, want := range []kernel.Tick{60, 30, 12, 120} {
		b.press("Digit1")
		start := b.match.Tick()
		b.hold(120)
		if ran := b.match.Tick() - start; ran < want-1 || ran > want+1 {
			t.Errorf("120 frames ran %d ticks, want %d", ran, want)
		}
	}
}

func TestSaveLoadAndReset(t *testing.T) {
	b := newBench(t)
	b.press("P", "R")
	opening := b.match.Hash()
	b.press("Digit7")
	if b.Loaded() || len(b.News.Lines()) != 1 {
		t.Errorf("a load with nothing saved gave the news %q", b.News.Lines())
	}
	b.press("P")
	b.hold(20, "D")
	b.press("P", "Digit6")
	saved := b.match.Hash()
	b.press("P")
	b.hold(20, "W")
	b.press("P", "Digit7")
	if !b.Loaded() || b.match.Hash() != saved || saved == opening {
		t.Error("the load has not brought back the saved moment")
	}
	b.press("R")
	if b.match.Hash() != opening || b.match.Tick() != 0 {
		t.Errorf("the reset has led to tick %d", b.match.Tick())
	}
}

func TestRefillWaitsUntilTheDamageHasBeenSeen(t *testing.T) {
	b := newBench(t)
	b.hold(2 * restTicks)
	b.approach()
	b.press("G")
	b.hold(restTicks)
	if b.damage() == 0 {
		t.Fatal("the damage is not on the bar")
	}
	b.hold(restTicks)
	if b.damage() != 0 {
		t.Fatal("the health is not refilled")
	}

	b.press("Digit4")
	b.approach()
	b.press("G")
	b.hold(4 * restTicks)
	if b.damage() == 0 {
		t.Fatal("the health is refilled with refilling off")
	}
	b.press("Digit4")
	if s := b.match.State(); b.damage() != 0 || s.SecondsLeft() != 99 {
		t.Errorf("turning it on leaves %d damage and %d seconds", b.damage(), s.SecondsLeft())
	}
}

func TestTheClockDoesNotRunOut(t *testing.T) {
	b := newBench(t)
	b.hold(110 * duel.TickRate)
	if s := b.match.State(); s.Round != 1 || s.Phase != duel.Fighting {
		t.Errorf("it is round %d, phase %d", s.Round, s.Phase)
	}
}

func TestEachDummyDoesWhatItSays(t *testing.T) {
	b := newBench(t)
	for _, want := range []duel.Stance{duel.Standing, duel.Crouching, duel.Crouching, duel.Jumping, duel.Attacking} {
		seen := false
		b.press("R")
		for range 300 {
			b.hold(1)
			seen = seen || b.dummyFighter().Stance == want
		}
		if !seen {
			t.Errorf("the dummy that %s was never %s", b.dummy, stances[want])
		}
		b.press("Digit3")
	}
}

func TestTheBlockingDummyBlocksHighAndLow(t *testing.T) {
	for name, attack := range map[string]func(*bench){
		"jab":         func(b *bench) { b.hold(2, "F") },
		"axe kick":    func(b *bench) { b.hold(2, "H") },
		"sweep":       func(b *bench) { b.hold(2, "S", "G") },
		"flying kick": func(b *bench) { b.hold(2, "W"); b.hold(30); b.hold(2, "H") },
	} {
		b := newBench(t)
		b.press("Digit3", "Digit3")
		b.approach()
		attack(b)
		blocked := false
		for range 40 {
			b.hold(1)
			blocked = blocked || b.dummyFighter().Stance == duel.Blocking
		}
		if !blocked || b.damage() != 0 {
			t.Errorf("%s: blocked %v, with %d damage", name, blocked, b.damage())
		}
	}
}

func TestSwappingSides(t *testing.T) {
	b := newBench(t)
	b.press("Digit5")
	b.hold(5, "S")
	if f := b.match.State().Fighters; f[0].Crouched || !f[1].Crouched {
		t.Error("the keys do not move the second fighter alone")
	}
}

func TestAChordGivesACommandAndDoesNotStrike(t *testing.T) {
	b := newBench(t)
	pad := func(held ...controls.Key) controls.Frame {
		return controls.Frame{Pads: []controls.Pad{{Buttons: controls.Buttons{Held: held, Pressed: []controls.Key{controls.PadX}}}}}
	}
	b.frame(pad(controls.PadLT))
	b.hold(2)
	if b.ShowsBoxes() || b.match.State().Move(0) != nil {
		t.Error("LT+X must hide the boxes, and not jab")
	}
	if hint := (Hint{"2", "LT+X", "Boxes: off"}); !slices.Contains(b.Legend(), hint) {
		t.Errorf("the legend is %v", b.Legend())
	}
	b.frame(pad())
	b.hold(2)
	if b.ShowsBoxes() || b.match.State().Move(0) == nil {
		t.Error("X alone must jab, and leave the boxes")
	}
}

// recordedDuel returns a player of a match in which a bot beats a fighter who does nothing.
func recordedDuel(t *testing.T) *replays.Player[duel.State, duel.Input] {
	var file bytes.Buffer
	var match *Session
	bot := duel.NewBot(1, 7)
	match = testkit.Must(rollback.New(duel.Game, session.Config[duel.State, duel.Input]{
		Match:  duel.Options{RoundsToWin: 1}.Match(1),
		Record: &file,
		Input: func(seat kernel.Seat, _ kernel.Tick) duel.Input {
			if seat == 0 {
				return 0
			}
			return bot.Input(match.State())
		},
	}, rollback.Options{}))
	for now := time.Unix(1, 0); !match.Done(); now = now.Add(time.Second / duel.TickRate) {
		testkit.OK(t, match.Update(now))
	}
	testkit.OK(t, match.Close())
	replay := testkit.Must(replays.Open(bytes.NewReader(file.Bytes()), int64(file.Len())))
	return testkit.Must(replays.NewPlayer(duel.Game, replay))
}

func TestATakeoverRepeatsTheReplayUntilThePlayerActs(t *testing.T) {
	const from = 300
	player := recordedDuel(t)
	testkit.OK(t, player.Seek(from))
	b := &bench{Training: testkit.Must(TakeOver(testkit.Must(player.Snapshot()), player)), t: t, now: time.Unix(1, 0)}
	b.hold(10)
	if b.match.Tick() != from || b.match.Hash() != player.Hash() {
		t.Fatalf("the takeover stands on tick %d", b.match.Tick())
	}

	b.press("P")
	b.hold(int(player.Info().End))
	if !b.match.Done() || b.match.Hash() != player.Info().Hash {
		t.Fatalf("on tick %d of %d the match is not the replay's", b.match.Tick(), player.Info().End)
	}

	// Every command is harmless after the end, and the last one resets.
	for _, c := range commands {
		b.press(c.key)
	}
	if b.match.Done() || b.match.Tick() > from+1 {
		t.Errorf("the reset has led to tick %d", b.match.Tick())
	}
}
