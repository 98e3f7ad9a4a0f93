package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/internal/format/replayview"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/report/digits"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

func (t *tool) stateCommand() *cobra.Command {
	var tick, field string
	cmd := &cobra.Command{
		Use:   "state FILE",
		Short: "Print the state before a tick, field by field",
		Long:  "Print the state just before a tick runs, field by field.\nAt a keyframe this needs none of the game's code." + stateHelp,
		Args:  replayFile.one,
		RunE: func(cmd *cobra.Command, args []string) error {
			at, err := digits.Parse(tick) // pflag would read 010 as octal
			if err != nil && tick != "end" {
				return usageErrorf("--tick is %q; give a whole number, such as 4312 or 4,312, or end", tick)
			}
			ctx := cmd.Context()
			err = withReplay(ctx, args[0], func(r *replays.Replay) error {
				if tick == "end" {
					at = int64(r.End())
				}
				return t.state(ctx, r, kernel.Tick(at), field)
			})
			return aboutFile(args[0], err)
		},
	}
	cmd.Flags().StringVar(&tick, "tick", "end", "show the state just before tick `N`")
	cmd.Flags().StringVar(&field, "field", "", "show only the field at `PATH` and what it holds, such as Units[12]")
	return cmd
}

// stateResult is what comes before the fields.
type stateResult struct {
	Game     string      `json:"game"`
	Version  string      `json:"version"`
	Tick     kernel.Tick `json:"tick"`
	Keyframe kernel.Tick `json:"keyframe"`           // from which the state was re-run, unless it equals Tick
	FromInit bool        `json:"fromInit,omitempty"` // the re-run began from Init, since no keyframe comes before Tick
	Present  []int       `json:"present"`
	Ended    bool        `json:"ended"`
}

type stateField struct {
	Path  string `json:"path"`
	Kind  string `json:"kind"`
	Value string `json:"value"`
}

func (t *tool) state(ctx context.Context, r *replays.Replay, tick kernel.Tick, field string) error {
	if tick < r.Start() || tick > r.End() {
		return usageErrorf("it has no tick %d; give --tick from %d to %d", tick, r.Start(), r.End())
	}
	view, err := replayview.Of(r)
	if err != nil {
		return err
	}
	keyframe, err := view.KeyframeTick(tick)
	fromInit := errors.Is(err, replayview.ErrNoKeyframe)
	var data []byte
	switch {
	case fromInit:
		data, err = t.snapshotFromInit(r, tick)
	case err == nil:
		data, err = t.snapshotBefore(r, view, tick, keyframe)
	}
	if err != nil {
		return err
	}
	h, state, err := snapshot.Parse(data)
	if err != nil {
		return err
	}
	head := stateResult{
		Game: h.Name, Version: h.Version, Tick: tick, Keyframe: keyframe, FromInit: fromInit, Present: seatList(h.Present), Ended: h.Ended,
	}
	err = t.printState(ctx, head, view.State, state, field)
	if missing, ok := errors.AsType[schema.NoFieldError](err); ok {
		return usageErrorf("the state has no field %q before tick %d: %v; leave out --field to list them all", field, tick, missing)
	}
	return err
}

// snapshotBefore reads the snapshot from before a tick, or re-runs the game from the keyframe before that.
func (t *tool) snapshotBefore(r *replays.Replay, view *replayview.View, tick, keyframe kernel.Tick) ([]byte, error) {
	if tick == keyframe {
		key, err := view.Keyframe(tick)
		return key.Snapshot, err
	}
	data, err := t.rerun(r, tick)
	if err != nil {
		return nil, fmt.Errorf("%w; --tick %d is a keyframe, which needs no re-run", err, keyframe)
	}
	return data, nil
}

// snapshotFromInit is snapshotBefore for a tick that comes before every keyframe.
func (t *tool) snapshotFromInit(r *replays.Replay, tick kernel.Tick) ([]byte, error) {
	data, err := t.rerun(r, tick)
	if err != nil {
		return nil, fmt.Errorf("%w; the file has no keyframe up to tick %d, so only the game's own code can show that state", err, tick)
	}
	return data, nil
}

func (t *tool) rerun(r *replays.Replay, tick kernel.Tick) ([]byte, error) {
	game, err := t.gameFor(r.Info())
	if err != nil {
		return nil, err
	}
	return game.snapshotAt(r, tick)
}

func (g GameOf[S, I]) snapshotAt(r *replays.Replay, tick kernel.Tick) ([]byte, error) {
	p, err := replays.NewPlayer(g.rules, r)
	if err != nil {
		return nil, err
	}
	if err := p.Seek(tick); err != nil {
		return nil, err
	}
	return p.Snapshot()
}
