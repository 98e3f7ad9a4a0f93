package hunt

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// judgeRifles tests each shot against the hunters where its shooter saw them. A hunter who is killed on this tick still has the
// shot, so the order of the table favours nobody.
func (s *State) judgeRifles(f *kernel.Frame[Input]) {
	for _, shooter := range s.Hunters.All() {
		if !shooter.Firing {
			continue
		}
		end, _ := s.Arena.reach(shooter.Pos, shooter.Facing, RifleRange)
		line := fixed.Segment{A: shooter.Pos, B: end}
		lag := f.Inputs[shooter.Seat].Lag
		for _, target := range s.Hunters.All() {
			seen, ok := target.seenAt(f.Tick, lag)
			if ok && target != shooter && line.OverlapsCircle(fixed.Circle{Center: seen, Radius: BodyRadius}) {
				s.hurt(f, target, shooter.Seat, Rifle, RifleDamage)
			}
		}
	}
}

// seenAt returns where a client with some lag has drawn the hunter. It fails if this life had not begun by then.
func (h *Hunter) seenAt(now kernel.Tick, lag kernel.Lag) (fixed.Vec2, bool) {
	before, after, part, ok := h.Past.At(now, lag)
	return before.Lerp(after, part), ok
}

// judgeRockets bursts the rockets that touch a hunter, and deals the damage of every burst. A rocket is slow enough to be dodged,
// so it is tested against the present.
func (s *State) judgeRockets(f *kernel.Frame[Input]) {
	for _, r := range s.Rockets.All() {
		if r.Fuse > 0 && s.touchesHunter(r) {
			r.burst(f)
		}
		if r.Fuse > 0 {
			continue
		}
		for _, h := range s.Hunters.All() {
			inBurst := h.Pos.Within(r.Pos, BurstRadius) && s.Arena.Clear(r.Pos, h.Pos)
			if inBurst && h.Seat != r.Seat {
				s.hurt(f, h, r.Seat, Launcher, RocketDamage)
			}
		}
	}
}

func (s *State) touchesHunter(r *Rocket) bool {
	for _, h := range s.Hunters.All() {
		if !h.Down && h.Seat != r.Seat && h.Pos.Within(r.Pos, BodyRadius) {
			return true
		}
	}
	return false
}

func (s *State) hurt(f *kernel.Frame[Input], victim *Hunter, by kernel.Seat, weapon Weapon, damage int16) {
	if victim.Down {
		return
	}
	victim.Health = max(victim.Health-damage, 0)
	kernel.Emit(f, Hit{By: by, Victim: victim.Seat, Weapon: weapon})
	if victim.Health > 0 {
		return
	}
	victim.Down = true
	victim.Respawn = RespawnTicks
	s.Scores[victim.Seat].Deaths++
	s.Scores[by].Kills++
	kernel.Emit(f, Killed{By: by, Victim: victim.Seat, Weapon: weapon})
}
