package hunt

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// Weapon is what a hit was made with.
type Weapon uint8

// The weapons.
const (
	// Rifle hits at once, and its shot passes through hunters until it meets a wall.
	Rifle Weapon = iota
	// Launcher sends a rocket, whose burst hurts all but its owner.
	Launcher
)

// The figures of the weapons.
const (
	RifleDamage = 34
	RifleReload = TickRate * 2 / 5
	RifleRange  = Sight

	RocketDamage = 60
	RocketReload = TickRate * 3 / 4
	BurstRadius  = fixed.One * 5 / 2

	rocketStride = 15 * fixed.One / TickRate
	rocketFuse   = TickRate * 6 / 5
)

// fire spends the shot and shows it. Whom it hits is for Decide to say.
func (s *State) fire(f *kernel.Frame[Input], h *Hunter, in Input) {
	h.Reload = countDown(h.Reload)
	switch {
	case h.Reload > 0:
	case in.Rocket && h.Rockets > 0:
		h.Rockets--
		h.Reload = RocketReload
		s.Rockets.Add(Rocket{Seat: h.Seat, Pos: h.Pos, Heading: h.Facing, Fuse: rocketFuse})
		kernel.Emit(f, Launched{Seat: h.Seat})
	case in.Rifle:
		h.Firing = true
		h.Reload = RifleReload
		end, _ := s.Arena.reach(h.Pos, h.Facing, RifleRange)
		kernel.Emit(f, Shot{Seat: h.Seat, From: h.Pos, To: end})
	}
}

func (s *State) flyRockets(f *kernel.Frame[Input]) {
	for id, r := range s.Rockets.All() {
		if r.Fuse == 0 {
			s.Rockets.Remove(id)
			continue
		}
		next, stopped := s.Arena.reach(r.Pos, r.Heading, rocketStride)
		r.Fuse--
		// A rocket that meets a wall stays short of it, so that the wall cannot hide the burst from this side.
		if !stopped {
			r.Pos = next
		}
		if stopped || r.Fuse == 0 {
			r.burst(f)
		}
	}
}

func (r *Rocket) burst(f *kernel.Frame[Input]) {
	r.Fuse = 0
	kernel.Emit(f, Burst{Seat: r.Seat, At: r.Pos})
}
