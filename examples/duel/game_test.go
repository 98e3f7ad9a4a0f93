package duel

import (
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// players gives the inputs of both seats: two bots, who now and then mash at random or copy each other.
func players(seed uint64) func(*State) [Seats]Input {
	a, b := NewBot(0, seed), NewBot(1, seed)
	r := kernel.NewRand(seed)
	var style int
	var noise [Seats]Input
	return func(s *State) [Seats]Input {
		if r.Chance(1, 100) {
			style = r.IntN(3)
		}
		if r.Chance(1, 4) {
			noise[r.IntN(Seats)] = Input(r.IntN(256)) & Input(r.Uint64()) // each key a quarter of the time
		}
		switch style {
		case 0:
			return noise
		case 1:
			in := a.Input(s)
			return [Seats]Input{in, in.mirrored()}
		}
		return [Seats]Input{a.Input(s), b.Input(s)}
	}
}

func mirror(s *State) {
	for seat := range Seats {
		f := &s.Fighters[seat]
		f.Pos.X = -f.Pos.X
		f.Vel.X = -f.Vel.X
		f.Facing = -f.Facing
		p := &s.Projectiles[seat]
		p.Pos.X = -p.Pos.X
		p.Facing = -p.Facing
		for i, in := range f.controls.history {
			f.controls.history[i] = in.mirrored()
		}
	}
}

func swapSeats(s *State) {
	s.Fighters[0], s.Fighters[1] = s.Fighters[1], s.Fighters[0]
	s.Projectiles[0], s.Projectiles[1] = s.Projectiles[1], s.Projectiles[0]
	if s.Winner != Nobody {
		s.Winner = opponent(s.Winner)
	}
}

// Changing the state and then stepping must equal stepping and then changing it, from every state that play reaches.
func TestSidesAndSeatsAreFair(t *testing.T) {
	sim, twin := newSim(t, Options{Rematch: true}), newSim(t, Options{})
	s := sim.State()
	next := players(1)
	for range 200_000 {
		before := *s
		in := next(s)
		sim.Step(in[:])
		for _, change := range []struct {
			name   string
			state  func(*State)
			inputs [Seats]Input
		}{
			{"in a mirror", mirror, [Seats]Input{in[0].mirrored(), in[1].mirrored()}},
			{"with the seats swapped", swapSeats, [Seats]Input{in[1], in[0]}},
		} {
			got := twin.State()
			*got = before
			change.state(got)
			twin.Step(change.inputs[:])
			change.state(got)
			newRound := s.Phase == Ready && s.PhaseTicks == 0 // which always puts seat 0 on the left
			if *got != *s && !newRound {
				t.Fatalf("tick %d differs %s:\n%+v\n%+v", sim.Tick()-1, change.name, *got, *s)
			}
		}
		for _, f := range &s.Fighters {
			offStage := f.Pos.X.Abs() > s.wall() || f.Pos.Y < 0
			standsInAir := f.free() && f.Airborne()
			if offStage || standsInAir || f.Health < 0 {
				t.Fatalf("tick %d: impossible fighter %+v", sim.Tick()-1, f)
			}
		}
	}
}

func TestBotsUseEveryGroundMoveAndFinish(t *testing.T) {
	used := map[string]bool{}
	wins := map[kernel.Seat]int{}
	for seed := range uint64(20) {
		sim := newSim(t, Options{TickLimit: 20_000})
		a, b := NewBot(0, seed), NewBot(1, seed)
		s := sim.State()
		for !sim.Ended() {
			sim.Step([]Input{a.Input(s), b.Input(s)})
			if m := s.Move(1); m != nil {
				used[m.Name] = true
			}
		}
		if s.Fighters[0].Health > 0 && s.Fighters[1].Health > 0 {
			t.Errorf("seed %d ended without a knockout on tick %d", seed, sim.Tick())
		}
		wins[s.Winner]++
	}
	for _, m := range newSim(t, Options{}).State().Table.Moves {
		if m.Posture != Air && !used[m.Name] {
			t.Errorf("the bot never used %s", m.Name)
		}
	}
	if wins[0] < 4 || wins[1] < 4 {
		t.Errorf("wins by seat: %v", wins)
	}
}

func TestIdlePlayersDrawAfterTheConfiguredLength(t *testing.T) {
	const second = ReadyTicks + TickRate + RoundOverTicks // a round of one second
	for o, want := range map[Options]kernel.Tick{
		{}:                                  2 * (second + 59*TickRate),
		{RoundsToWin: 3, RoundSeconds: 1}:   3 * second,
		{TickLimit: 1}:                      1,
		{TickLimit: 216_000, Rematch: true}: 216_000,
	} {
		sim := newSim(t, o)
		for !sim.Ended() && sim.Tick() <= want {
			sim.Step(nil)
		}
		if sim.Tick() != want || sim.State().Winner != Nobody {
			t.Errorf("%+v: idle players ended on tick %d with winner %d, want a draw on %d", o, sim.Tick(), sim.State().Winner, want)
		}
	}
}

func TestBadMatchSettingsAreNamed(t *testing.T) {
	if _, err := kernel.New(Game, kernel.Match{Seats: Seats}); err != nil {
		t.Errorf("no options: %v", err)
	}
	for want, m := range map[string]kernel.Match{
		"Match.Seats is 3":             {Seats: 3},
		"Options.RoundsToWin is -1":    Options{RoundsToWin: -1}.Match(0),
		"Options.RoundSeconds is 9999": Options{RoundSeconds: 9999}.Match(0),
		"Options.TickLimit is -5":      Options{TickLimit: -5}.Match(0),
		`unknown field "stage"`:        {Seats: Seats, Options: []byte(`{"stage": 1}`)},
		"after the closing brace":      {Seats: Seats, Options: []byte(`{}}`)},
	} {
		if _, err := kernel.New(Game, m); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestMistakesInTheMoveTableAreNamed(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{`"health": 1000,`, `"health": 1000`, "line 4"},
		{`"gravity": 0.95`, `"gravity": 0`, "body: gravity is 0; use 0.0625 to 50"},
		{`"gravity": 0.95`, `"gravity": "0,95"`, "comma"},
		{`"chip"`, `"chips"`, `unknown field "chips"`},
		{`"startup": 12`, `"startup": 0`, `move 2, "fireball": startup is 0`},
		{`"guard": "low"`, `"guard": "lo"`, `"sweep": guard is "lo"; use one of [mid low high grab]`},
		{`"button": "kick"`, `"button": "punch"`, `"punch" is no input`},
		{`"button": "throw"`, `"button": "up"`, `button is "up"`},
		{`"motion": "236"`, `"motion": "2x6"`, "keypad digits"},
		{`"motion": "236"`, `"motion": ""`, `"jab": it can never start, because "fireball"`},
		{`"name": "sweep"`, `"name": "jab"`, "move 4 has the same name"},
		{`"x": 80, "y": 210`, `"x": 0, "y": 210`, "hit box is empty"},
	} {
		_, err := loadTable([]byte(strings.Replace(string(movesJSON), c.from, c.to, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.to, err, c.want)
		}
	}
}

func TestEveryInputReadsBackFromItsText(t *testing.T) {
	for n := range 256 {
		var got Input
		text := strings.ToUpper(Input(n).String())
		if err := got.UnmarshalText([]byte(text)); err != nil || got != Input(n) {
			t.Errorf("%v came back as %v, %v", Input(n), got, err)
		}
	}
}

// botMatch returns a function that plays one tick of an endless match between bots.
func botMatch(t testing.TB) func() {
	sim := newSim(t, Options{Rematch: true})
	a, b := NewBot(0, 1), NewBot(1, 1)
	inputs := make([]Input, Seats)
	return func() {
		inputs[0], inputs[1] = a.Input(sim.State()), b.Input(sim.State())
		sim.Step(inputs)
	}
}

func TestStepDoesNotAllocate(t *testing.T) {
	tick := botMatch(t)
	testkit.NoAllocs(t, func() {
		for range 50_000 {
			tick()
		}
	})
}

func BenchmarkBotTick(b *testing.B) {
	tick := botMatch(b)
	for b.Loop() {
		tick()
	}
}
