package nav

import (
	"slices"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// scene is a grid with armies, each of which follows its own field.
type scene struct {
	grid   Grid
	agents []Agent
	fields []*Field
	crowd  Crowd
}

// army adds an agent for each place in a rectangle where one of the size fits, and sends them to a goal.
func (s *scene) army(size int, low, high, goal Cell) {
	field := fieldTo(&s.grid, size, goal)
	eachCell(low, high, func(c Cell) {
		_, reachable := field.Next(c)
		if !reachable || c.X%int32(size) != 0 || c.Y%int32(size) != 0 {
			return
		}
		a := Agent{Pos: c.Center(size), Radius: fixed.FromRatio(2*size, 5), Speed: fixed.One / 8}
		a.Go(goal.Center(size))
		s.agents, s.fields = append(s.agents, a), append(s.fields, field)
	})
}

func (s *scene) step() {
	for i, field := range s.fields {
		s.agents[i].Heading = field.Direction(s.agents[i].Pos)
	}
	s.crowd.Step(&s.grid, s.agents)
}

// settle steps until nothing moves, and returns the ticks that it took. It fails if an agent is ever in a wall.
func (s *scene) settle(t *testing.T, limit int) int {
	t.Helper()
	for tick := range limit {
		s.step()
		busy := false
		for i := range s.agents {
			checkOutOfWalls(t, &s.grid, &s.agents[i])
			busy = busy || s.agents[i].Moving || s.agents[i].Vel != fixed.Vec2{}
		}
		if !busy {
			return tick
		}
	}
	t.Fatalf("the agents are not at rest after %d ticks", limit)
	return 0
}

func checkOutOfWalls(t *testing.T, g *Grid, a *Agent) {
	reach := fixed.Vec2{X: a.Radius, Y: a.Radius}
	eachCell(CellAt(1, a.Pos.Sub(reach)), CellAt(1, a.Pos.Add(reach)), func(c Cell) {
		if !g.Blocked(c) {
			return
		}
		wall := fixed.Box{Min: c.sub(Cell{1, 1}).Center(2), Max: c.Center(2)}
		if wall.OverlapsCircle(fixed.Circle{Center: a.Pos, Radius: a.Radius - fixed.One/2000}) {
			t.Fatalf("the agent at %v is in the wall at %v", a.Pos, c)
		}
	})
}

// checkGathered fails unless every agent is near its goal, and overlaps no other by more than the given part of their radii.
func (s *scene) checkGathered(t *testing.T, within, overlap fixed.Q32) {
	t.Helper()
	for i, a := range s.agents {
		if !a.Pos.Within(a.Goal, within) {
			t.Fatalf("agent %d has stopped %v from its goal", i, a.Pos.Dist(a.Goal))
		}
		for _, b := range s.agents[:i] {
			if a.Pos.Within(b.Pos, (a.Radius + b.Radius).Mul(fixed.One-overlap)) {
				t.Fatalf("the agents at %v and %v overlap", a.Pos, b.Pos)
			}
		}
	}
}

// walled returns a scene of two rooms, with a door in a wall of the given thickness.
func walled(door, thickness int32) *scene {
	s := &scene{grid: NewGrid(60, 30)}
	eachCell(Cell{30 - thickness/2, 0}, Cell{29 - thickness/2 + thickness, 29}, func(c Cell) {
		s.grid.Block(c, c.Y < 14 || c.Y >= 14+door)
	})
	return s
}

type crossing struct {
	name            string
	door, thickness int32
	// east and west are the sizes of the agents that go that way, or 0 for none.
	east, west int
	ticks      int
}

var crossings = []crossing{
	{"a door", 2, 1, 1, 0, 1000},
	{"a narrow door", 1, 1, 1, 0, 1500},
	{"head on in the open", 0, 0, 1, 1, 700},
	{"head on in a door", 3, 1, 1, 1, 1500},
	{"head on in a narrow corridor", 1, 10, 1, 1, 3000},
	{"large against small", 4, 2, 3, 1, 1500},
}

func (c crossing) scene() *scene {
	s := walled(c.door, c.thickness)
	s.army(c.east, Cell{10, 10}, Cell{19, 19}, Cell{50, 15})
	if c.west > 0 {
		s.army(c.west, Cell{40, 10}, Cell{49, 19}, Cell{9, 15})
	}
	return s
}

func TestCrowdsGetThroughAndComeToRest(t *testing.T) {
	for _, c := range crossings {
		t.Run(c.name, func(t *testing.T) {
			s := c.scene()
			t.Log(s.settle(t, c.ticks), "ticks")
			s.checkGathered(t, 8*fixed.One, fixed.One/20)
			rested := slices.Clone(s.agents)
			s.step()
			if !slices.Equal(s.agents, rested) {
				t.Error("the agents stir after they came to rest")
			}
		})
	}
}

func TestSlowWideAgentsDoNotWedgeInADoor(t *testing.T) {
	s := crossing{door: 1, thickness: 4, east: 1}.scene()
	for i := range s.agents {
		s.agents[i].Radius, s.agents[i].Speed = fixed.FromRatio(12, 25), fixed.One/16
	}
	s.settle(t, 4000)
	s.checkGathered(t, 10*fixed.One, fixed.One/20)
}

func TestAnAgentDoesNotBalanceOnACorner(t *testing.T) {
	s := &scene{grid: drawn("....", "##..")}
	pos := fixed.Vec2{X: 3 * fixed.One, Y: fixed.One - fixed.Epsilon}
	s.agents = []Agent{{Pos: pos, Radius: fixed.FromRatio(2, 5), Speed: fixed.One / 8}}
	s.agents[0].Go(Cell{}.Center(1))
	s.agents[0].Heading = fixed.Vec2{X: -fixed.One}
	for range 60 {
		s.step()
	}
	if pos := s.agents[0].Pos; pos.X > fixed.One {
		t.Errorf("the agent is still at %v", pos)
	}
}

func TestACrowdComesToRestWhereItsGoalHasNoRoom(t *testing.T) {
	corner, deadEnd := walled(0, 0), walled(2, 40)
	corner.army(1, Cell{10, 10}, Cell{19, 19}, Cell{59, 0})
	deadEnd.grid.Block(Cell{40, 14}, true)
	deadEnd.grid.Block(Cell{40, 15}, true)
	deadEnd.army(1, Cell{1, 10}, Cell{7, 16}, Cell{39, 15})
	t.Log(corner.settle(t, 2000), "ticks")
	t.Log(deadEnd.settle(t, 3000), "ticks")
	corner.checkGathered(t, 14*fixed.One, fixed.One/10)
	// Friction holds the pressure in a long queue that has walls on three sides.
	deadEnd.checkGathered(t, 24*fixed.One, fixed.One/6)
}

func TestCrowdsArriveOnGeneratedMaps(t *testing.T) {
	for seed := range rounds(25) {
		r := kernel.NewRand(seed)
		s := &scene{grid: generated(&r)}
		for range 2 {
			size, low := 1+r.IntN(3), anyCell(&r, &s.grid)
			goal, _ := new(Finder).NearestOpen(&s.grid, size, anyCell(&r, &s.grid))
			s.army(size, low, low.add(Cell{3, 3}), goal)
		}
		for tick := 0; slices.ContainsFunc(s.agents, func(a Agent) bool { return a.Moving }); tick++ {
			s.step()
			for i := range s.agents {
				checkOutOfWalls(t, &s.grid, &s.agents[i])
			}
			if tick == 5000 {
				t.Errorf("seed %d: some agents never arrive", seed)
				break
			}
		}
	}
}

func TestAnAgentFollowsASmoothedPathAndLandsOnItsGoal(t *testing.T) {
	var f Finder
	var crowd Crowd
	for seed := range rounds(150) {
		r := kernel.NewRand(seed)
		g, size := generated(&r), anySize(&r)
		from, to := anyCell(&r, &g), anyCell(&r, &g)
		turns, length, ok := f.PathFor(&g, size, from, to, nil)
		if !ok {
			continue
		}
		turns = g.Smooth(size, from, turns)
		agents := []Agent{{Pos: from.Center(size), Radius: fixed.FromRatio(9*size, 20), Speed: fixed.One / 4}}
		a := &agents[0]
		a.Go(to.Center(size))
		for tick := 0; a.Moving && tick < 10+6*length.Int(); tick++ {
			a.Heading, turns = g.Follow(size, a.Pos, turns)
			crowd.Step(&g, agents)
			checkOutOfWalls(t, &g, a)
		}
		if a.Moving || a.Pos != a.Goal {
			t.Errorf("seed %d: the agent is at %v, and its goal is %v", seed, a.Pos, a.Goal)
		}
	}
}

func TestAgentsThatHoldAreNotPushedOrPassed(t *testing.T) {
	s := walled(1, 1)
	s.army(1, Cell{24, 12}, Cell{28, 16}, Cell{50, 15})
	guard := Agent{Pos: Cell{30, 14}.Center(1), Radius: fixed.FromRatio(2, 5), Hold: true}
	s.agents = append(s.agents, guard)
	for range 500 {
		s.step()
	}
	if s.agents[len(s.agents)-1] != guard {
		t.Error("the guard was moved")
	}
	if slices.ContainsFunc(s.agents, func(a Agent) bool { return a.Pos.X > guard.Pos.X }) {
		t.Error("an agent has passed the guard")
	}
	if !slices.ContainsFunc(s.agents, func(a Agent) bool { return a.Stalled == 255 }) {
		t.Error("no agent is stalled")
	}
}

func TestAnAgentStopsBesideOneThatHoldsItsGoal(t *testing.T) {
	s := walled(0, 0)
	s.army(1, Cell{5, 5}, Cell{5, 5}, Cell{12, 8})
	s.agents = append(s.agents, Agent{Pos: Cell{12, 8}.Center(1), Radius: fixed.One, Hold: true})
	s.settle(t, 200)
	if a := s.agents[0]; !a.Pos.Within(a.Goal, 3*fixed.Half) {
		t.Errorf("the agent has stopped at %v", a.Pos)
	}
}

func TestAPileOfAgentsSpreadsOut(t *testing.T) {
	s := &scene{grid: NewGrid(40, 40)}
	spot := Cell{20, 20}.Center(1)
	s.agents = slices.Repeat([]Agent{{Pos: spot, Goal: spot, Radius: fixed.FromRatio(2, 5)}}, 150)
	t.Log(s.settle(t, 600), "ticks")
	s.checkGathered(t, 10*fixed.One, fixed.One/20)
}

func TestAWallThatIsBuiltOnAgents(t *testing.T) {
	s := &scene{grid: drawn("...", ".#.", "...")}
	covered := Agent{Pos: Cell{1, 1}.Center(1), Radius: fixed.One / 4}
	grazed := Agent{Pos: fixed.Vec2{X: fixed.One - fixed.One/16, Y: 3 * fixed.Half}, Radius: fixed.One / 4}
	s.agents = []Agent{covered, grazed}
	s.step()
	if s.agents[0] != covered {
		t.Errorf("the agent in the wall has moved to %v", s.agents[0].Pos)
	}
	checkOutOfWalls(t, &s.grid, &s.agents[1])
}

func TestAnAgentDoesNotSlipBetweenNewWallsThatMeetAtACorner(t *testing.T) {
	s := &scene{grid: drawn("......", "......", "...#..", "..#...", "......", "......")}
	s.agents = []Agent{{Pos: at(290, 290), Radius: fixed.FromRatio(9, 10), Speed: fixed.One, Vel: at(60, 60)}}
	s.agents[0].Go(at(500, 500))
	s.step()
	if c := CellAt(1, s.agents[0].Pos); c == (Cell{3, 3}) {
		t.Errorf("the agent has passed through to %v", s.agents[0].Pos)
	}
}

func TestAnAgentGoesRoundALineThatHolds(t *testing.T) {
	// The last two lines end at an edge of the grid, so that only one hand leads round them.
	for _, top := range []int{1300, 0, 2600} {
		s := walled(0, 0)
		s.agents = []Agent{{Pos: at(550, top+200), Radius: fixed.FromRatio(2, 5), Speed: fixed.One / 8}}
		s.agents[0].Go(at(1550, top+200))
		for i := range 4 {
			s.agents = append(s.agents, Agent{Pos: at(1050, top+50+100*i), Radius: fixed.FromRatio(2, 5), Hold: true})
		}
		s.settle(t, 400)
		if a := s.agents[0]; a.Pos != a.Goal {
			t.Errorf("the agent has stopped at %v", a.Pos)
		}
	}
}

func TestALargeAgentPassesATurnOnWhichAnotherHolds(t *testing.T) {
	const size = 4
	s := walled(0, 0)
	turns := []Cell{{20, 5}, {20, 20}}
	walker := Agent{Pos: Cell{5, 5}.Center(size), Radius: fixed.FromRatio(9, 5), Speed: fixed.One / 4}
	walker.Go(turns[1].Center(size))
	s.agents = []Agent{walker, {Pos: turns[0].Center(size), Radius: walker.Radius, Hold: true}}
	for range 200 {
		s.agents[0].Heading, turns = s.grid.Follow(size, s.agents[0].Pos, turns)
		s.step()
	}
	if a := s.agents[0]; a.Pos != a.Goal {
		t.Errorf("the agent is at %v", a.Pos)
	}
}

func TestAGiantPushesAsideEveryAgentInItsWay(t *testing.T) {
	s := walled(0, 0)
	giant := Agent{Pos: at(1000, 1500), Radius: MaxRadius, Speed: fixed.One / 4}
	giant.Go(at(2200, 1500))
	s.agents = []Agent{giant}
	eachCell(Cell{30, 20}, Cell{56, 40}, func(c Cell) {
		s.agents = append(s.agents, Agent{Pos: at(50*int(c.X), 50*int(c.Y)), Radius: fixed.One / 5})
	})
	s.settle(t, 400)
	giant = s.agents[0]
	if !giant.Pos.Within(giant.Goal, giant.Radius/2) {
		t.Errorf("the giant has stopped at %v", giant.Pos)
	}
	for _, a := range s.agents[1:] {
		if a.Pos.Within(giant.Pos, giant.Radius+a.Radius/2) {
			t.Fatalf("the agent at %v is under the giant", a.Pos)
		}
	}
}

func TestAllNeighboursOfMixedSizesArePaired(t *testing.T) {
	g := NewGrid(40, 40)
	var crowd Crowd
	for seed := range rounds(20) {
		r := kernel.NewRand(seed)
		var agents []Agent
		want := 0
		for i := range 500 {
			a := Agent{Pos: at(r.IntN(4000), r.IntN(4000)), Radius: MinRadius * fixed.Q32(1+r.IntN(max(32-i/2, 3)))}
			if slices.ContainsFunc(agents, func(b Agent) bool { return a.Pos.Within(b.Pos, a.Radius+b.Radius) }) {
				continue
			}
			for _, b := range agents {
				between, limit := vecOf(a.Pos).sub(vecOf(b.Pos)), narrow(a.Radius+b.Radius+max(a.Radius, b.Radius))
				if between.dot(between) < limit*limit {
					want++
				}
			}
			agents = append(agents, a)
		}
		crowd.Step(&g, agents)
		if len(crowd.pairs) != want {
			t.Errorf("seed %d: %d pairs, want %d", seed, len(crowd.pairs), want)
		}
	}
}
