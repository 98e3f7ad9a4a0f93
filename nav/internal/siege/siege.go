// Package siege is a small game that uses all of package nav, for simtest and the analyzer to check.
package siege

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/nav"
)

const (
	side      = 24
	soldiers  = 24
	towerSize = 2
)

// State has soldiers that follow a flow field, and a tower that follows a path. The tower is the first agent.
type State struct {
	Grid   nav.Grid
	Agents []nav.Agent
	Field  nav.Field
	Search nav.Search
	// Planning means that the tower waits for Search, and Route has the turns that it has yet to pass.
	Planning bool
	Route    []nav.Cell
	Score    int64

	Finder nav.Finder `isotick:"-"`
	Crowd  nav.Crowd  `isotick:"-"`
	Index  nav.Index  `isotick:"-"`
	Near   []int      `isotick:"-"`
	Turns  []nav.Cell `isotick:"-"`
}

// Input is an order for a cell. Each field is taken modulo its range.
type Input struct{ Order, X, Y uint8 }

// The orders.
const (
	Wait = iota
	Build
	Raze
	Flood
	March
	Tower
	Scout
	orders
)

// Game is the rules.
var Game = kernel.Game[State, Input]{Name: "siege", Version: "1", TickRate: 20, Init: setUp, Step: step}

func setUp(s *State, m kernel.Match) error {
	random := kernel.NewRand(m.Seed)
	s.Grid = nav.NewGrid(side, side)
	for range 2 * side {
		s.Grid.Block(nav.Cell{X: int32(random.IntN(side)), Y: int32(6 + random.IntN(side-6))}, true)
	}
	s.Agents = []nav.Agent{{Pos: nav.Cell{X: 20, Y: 2}.Center(towerSize), Radius: fixed.FromRatio(9, 10), Speed: fixed.One / 4}}
	for i := range int32(soldiers) {
		pos := nav.Cell{X: i % 6, Y: i / 6}.Center(1)
		s.Agents = append(s.Agents, nav.Agent{Pos: pos, Radius: fixed.FromRatio(2, 5), Speed: fixed.One / 4})
	}
	return nil
}

func step(s *State, f *kernel.Frame[Input]) {
	for _, in := range f.Inputs {
		s.obey(in.Order%orders, nav.Cell{X: int32(in.X % side), Y: int32(in.Y % side)})
	}

	s.Field.Advance(&s.Finder, &s.Grid, 200)
	for i := 1; i < len(s.Agents); i++ {
		s.Agents[i].Heading = s.Field.Direction(s.Agents[i].Pos)
	}
	s.steerTower()
	s.Crowd.Step(&s.Grid, s.Agents)

	s.Index.Build(len(s.Agents), func(i int) fixed.Vec2 { return s.Agents[i].Pos })
	s.Near = s.Index.Within(s.Agents[0].Pos, 4*fixed.One, s.Near)
	s.Score += int64(len(s.Near))
	s.Near = s.Index.Nearest(s.Agents[0].Pos, 8*fixed.One, 3, s.Near)
	for _, i := range s.Near {
		if s.Grid.LineOfSight(1, nav.CellAt(1, s.Agents[0].Pos), nav.CellAt(1, s.Agents[i].Pos)) {
			s.Score += int64(i)
		}
	}
}

func (s *State) obey(order uint8, c nav.Cell) {
	tower := nav.CellAt(towerSize, s.Agents[0].Pos)
	switch order {
	case Build, Raze:
		s.Grid.Block(c, order == Build)
	case Flood:
		s.Grid.SetCost(c, s.Grid.Cost(c)%3+1)
	case March:
		goal, _ := s.Finder.NearestOpen(&s.Grid, 1, c)
		if goal.Center(1) == s.Agents[1].Goal {
			return
		}
		s.Field.Start(1, goal)
		for i := 1; i < len(s.Agents); i++ {
			s.Agents[i].Go(goal.Center(1))
		}
	case Tower:
		goal, ok := s.Finder.Nearest(&s.Grid, towerSize, tower, c)
		if ok && !s.Planning {
			s.Search.Start(towerSize, tower, goal)
			s.Planning = true
		}
	case Scout:
		var length fixed.Q32
		s.Turns, length, _ = s.Finder.Path(&s.Grid, tower, c, s.Turns)
		s.Score += int64(length) + int64(len(s.Turns))
	}
}

func (s *State) steerTower() {
	tower := &s.Agents[0]
	here := nav.CellAt(towerSize, tower.Pos)
	if s.Planning && s.Search.Advance(&s.Finder, &s.Grid, 20) {
		s.Planning = false
		s.Route, _, _ = s.Search.Path(s.Route)
		s.Route = s.Grid.Smooth(towerSize, here, s.Route)
		if len(s.Route) > 0 {
			tower.Go(s.Route[len(s.Route)-1].Center(towerSize))
		}
	}
	tower.Heading, s.Route = s.Grid.Follow(towerSize, tower.Pos, s.Route)
}
