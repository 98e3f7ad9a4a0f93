package timeline

import (
	"errors"
	"fmt"
	"io"

	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// Recording writes a simulation's confirmed ticks as a replay. A failure stops the replay, and never the match.
type Recording[S, I any] struct {
	sim     *Simulation[S, I]
	dst     io.Writer // nil for no replay
	meta    recorder.Meta
	lagging bool

	recorder *recorder.Recorder[S, I] // nil unless a replay is being written
	held     *recorder.HeldWriter     // nil unless the replay began held back
	next     int64                    // the tick to write next
	err      error

	// A sparse simulation has no snapshot of a tick that was confirmed a while ago. So a recording that lags runs each
	// tick again on this simulation, as it writes the tick.
	rerun *kernel.Sim[S, I]
}

// StartRecording begins the replay at the present tick, and reports whether there is a replay. A held replay reaches
// its writer only after ReleaseRecording, and until then may be started again.
func (r *Recording[S, I]) StartRecording(owners []peer.ID, held bool) bool {
	if r.dst == nil {
		return false
	}
	dst := r.dst
	if held {
		r.held = recorder.NewHeldWriter(dst)
		dst = r.held
	}
	r.meta.Owners = owners
	r.setNext(r.sim.head.Tick)
	var err error
	r.recorder, err = recorder.New(dst, r.sim.game, r.sim.live, r.meta)
	r.stopOn(err)
	if r.sim.sparse != nil && r.lagging {
		r.rerun = r.sim.live.Clone()
	}
	return r.recorder != nil
}

// RecordingHeld reports whether there is a replay, none of which has reached its writer.
func (r *Recording[S, I]) RecordingHeld() bool { return r.recorder != nil && r.held.Holds() }

// ReleaseRecording writes out a replay that was held.
func (r *Recording[S, I]) ReleaseRecording() {
	if r.RecordingHeld() {
		r.held.Release()
		r.Flush()
	}
}

// Write records the next confirmed tick. If the tick was repaired, the state after it is stored too, since running the
// tick again may not give that state.
func (r *Recording[S, I]) Write(tick int64, hash uint64, repaired bool) {
	if r.recorder == nil {
		return
	}
	after, err := r.afterNext()
	if err != nil {
		r.StopRecording(fmt.Errorf("tick %d was run again for the replay, and %w", tick, err))
		return
	}
	_, inputs := r.sim.loader.Source().Split(tick)
	r.recorder.SetFresh(r.sim.loader.Source().Fresh(tick))
	r.setNext(tick + 1)
	if repaired {
		r.stopOn(r.recorder.Repair(inputs, after, hash))
	} else {
		r.stopOn(r.recorder.Tick(inputs, after, hash))
	}
}

// SetListing gives the replay a listing, whether or not it has begun. The caller must not change the listing afterwards.
func (r *Recording[S, I]) SetListing(l replayfile.Listing) {
	r.meta.Listing = l
	if r.recorder != nil {
		r.stopOn(r.recorder.SetListing(l))
	}
}

// RecordsMessages reports whether a replay that keeps the game's messages is being written.
func (r *Recording[S, I]) RecordsMessages() bool { return r.recorder != nil && r.meta.Messages }

// RecordMessage adds a message of the game to the replay, if that keeps them.
func (r *Recording[S, I]) RecordMessage(m replayfile.Message) {
	if r.RecordsMessages() {
		r.stopOn(r.recorder.Message(m))
	}
}

// Flush writes out what has been recorded.
func (r *Recording[S, I]) Flush() {
	if r.recorder != nil {
		r.stopOn(r.recorder.Flush())
	}
}

// WorkOnRecording does one frame's share of writing a keyframe.
func (r *Recording[S, I]) WorkOnRecording() {
	if r.recorder != nil {
		r.stopOn(r.recorder.Work())
	}
}

// RecordEvidence adds to the replay the snapshot from after a desync's first bad tick, unless that snapshot is empty.
func (r *Recording[S, I]) RecordEvidence(snapshot []byte) {
	if r.recorder != nil && len(snapshot) > 0 {
		r.stopOn(r.recorder.Evidence(snapshot))
	}
}

// StopRecording completes the replay. why is nil, or the reason that the replay ends before the match.
func (r *Recording[S, I]) StopRecording(why error) {
	r.ReleaseRecording()
	if r.recorder != nil {
		r.stopOn(errors.Join(r.recorder.Close(), why))
		r.stop()
	}
}

// RecordErr returns why the recording stopped early.
func (r *Recording[S, I]) RecordErr() error { return r.err }

// writeFault records the unconfirmed ticks that led to a panic, and the tick that panicked.
func (r *Recording[S, I]) writeFault(from, panicked int64, message string) {
	for tick := from; tick <= panicked && r.recorder != nil; tick++ {
		text := ""
		if tick == panicked {
			text = message
		}
		present, inputs := r.sim.loader.Source().Split(tick)
		r.recorder.SetFresh(r.sim.loader.Source().Fresh(tick))
		r.stopOn(r.recorder.Fault(kernel.Tick(tick), present, inputs, text))
	}
}

// followLoad takes over a state that the simulation has loaded, which is the state after the next tick to write.
func (r *Recording[S, I]) followLoad() {
	if r.rerun != nil {
		r.rerun.CopyFrom(r.sim.live)
	}
}

// afterNext returns the state after the next tick to write.
func (r *Recording[S, I]) afterNext() (after *kernel.Sim[S, I], err error) {
	switch {
	case r.sim.sparse == nil:
		return r.sim.snapshots.Before(r.next + 1), nil
	case r.rerun == nil:
		return r.sim.Final(), nil
	}
	defer catch(&err)
	if int64(r.rerun.Tick()) == r.next { // after a load, it is past the tick already
		r.sim.loader.StepAside(r.rerun)
	}
	return r.rerun, nil
}

func (r *Recording[S, I]) setNext(tick int64) {
	r.next = tick
	r.sim.unrecorded = tick
}

// stopOn stops the recording if err is a failure.
func (r *Recording[S, I]) stopOn(err error) {
	if err != nil {
		r.err = err
		r.stop()
	}
}

func (r *Recording[S, I]) stop() {
	r.recorder = nil
	r.sim.unrecorded = noRecording
}
