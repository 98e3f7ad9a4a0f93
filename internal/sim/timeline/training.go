package timeline

import (
	"errors"
	"fmt"

	"github.com/isotick/isotick/kernel"
)

// Edit lets the game change the live state, whose tick must be confirmed, and returns the new hash. If the change panics or
// leaves a state that cannot be saved, the state is as it was.
func (t *Timeline[S, I]) Edit(change func(state *S)) (hash uint64, err error) {
	before := t.snapshots.Borrow(t.live)
	sound := false
	defer func() {
		if !sound {
			t.live.CopyFrom(before)
		}
		t.snapshots.GiveBack(before)
	}()
	change(t.live.State())
	if hash, err = t.checkEdit(); err != nil {
		return 0, err
	}
	sound = true
	t.restart()
	return hash, nil
}

func (t *Timeline[S, I]) checkEdit() (hash uint64, err error) {
	defer catch(&err)
	if size := t.stateType.Size(t.live.State()); size > kernel.MaxStateSize {
		return 0, fmt.Errorf("the state would take %d bytes, and the limit is %d", size, kernel.MaxStateSize)
	}
	return t.live.Hash(), nil
}

// LoadSave replaces the whole timeline with a saved game, in which every seat is then present, and returns the hash. On error
// nothing changes.
func (t *Timeline[S, I]) LoadSave(saved []byte) (hash uint64, err error) {
	loaded := t.snapshots.Borrow(t.live)
	defer t.snapshots.GiveBack(loaded)
	if err := loaded.UnmarshalBinary(saved); err != nil {
		return 0, err
	}
	seats := t.live.Match().Seats
	switch {
	case loaded.Match().Seats != seats:
		return 0, fmt.Errorf("the snapshot has %d seats and this match has %d; begin a new session with Config.Resume", loaded.Match().Seats, seats)
	case loaded.Ended():
		return 0, errors.New("the snapshot is of a match that has ended")
	}
	for seat := range kernel.Seat(seats) {
		loaded.SetPresent(seat, true)
	}
	t.live.CopyFrom(loaded)
	t.copyConst()
	t.meta.Origin = nil
	t.restart()
	return t.live.Hash(), nil
}
