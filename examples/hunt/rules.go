package hunt

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
)

// Rules say what each client gets. A player gets what the hunter has in sight. A spectator gets the whole arena, so a server
// should admit only spectators whom it trusts.
var Rules = replica.Rules[State]{
	See: see,
	Events: []replica.EventRule[State]{
		replica.Event(func(s *State, v *replica.View, e Shot) bool { return seesSeat(s, v, e.Seat) }),
		replica.Event(func(s *State, v *replica.View, e Launched) bool { return seesSeat(s, v, e.Seat) }),
		replica.Event(func(s *State, v *replica.View, e Burst) bool { return v.Seat() == e.Seat || seesPlace(s, v, e.At) }),
		replica.Event(func(_ *State, v *replica.View, e Hit) bool { return v.Seat() == e.By || v.Seat() == e.Victim }),
		replica.Event(func(_ *State, v *replica.View, e Took) bool { return v.Seat() == e.Seat }),
		replica.Event[State, Killed](nil),
	},
}

// When a snapshot has no room for everything, the hunters come first.
const (
	hunterWeight = 4 * replica.Normal
	rocketWeight = 2 * replica.Normal
	pickupWeight = replica.Normal
)

func see(s *State, v *replica.View) {
	if isSpectator(v) {
		replica.ShowAll(v, &s.Hunters, hunterWeight)
		replica.ShowAll(v, &s.Rockets, rocketWeight)
		replica.ShowAll(v, &s.Pickups, pickupWeight)
		return
	}
	me := s.HunterOf(v.Seat())
	if me == nil {
		return
	}
	inSight := func(place fixed.Vec2, w replica.Weight) replica.Weight {
		if !s.Arena.Visible(me.Pos, place) {
			return replica.Hidden
		}
		return w
	}
	replica.ShowNear(v, &s.Hunters, me.Pos, Sight, func(_ kernel.Entity, h *Hunter) replica.Weight { return inSight(h.Pos, hunterWeight) })
	replica.ShowNear(v, &s.Rockets, me.Pos, Sight, func(_ kernel.Entity, r *Rocket) replica.Weight { return inSight(r.Pos, rocketWeight) })
	replica.ShowNear(v, &s.Pickups, me.Pos, Sight, func(_ kernel.Entity, p *Pickup) replica.Weight { return inSight(p.Pos, pickupWeight) })
}

func isSpectator(v *replica.View) bool { return v.Seat() < 0 }

// seesSeat also asks about the snapshot before, because the hunter may have fired and then stepped behind a wall.
func seesSeat(s *State, v *replica.View, seat kernel.Seat) bool {
	body := s.Bodies[seat]
	return replica.Sees(v, &s.Hunters, body) || replica.Saw(v, &s.Hunters, body)
}

func seesPlace(s *State, v *replica.View, place fixed.Vec2) bool {
	if isSpectator(v) {
		return true
	}
	me := s.HunterOf(v.Seat())
	return me != nil && s.Arena.Visible(me.Pos, place)
}
