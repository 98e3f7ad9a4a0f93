package portable

import (
	"fmt"
	"strings"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/nav"
)

// navState holds each saved type of package nav, and the latest answer to each of its queries.
type navState struct {
	Rand   kernel.Rand
	Grid   nav.Grid
	Search nav.Search
	Fields [2]nav.Field
	Agents []nav.Agent

	Turns, Smoothed, Left []nav.Cell
	Length                fixed.Q32
	Heading               fixed.Vec2
	Nearest, Open, Next   nav.Cell
	InSight               bool
	Within, Closest       []int

	Finder nav.Finder `isotick:"-"`
	Crowd  nav.Crowd  `isotick:"-"`
	Index  nav.Index  `isotick:"-"`
}

const navWidth, navHeight, navTicks = 70, 24, 400

// navGoals has the goals of two armies that cross. The second army is of size 2.
var navGoals = [2]nav.Cell{{X: 55, Y: 12}, {X: 15, Y: 12}}

var navGame = kernel.Game[navState, uint8]{Name: "nav", Version: "1", TickRate: 20, Init: setUpNav, Step: stepNav}

func (s *navState) anyCell() nav.Cell {
	return nav.Cell{X: int32(s.Rand.IntN(navWidth)), Y: int32(s.Rand.IntN(navHeight))}
}

func setUpNav(s *navState, m kernel.Match) error {
	s.Rand = kernel.NewRand(m.Seed)
	s.Grid = nav.NewGrid(navWidth, navHeight)
	for y := range int32(navHeight) {
		s.Grid.Block(nav.Cell{X: 35, Y: y}, y < 11 || y > 13)
	}
	for i := range int32(60) {
		army := i % 2
		start := nav.Cell{X: 22 + 18*army + i/6, Y: 8 + i%6*2}
		a := nav.Agent{Pos: start.Center(1), Radius: fixed.FromRatio(int(4+3*army), 10), Speed: fixed.One / 4, Hold: i == 7}
		a.Go(navGoals[army].Center(int(1 + army)))
		s.Agents = append(s.Agents, a)
	}
	// Idle agents of several sizes are crammed into a pen in the corner, where only their rising friction stills them.
	for i := range int32(4) {
		s.Grid.Block(nav.Cell{X: 3, Y: navHeight - 1 - i}, true)
		s.Grid.Block(nav.Cell{X: i, Y: navHeight - 4}, true)
	}
	for i := range 24 {
		s.Agents = append(s.Agents, nav.Agent{Pos: nav.Cell{X: 1, Y: navHeight - 2}.Center(1), Radius: fixed.FromRatio(2+i%4, 10)})
	}
	return nil
}

func stepNav(s *navState, f *kernel.Frame[uint8]) {
	g, size := &s.Grid, 1+int(f.Tick%3)
	if f.Tick%8 == 0 {
		g.Block(s.anyCell(), true)
	}
	if f.Tick > navTicks/2 {
		g.SetCost(s.anyCell(), s.Rand.Range(1, 5))
	}

	from, to := s.anyCell(), s.anyCell()
	s.Turns, s.Length, _ = s.Finder.PathFor(g, size, from, to, s.Turns)
	s.Smoothed = g.Smooth(size, from, append(s.Smoothed[:0], s.Turns...))
	s.Heading, s.Left = g.Follow(size, from.Center(size), append(s.Left[:0], s.Turns...))
	s.Nearest, _ = s.Finder.Nearest(g, 4, from, to)
	s.Open, _ = s.Finder.NearestOpen(g, nav.MaxSize, to)
	s.InSight = g.LineOfSight(size, from, to)
	s.Next, _ = s.Fields[0].Next(from)
	if f.Tick%10 == 0 {
		s.Search.Start(1, navGoals[0], s.Nearest)
	}
	s.Search.Advance(&s.Finder, g, 100)

	for army := range s.Fields {
		if f.Tick%100 == 0 {
			s.Fields[army].Start(1+army, navGoals[army])
		}
		s.Fields[army].Advance(&s.Finder, g, 300)
	}
	for i := range s.Agents {
		s.Agents[i].Heading = s.Fields[i%2].Direction(s.Agents[i].Pos)
	}
	s.Crowd.Step(g, s.Agents)

	s.Index.Build(len(s.Agents), func(i int) fixed.Vec2 { return s.Agents[i].Pos })
	s.Within = s.Index.Within(s.Agents[0].Pos, 3*fixed.One, s.Within)
	s.Closest = s.Index.Nearest(from.Center(1), 20*fixed.One, 4, s.Closest)
}

// Players' files depend on these results and saved fields, so the files of this test must never be recorded again.
func TestPathsFieldsAndCrowdsAreAlikeEverywhere(t *testing.T) {
	// On this tick a search and both builds are under way, on a grid with costs.
	const savedAt = 301
	sim := testkit.Must(kernel.New(navGame, kernel.Match{Seats: 1, Seed: 5}))
	var hashes strings.Builder
	var stored []byte
	for sim.Tick() < navTicks {
		sim.Step(nil)
		fmt.Fprintf(&hashes, "%d %016x\n", sim.Tick(), sim.Hash())
		if sim.Tick() == savedAt {
			stored = golden(t, "nav.snapshot", func() []byte { return keyframeOf(sim) })
		}
	}
	want := strings.Split(string(golden(t, "nav.hashes", func() []byte { return []byte(hashes.String()) })), "\n")
	for i, got := range strings.Split(hashes.String(), "\n") {
		if got != want[i] {
			t.Fatalf("the tick and hash are %s, and on amd64 %s", got, want[i])
		}
	}

	loaded := testkit.Must(kernel.Load(navGame, stored))
	if state := loaded.State(); state.Search.Advance(&state.Finder, &state.Grid, 0) {
		t.Error("the snapshot has no search under way")
	}
	for loaded.Tick() < navTicks {
		loaded.Step(nil)
	}
	if loaded.Hash() != sim.Hash() {
		t.Error("the snapshot from amd64 leads to another state")
	}
}
