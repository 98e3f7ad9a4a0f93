package mirror

import (
	"errors"
	"slices"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/kernel"
)

const (
	// maxHeld is the most bytes of samples that a server can make a client keep.
	maxHeld = 2 * kernel.MaxStateSize
	// sampleSize is about how much memory a sample takes besides its values, with all that a client keeps for it elsewhere.
	// entrySize is the same for an entry of the packet that is being read.
	sampleSize, entrySize = 256, 64
)

var errTooMuch = errors.New("the snapshots hold more than a state can")

type sample struct {
	delta.Sample
	round int64
	size  int64 // what it counts for in Mirror.held
}

// weigh counts a sample's memory anew. It shares each blob that has not changed with the sample before it, which may be nil.
func (m *Mirror) weigh(s, before *sample) {
	size := int64(sampleSize + 16*(len(s.Words)+len(s.Blobs)))
	for i, blob := range s.Blobs {
		if before != nil && blob == before.Blobs[i] {
			s.Blobs[i] = before.Blobs[i]
		} else {
			size += int64(len(blob))
		}
	}
	m.held += size - s.size
	s.size = size
}

// weighAt weighs a record's sample after the one before it has changed.
func (m *Mirror) weighAt(r *record, i int) {
	var before *sample
	if i > 0 {
		before = r.samples[i-1]
	}
	m.weigh(r.samples[i], before)
}

func (m *Mirror) addSample(r *record, s *sample) {
	r.samples = append(r.samples, s)
	m.weighAt(r, len(r.samples)-1)
}

func (m *Mirror) dropSamples(t *table, r *record, from, end int) {
	for _, s := range r.samples[from:end] {
		m.release(t, s)
	}
	r.samples = slices.Delete(r.samples, from, end)
	if from < end && from < len(r.samples) {
		m.weighAt(r, from)
	}
}

func (t *table) newSample() *sample {
	last := len(t.spare) - 1
	if last < 0 {
		return &sample{Sample: delta.NewSample(&t.Record)}
	}
	s := t.spare[last]
	t.spare = t.spare[:last]
	return s
}

func (m *Mirror) release(t *table, s *sample) {
	if s == nil {
		return
	}
	m.held -= s.size
	clear(s.Blobs)
	t.spare = append(t.spare, s)
}
