package simtest_test

import (
	"path/filepath"
	"testing"

	"github.com/isotick/isotick/kernel"
)

// mixing is changed for good by every input and absence.
var mixing = rules(nil, func(s *arena, f *padFrame) {
	for seat, in := range f.Inputs {
		s.Sum = s.Sum*31 + int32(in.Buttons) + int32(in.X)*int32(in.Y)
		if !f.Present(kernel.Seat(seat)) {
			s.Held++
		}
	}
})

// The values in these tests are what the first release gave.

func TestSeedRecordsTheGoldenReplayThatItAlwaysDid(t *testing.T) {
	t.Setenv("ISOTICK_RECORD", "1")
	s := suite(t, mixing)
	s.Match.Seats, s.Ticks = 5, 300
	path := filepath.Join(t.TempDir(), "golden.replay")
	s.Golden(t, path)
	if hash := openReplay(t, path).Info().Hash; hash != 0x89729535b5580671 {
		t.Errorf("the replay ends with the hash %#x", hash)
	}
}

func TestSeedPlaysTheInputsAndAbsencesThatItAlwaysDid(t *testing.T) {
	g := mixing
	g.Step = func(s *arena, f *padFrame) {
		mixing.Step(s, f)
		if f.Tick == 178 && s.Held == 40 {
			panic(s.Sum)
		}
	}
	s := suite(t, g)
	s.ShrinkTime = -1
	s.Seed = 3
	if f := failure(t, s); f.Tick != 178 || f.Detail != "panic: 1866716675" {
		t.Errorf("got %q on tick %d", f.Detail, f.Tick)
	}
}
