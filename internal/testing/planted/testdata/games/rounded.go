package games

import "math"

// FloatOn returns Float as a compiler that fuses x*y+z builds it, or as one that does not. They part when Target is 5.
func FloatOn(fused bool) Game {
	g := Float
	g.Step = func(s *State, f *Frame) {
		play(s, f)
		v := float64(float64(s.Target)*0.1) - 0.5
		if fused {
			v = math.FMA(float64(s.Target), 0.1, -0.5) // the fault
		}
		if v > 0 {
			s.Score++
		}
	}
	return g
}
