package training

import (
	"fmt"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/kernel"
)

var stances = [...]string{
	duel.Standing: "standing", duel.Walking: "walking", duel.Crouching: "crouching", duel.Jumping: "jumping",
	duel.Attacking: "attacking", duel.Blocking: "blocking", duel.Reeling: "hit", duel.Falling: "falling",
	duel.Floored: "down", duel.Cheering: "cheering",
}

// Readout says what a fighter is doing, and on which frame of it. Frames count from 1, as tables of frame data do.
func Readout(s *duel.State, seat kernel.Seat) string {
	f := &s.Fighters[seat]
	frame := f.Frame + 1
	if m := s.Move(seat); m != nil {
		// A move that ends in the air lasts until the fighter lands.
		return fmt.Sprintf("%s, frame %d of %d: %s", m.Name, frame, max(m.Ticks(), frame), partOf(m, f.Frame))
	}
	stunned := f.Stance == duel.Blocking || f.Stance == duel.Reeling || f.Stance == duel.Floored
	if stunned && f.Health > 0 {
		return fmt.Sprintf("%s, frame %d of %d", stances[f.Stance], frame, f.Stun)
	}
	return fmt.Sprintf("%s, frame %d", stances[f.Stance], frame)
}

func partOf(m *duel.Move, frame int32) string {
	switch {
	case frame < m.Startup:
		return "startup"
	case m.ActiveOn(frame):
		return "active"
	}
	return "recovery"
}
