package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/kernel"
)

func (t *tool) snapshotStateCommand() *cobra.Command {
	var field string
	cmd := &cobra.Command{
		Use:   "state FILE",
		Short: "Print a snapshot's state, field by field",
		Long:  "Print a snapshot's state, field by field.\nThis needs none of the game's code, unless the snapshot is in the old format 1." + stateHelp,
		Args:  snapshotFile.one,
		RunE: func(cmd *cobra.Command, args []string) error {
			return withSnapshot(cmd.Context(), args[0], func(saved *parsedSnapshot) error {
				return t.printSavedState(cmd.Context(), saved, field)
			})
		},
	}
	cmd.Flags().StringVar(&field, "field", "", "show only the field at `PATH` and what it holds, such as Units[12]")
	return cmd
}

// printSavedState prints a snapshot as replay state prints a keyframe, so that the two can be compared.
func (t *tool) printSavedState(ctx context.Context, saved *parsedSnapshot, field string) error {
	types, err := t.savedTypes(saved)
	if err != nil {
		return err
	}
	tick := kernel.Tick(saved.Tick)
	head := stateResult{Game: saved.Name, Version: saved.Version, Tick: tick, Keyframe: tick, Present: seatList(saved.Present), Ended: saved.Ended}
	err = t.printState(ctx, head, types.state, saved.state, field)
	if missing, ok := errors.AsType[schema.NoFieldError](err); ok {
		return usageErrorf("the state has no field %q: %v; leave out --field to list them all", field, missing)
	}
	return err
}
