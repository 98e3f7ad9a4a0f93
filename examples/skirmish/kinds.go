package skirmish

import "github.com/isotick/isotick/fixed"

// Kind is a type of unit. Buildings are units too.
type Kind uint8

// The kinds. None marks an empty place in a queue or in the table.
const (
	None Kind = iota
	Worker
	Soldier
	Archer
	Knight
	Base
	Barracks
	Tower
	kindCount
)

// Stats is what all units of a kind share.
type Stats struct {
	Name   string
	Maker  Kind // what trains or builds it
	Cost   int32
	Time   uint16 // ticks to make it
	HP     int32
	Damage int32
	Reload uint16    // ticks between blows
	Range  fixed.Q32 // from its center to the edge of its target
	Radius fixed.Q32
	Speed  fixed.Q32 // in a tick
}

var (
	bodyRadius     = fixed.FromRatio(1, 2)
	buildingRadius = fixed.FromRatio(3, 2)
	sight          = fixed.FromInt(8) // how far a unit looks for an enemy
)

var stats = [kindCount]Stats{
	None: {Name: "none"},
	Worker: {Name: "worker", Maker: Base, Cost: 50, Time: 100, HP: 40, Damage: 3, Reload: 20,
		Range: fixed.One, Radius: bodyRadius, Speed: fixed.FromRatio(20, 100)},
	Soldier: {Name: "soldier", Maker: Barracks, Cost: 60, Time: 100, HP: 120, Damage: 9, Reload: 16,
		Range: fixed.One, Radius: bodyRadius, Speed: fixed.FromRatio(20, 100)},
	Archer: {Name: "archer", Maker: Barracks, Cost: 80, Time: 120, HP: 60, Damage: 8, Reload: 24,
		Range: fixed.FromInt(5), Radius: bodyRadius, Speed: fixed.FromRatio(18, 100)},
	Knight: {Name: "knight", Maker: Barracks, Cost: 140, Time: 180, HP: 220, Damage: 20, Reload: 22,
		Range: fixed.One, Radius: bodyRadius, Speed: fixed.FromRatio(28, 100)},
	Base:     {Name: "base", Maker: Worker, Cost: 400, Time: 600, HP: 1500, Radius: buildingRadius},
	Barracks: {Name: "barracks", Maker: Worker, Cost: 150, Time: 300, HP: 900, Radius: buildingRadius},
	Tower: {Name: "tower", Maker: Worker, Cost: 120, Time: 250, HP: 500, Damage: 14, Reload: 20,
		Range: fixed.FromInt(7), Radius: buildingRadius},
}

// Stats returns the kind's numbers, or those of None if there is no such kind.
func (k Kind) Stats() Stats { return *k.stats() }

func (k Kind) stats() *Stats {
	if k >= kindCount {
		k = None
	}
	return &stats[k]
}

// String returns the name in lower case.
func (k Kind) String() string { return k.stats().Name }

// IsBuilding reports whether the kind stands still and keeps its seat in the match.
func (k Kind) IsBuilding() bool { return k >= Base && k < kindCount }

// IsFighter reports whether the kind belongs to the army.
func (k Kind) IsFighter() bool { return k >= Soldier && k <= Knight }
