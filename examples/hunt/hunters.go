package hunt

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

const (
	// BodyRadius is that of a hunter.
	BodyRadius = fixed.One * 9 / 20
	// FullHealth is what a hunter begins each life with.
	FullHealth = 100
	// RespawnTicks is the time from a death to the next life.
	RespawnTicks = 2 * TickRate

	stride       = 6 * fixed.One / TickRate
	firstRockets = 2
	// A spawn looks at so many places for one that no hunter sees.
	spawnTries = 8
)

// walk moves along each axis by itself, so that a hunter slides along a wall.
func (s *State) walk(h *Hunter, in Input) {
	move := point(int(in.X), int(in.Y)).Normalize().Scale(stride)
	for _, part := range [...]fixed.Vec2{{X: move.X}, {Y: move.Y}} {
		if next := h.Pos.Add(part); s.Arena.fits(next) {
			h.Pos = next
		}
	}
}

// seatPlayers gives a hunter to each seat that is present, and takes it from each that is not.
func (s *State) seatPlayers(f *kernel.Frame[Input]) {
	for seat := range kernel.Seat(len(s.Bodies)) {
		if f.Fresh(seat) {
			s.clearSeat(seat)
		}
		s.Scores[seat].Present = f.Present(seat)
		switch {
		case !f.Present(seat):
			s.Hunters.Remove(s.Bodies[seat])
			s.Bodies[seat] = 0
		case s.HunterOf(seat) == nil:
			s.Bodies[seat] = s.Hunters.Add(s.newLife(seat, 0))
		}
	}
}

// clearSeat removes all that an earlier owner of a seat has left.
func (s *State) clearSeat(seat kernel.Seat) {
	s.Hunters.Remove(s.Bodies[seat])
	s.Scores[seat] = Score{}
	for id, r := range s.Rockets.All() {
		if r.Seat == seat {
			s.Rockets.Remove(id)
		}
	}
}

func (s *State) respawnHunters() {
	for _, h := range s.Hunters.All() {
		if h.Down && h.Respawn == 0 {
			// The new life has an empty Past, so no late shot finds the hunter where the last life ended.
			*h = s.newLife(h.Seat, h.Life+1)
		}
	}
}

func (s *State) newLife(seat kernel.Seat, life uint8) Hunter {
	h := Hunter{Seat: seat, Life: life, Health: FullHealth, Rockets: firstRockets}
	for range spawnTries {
		h.Pos = s.Arena.streetPoint(&s.Rand)
		if !s.watched(h.Pos) {
			break
		}
	}
	return h
}

// watched reports whether a hunter who can shoot sees a place.
func (s *State) watched(place fixed.Vec2) bool {
	for _, h := range s.Hunters.All() {
		if !h.Down && s.Arena.Visible(h.Pos, place) {
			return true
		}
	}
	return false
}
