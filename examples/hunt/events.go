package hunt

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// Shot is the trace of a rifle. The shooter's client predicts it, and those who see the shooter get it from the server.
type Shot struct {
	Seat     kernel.Seat `isotick:"seat"`
	From, To fixed.Vec2  `isotick:"loose,step=1/32"`
}

// Launched is the start of a rocket. It has the audience of a [Shot].
type Launched struct {
	Seat kernel.Seat `isotick:"seat"`
}

// Burst is the end of a rocket. It goes to the rocket's owner, and to those who see the place.
type Burst struct {
	Seat kernel.Seat `isotick:"seat"`
	At   fixed.Vec2  `isotick:"loose,step=1/32"`
}

// Hit goes to the shooter and the victim. It names no place, because either may be hidden from the other.
type Hit struct {
	By     kernel.Seat `isotick:"seat"`
	Victim kernel.Seat
	Weapon Weapon
}

// Killed goes to everyone.
type Killed struct {
	By     kernel.Seat `isotick:"seat"`
	Victim kernel.Seat
	Weapon Weapon
}

// Took goes only to the seat whose hunter has taken a pickup.
type Took struct {
	Seat kernel.Seat `isotick:"seat"`
	Kind PickupKind
}
