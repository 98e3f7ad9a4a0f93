package kernel

import (
	"errors"
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/sim/events"
)

// MarshalBinary returns a snapshot: the state, tick, presence, end and match, with the game's identity, a description of its
// types and a checksum. It loads on any platform. If the simulation came from a snapshot that says who held each seat, so does this one.
func (s *Sim[S, I]) MarshalBinary() ([]byte, error) { return s.AppendBinary(nil) }

// AppendBinary appends what [Sim.MarshalBinary] returns to b.
func (s *Sim[S, I]) AppendBinary(b []byte) ([]byte, error) {
	h := s.storage().savedHeader(s.rules.holders)
	out, err := s.rules.encode(h.Append(b), s.State())
	if err != nil {
		return b, err
	}
	return snapshot.Seal(out, len(b)), nil
}

// UnmarshalBinary loads a snapshot of the same game. It refuses another version, other types and other const data. On error
// the simulation is unchanged. For a snapshot of another match it runs Init.
func (s *Sim[S, I]) UnmarshalBinary(data []byte) error {
	if s.rules == nil {
		return errors.New("kernel: this Sim has no game; make it with New, or use Load")
	}
	h, state, err := snapshot.Parse(data)
	if err != nil {
		return fmt.Errorf("kernel: %w", err)
	}
	own := s.storage().Header()
	if own.SameMatch(&h) && own.ConstHash == h.ConstHash {
		return s.loadOwnMatch(&h, state)
	}
	loaded, err := s.rules.load(&h, state)
	if err != nil {
		return err
	}
	s.CopyFrom(loaded)
	loaded.place.ReleasePages()
	return nil
}

// loadOwnMatch loads into a copy first, so that an error changes nothing.
func (s *Sim[S, I]) loadOwnMatch(h *snapshot.Header, state []byte) (err error) {
	defer s.rules.catchLoadPanic(&err)
	trial := s.trial
	s.trial = nil
	if trial == nil || trial.rules != s.rules {
		trial = s.blank()
	}
	defer trial.place.ReleasePages()
	trial.place.ShareConstAndPages(&s.place)
	if err := control.Load(trial.storage(), h, state); err != nil {
		return err
	}
	s.CopyFrom(trial)
	if s.rules.stateType.SelfSaving() {
		s.trial = trial
	}
	s.setHolders(h.Holders)
	return nil
}

// setHolders gives s rules of its own if they must change, since its clones share them.
func (s *Sim[S, I]) setHolders(holders []string) {
	if slices.Equal(s.rules.holders, holders) {
		return
	}
	own := *s.rules
	own.holders = holders
	s.rules = &own
}

// Load returns the simulation that a snapshot holds, whatever its match. It refuses another version, other types and other
// const data, all of which [Migrate] accepts.
func Load[S, I any](g Game[S, I], data []byte) (*Sim[S, I], error) {
	base, err := compile(g)
	if err != nil {
		return nil, err
	}
	h, state, err := snapshot.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("kernel: %w", err)
	}
	s, err := base.load(&h, state)
	if err != nil {
		return nil, err
	}
	controlOf(&s.handle).Journal = new(events.Journal)
	return s, nil
}

// load runs Init for a snapshot's match, and overwrites the state that it gives.
func (r *rules[S, I]) load(h *snapshot.Header, encoded []byte) (s *Sim[S, I], err error) {
	if err := r.checkSnapshot(h, encoded); err != nil {
		return nil, err
	}
	defer r.catchLoadPanic(&err)
	loaded, err := r.simFor(h)
	if err != nil {
		return nil, err
	}
	if err := control.Load(loaded.storage(), h, encoded); err != nil {
		return nil, err
	}
	return loaded, nil
}

// simFor runs Init for a snapshot's match.
func (r *rules[S, I]) simFor(h *snapshot.Header) (*Sim[S, I], error) {
	next, state, err := r.begin(Match{Seats: h.Seats, Seed: h.Seed, Options: h.Options})
	if err != nil {
		return nil, fmt.Errorf("%w (in the snapshot's match)", err)
	}
	next.holders = h.Holders
	return next.sim(state), nil
}

// catchLoadPanic is deferred around Init and LoadState when they are to see bytes from a file or a peer.
func (r *rules[S, I]) catchLoadPanic(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("kernel: %s panicked while loading the snapshot: %v", r.game.Name, p)
	}
}

// checkSnapshot refuses a snapshot of another game, or with other types.
func (r *rules[S, I]) checkSnapshot(h *snapshot.Header, encoded []byte) error {
	switch g := &r.game; {
	case h.Name != g.Name:
		return r.otherGame(h)
	case h.Version != g.Version:
		return fmt.Errorf("kernel: the snapshot is of %.255q version %.255q and this is %q version %q; load it with the version that saved it, or with kernel.Migrate",
			h.Name, h.Version, g.Name, g.Version)
	case h.StateSchema != r.stateSchema:
		return otherSchema("state", h.StateSchema, r.stateSchema)
	case h.InputSchema != r.inputSchema:
		return otherSchema("input", h.InputSchema, r.inputSchema)
	case len(encoded) > MaxStateSize:
		return stateTooLarge(uint64(len(encoded)))
	}
	return nil
}

func (r *rules[S, I]) otherGame(h *snapshot.Header) error {
	return fmt.Errorf("kernel: the snapshot is of %.255q version %.255q and this is %q version %q; load it with the game that saved it",
		h.Name, h.Version, r.game.Name, r.game.Version)
}

// checkConst refuses a snapshot of r's match that has other const data.
func (r *rules[S, I]) checkConst(h *snapshot.Header) error {
	if h.ConstHash == r.constHash {
		return nil
	}
	return fmt.Errorf("kernel: the snapshot was saved with const data %016x and this build has %016x; load the same game data and never write to it, or take the save to the new data with kernel.Migrate",
		h.ConstHash, r.constHash)
}

func otherSchema(what string, saved, own uint64) error {
	return fmt.Errorf("kernel: the snapshot's %s type has schema %016x and this build's has %016x; load it with the build that saved it or with kernel.Migrate, and change Game.Version when a type changes",
		what, saved, own)
}
