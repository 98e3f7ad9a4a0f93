package session

import (
	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/timeline"
	"github.com/isotick/isotick/peer"
)

// game is a timeline without its types.
type game interface {
	Ready(s *timeline.Stream) bool
	Pull(record []byte, s *timeline.Stream) ([]byte, error)
	Advance()
	Keep()
	RunAhead(ticks int)
	Rewind(tick int64)
	Confirm(tick int64) timeline.Confirmation
	Announce(tick int64)
	Load(snapshot []byte, tick int64, hash uint64) error
	Reopen(tick int64)
	Release(tick int64)
	Oldest() int64
	StateSize() int
	Describe() (state, input []byte)
	Inputs(tick int64) evidence.Inputs
	Encode(tick int64, hash uint64) (snapshot []byte, exact bool, err error)
	Rerun(tick int64, warm bool) (evidence.Rerun, error)
	Stress(ticks int, hash func(tick int64) uint64) (bad int64, differences string)
	StartRecording(owners []peer.ID, held bool) bool
	RecordingHeld() bool
	ReleaseRecording()
	Write(tick int64, hash uint64, repaired bool)
	Flush()
	RecordEvidence(snapshot []byte)
	StopRecording(why error)
	RecordErr() error
	Fault(confirmed int64, message string) (tick int64, inputs string)
}
