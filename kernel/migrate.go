package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/migrate"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/sim/events"
)

// Migrate is [Load] for a snapshot of any version of the game, with any const data. The match, the tick, presence, entity IDs
// and the holders of the seats stay. To resume the match in a session, give it the result of [Sim.MarshalBinary].
//
// It runs Init for the saved match, and then replaces each field that the snapshot has under the same name. Const data and
// new fields keep what Init gave them, except that a new field is zero inside a slice, map, [Table] or [Paged]. A number may
// change its type if its value fits, and arrays, slices and Paged may become one another.
//
// Then it calls fix, unless that is nil, to finish the state. A saved field that has no place or does not fit is an error,
// unless fix reads or drops it. Like Init, fix must give the same result each time, if several peers migrate one snapshot.
//
// A snapshot of format 1 does not describe its types, so it migrates only if the state's type is unchanged.
func Migrate[S, I any](g Game[S, I], snapshot []byte, fix func(state *S, old *Old) error) (*Sim[S, I], error) {
	base, err := compile(g)
	if err != nil {
		return nil, err
	}
	s, old, err := base.carryOver(snapshot)
	if err != nil {
		return nil, err
	}
	saved := old.Version
	if fix != nil {
		if err := s.applyFix(fix, old); err != nil {
			return nil, fmt.Errorf("kernel: cannot migrate %s from version %.255q to %q: %w", g.Name, saved, g.Version, err)
		}
	}
	if losses := migrate.Of(old).Losses(); losses != "" {
		return nil, fmt.Errorf("kernel: migrating %s from version %.255q to %q would lose saved data; in fix, take each field with Old.Read or give it up with Old.Drop:%s",
			g.Name, saved, g.Version, losses)
	}
	controlOf(&s.handle).Journal = new(events.Journal)
	return s, nil
}

// carryOver returns a simulation with all of a snapshot that has a place in it.
func (r *rules[S, I]) carryOver(data []byte) (s *Sim[S, I], old *Old, err error) {
	h, saved, err := snapshot.Parse(data)
	if err != nil {
		return nil, nil, fmt.Errorf("kernel: %w", err)
	}
	if err := r.checkMigratable(&h); err != nil {
		return nil, nil, err
	}
	description, err := r.savedDescription(&h)
	if err != nil {
		return nil, nil, err
	}
	m, err := migrate.New(description.Graph, saved, reflect.TypeFor[S]())
	if err != nil {
		return nil, nil, fmt.Errorf("kernel: the snapshot's state is malformed: %w", err)
	}

	defer r.catchLoadPanic(&err)
	s, err = r.simFor(&h)
	if err != nil {
		return nil, nil, err
	}
	encoded, err := m.Convert(func() []byte { return r.stateType.Append(nil, s.State()) })
	if err != nil {
		return nil, nil, fmt.Errorf("kernel: the snapshot's state cannot be migrated: %w", err)
	}
	own := s.storage().Header()
	own.Tick, own.Present, own.Ended = h.Tick, h.Present, h.Ended
	if err := control.Load(s.storage(), &own, encoded); err != nil {
		return nil, nil, r.refusedState(err)
	}
	return s, &Old{Version: h.Version, Tick: s.Tick(), Match: s.Match(), migrationHandle: m.Handle()}, nil
}

func (r *rules[S, I]) checkMigratable(h *snapshot.Header) error {
	if h.Name != r.game.Name {
		return r.otherGame(h)
	}
	if most := cmp.Or(r.game.MaxSeats, MaxSeats); h.Seats > most {
		return fmt.Errorf("kernel: the snapshot has %d seats, which a migration keeps, and version %q of %s takes at most %d; raise Game.MaxSeats",
			h.Seats, r.game.Version, r.game.Name, most)
	}
	return nil
}

// savedDescription returns the description of a snapshot's state.
func (r *rules[S, I]) savedDescription(h *snapshot.Header) (*schema.Description, error) {
	if h.StateSchema == r.stateSchema {
		return r.stateType.Description(), nil
	}
	if h.Types == nil {
		return nil, fmt.Errorf("kernel: the snapshot of version %.255q has format 1, which does not describe its state, and that type has changed; "+
			"Migrate it to a Game that has the old state type, and then migrate what MarshalBinary returns", h.Version)
	}
	state, _, err := h.Descriptions()
	if err != nil {
		return nil, fmt.Errorf("kernel: %w", err)
	}
	return state, nil
}

// refusedState adds the remedy to the error of loading a converted state. The encoding is sound by then, so a type that saves
// itself is the likely cause.
func (r *rules[S, I]) refusedState(err error) error {
	if !r.stateType.SelfSaving() {
		return err
	}
	return fmt.Errorf("%w; if a type that saves itself has changed, let it accept what it used to save, or rename its field and take the old one with Old.Read", err)
}

// applyFix runs the game's part of a migration, and checks what that leaves.
func (s *Sim[S, I]) applyFix(fix func(*S, *Old) error, old *Old) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("fix panicked: %v", p)
		}
	}()
	if err := fix(s.State(), old); err != nil {
		return fmt.Errorf("fix: %w", err)
	}
	r := s.rules
	s.place.Seal()
	if r.stateType.ConstHash(s.State()) != r.constHash {
		return errors.New("fix changed const data, which no snapshot holds; set it in Init")
	}
	return r.checkSize(s.State())
}
