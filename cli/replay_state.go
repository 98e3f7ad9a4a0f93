package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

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
		Long:  "Print the state just before a tick runs, field by field.\nAt a keyframe this needs none of the game's code.",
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
	out := statePrinter{
		out:  bufio.NewWriter(outputWriter{ctx, "stdout", t.stdout}),
		json: t.json,
		head: stateResult{
			Game: h.Name, Version: h.Version, Tick: tick, Keyframe: keyframe, FromInit: fromInit, Present: seatList(h.Present), Ended: h.Ended,
		},
	}
	err = view.State.WalkField(state, field, func(leaf schema.Leaf) bool {
		out.field(leaf)
		return out.err == nil && ctx.Err() == nil
	})
	if missing, ok := errors.AsType[schema.NoFieldError](err); ok {
		return usageErrorf("the state has no field %q before tick %d: %v; leave out --field to list them all", field, tick, missing)
	}
	if err := errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	return out.finish()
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

// statePrinter streams, unlike tool.print, because a state may have millions of fields.
type statePrinter struct {
	out         *bufio.Writer
	head        stateResult
	json, begun bool
	err         error
}

func (p *statePrinter) write(s string) {
	if p.err == nil {
		_, p.err = p.out.WriteString(s)
	}
}

func (p *statePrinter) encoded(data []byte, err error) string {
	p.err = errors.Join(p.err, err)
	return printableJSON(string(data))
}

func (p *statePrinter) begin() {
	h := p.head
	p.begun = true
	if p.json {
		// Reopen the header's object, so that the fields can be streamed into it.
		head := p.encoded(json.MarshalIndent(h, "", "  "))
		p.write(strings.TrimSuffix(head, "\n}") + ",\n  \"fields\": [")
		return
	}
	p.write(fmt.Sprintf("%s %s before tick %d; seats present: %s", oneLine(h.Game), oneLine(h.Version), h.Tick, seatsText(h.Present)))
	if h.Ended {
		p.write("; the match has ended")
	}
	p.write("\n")
}

func (p *statePrinter) field(leaf schema.Leaf) {
	if !p.begun {
		p.begin()
	} else if p.json {
		p.write(",")
	}
	switch {
	case p.json:
		field := stateField{Path: leaf.Path, Kind: leaf.Kind.String(), Value: leaf.Text}
		p.write("\n    " + p.encoded(json.Marshal(field)))
	case leaf.Path == "":
		p.write(oneLine(leaf.Text) + "\n")
	default:
		p.write(oneLine(leaf.Path) + " = " + oneLine(leaf.Text) + "\n")
	}
}

func (p *statePrinter) finish() error {
	if !p.begun {
		p.begin()
	}
	if p.json {
		p.write("\n  ]\n}\n")
	}
	if p.err != nil {
		return p.err
	}
	return p.out.Flush()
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
