package nav

import "github.com/isotick/isotick/fixed"

// The range of an [Agent]'s radius, in cells. A radius outside it is taken as the nearer end.
const (
	MinRadius = fixed.One / 8
	MaxRadius = MaxSize * fixed.Half
)

// Agent is a round unit that a [Crowd] moves. It is plain data for the game's state. Lengths are in cells, and times in ticks.
type Agent struct {
	// Pos is the centre. Crowd.Step rounds it down to 1/65,536 of a cell.
	Pos fixed.Vec2
	// Vel is how far the agent moved in the last step.
	Vel fixed.Vec2
	// Radius should be a little under half the size that its paths and fields were made for.
	Radius fixed.Q32
	// Speed is the most that the agent walks in one step. It is clamped to the radius, and to one cell.
	Speed fixed.Q32

	// Goal is where the agent stops. Agents with the same goal gather round it.
	Goal fixed.Vec2
	// Heading is the way to the goal for this step, of any length: a field's direction, or the next turn of a path less Pos.
	// Zero means straight to Goal.
	Heading fixed.Vec2
	// Moving is set by Go, and cleared by Crowd.Step when the agent arrives. An agent that is not moving makes way for others.
	Moving bool
	// Arrived is set by Crowd.Step when it stops the agent, and cleared by Go. Others with the same goal gather round an agent
	// that has arrived, and walk past one that the game has stopped on its way.
	Arrived bool
	// Hold keeps the agent where it is. Others cannot push it.
	Hold bool
	// Stalled rises by one in each step in which a moving agent makes less than a quarter of its speed along its heading, up
	// to 255. It falls by one in the other steps. A game may look for another path when it is high.
	Stalled uint8

	// waited counts the steps in which the agent was stalled at the edge of its gathering, or found its goal taken.
	waited uint8
	// detoured counts the steps that the agent has spent going round those that hold, since it last walked freely.
	detoured uint8
	// shaken counts the times that an idle agent has started or turned back, since one that walks last
	// disturbed it or its gathering.
	shaken uint16
}

// Go sets the agent moving to a goal, straight for it until the game sets Heading. It clears Stalled, so to chase
// something that moves, call it once and then change Goal.
func (a *Agent) Go(goal fixed.Vec2) {
	a.Goal, a.Heading = goal, fixed.Vec2{}
	a.Moving, a.Arrived = true, false
	a.resetCounters()
}

func (a *Agent) resetCounters() { a.Stalled, a.waited, a.detoured, a.shaken = 0, 0, 0, 0 }
