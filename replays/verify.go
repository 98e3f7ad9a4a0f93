package replays

import (
	"bytes"
	"fmt"

	"github.com/isotick/isotick/internal/replayfile"
	"github.com/isotick/isotick/internal/step"
	"github.com/isotick/isotick/kernel"
)

// Verify re-runs a whole replay, and returns nil if Init, every tick and every keyframe agree with the recording.
// Otherwise a [MismatchError] names the first tick that differs. A replay that was cut is verified as far as it goes.
// A tick in [Info.Repairs] may differ: its result is loaded from the recording, and the next must agree again.
//
// A panic in the game comes back as a [PanicError]. That includes a recorded [Fault], until its cause is fixed.
func Verify[S, I any](g kernel.Game[S, I], r *Replay) (err error) {
	p, err := NewPlayer(g, r)
	if err != nil {
		return err
	}
	defer p.catch(&err)
	step.Of(p.sim).Journal = nil // nobody watches

	if p.source.Header.Fresh {
		fresh, err := kernel.New(g, p.source.Header.Match)
		if err != nil {
			return fmt.Errorf("replays: %w", err)
		}
		step.Of(fresh).Present = step.Of(p.sim).Present
		p.sim.CopyFrom(fresh)
	}
	if p.Hash() != p.source.Header.Hash {
		return &MismatchError{Tick: r.Start(), Last: r.Start(), Before: true}
	}

	// Keyframes are checked so that a Seek is sure to show what play from the start would.
	var own []byte
	p.onKeyframe = func(k replayfile.Keyframe) (err error) {
		if err := p.readKeyframe(k); err != nil {
			return err
		}
		if own, err = p.sim.AppendBinary(own[:0]); err != nil {
			return fmt.Errorf("replays: %w", err)
		}
		if !bytes.Equal(own, p.stored) {
			return &MismatchError{Tick: k.Tick, Last: k.Tick, Before: true}
		}
		return nil
	}
	err = p.runTo(r.End())
	for err == nil && p.next < p.source.Size {
		err = p.readChunk()
	}
	return err
}
