package nav

import (
	"os"
	"slices"
	"testing"

	"github.com/isotick/isotick/fixed"
)

func at(x, y int) fixed.Vec2 {
	return fixed.Vec2{X: fixed.FromRatio(x, 100), Y: fixed.FromRatio(y, 100)}
}

func (s *scene) moving() (count int) {
	for _, a := range s.agents {
		if a.Moving {
			count++
		}
	}
	return count
}

func TestAnArmyWalksPastThoseThatTheGameHasStopped(t *testing.T) {
	s := walled(1, 6)
	s.army(1, Cell{20, 12}, Cell{25, 16}, Cell{50, 15})
	for i := 0; i < len(s.agents); i += 4 {
		s.agents[i].Moving = false
	}
	s.settle(t, 1500)
	for i, a := range s.agents {
		if sent := i%4 != 0; sent != a.Arrived || sent && !a.Pos.Within(a.Goal, 5*fixed.One) {
			t.Fatalf("agent %d has stopped %v from its goal, and Arrived is %v", i, a.Pos.Dist(a.Goal), a.Arrived)
		}
	}
}

func TestAnAgentStopsBesideAGoalThatIsTooCloseToAWall(t *testing.T) {
	for _, goal := range []fixed.Vec2{at(2990, 550), at(2999, 1), at(0, 0)} {
		s := walled(0, 1)
		s.agents = []Agent{{Pos: at(2050, 550), Radius: fixed.FromRatio(2, 5), Speed: fixed.One / 8}}
		s.agents[0].Go(goal)
		s.settle(t, 300)
		s.checkGathered(t, fixed.FromRatio(3, 5), 0)
	}
}

func TestAnAgentDoesNotArriveAtAGoalBehindAWall(t *testing.T) {
	s := walled(0, 1)
	s.agents = []Agent{{Pos: at(2050, 1550), Radius: MaxRadius, Speed: fixed.One}}
	s.agents[0].Go(at(3110, 1550))
	for range 300 {
		s.step()
	}
	if a := s.agents[0]; a.Arrived || a.Stalled != 255 {
		t.Errorf("Arrived is %v, and Stalled is %d", a.Arrived, a.Stalled)
	}
}

func TestAnArmyOnABroadFrontStopsWithoutShovingItsGathering(t *testing.T) {
	s := &scene{grid: NewGrid(80, 60)}
	s.army(1, Cell{0, 15}, Cell{44, 44}, Cell{55, 30})
	for i := range s.agents {
		s.agents[i].Speed = fixed.FromRatio(2, 5)
	}
	for range 240 {
		s.step()
	}
	if moving := s.moving(); moving > len(s.agents)/6 {
		t.Errorf("%d of %d agents still push", moving, len(s.agents))
	}
}

func TestTenThousandAgentsComeToRest(t *testing.T) {
	if os.Getenv("ISOTICK_SOAK") == "" {
		t.Skip("set ISOTICK_SOAK=1 to run this")
	}
	s := marching(town(512, 0).grid, 10000)
	t.Log(s.settle(t, 10000), "ticks")
}

func TestIdleAgentsWithNoRoomComeToRest(t *testing.T) {
	for count := 10; count <= 24; count += 2 {
		s := &scene{grid: NewGrid(3, 3)}
		s.agents = slices.Repeat([]Agent{{Pos: at(150, 150), Radius: fixed.FromRatio(2, 5)}}, count)
		s.settle(t, 4000)
	}
}
