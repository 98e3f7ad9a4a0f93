package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/internal/format/replayview"
	"github.com/isotick/isotick/internal/format/script"
	"github.com/isotick/isotick/replays"
)

type exportResult struct {
	File   string        `json:"file"`
	Format script.Format `json:"format"`
	Ticks  int64         `json:"ticks"`
	Notes  []string      `json:"notes,omitempty"`
}

func (r exportResult) text() string {
	return fmt.Sprintf("wrote %s to %s\n", ticksText(r.Ticks), oneLine(r.File))
}

func (t *tool) exportCommand() *cobra.Command {
	var out, format string
	var force bool
	cmd := &cobra.Command{
		Use:   "export REPLAY",
		Short: "Write a replay's inputs as CSV or JSON Lines",
		Args:  replayFile.one,
		RunE: func(cmd *cobra.Command, args []string) error {
			res := exportResult{File: out, Format: script.Format(strings.ToLower(format))}
			switch ext := strings.ToLower(filepath.Ext(out)); {
			case res.Format == script.CSV, res.Format == script.JSONLines:
			case format != "":
				return usageErrorf("--format is %q; write csv or jsonl", format)
			case ext == ".jsonl", ext == ".ndjson", ext == ".json", out == "-" && t.json:
				res.Format = script.JSONLines
			default:
				res.Format = script.CSV
			}
			if out == "-" && t.json && res.Format == script.CSV {
				return usageErrorf("--json keeps CSV off standard output; name a file with --out")
			}
			return t.export(cmd.Context(), args[0], force, res)
		},
	}
	cmd.Flags().StringVarP(&out, "out", "o", "-", "the `file` to write, or - for standard output")
	cmd.Flags().StringVar(&format, "format", "", "csv or jsonl (default by the file's extension, or csv)")
	cmd.Flags().BoolVar(&force, "force", false, "replace the file if it exists")
	return cmd
}

func (t *tool) export(ctx context.Context, path string, force bool, res exportResult) error {
	if err := checkNotInput("out", res.File, path); err != nil {
		return err
	}
	err := withReplay(ctx, path, func(r *replays.Replay) error {
		return t.writeOutput(ctx, res.File, force, func(w io.Writer) error { return writeScript(w, r, &res) })
	})
	if err != nil {
		return aboutFile(path, err)
	}
	for _, note := range res.Notes {
		_, _ = fmt.Fprintln(t.stderr, "note:", note)
	}
	if res.File == "-" {
		return nil
	}
	return t.print(res)
}

func writeScript(dst io.Writer, r *replays.Replay, res *exportResult) error {
	view, err := replayview.Of(r)
	if err != nil {
		return err
	}
	h := view.Header
	settings := script.Settings{
		Game:    &h.Game,
		Version: &h.Version,
		Seats:   &h.Match.Seats,
		Seed:    &h.Match.Seed,
		Options: new(string(h.Match.Options)),
	}
	if !r.Info().FromInit {
		settings.Start = new(hashText(h.Hash))
		res.Notes = append(res.Notes, "the replay begins from a saved state, so import will need it as --from")
	}
	if r.Info().Cut {
		res.Notes = append(res.Notes, "the replay was cut, and the script ends where it does")
	}
	w, err := script.NewWriter(dst, res.Format, settings, view.Input)
	if err != nil {
		return err
	}
	if w.TooWide() {
		res.Notes = append(res.Notes, "the script has more columns than a spreadsheet or import takes; use --format jsonl")
	}
	repaired := false
	for tick, err := range view.Ticks(r.Start()) {
		if err == nil {
			err = w.Write(script.Row{Tick: int64(tick.Tick), Present: tick.Present, Fresh: tick.Fresh, Inputs: tick.Inputs})
		}
		if err != nil {
			return err
		}
		res.Ticks++
		if tick.Repaired && !repaired {
			repaired = true
			res.Notes = append(res.Notes, fmt.Sprintf("a desync was repaired on tick %d, so an import may differ from there", tick.Tick))
		}
	}
	return w.Flush()
}
