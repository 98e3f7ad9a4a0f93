package sound

import (
	"slices"
	"testing"
)

func audible(t *testing.T, m *Mixer, samples int) bool {
	t.Helper()
	p := make([]byte, 4*samples)
	if n, err := m.Read(p); n != len(p) || err != nil {
		t.Fatalf("Read = %d, %v", n, err)
	}
	return slices.Max(p) > 0
}

func TestEveryClipSoundsAndEnds(t *testing.T) {
	for clip := Silence + 1; clip < clips; clip++ {
		var m Mixer
		m.Play(1, clip)
		if !audible(t, &m, Rate) || audible(t, &m, 100) {
			t.Errorf("clip %d is silent, or longer than a second", clip)
		}
	}
}

func TestStopEndsOnlyItsOwnSound(t *testing.T) {
	var m Mixer
	m.Play(1, Gong)
	m.Play(2, Boom)
	for i, want := range []bool{true, false} {
		m.Stop(uint64(i + 1))
		audible(t, &m, fadeSamples)
		if got := audible(t, &m, 100); got != want {
			t.Errorf("with %d of 2 stopped, audible = %v", i+1, got)
		}
	}
}

func TestSoundsDoNotPileUpWithoutADevice(t *testing.T) {
	var m Mixer
	for id := range uint64(1000) {
		m.Play(id, Punch)
	}
	if len(m.voices) != maxVoices {
		t.Errorf("%d voices", len(m.voices))
	}
}
