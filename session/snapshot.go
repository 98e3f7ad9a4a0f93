package session

import (
	"errors"
	"io"

	"github.com/isotick/isotick/internal/engine/seating"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// Snapshot returns the confirmed state: a saved game, for Config.Resume. It notes who holds each seat, as Config.Identify
// says. It fails if a panic has spoiled that state, of which a sparse session has only one copy.
func (s *Session[S, I]) Snapshot() ([]byte, error) {
	var saved snapshot.Frozen
	if err := s.save(&saved); err != nil {
		return nil, err
	}
	defer saved.Release()
	return saved.Bytes(), nil
}

// OpenSnapshot is Snapshot for a large state. It costs only what lies outside the state's [kernel.Paged] fields, and the rest
// of the work is done as the result is read. That may be on another goroutine, while the match goes on.
func (s *Session[S, I]) OpenSnapshot() (io.ReadCloser, error) {
	r := new(snapshot.Reader)
	if err := s.save(&r.Frozen); err != nil {
		return nil, err
	}
	return r, nil
}

// Resumed reports whether the match began from a saved game, be it this peer's Config.Resume, another player's or the server's.
// Ask once the session has started.
func (s *Session[S, I]) Resumed() bool { return s.engine.Port.Resumed }

func (s *Session[S, I]) save(into *snapshot.Frozen) error {
	final, err := s.savable()
	if err != nil {
		return err
	}
	// One who plays on alone from an online game does not take the others' seats for good.
	holders := holdersOf(final)
	if config := &s.engine.Config; config.Transport != nil {
		holders = seating.Holders(s.engine.Match.Owners, holders, config.Identify)
	}
	return control.Of(final).Storage.Save(into, holders)
}

// holdersOf returns who held each seat in the saved game that a simulation was loaded from, or nil.
func holdersOf[S, I any](sim *kernel.Sim[S, I]) []string {
	return control.Of(sim).Storage.Header().Holders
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
