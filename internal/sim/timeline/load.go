package timeline

import (
	"errors"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// preload is a snapshot that is being decoded beside the live simulation.
type preload[S, I any] struct {
	saved   []byte
	trial   *kernel.Sim[S, I] // borrowed from the snapshots
	filling *schema.Filling
	err     error
}

// Preload does one frame's share of decoding a snapshot, and reports whether all that is left is to call Load with it.
func (t *Timeline[S, I]) Preload(saved []byte) (ready bool) {
	return t.decode(saved, max(2<<20, len(saved)/64))
}

// decode works on so many bytes of a snapshot of this match. It leaves any other to kernel.Load.
func (t *Timeline[S, I]) decode(saved []byte, size int) (done bool) {
	p := &t.preload
	if !p.isOf(saved) {
		t.dropPreload()
		// The hash stands in for the checksum.
		header, state, err := snapshot.Peek(saved)
		own := control.Of(t.live).Storage.Header()
		if err != nil || !own.SameMatch(&header) || own.ConstHash != header.ConstHash {
			return true
		}
		p.saved, p.trial = saved, t.snapshots.Borrow(t.live)
		p.filling, p.err = control.Of(p.trial).Storage.BeginLoad(&header, state)
	}
	if p.err == nil {
		done, p.err = p.filling.Work(size)
	}
	return done || p.err != nil
}

func (p *preload[S, I]) isOf(saved []byte) bool {
	return p.trial != nil && len(saved) == len(p.saved) && &saved[0] == &p.saved[0]
}

func (t *Timeline[S, I]) dropPreload() {
	if t.preload.trial != nil {
		t.snapshots.GiveBack(t.preload.trial)
	}
	t.preload = preload[S, I]{}
}

// Load replaces the whole timeline with another peer's snapshot, if the snapshot is of that tick and has that hash.
func (t *Timeline[S, I]) Load(saved []byte, tick int64, hash uint64) error {
	t.decode(saved, len(saved))
	var err error
	switch p := &t.preload; {
	// The seed and the options may be other than ours: a match that began from a saved game has those of the save. Only then
	// does Init run, or to attach const data afresh if the game has written to it.
	case p.trial == nil || len(t.ConstWrites()) > 0:
		err = t.loadWithInit(saved, tick, hash)
	case p.err != nil:
		err = p.err
	default:
		err = t.takeOver(p.trial, tick, hash)
	}
	t.dropPreload()
	if err == nil {
		t.restart()
	}
	return err
}

// RestartAtConfirmed is Load with this timeline's own confirmed state.
func (t *Timeline[S, I]) RestartAtConfirmed() {
	t.live.CopyFrom(t.Final())
	t.restart()
}

func (t *Timeline[S, I]) loadWithInit(saved []byte, tick int64, hash uint64) error {
	loaded, err := kernel.Load(t.game, saved)
	if err != nil {
		return err
	}
	defer discard(loaded)
	if err := t.takeOver(loaded, tick, hash); err != nil {
		return err
	}
	t.copyConst()
	t.meta.Origin = nil
	return nil
}

// takeOver makes the live simulation equal to one that was loaded, if that is the one that was agreed on.
func (s *Simulation[S, I]) takeOver(loaded *kernel.Sim[S, I], tick int64, hash uint64) error {
	agreed := int64(loaded.Tick()) == tick && loaded.Hash() == hash && loaded.Match().Seats == s.live.Match().Seats
	if !agreed {
		return errors.New("the snapshot is not the one that was agreed on")
	}
	s.live.CopyFrom(loaded)
	return nil
}

// restart forgets all before the live simulation.
func (t *Timeline[S, I]) restart() {
	t.head = Head{Tick: int64(t.live.Tick()), Ended: t.live.Ended()}
	t.confirmed = t.head.Tick
	t.snapshots.Restart(t.live)
	if t.sparse != nil {
		t.sparse.final.CopyFrom(t.live)
	}
	t.measureAfresh()
	t.followLoad()
	t.Keep()
}
