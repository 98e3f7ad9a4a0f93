package replays

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// Verify re-runs a whole replay, and returns nil if every tick, every keyframe and the ending agree with the recording.
// Otherwise a [MismatchError] names the first tick that differs.
//
// It takes some things on trust, which [VerifyStrict] does not. The first state is checked against Init only if
// [Info.FromInit] is set. A replay that was cut is verified as far as it goes. A tick in [Info.Repairs] may differ: its
// result is loaded from the recording, and the next must agree again.
//
// A panic in the game comes back as a [PanicError]. That includes a recorded [Fault], until its cause is fixed.
func Verify[S, I any](g kernel.Game[S, I], r *Replay) error {
	p, err := begin(g, r, r != nil && r.info.FromInit)
	if err != nil {
		return err
	}
	return p.verify(&r.info, r.info.FromInit)
}

// VerifyStrict is [Verify] for a file from someone who gains by forging it. It returns nil only if the recorded inputs,
// played from Init, give every recorded state. A replay that begins from any other state, or has a repair, a cut or a
// fault, gets a [StrictError]. Init is run whatever [Info.FromInit] says.
//
// It does not show that the match was played to its end, which [Info.Ended] then tells truly, nor that the inputs are
// those that the players gave.
func VerifyStrict[S, I any](g kernel.Game[S, I], r *Replay) error {
	p, err := begin(g, r, r != nil && r.Start() == 0)
	if err != nil {
		return err
	}
	if err := r.checkStrict(g.TickRate); err != nil {
		return err
	}
	err = p.verify(&r.info, true)
	mismatch, differs := errors.AsType[*MismatchError](err)
	otherFirstState := differs && mismatch.Before && mismatch.Tick == 0
	if otherFirstState && !r.info.FromInit {
		return &StrictError{Flaw: FlawResumed}
	}
	return err
}

// checkStrict looks for the flaws that show without a re-run.
func (r *Replay) checkStrict(tickRate int) error {
	switch i := &r.info; {
	case i.Start != 0:
		return &StrictError{Flaw: FlawResumed, Tick: i.Start}
	case i.RepairCount > 0:
		return &StrictError{Flaw: FlawRepaired, Tick: i.Repairs[0]}
	case i.Fault != nil:
		return &StrictError{Flaw: FlawFault, Tick: i.Fault.Tick}
	case r.faultTicks > 0:
		return &StrictError{Flaw: FlawFault, Tick: i.End}
	case i.Cut:
		return &StrictError{Flaw: FlawCut, Tick: i.End}
	case i.TickRate != tickRate:
		return &StrictError{Flaw: FlawTickRate}
	}
	return nil
}

// verify plays a playback that has just begun to the end of its file. fromInit says that its state did not come from a keyframe.
func (p *playback[S, I]) verify(info *Info, fromInit bool) (err error) {
	defer p.catch(&err)
	control.Of(p.sim).Journal = nil // nobody watches
	p.stored = nil
	if err := p.checkFirstHash(); err != nil {
		return err
	}

	// Keyframes are checked so that a Seek is sure to show what play from the start would.
	var own snapshot.Frozen
	p.onKeyframe = func(k replayfile.Position) error {
		if k.Tick == info.Start && !fromInit {
			return nil // The state was loaded from this one.
		}
		if err := control.Of(p.sim).Storage.Freeze(&own); err != nil {
			return fmt.Errorf("replays: %w", err)
		}
		defer own.Release()
		return p.checkKeyframe(k, &own)
	}
	if err := p.runTo(info.End); err != nil {
		return err
	}
	if p.sim.Ended() != info.Ended {
		last := max(info.End-1, info.Start)
		return &MismatchError{Tick: last, Last: last}
	}
	for err == nil && p.next < p.source.Size {
		err = p.readChunk()
	}
	return err
}

// checkKeyframe compares a keyframe with the re-run's own snapshot, a piece at a time.
func (p *playback[S, I]) checkKeyframe(k replayfile.Position, own *snapshot.Frozen) error {
	var expected []byte
	offset := 0
	for pieces := replayfile.PiecesOf(k); !pieces.Done(); {
		piece, err := pieces.Next(p.file)
		if err != nil {
			return locate(err, p.file.Offset(), k.Tick)
		}
		end := min(offset+len(piece), own.Len())
		expected = own.AppendRange(expected[:0], offset, end)
		if !bytes.Equal(piece, expected) {
			return p.checkValues(k, own.Bytes())
		}
		offset = end
	}
	if offset < own.Len() {
		return p.checkValues(k, own.Bytes())
	}
	return nil
}

// checkValues is for a keyframe whose bytes are not the re-run's own. It may still hold the same, in an older snapshot format.
func (p *playback[S, I]) checkValues(k replayfile.Position, own []byte) error {
	if err := p.readKeyframe(k); err != nil {
		return err
	}
	storedHeader, storedState, err := snapshot.Parse(p.stored)
	if err != nil {
		return locate(replayfile.Damage(err.Error()), k.Offset, k.Tick)
	}
	ownHeader, ownState, err := snapshot.Parse(own)
	if err != nil {
		return fmt.Errorf("replays: %w", err)
	}
	if !ownHeader.Equal(&storedHeader) || !bytes.Equal(ownState, storedState) {
		return &MismatchError{Tick: k.Tick, Last: k.Tick, Before: true}
	}
	return nil
}
