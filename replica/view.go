package replica

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/replication/publish"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/kernel"
)

// Weight is an entity's importance. When not all updates fit under the cap, each entity is sent about as often as its weight is
// great. An entity that is shown twice has the greater weight.
type Weight uint8

// The weights that have names. All those between them may be used.
const (
	Hidden Weight = publish.Hidden // shows nothing
	Normal Weight = publish.Normal
	Exact  Weight = publish.Exact // puts the entity in the core: unrounded, and of the same tick as the rest of that
)

// View is what one client may see in one snapshot. It is valid only during the call that is given it.
//
// The table that its functions are given must be a field of that call's state, and not be secret. They panic otherwise.
type View publish.View

func (v *View) inner() *publish.View { return (*publish.View)(v) }

// Seat returns the client's seat. It is negative for a spectator.
func (v *View) Seat() kernel.Seat { return kernel.Seat(v.inner().Seat()) }

// Share makes a seat an ally for this snapshot: the client gets that seat's owner rows, and the owner fields of those of its
// entities and events that it sees.
func (v *View) Share(seat kernel.Seat) { v.inner().Share(int(seat)) }

// Show shows one entity, if it exists.
func Show[T any](v *View, t *kernel.Table[T], id kernel.Entity, w Weight) {
	v.inner().Show(plan.AddressOf(t), id, uint8(w))
}

// ShowAll shows every entity of a table.
func ShowAll[T any](v *View, t *kernel.Table[T], w Weight) {
	v.inner().ShowAll(plan.AddressOf(t), uint8(w))
}

// ShowNear shows the entities whose field tagged pos is within a radius of a point. It looks only at those near it. weigh gives
// each its weight, or Hidden, and is called in no set order. With nil the weight falls from four times Normal at the point to
// Normal at the edge. ShowNear panics if T has no field tagged pos.
func ShowNear[T any](v *View, t *kernel.Table[T], at fixed.Vec2, radius fixed.Q32, weigh func(kernel.Entity, *T) Weight) {
	if weigh == nil {
		v.inner().ShowNear(plan.AddressOf(t), at, radius, nil)
		return
	}
	v.inner().ShowNear(plan.AddressOf(t), at, radius, func(id kernel.Entity) uint8 { return uint8(weigh(id, &t.Items[id.Index()])) })
}

// Predict shows an entity as Exact, and has the client predict it as it does its own: a ball that it is about to kick, or a car
// that it rides in.
func Predict[T any](v *View, t *kernel.Table[T], id kernel.Entity) {
	v.inner().Predict(plan.AddressOf(t), id, true)
}

// Interpolate has the client draw an entity as it does the others, though its seat owns it or Predict was called. The entity
// stays Exact.
func Interpolate[T any](v *View, t *kernel.Table[T], id kernel.Entity) {
	v.inner().Predict(plan.AddressOf(t), id, false)
}

// Sees reports whether an entity has been shown so far in this snapshot, or is the seat's own in a table tagged predict.
func Sees[T any](v *View, t *kernel.Table[T], id kernel.Entity) bool {
	return v.inner().Sees(plan.AddressOf(t), id)
}

// Saw is [Sees] for the client's snapshot before this one. The entity may have been removed since.
func Saw[T any](v *View, t *kernel.Table[T], id kernel.Entity) bool {
	return v.inner().Saw(plan.AddressOf(t), id)
}
