package timeline

import (
	"errors"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// Load replaces the whole timeline with another peer's snapshot, if the snapshot is of that tick and has that hash.
func (t *Timeline[S, I]) Load(saved []byte, tick int64, hash uint64) error {
	// The hash stands in for the checksum. A snapshot that does not parse is left to kernel.Load, which says why.
	header, state, err := snapshot.Peek(saved)
	own := control.Of(t.live).Storage.Header()
	// The seed and the options may be other than ours: a match that began from a saved game has those of the save. Only then
	// does Init run, or to attach const data afresh if the game has written to it.
	sameMatch := err == nil && own.SameMatch(&header)
	if sameMatch && own.ConstHash == header.ConstHash && len(t.ConstWrites()) == 0 {
		err = t.loadOwnMatch(&header, state, tick, hash)
	} else {
		err = t.loadWithInit(saved, tick, hash)
	}
	if err != nil {
		return err
	}
	if !sameMatch {
		t.meta.Origin = nil
	}
	t.restart()
	return nil
}

// RestartAtConfirmed is Load with this timeline's own confirmed state.
func (t *Timeline[S, I]) RestartAtConfirmed() {
	t.live.CopyFrom(t.Final())
	t.restart()
}

func (s *Simulation[S, I]) loadOwnMatch(header *snapshot.Header, state []byte, tick int64, hash uint64) error {
	trial := s.snapshots.Borrow(s.live)
	defer s.snapshots.GiveBack(trial)
	if err := control.Load(control.Of(trial).Storage, header, state); err != nil {
		return err
	}
	return s.takeOver(trial, tick, hash)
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
