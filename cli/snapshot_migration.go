package cli

import (
	"errors"
	"slices"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/migrate"
	"github.com/isotick/isotick/kernel"
)

// migration is what became of a snapshot that was taken to one of the tool's games.
type migration struct {
	carriedOver bool // the state was converted, so that the changes and the const data are known
	changes     []migrate.Change
	constHash   uint64

	snapshot []byte // nil unless the migration succeeded
	hash     uint64
}

// errLosses stands for the kernel's own error, whose remedy is for a programmer.
var errLosses = errors.New("migrating it would lose saved data; give up each such field with --drop PATH, or read it in the game's fix, which cli.GameOf.WithMigration adds to the tool")

func (g GameOf[S, I]) migrate(snapshot []byte, drops []string) (migration, error) {
	var m migration
	sim, err := kernel.Migrate(g.rules, snapshot, func(state *S, old *kernel.Old) error {
		stateType, err := schema.For[S]()
		if err != nil {
			return err
		}
		m.carriedOver, m.constHash = true, stateType.ConstHash(state)
		defer func() { m.changes = migrate.Of(old).Changes() }() // also if the game's fix fails
		return g.applyFix(state, old, drops)
	})
	if exit, ok := errors.AsType[exitError](err); ok {
		return migration{}, exit
	}
	if errors.Is(err, errLosses) {
		return m, errLosses
	}
	if err != nil {
		return m, err
	}
	m.hash = sim.Hash()
	m.snapshot, err = sim.MarshalBinary()
	return m, err
}

// applyFix drops what the command line names, and then runs the game's own fix.
func (g GameOf[S, I]) applyFix(state *S, old *kernel.Old, drops []string) error {
	for _, path := range drops {
		if !old.Has(path) {
			return usageErrorf("it has no field %q to drop; leave out --drop to list the fields", path)
		}
		old.Drop(path)
	}
	if g.fix != nil {
		if err := g.fix(state, old); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(migrate.Of(old).Changes(), func(c migrate.Change) bool { return c.Lost() }) {
		return errLosses
	}
	return nil
}

// staleness says why a snapshot of a game needs a migration before it can be loaded. It returns "" if that is not the trouble.
func staleness(game Game, data []byte) string {
	saved, err := parseSnapshot(data)
	if err != nil || saved.Name != game.identity().name {
		return ""
	}
	types, err := game.types()
	switch {
	case err != nil:
		return ""
	case saved.Version != game.identity().version:
		return "it was saved by version " + oneLine(saved.Version) + " and this is version " + game.identity().version
	case saved.StateSchema != types.state.Hash() || saved.InputSchema != types.input.Hash():
		return "it was saved by a build with other types"
	}
	m, _ := game.migrate(data, nil) // If that fails early, the error of the load says as much.
	if m.carriedOver && m.constHash != saved.ConstHash {
		return "it was saved with other const data"
	}
	return ""
}
