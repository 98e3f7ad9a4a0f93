package kernel

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
)

// storage is a Sim as a control.Storage, whose methods a game has no need of.
type storage[S, I any] Sim[S, I]

func (s *storage[S, I]) Header() snapshot.Header {
	r, c := s.rules, controlOf(&s.handle)
	return snapshot.Header{
		Name: r.game.Name, Version: r.game.Version,
		StateSchema: r.stateSchema, InputSchema: r.inputSchema, ConstHash: r.constHash,
		Seats: r.match.Seats, Seed: r.match.Seed, Options: r.match.Options,
		Tick: int64(s.tick), Present: c.Present.Intersection(seats.First(r.match.Seats)), Ended: c.Ended,
		Holders: r.holders,
	}
}

// savedHeader returns the header of a saved game.
func (s *storage[S, I]) savedHeader(holders []string) snapshot.Header {
	h := s.Header()
	h.Types, h.Holders = s.rules.types, holders
	return h
}

func (s *storage[S, I]) Freeze(into *snapshot.Frozen) error {
	h := s.Header()
	return s.freeze(into, &h)
}

func (s *storage[S, I]) Save(into *snapshot.Frozen, holders []string) error {
	if err := snapshot.CheckHolders(holders, s.rules.match.Seats); err != nil {
		return fmt.Errorf("kernel: the state cannot be saved: %w", err)
	}
	h := s.savedHeader(holders)
	return s.freeze(into, &h)
}

func (s *storage[S, I]) freeze(into *snapshot.Frozen, h *snapshot.Header) (err error) {
	defer catchUnsaved(&err)
	s.place.Seal()
	s.rules.stateType.Freeze(&into.Unsealed, h.Append(nil), &s.state[0])
	into.Restart()
	return nil
}

func (s *storage[S, I]) BeginLoad(h *snapshot.Header, state []byte) (filling *schema.Filling, err error) {
	r, own := s.rules, s.Header()
	if err := r.checkSnapshot(h, state); err != nil {
		return nil, err
	}
	if !own.SameMatch(h) {
		return nil, errors.New("kernel: the snapshot is of another match")
	}
	if err := r.checkConst(h); err != nil {
		return nil, err
	}
	if r.stateType.SelfSaving() {
		state = bytes.Clone(state) // The bytes are the caller's, and LoadState might write to them.
	}
	filling, err = r.stateType.BeginDecode(state, &s.state[0])
	if err != nil {
		return nil, fmt.Errorf("kernel: the snapshot's state is malformed: %w", err)
	}
	s.tick = Tick(h.Tick)
	c := controlOf(&s.handle)
	c.Present, c.Ended = h.Present, h.Ended
	return filling, nil
}

func (s *storage[S, I]) ReleasePages() { s.place.ReleasePages() }
