package timeline

import (
	"errors"
	"fmt"

	"github.com/isotick/isotick/internal/record"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// StartRecording begins the replay at the present tick, and reports whether there is one. One that is held reaches
// its writer only after ReleaseRecording, and until then may be started again.
func (t *Timeline[S, I]) StartRecording(owners []peer.ID, held bool) bool {
	if dst := t.config.Record; dst != nil {
		if held {
			t.escrow = record.NewEscrow(dst)
			dst = t.escrow
		}
		var err error
		t.config.Meta.Owners, t.written = owners, t.head.Tick
		t.recorder, err = record.New(dst, t.game, t.sim, t.config.Meta)
		if t.recorded(err); t.config.Sparse && t.config.Lagging {
			t.scribe = t.sim.Clone()
		}
	}
	return t.recorder != nil
}

// RecordingHeld reports whether none of the replay has reached its writer.
func (t *Timeline[S, I]) RecordingHeld() bool { return t.recorder != nil && t.escrow.Holds() }

// ReleaseRecording writes out a replay that was held.
func (t *Timeline[S, I]) ReleaseRecording() {
	if t.RecordingHeld() {
		t.escrow.Release()
		t.Flush()
	}
}

// Write records the next confirmed tick. With repaired, the state after it is stored, since a re-run may not give it.
func (t *Timeline[S, I]) Write(tick int64, hash uint64, repaired bool) {
	if t.recorder == nil {
		return
	}
	after, err := t.afterWritten()
	if err != nil {
		t.StopRecording(fmt.Errorf("tick %d was run again for the replay, and %w", tick, err))
		return
	}
	t.roster.split(tick, t.parts)
	if t.written = tick + 1; repaired {
		t.recorded(t.recorder.Repair(t.parts, after, hash))
	} else {
		t.recorded(t.recorder.Tick(t.parts, after, hash))
	}
}

// recorded stops the recording at its first failure.
func (t *Timeline[S, I]) recorded(err error) {
	if err != nil {
		t.recorder, t.recordErr = nil, err
	}
}

// Flush writes out what has been recorded.
func (t *Timeline[S, I]) Flush() {
	if t.recorder != nil {
		t.recorded(t.recorder.Flush())
	}
}

// RecordEvidence adds the state after a desync's first bad tick to the replay, unless it is lacking.
func (t *Timeline[S, I]) RecordEvidence(snapshot []byte) {
	if t.recorder != nil && len(snapshot) > 0 {
		t.recorded(t.recorder.Evidence(snapshot))
	}
}

// StopRecording completes the replay. why is nil, or the reason that it ends before the match.
func (t *Timeline[S, I]) StopRecording(why error) {
	if t.ReleaseRecording(); t.recorder != nil {
		t.recorded(errors.Join(t.recorder.Close(), why))
		t.recorder = nil
	}
}

// RecordErr returns why the recording stopped early.
func (t *Timeline[S, I]) RecordErr() error { return t.recordErr }

// Fault notes that the game panicked. It writes the ticks from confirmed up to the panic into the replay, and returns
// the tick and its inputs as text.
func (t *Timeline[S, I]) Fault(confirmed int64, message string) (tick int64, inputs string) {
	t.head.Running = false
	tick = t.stepping
	for at := confirmed; at <= tick && t.recorder != nil; at++ {
		text := ""
		if at == tick {
			text = message
		}
		t.recorded(t.recorder.Fault(kernel.Tick(at), t.roster.split(at, t.parts), t.parts, text))
	}
	values := make([]I, len(t.parts))
	t.roster.split(tick, t.parts)
	for seat, input := range t.parts {
		_ = t.inputType.Decode(input, &values[seat]) // an absent seat stays zero
	}
	return tick, fmt.Sprintf("%+v", values)
}
