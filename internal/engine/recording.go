package engine

import (
	"errors"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/status"
)

// flushInterval makes the replay reach its writer at least once a second, so that a crash loses no more than that.
const flushInterval = time.Second - pacing.ChoreInterval

var errSkipped = errors.New("session: this peer had to skip ticks, so its replay ends before them")

// Recording tracks how far the replay has been written.
type Recording struct {
	// Lags says that a tick is written only once it is verified, since a repair could replace it until then.
	Lags bool

	match   *match.Match
	active  bool
	written int64 // the first tick that is not in the replay
	// repairedTo is the tick after the last one whose result a repair has replaced, or 0.
	repairedTo int64
	flushAt    time.Duration
	reported   bool // the game has been told of a failure
}

// Start begins the replay at the next tick. One that is held does not reach its writer until it is released.
func (r *Recording) Start(held bool) {
	r.active = r.match.Game.StartRecording(slices.Clone(r.match.Owners), held)
	r.written = r.match.Head.Tick
}

// Write records the confirmed ticks before end.
func (r *Recording) Write(end int64) {
	for ; r.active && r.written < end; r.written++ {
		after := r.written + 1
		r.match.Game.Write(r.written, r.match.History.At(after).Hash, after == r.repairedTo)
	}
}

// Repaired notes that a repair has replaced the result of a tick. That is written once it is verified, since a further
// repair may replace it again.
func (r *Recording) Repaired(tick int64) { r.repairedTo = tick + 1 }

// Skipped ends the replay when a follower has jumped to a snapshot. A replay that is still held can begin again.
func (r *Recording) Skipped() {
	if r.active && !r.match.Game.RecordingHeld() {
		r.match.Game.StopRecording(errSkipped)
		r.active = false
	}
}

// End completes the replay, when this peer gives up its own ticks. A replay that is still held can begin again.
func (r *Recording) End() {
	if r.match.Game.RecordingHeld() {
		return
	}
	r.Write(r.match.Confirmed())
	r.Stop()
}

// Stop completes the replay with the ticks that have been written.
func (r *Recording) Stop() {
	r.match.Game.StopRecording(nil)
	r.active = false
}

// tend flushes the replay now and then, and tells the game if it has failed.
func (r *Recording) tend(now time.Duration, log *status.Log) {
	if now >= r.flushAt {
		r.flushAt = now + flushInterval
		r.match.Game.Flush()
	}
	if err := r.match.Game.RecordErr(); err != nil && !r.reported {
		r.reported = true
		log.Notify(status.Notice{Kind: status.RecordFailed, Err: err})
	}
}

// salvage writes out all that is confirmed, when the session has failed.
func (r *Recording) salvage() {
	if r.match.Game == nil {
		return
	}
	r.match.Game.ReleaseRecording()
	r.Write(r.match.Confirmed())
	r.match.Game.Flush()
}

// close completes the replay. evidence is the state after the first bad tick of a resync that is cut short, or nil.
func (r *Recording) close(evidence []byte) {
	game := r.match.Game
	if game == nil {
		return
	}
	if !r.match.Started {
		game.StartRecording(r.match.Owners, false) // An empty replay is still a replay.
	}
	r.Write(r.match.Confirmed())
	game.RecordEvidence(evidence)
	game.StopRecording(nil)
}
