package planted

import (
	"regexp"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/planted/testdata/games"
	"github.com/isotick/isotick/internal/testkit"
	"github.com/isotick/isotick/kernel"
)

type row struct {
	name string
	game games.Game // its name is that of its file
	// machines sets up each peer of a match. Without it both just run the game.
	machines func(second bool) machine
	// want holds a pattern for each tool. An empty one means that the tool must find nothing.
	want verdicts
}

func pick[T any](second bool, a, b T) T {
	if second {
		return b
	}
	return a
}

func withView(view func(*games.State)) func(bool) machine {
	return func(second bool) machine { return machine{games.Clean, pick(second, nil, view)} }
}

func withOtherData(second bool) machine {
	g := games.Clean
	g.Init = func(s *games.State, m kernel.Match) error {
		err := games.Clean.Init(s, m)
		s.Rules.Damage += pick[int32](second, 0, 1)
		return err
	}
	return machine{game: g}
}

// The verdicts of simtest and Bisect begin with the fields and the systems.
const inScore = `^\[Score\] \[combat\] `

var rows = []row{
	{name: "no bug", game: games.Clean},
	{
		name: "D1 local seat", game: games.Seat,
		machines: func(second bool) machine { return withGlobal(games.Seat, &games.LocalSeat, pick(second, 0, 1)) },
		want:     verdicts{vet: "^outside-read: .*games.LocalSeat, which games.Sit assigns", bisect: inScore + "peer differs"},
	},
	{
		name: "D2 view draws random numbers", game: games.Clean,
		machines: withView(func(s *games.State) { s.Rand.Uint64() }),
		want:     verdicts{audit: "before tick 31: Rand.state from", bisect: `^\[Rand.state.* \[\] outside the snapshot`},
	},
	{
		name: "D3 first match in a map", game: games.MapOrder,
		want: verdicts{vet: "^map-order: range over s.Loot", simtest: inScore, bisect: inScore + "not repeatable"},
	},
	{name: "D4 sort with ties", game: games.Ties, want: verdicts{vet: "^unstable-sort: sort.Slice"}},
	{
		name: "D5 scratch that matters", game: games.Scratch,
		want: verdicts{simtest: inScore + "scratch can be zeroed", bisect: inScore + "outside the snapshot"},
	},
	{
		name: "D5 closure", game: games.Closure,
		machines: func(bool) machine { return machine{game: games.NewClosure()} },
		want:     verdicts{vet: "captured variable combo", simtest: inScore + "a second match", bisect: inScore + "not repeatable"},
	},
	{
		name: "D6 shared memory", game: games.Alias,
		want: verdicts{simtest: `^\[Leader\] .*combat.* share memory`, bisect: `^\[Units\[0\].* Leader\..* outside the snapshot`},
	},
	{
		name: "D7 warm and cold cache", game: games.Cache,
		machines: func(second bool) machine {
			return withGlobal(games.Cache, &games.Paths, pick(second, map[int32]int32{0: 50, 1: 50}, map[int32]int32{}))
		},
		want: verdicts{vet: "package variable games.Paths", bisect: inScore + "peer differs"},
	},
	{
		name: "D8 counter from the last match", game: games.Counter,
		machines: func(second bool) machine { return withGlobal(games.Counter, &games.NextID, pick[int32](second, 0, 90)) },
		want: verdicts{
			vet:     "package variable games.NextID",
			simtest: `\.ID\] \[combat\] a second match`, bisect: `\.ID\] \[combat\] not repeatable`,
		},
	},
	{
		name: "D9 floats", game: games.Float,
		machines: func(second bool) machine { return machine{game: games.FloatOn(second)} },
		want:     verdicts{vet: "^float: ", bisect: inScore + "peer differs"},
	},
	{
		name: "D10 written between ticks", game: games.Clean,
		// The next tick copies Target to Last, and the one after that overwrites both.
		machines: withView(func(s *games.State) { s.Target = 0 }),
		want:     verdicts{audit: `before tick 31: Target from \d+ to 0`, bisect: `^\[Last\] \[\] outside the snapshot`},
	},
	{name: "D11 other game data", game: games.Clean, machines: withOtherData, want: verdicts{handshake: "peer 2 loaded other const data"}},
	{name: "D12 clock", game: games.Clock, want: verdicts{vet: "^clock: time.Now", simtest: inScore, bisect: inScore}},
	{
		name: "D12 goroutines", game: games.Goroutines,
		want: verdicts{vet: "a goroutine.*a channel", simtest: inScore, bisect: inScore},
	},
}

// unseen takes turns among the steps in which simtest should find nothing, since a run that passes takes seconds.
func unseen() games.Game {
	var all []games.Game
	for _, r := range rows {
		if r.want.simtest == "" && !slices.ContainsFunc(all, func(g games.Game) bool { return g.Name == r.game.Name }) {
			all = append(all, r.game)
		}
	}
	g := games.Clean
	g.Step = func(s *games.State, f *games.Frame) { all[int(f.Tick)%len(all)].Step(s, f) }
	return g
}

func TestWhichToolNamesEachBug(t *testing.T) {
	soak := testkit.Soak()
	t.Setenv("ISOTICK_SOAK", "")
	t.Setenv("ISOTICK_SEED", "")
	findings := analyze(t)
	if got := simulate(t, unseen()); got != "" {
		t.Errorf("simtest says %q of the games in which it should find nothing", got)
	}
	for i, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel() // no two games share a package variable
			got := verdicts{vet: findings[r.game.Name]}
			// A soak gives each unseen game a run of its own. The rows with a bug outside the game share the first one's.
			if r.want.simtest != "" || soak && (i == 0 || r.game.Name != games.Clean.Name) {
				got.simtest = simulate(t, r.game)
			}
			if r.machines == nil {
				r.machines = func(bool) machine { return machine{game: r.game} }
			}
			got.match(t, r.machines, false)
			got.match(t, r.machines, true)

			expect(t, "the analyzer", got.vet, r.want.vet)
			expect(t, "simtest", got.simtest, r.want.simtest)
			expect(t, "the handshake", got.handshake, r.want.handshake)
			expect(t, "the audit", got.audit, r.want.audit)
			expect(t, "Bisect", got.bisect, r.want.bisect)
		})
	}
}

func expect(t *testing.T, tool, got, want string) {
	t.Helper()
	if want == "" && got != "" || !regexp.MustCompile("(?s)"+want).MatchString(got) {
		t.Errorf("%s says %q, want %q", tool, got, want)
	} else if got != "" {
		t.Logf("%s: %s", tool, got)
	}
}
