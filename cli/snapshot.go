package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/kernel"
)

const snapshotFile fileKind = "snapshot"

// maxSnapshotFile has room for the state, the options, two descriptions, and a MiB for the holders and the rest.
const maxSnapshotFile = kernel.MaxStateSize + kernel.MaxOptionsSize + 2*shape.MaxGraphSize + 1<<20

func (t *tool) snapshotCommand() *cobra.Command {
	return group("snapshot", "Work with saved games, which are called snapshots", t.snapshotInfoCommand(), t.snapshotStateCommand(), t.migrateCommand())
}

// parsedSnapshot is a snapshot whose checksum is sound.
type parsedSnapshot struct {
	snapshot.Header
	data  []byte
	state []byte // the part of data that is the state's encoding
}

func parseSnapshot(data []byte) (*parsedSnapshot, error) {
	h, state, err := snapshot.Parse(data)
	if err != nil {
		return nil, err
	}
	return &parsedSnapshot{Header: h, data: data, state: state}, nil
}

func withSnapshot(ctx context.Context, path string, use func(*parsedSnapshot) error) error {
	data, err := readFile(ctx, path, snapshotFile, maxSnapshotFile)
	if err != nil {
		return err
	}
	saved, err := parseSnapshot(data)
	if err == nil {
		err = use(saved)
	}
	return aboutFile(path, err)
}

// savedTypes returns the descriptions of a snapshot's types. A snapshot of format 1 has none, so they come from a game of this
// tool that has the same state type.
func (t *tool) savedTypes(saved *parsedSnapshot) (gameTypes, error) {
	if saved.Types != nil {
		state, input, err := saved.Descriptions()
		return gameTypes{state, input}, err
	}
	for _, g := range t.games {
		if g.identity().name != saved.Name {
			continue
		}
		types, err := g.types()
		if err == nil && types.state.Hash() == saved.StateSchema {
			return types, nil
		}
	}
	return gameTypes{}, fmt.Errorf("it has format 1, which does not describe its state, and no game in this tool has that type; build one that also holds version %.255q of %.255q, with package cli",
		saved.Version, saved.Name)
}

// gameTypes describes a game's state and input.
type gameTypes struct{ state, input *schema.Description }

func (g GameOf[S, I]) types() (gameTypes, error) {
	state, err := schema.For[S]()
	if err != nil {
		return gameTypes{}, err
	}
	input, err := schema.For[I]()
	if err != nil {
		return gameTypes{}, err
	}
	return gameTypes{state.Description(), input.Description()}, nil
}

// namedRows is text in two columns, of which the first is short.
type namedRows struct{ strings.Builder }

func (r *namedRows) add(name, format string, args ...any) {
	fmt.Fprintf(&r.Builder, "%-12s %s\n", name, fmt.Sprintf(format, args...))
}
