package session

import (
	"errors"
	"fmt"

	"github.com/isotick/isotick/internal/engine/meshpeer"
	"github.com/isotick/isotick/internal/engine/status"
)

// StepOnce pauses a session that has no transport, and has the next Update run exactly one tick. Each further call before
// that Update adds a tick. Config.Input is called as for any tick, so an input takes effect after the input delay.
func (s *Session[S, I]) StepOnce() error {
	alone, err := s.alone("StepOnce")
	if err != nil {
		return err
	}
	alone.StepOnce()
	return nil
}

// Edit lets the game of a session that has no transport change the state, between two Updates. State and Previous both
// show the result at once. A write to const data ends the session with [ErrWritten]. If change panics, or leaves a state that
// cannot be saved, the state is as it was.
//
// The replay goes on, and stores the whole state after the next tick, as it does for a repair. So make what changes on every
// tick, such as endless health, an option of the game.
func (s *Session[S, I]) Edit(change func(state *S)) error {
	return s.replaceState("Edit", func(alone *meshpeer.Peer) error {
		if s.engine.Match.Ended {
			return errors.New("the match has ended; load a snapshot first")
		}
		if err := alone.Edit(func() (uint64, error) { return s.timeline.Edit(change) }); err != nil {
			return err
		}
		if len(s.timeline.ConstWrites()) > 0 {
			s.engine.Status.Fail(status.Errorf(ErrWritten, "const data has been written, which no snapshot or replay holds; "+
				"to change it, save, edit the game's data, and use kernel.Migrate"))
		}
		return s.failure()
	})
}

// Load makes a session that has no transport go on from a snapshot of the same game with as many seats, between two Updates.
// It works after the end of the match too. The speed and a pause stay, the inputs that were read ahead are forgotten, and Input,
// OnConfirm and events go on from the snapshot's tick. The replay ends before the load. On error nothing changes.
func (s *Session[S, I]) Load(snapshot []byte) error {
	return s.replaceState("Load", func(alone *meshpeer.Peer) error {
		return alone.Load(func() (uint64, error) { return s.timeline.LoadSave(snapshot) })
	})
}

// replaceState has the guards around Edit and Load.
func (s *Session[S, I]) replaceState(method string, replace func(alone *meshpeer.Peer) error) error {
	alone, err := s.alone(method)
	if err != nil {
		return err
	}
	if s.engine.Updating() {
		return fmt.Errorf("session: %s was called from inside a callback; call it after Update returns", method)
	}
	if s.audit != nil {
		// An earlier write by the view must not pass for a part of this change.
		if err := s.audit.Check(); err != nil {
			s.engine.Status.Fail(err)
			return s.failure()
		}
		defer s.audit.Remember()
	}
	s.engine.Exclusively(func() { err = replace(alone) })
	if err != nil {
		return fmt.Errorf("session: %s: %w", method, err)
	}
	return nil
}

// alone returns the topology of a working session that has nobody to agree with.
func (s *Session[S, I]) alone(method string) (*meshpeer.Peer, error) {
	alone, isMesh := s.engine.Topology.(*meshpeer.Peer)
	if !isMesh || s.engine.Port.Transport != nil {
		return nil, fmt.Errorf("session: %s is for a rollback or lockstep session with no Config.Transport, since other peers could not follow it", method)
	}
	return alone, s.failure()
}
