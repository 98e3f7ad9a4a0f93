package planted

import (
	"regexp"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/source"
	"github.com/isotick/isotick/internal/testing/planted/testdata/games"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

type row struct {
	name string
	game games.Game // its name is that of its file
	// machines sets up each peer of a match. Without it both just run the game.
	machines func(second bool) machine
	// want holds a pattern for each tool. An empty one means that the tool must find nothing.
	want verdicts
	// fault is the file with the faulty line, for a bug that is in Step.
	fault string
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
		name: "local seat", game: games.Seat, fault: "seat.go",
		machines: func(second bool) machine { return withGlobal(games.Seat, &games.LocalSeat, pick(second, 0, 1)) },
		want:     verdicts{vet: "^outside-read: .*games.LocalSeat, which games.Sit assigns", bisect: inScore + "peer differs"},
	},
	{
		name: "view draws random numbers", game: games.Clean,
		machines: withView(func(s *games.State) { s.Rand.Uint64() }),
		want:     verdicts{audit: "before tick 31: Rand.state from", bisect: `^\[Rand.state.* \[\] outside the snapshot`},
	},
	{
		name: "first match in a map", game: games.MapOrder, fault: "maporder.go",
		want: verdicts{vet: "^map-order: range over s.Loot", simtest: inScore, bisect: inScore + "not repeatable"},
	},
	{name: "sort with ties", game: games.Ties, want: verdicts{vet: "^unstable-sort: sort.Slice"}},
	{
		name: "sort with ties and two Go versions", game: games.Ties, fault: "ties.go", machines: withOtherTies,
		want: verdicts{vet: "^unstable-sort: sort.Slice", bisect: `^\[Units.* \[combat\] peer differs`},
	},
	{
		name: "write to const data", game: games.Const, fault: "const.go",
		want: verdicts{
			vet: "^const-write: writes to const data State.Rules", simtest: "const",
			audit: "Rules.Damage", bisect: `^\[Units\[\d+\].HP\] \[combat\] outside the snapshot`,
		},
	},
	{
		name: "scratch that matters", game: games.Scratch, fault: "scratch.go",
		want: verdicts{simtest: inScore + "scratch can be zeroed", bisect: inScore + "outside the snapshot"},
	},
	{
		name: "closure", game: games.Closure, fault: "closure.go",
		machines: func(bool) machine { return machine{game: games.NewClosure()} },
		want:     verdicts{vet: "captured variable combo", simtest: inScore + "a second match", bisect: inScore + "not repeatable"},
	},
	{
		name: "shared memory", game: games.Alias, fault: "alias.go",
		want: verdicts{simtest: `^\[Leader\] .*combat.* share memory`, bisect: `^\[Units\[0\].* Leader\..* outside the snapshot`},
	},
	{
		name: "warm and cold cache", game: games.Cache, fault: "cache.go",
		machines: func(second bool) machine {
			return withGlobal(games.Cache, &games.Paths, pick(second, map[int32]int32{0: 50, 1: 50}, map[int32]int32{}))
		},
		want: verdicts{vet: "package variable games.Paths", simtest: inScore + "a fresh process", bisect: inScore + "peer differs"},
	},
	{
		name: "counter from the last match", game: games.Counter, fault: "counter.go",
		machines: func(second bool) machine { return withGlobal(games.Counter, &games.NextID, pick[int32](second, 0, 90)) },
		want: verdicts{
			vet:     "package variable games.NextID",
			simtest: `\.ID\] \[combat\] a second match`, bisect: `\.ID\] \[combat\] not repeatable`,
		},
	},
	{
		name: "floats", game: games.Float, fault: "rounded.go",
		machines: func(second bool) machine { return machine{game: games.FloatOn(second)} },
		want:     verdicts{vet: "^float: ", bisect: inScore + "peer differs"},
	},
	{
		name: "written between ticks", game: games.Clean,
		// The next tick copies Target to Last, and the one after that overwrites both.
		machines: withView(func(s *games.State) { s.Target = 0 }),
		want:     verdicts{audit: `before tick 31: Target from \d+ to 0`, bisect: `^\[Last\] \[\] outside the snapshot`},
	},
	{
		name: "map order through Edit", game: games.Edit, fault: "edit.go",
		want: verdicts{
			vet:     "^map-order: range over s.Loot",
			simtest: `^\[Cells\[300\].Gold\] \[combat\] repeated runs`, bisect: `^\[Cells\[300\].Gold\] \[combat\] not repeatable`,
		},
	},
	{
		name: "write through Peek", game: games.Peek, fault: "peek.go",
		want: verdicts{
			vet: "^peek-write: writes to s.Cells", simtest: `^\[Cells\[300\].Heat\] \[combat\] every write to a Paged`,
			audit: `one of Cells\[256\] to Cells\[383\] was written`, bisect: `^\[Cells\[300\].Heat\] \[combat\] outside the snapshot`,
		},
	},
	{name: "other game data", game: games.Clean, machines: withOtherData, want: verdicts{handshake: "peer 2 loaded other const data"}},
	{name: "clock", game: games.Clock, fault: "clock.go", want: verdicts{vet: "^clock: time.Now", simtest: inScore, bisect: inScore}},
	{
		name: "goroutines", game: games.Goroutines, fault: "goroutines.go",
		want: verdicts{vet: "a goroutine.*a channel", simtest: inScore, bisect: inScore},
	},
}

// unseen returns a game that rotates through the Step functions in which simtest should find nothing. They share one
// game because a run that passes takes seconds.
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

// simtest runs its test again in a fresh process, so it has one without the slow analysis.
func TestWhichBugsSimtestNames(t *testing.T) {
	soak := testkit.Soak()
	t.Setenv("ISOTICK_SOAK", "")
	t.Setenv("ISOTICK_SEED", "")
	expect(t, "simtest, in the games where it should find nothing,", simulate(t, unseen()), "")
	for i, r := range rows {
		// A soak also runs each unseen game alone. Rows whose bug is outside the game use Clean, which the first row covers.
		soaksAlone := soak && (i == 0 || r.game.Name != games.Clean.Name)
		if r.want.simtest == "" && !soaksAlone {
			continue
		}
		t.Run(r.name, func(t *testing.T) {
			t.Parallel() // no two games share a package variable
			expect(t, "simtest", simulate(t, r.game), r.want.simtest)
		})
	}
}

func TestWhichToolNamesEachBug(t *testing.T) {
	pkgs := loadGames(t)
	findings := analyze(t, pkgs)
	tree, err := source.New(pkgs)
	testkit.OK(t, err)
	search := &searcher{tree: tree}
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel() // no two games share a package variable
			got := verdicts{vet: findings[r.game.Name]}
			if r.machines == nil {
				r.machines = func(bool) machine { return machine{game: r.game} }
			}
			got.match(t, r.machines, false)
			got.match(t, r.machines, true)

			expect(t, "the analyzer", got.vet, r.want.vet)
			expect(t, "the handshake", got.handshake, r.want.handshake)
			expect(t, "the audit", got.audit, r.want.audit)
			expect(t, "Bisect", got.bisect, r.want.bisect)
			if r.fault != "" && got.report != nil {
				search.expectFault(t, r.fault, got.capture, got.report)
			}
		})
	}
}

func expect(t *testing.T, tool, got, want string) {
	t.Helper()
	falseAlarm := want == "" && got != ""
	if falseAlarm || !regexp.MustCompile("(?s)"+want).MatchString(got) {
		t.Errorf("%s says %q, want %q", tool, got, want)
	} else if got != "" {
		t.Logf("%s: %s", tool, got)
	}
}
