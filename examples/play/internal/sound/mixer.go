package sound

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
)

const (
	maxVoices   = 12
	fadeSamples = Rate / 100
)

// Mixer is an endless stream of mono, little-endian float32 samples. It works the same if no device reads it.
type Mixer struct {
	mu     sync.Mutex
	voices []voice
}

type voice struct {
	id      uint64
	left    []float32
	stopped bool
}

// Play starts a clip under an event's ID. When too many play, the oldest makes room.
func (m *Mixer) Play(id uint64, clip Clip) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.voices) == maxVoices {
		m.voices = slices.Delete(m.voices, 0, 1)
	}
	m.voices = append(m.voices, voice{id: id, left: samples()[clip]})
}

// Stop fades out what was started under id.
func (m *Mixer) Stop(id uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range m.voices {
		if v := &m.voices[i]; v.id == id {
			v.left = v.left[:min(len(v.left), fadeSamples)]
			v.stopped = true
		}
	}
}

// Read fills p with whole samples.
func (m *Mixer) Read(p []byte) (n int, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for ; n+4 <= len(p); n += 4 {
		var sum float32
		for i := range m.voices {
			sum += m.voices[i].next()
		}
		limited := float32(math.Tanh(0.6 * float64(sum))) // soft clipping
		binary.LittleEndian.PutUint32(p[n:], math.Float32bits(limited))
	}
	m.voices = slices.DeleteFunc(m.voices, func(v voice) bool { return len(v.left) == 0 })
	return n, nil
}

func (v *voice) next() float32 {
	if len(v.left) == 0 {
		return 0
	}
	sample := v.left[0]
	v.left = v.left[1:]
	if v.stopped {
		sample *= float32(len(v.left)) / fadeSamples
	}
	return sample
}
