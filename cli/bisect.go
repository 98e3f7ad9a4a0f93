package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/source"
	"github.com/isotick/isotick/replays"
)

type bisectFlags struct {
	html   string
	page   bool // --html was given, even if empty
	force  bool
	source []string // patterns of packages
	tags   string
}

func (t *tool) bisectCommand() *cobra.Command {
	var f bisectFlags
	cmd := &cobra.Command{
		Use:   "bisect FILE [FILE]",
		Short: "Name the tick, fields and system of a desync",
		Long: `Name the tick, fields and system of a desync, from a capture, two captures
of one desync, or two replays of one match. Without the game's code, a capture
still gives the tick, the fields and the builds. With --source, the report adds
the lines of the game that can write those fields, the most suspect first.

The exit code is 0 with a report, 1 if two replays do not differ or the page
cannot be written, and 125 if the files cannot be read or compared, or the
source cannot be searched.`,
		Example: "  isotick bisect duel-1.capture --source ./... --html report.html\n  isotick bisect duel-1-peer1.replay duel-1-peer2.replay",
		Args: func(_ *cobra.Command, paths []string) error {
			if len(paths) < 1 || len(paths) > 2 {
				return fmt.Errorf("bisect got %d files; name a capture, two captures or two replays", len(paths))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			f.page = cmd.Flags().Changed("html")
			if err := checkSource(f, cmd.Flags().Changed("source")); err != nil {
				return err
			}
			return t.bisect(cmd.Context(), paths, f)
		},
	}
	cmd.Flags().StringVar(&f.html, "html", "", "also write the report to `file`, as one self-contained page; - for stdout, in place of the text")
	cmd.Flags().BoolVar(&f.force, "force", false, "let --html overwrite a file")
	cmd.Flags().StringArrayVar(&f.source, "source", nil, "add the lines of these `packages`, such as ./..., that can write the fields; may be repeated")
	cmd.Flags().StringVar(&f.tags, "tags", "", "build tags for --source, separated by commas")
	return cmd
}

func (t *tool) bisect(ctx context.Context, paths []string, f bisectFlags) error {
	if f.page {
		if err := t.checkPage(f, paths); err != nil {
			return err
		}
	}
	c, notes, err := t.loadEvidence(ctx, paths)
	var found bisectResult
	if err == nil {
		found, err = t.bisectCapture(c)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, desync.ErrAgree):
		return err
	case err != nil:
		return exitError{err, exitUnchecked}
	}
	found.Notes = append(found.Notes, notes...)
	// A source that cannot be searched does not cost the reader the rest of the report.
	excerpts, sourceErr := found.addSource(ctx, c, f)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if f.page {
		report := newPage(capture.Of(c), found.Report)
		report.Source = excerpts
		if err := t.writeOutput(ctx, f.html, f.force, report.Write); err != nil {
			return err
		}
		if f.html == "-" {
			return sourceErr // the page took the place of the text
		}
	}
	return cmp.Or(t.print(found), sourceErr)
}

func (t *tool) checkPage(f bisectFlags, paths []string) error {
	if f.html == "-" && t.json {
		return usageErrorf("--html - and --json both want stdout; give --html a file")
	}
	return cmp.Or(checkNotInput("html", f.html, paths...), checkOutput(f.html, f.force))
}

type bisectResult struct {
	*desync.Report
	Rerun  bool           `json:"rerun"` // the tick was re-run with the game's code
	Source *source.Result `json:"source,omitempty"`
}

func (g GameOf[S, I]) bisect(c *desync.Capture) (*desync.Report, error) {
	return desync.Bisect(g.rules, c)
}

// bisectCapture falls back on Inspect when the game cannot re-run the capture, since players often run an older version.
func (t *tool) bisectCapture(c *desync.Capture) (bisectResult, error) {
	from := capture.Of(c)
	why := fmt.Sprintf("this tool holds %s, and not %q", gameNames(t.games), from.Game)
	if versions := t.versionsOf(from.Game); len(versions) > 0 {
		why = fmt.Sprintf("this tool holds %s, and not version %q", gameTitles(versions), from.Version)
	}
	if game, err := t.gameFor(replays.Info{Game: from.Game, Version: from.Version}); err == nil {
		report, err := game.bisect(c)
		if err == nil {
			return bisectResult{Report: report, Rerun: true}, nil
		}
		why = strings.TrimPrefix(err.Error(), "desync: ")
	}
	report, err := c.Inspect()
	if err != nil {
		return bisectResult{}, err
	}
	report.Notes = append(report.Notes, fmt.Sprintf("nothing was re-run here: %s", why),
		"to check the peers against a re-run, build the tool around that version of the game with package cli")
	return bisectResult{Report: report}, nil
}

func (r bisectResult) text() string { return r.reportText() + sourceText(r.Source) }

// reportText adds the peers' common build when nothing was re-run, because the build tells the reader which code to fetch.
func (r bisectResult) reportText() string {
	text := r.String() + "\n"
	if r.Rerun || len(r.Peers) == 0 || r.Peers[0].Go == "" {
		return text
	}
	first := r.Peers[0]
	for _, p := range r.Peers {
		if p.Go != first.Go || p.Platform != first.Platform || p.Program != first.Program {
			return text // the report already lists builds that differ
		}
	}
	return text + oneLine(fmt.Sprintf("every peer runs %s %s %s", first.Go, first.Platform, first.Program)) + "\n"
}
