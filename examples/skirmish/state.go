package skirmish

import (
	"fmt"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// Nobody is the winner of a draw, or of a match that is not over.
const Nobody kernel.Seat = -1

// State is the whole match.
type State struct {
	Tick      kernel.Tick // how many have run
	TickLimit kernel.Tick // 0 for none
	UnitLimit int32       // for each seat, buildings included
	Over      bool
	Winner    kernel.Seat

	Terrain Terrain
	Mines   []Mine
	Players []Player // by seat
	Units   kernel.Table[Unit]

	grid  grid  `isotick:"-"`
	paths paths `isotick:"-"`
}

// Player is what a seat has apart from its units.
type Player struct {
	Home             fixed.Vec2 // where its first base stood
	Gold             int32
	Units, Buildings int32 // Units includes the buildings
	Kills            int32
	Away             int32 // ticks since it was last present
	Out              bool
}

// Mine is a heap of gold. It blocks nobody.
type Mine struct {
	Pos  fixed.Vec2
	Gold int32
}

// Unit is a worker, a fighter or a building. Its fields go from wide to narrow and fill 80 bytes with no padding.
type Unit struct {
	Pos    fixed.Vec2
	Vel    fixed.Vec2    // how far it tried to go on the last tick
	Goal   fixed.Vec2    // where it is going; for a building, where its new units go
	Target kernel.Entity // the enemy that it fights, the site that it builds or the base that it carries gold to

	HP       int32
	Reload   uint16 // ticks until it can strike
	Progress uint16 // ticks of digging, of training Queue[0], or of being built
	Mine     uint16 // an index into State.Mines, while it gathers
	Slack    uint16 // how far from Goal it may stop in a crowd, which grows with its group

	Seat  uint8
	Kind  Kind
	Order Order
	Cargo uint8   // gold
	Queue [8]Kind // what a building is to train
}

// Order is what a unit is doing.
type Order uint8

// The orders.
const (
	Idle      Order = iota // a fighter or a tower still fights what it sees
	Moving                 // to Goal, ignoring enemies
	Advancing              // to Goal, fighting on the way
	Attacking              // Target, wherever it goes
	Gathering
	Building
	Unfinished // a building site
)

// Owner returns the seat that commands the unit.
func (u *Unit) Owner() kernel.Seat { return kernel.Seat(u.Seat) }

// reaches reports whether other is in range of u's weapon or tools.
func (u *Unit) reaches(other *Unit) bool {
	return u.Pos.Within(other.Pos, u.Kind.stats().Range+other.Kind.stats().Radius)
}

func (u *Unit) begin(o Order, target kernel.Entity) {
	u.Order = o
	u.Target = target
	u.Progress = 0
}

func (s *State) spawn(seat kernel.Seat, k Kind, pos fixed.Vec2) kernel.Entity {
	s.count(seat, k, 1)
	return s.Units.Add(Unit{Pos: pos, Goal: pos, HP: k.stats().HP, Seat: uint8(seat), Kind: k})
}

func (s *State) count(seat kernel.Seat, k Kind, change int32) {
	p := &s.Players[seat]
	p.Units += change
	if k.IsBuilding() {
		p.Buildings += change
	}
}

// nearest returns the unit closest to pos among those that suit, or none. It reads the whole table.
func (s *State) nearest(pos fixed.Vec2, suits func(*Unit) bool) (id kernel.Entity, best *Unit) {
	for other, u := range s.Units.All() {
		if suits(u) && (best == nil || pos.CompareDist(u.Pos, best.Pos) < 0) {
			id, best = other, u
		}
	}
	return id, best
}

// UnitAt returns the unit that covers pos, or none.
func (s *State) UnitAt(pos fixed.Vec2) kernel.Entity {
	id, _ := s.nearest(pos, func(u *Unit) bool { return pos.Within(u.Pos, u.Kind.stats().Radius) })
	return id
}

// MineAt reports whether pos is on a mine that still has gold. A mine is as large as a building.
func (s *State) MineAt(pos fixed.Vec2) bool {
	i, ok := s.nearestMine(pos)
	return ok && pos.Within(s.Mines[i].Pos, buildingRadius)
}

// Summary returns one line on how the match stands.
func (s *State) Summary() string {
	var playing, kills int32
	for _, p := range s.Players {
		kills += p.Kills
		if !p.Out {
			playing++
		}
	}
	standing := fmt.Sprintf("%d of %d seats playing", playing, len(s.Players))
	if s.Over && s.Winner == Nobody {
		standing = "a draw"
	} else if s.Over {
		standing = fmt.Sprintf("seat %d wins", s.Winner)
	}
	return fmt.Sprintf("%d units, %d killed, %s", s.Units.Len(), kills, standing)
}
