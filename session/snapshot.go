package session

import (
	"errors"
	"io"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// Snapshot returns the confirmed state: a saved game, for Config.Resume. It fails if a panic has spoiled that state, of
// which a sparse session has only one copy.
func (s *Session[S, I]) Snapshot() ([]byte, error) {
	final, err := s.savable()
	if err != nil {
		return nil, err
	}
	return final.MarshalBinary()
}

// OpenSnapshot is Snapshot for a large state. It costs only what lies outside the state's [kernel.Paged] fields, and the rest
// of the work is done as the result is read. That may be on another goroutine, while the match goes on.
func (s *Session[S, I]) OpenSnapshot() (io.ReadCloser, error) {
	final, err := s.savable()
	if err != nil {
		return nil, err
	}
	r := new(snapshot.Reader)
	if err := control.Of(final).Storage.Freeze(&r.Frozen); err != nil {
		return nil, err
	}
	return r, nil
}

// savable returns the confirmed simulation, if that is sound.
func (s *Session[S, I]) savable() (*kernel.Sim[S, I], error) {
	if s.timeline == nil {
		return nil, errors.New("session: there is no state to save before the server has answered")
	}
	final := s.timeline.Final()
	if _, panicked := errors.AsType[*PanicError](s.failure()); !panicked {
		return final, nil
	}
	// The panic may have left a state that has no hash, and this says why.
	if _, err := final.MarshalBinary(); err != nil {
		return nil, err
	}
	if final.Hash() != s.Hash() {
		return nil, errors.New("session: the game panicked while it was changing the only copy of the confirmed state; without Options.Sparse, another is kept")
	}
	return final, nil
}
