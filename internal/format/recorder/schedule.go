package recorder

import (
	"time"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/format/snapshot"
)

const (
	defaultInterval = 10 * time.Second

	// By default, keyframes may take the allowance, and beyond it one byte for every four of ticks. So an hour of a strategy
	// game with 23 MB of commands stays within 30 MB.
	allowance                = 1 << 20
	tickBytesPerKeyframeByte = 4

	// After a keyframe was too large, so many are passed over unless the room grows to its size. The state may have shrunk by then.
	passesAfterRefusal = 5

	// The packed size of a keyframe is estimated from one piece's worth of samples.
	samples    = 16
	sampleSize = replayfile.PartSize / samples
)

// policy says which of the keyframes that play can do without are written.
type policy uint8

const (
	withinShare policy = iota
	always
	inputsOnly
)

// schedule says when a keyframe is due, and whether the file has room for it.
type schedule struct {
	policy   policy
	interval int64 // in ticks
	due      int64

	refused int64 // the estimate for the last keyframe that was too large
	passes  int   // left before another is estimated
	sample  []byte
}

func newSchedule(keyframes time.Duration, h *replayfile.Header) schedule {
	switch {
	case keyframes > 0:
		return schedule{policy: always, interval: h.TicksIn(keyframes)}
	case keyframes < 0:
		return schedule{policy: inputsOnly, interval: h.TicksIn(defaultInterval)}
	}
	return schedule{policy: withinShare, interval: h.TicksIn(defaultInterval)}
}

// restart counts the interval from a tick.
func (s *schedule) restart(tick int64) { s.due = tick + s.interval }

// falls reports whether a keyframe is due before a tick. It is called once for each tick. A keyframe that is left out does not
// move the later ones, so that the peers of a match have theirs on the same ticks.
func (s *schedule) falls(tick int64) bool {
	if s.policy == inputsOnly || tick < s.due {
		return false
	}
	s.restart(tick)
	return true
}

// worthTrying reports whether a keyframe that is due may fit. It spares a state outside pages most of the copies that allows needs.
func (s *schedule) worthTrying(spent spending) bool {
	if s.passes == 0 || s.refused <= spent.room() {
		return true
	}
	s.passes--
	return false
}

// allows reports whether the file has room for a keyframe.
func (s *schedule) allows(state *snapshot.Frozen, out *output) bool {
	s.passes = 0
	room := out.spent.room()
	if s.policy == always || int64(state.Len()) <= room {
		return true
	}
	size := s.estimate(state, out.file)
	if size <= room {
		return true
	}
	s.refused = size
	s.passes = passesAfterRefusal
	return false
}

// room returns how many more bytes keyframes may take by default.
func (s spending) room() int64 { return allowance + s.ticks/tickBytesPerKeyframeByte - s.keyframes }

// estimate returns about how many bytes a keyframe would take in the file.
func (s *schedule) estimate(state *snapshot.Frozen, file *replayfile.Writer) int64 {
	size := state.Unsealed.Len() // Reading the checksum would take a pass over the whole state.
	stride := size / samples
	s.sample = s.sample[:0]
	if stride <= sampleSize {
		s.sample = state.Unsealed.AppendRange(s.sample, 0, size)
	} else {
		for i := range samples {
			from := i*stride + (stride-sampleSize)/2
			s.sample = state.Unsealed.AppendRange(s.sample, from, from+sampleSize)
		}
	}
	packed := int64(file.PackedSize(s.sample)) * int64(size) / int64(len(s.sample))
	return packed + int64(replayfile.Parts(size))*replayfile.ChunkOverhead
}
