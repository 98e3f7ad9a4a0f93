package kernel

import (
	"errors"
	"fmt"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/sim/events"
)

// MarshalBinary returns a snapshot: the state, tick, presence, end and match, with the game's identity and a checksum.
// It loads on any platform.
func (s *Sim[S, I]) MarshalBinary() ([]byte, error) { return s.AppendBinary(nil) }

// AppendBinary appends what [Sim.MarshalBinary] returns to b.
func (s *Sim[S, I]) AppendBinary(b []byte) ([]byte, error) {
	r, c := s.rules, controlOf(&s.handle)
	h := snapshot.Header{
		Name: r.game.Name, Version: r.game.Version,
		StateSchema: r.stateSchema, InputSchema: r.inputSchema, ConstHash: r.constHash,
		Seats: r.match.Seats, Seed: r.match.Seed, Options: r.match.Options,
		Tick: int64(s.tick), Present: c.Present.Intersection(seats.First(r.match.Seats)), Ended: c.Ended,
	}
	out, err := r.encode(h.Append(b), s.State())
	if err != nil {
		return b, err
	}
	return snapshot.Seal(out, len(b)), nil
}

// UnmarshalBinary loads a snapshot of the same game, which may be of another match. It refuses another version, other
// types and other const data. On error the simulation is unchanged.
func (s *Sim[S, I]) UnmarshalBinary(data []byte) error {
	if s.rules == nil {
		return errors.New("kernel: this Sim has no game; make it with New, or use Load")
	}
	loaded, err := s.rules.load(data)
	if err != nil {
		return err
	}
	if loaded.rules.match.equal(s.rules.match) && loaded.rules.constHash == s.rules.constHash {
		loaded.rules = s.rules // stay on the fast path with existing clones
	}
	s.CopyFrom(loaded)
	return nil
}

// Load returns the simulation that a snapshot holds, whatever its match.
func Load[S, I any](g Game[S, I], data []byte) (*Sim[S, I], error) {
	base, err := compile(g)
	if err != nil {
		return nil, err
	}
	s, err := base.load(data)
	if err != nil {
		return nil, err
	}
	controlOf(&s.handle).Journal = new(events.Journal)
	return s, nil
}

func (r *rules[S, I]) load(data []byte) (s *Sim[S, I], err error) {
	h, encoded, err := snapshot.Parse(data)
	switch g := &r.game; {
	case err != nil:
		return nil, fmt.Errorf("kernel: %w", err)
	case h.Name != g.Name || h.Version != g.Version:
		return nil, fmt.Errorf("kernel: the snapshot is of %.255q version %.255q and this is %q version %q; load it with the version that saved it",
			h.Name, h.Version, g.Name, g.Version)
	case h.StateSchema != r.stateSchema:
		return nil, otherSchema("state", h.StateSchema, r.stateSchema)
	case h.InputSchema != r.inputSchema:
		return nil, otherSchema("input", h.InputSchema, r.inputSchema)
	case len(encoded) > MaxStateSize:
		return nil, stateTooLarge(uint64(len(encoded)))
	}

	// Init and LoadState are about to see bytes from a file or a peer.
	defer func() {
		if p := recover(); p != nil {
			s, err = nil, fmt.Errorf("kernel: %s panicked while loading the snapshot: %v", r.game.Name, p)
		}
	}()
	next, state, err := r.begin(Match{Seats: h.Seats, Seed: h.Seed, Options: h.Options})
	if err != nil {
		return nil, fmt.Errorf("%w (in the snapshot's match)", err)
	}
	if next.constHash != h.ConstHash {
		return nil, fmt.Errorf("kernel: the snapshot was saved with const data %016x and this build has %016x; load the same game data, and never write to it",
			h.ConstHash, next.constHash)
	}
	if err := next.decode(encoded, &state[0]); err != nil {
		return nil, fmt.Errorf("kernel: the snapshot's state is malformed: %w", err)
	}
	s = next.sim(state)
	s.tick = Tick(h.Tick)
	*controlOf(&s.handle) = control.Control{Present: h.Present, Ended: h.Ended}
	return s, nil
}

func otherSchema(what string, saved, own uint64) error {
	return fmt.Errorf("kernel: the snapshot's %s type has schema %016x and this build's has %016x; load it with the build that saved it, and change Game.Version when a type changes",
		what, saved, own)
}
