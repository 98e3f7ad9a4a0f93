package match

import (
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/sim/roster"
	"github.com/isotick/isotick/internal/sim/ticklog"
	"github.com/isotick/isotick/internal/sim/timeline"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// Game is a timeline without the game's types, so that the engine is compiled once. Package timeline documents the methods.
type Game interface {
	Simulation
	Ordered
	Snapshots
	Evidence
	Recorder
}

// Simulation runs ticks.
type Simulation interface {
	Head() *timeline.Head
	Roster() *roster.Roster
	Ready(s *roster.Stream) bool
	Pull(record []byte, s *roster.Stream) ([]byte, error)
	Keep()
	Advance()
	Rewind(tick int64)
	RunAhead(ticks int)
	Confirm(tick int64) timeline.Confirmation
	Announce(tick int64)
	Stress(ticks int, hash func(tick int64) uint64) (bad int64, differences string)
}

// Ordered is for a match in which one peer orders all the inputs.
type Ordered interface {
	Log() *ticklog.Log
	Format() *roster.Format
	Read(seat int, tick int64) ([]byte, error)
	Refuse(seat int, tick int64)
	HandBack(seat int, tick int64, input []byte)
	Held(input []byte) []byte
	Predicts() bool
	Guess(seat int, last []byte, age int) []byte
	HasLags() bool
	AppendAged(b, input []byte, late int64, limit kernel.Lag) []byte
}

// Snapshots keeps, encodes and loads states.
type Snapshots interface {
	Holds(tick int64, hash uint64) (bool, error)
	Freeze(tick int64, hash uint64) (frozen *snapshot.Frozen, exact bool, err error)
	Preload(snapshot []byte) (ready bool)
	Load(snapshot []byte, tick int64, hash uint64) error
	RestartAtConfirmed()
	Reopen(tick int64)
	Release(tick int64)
	Oldest() int64
	StateSize() int
}

// Evidence describes a tick for a capture.
type Evidence interface {
	Describe() (state, input []byte)
	Inputs(tick int64) capture.Inputs
	Rerun(tick int64, warm bool) (capture.Rerun, error)
	ConstWrites() []timeline.ConstWrite
}

// Recorder writes the replay.
type Recorder interface {
	StartRecording(owners []peer.ID, held bool) bool
	RecordingHeld() bool
	ReleaseRecording()
	Write(tick int64, hash uint64, repaired bool)
	Flush()
	WorkOnRecording()
	RecordEvidence(snapshot []byte)
	StopRecording(why error)
	RecordErr() error
	Fault(confirmed int64, message string) (tick int64, inputs string)
}
