package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/internal/format/replaydir"
	"github.com/isotick/isotick/internal/format/script"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

type importResult struct {
	File    string      `json:"file"`
	Game    string      `json:"game"`
	Version string      `json:"version"`
	Seats   int         `json:"seats"`
	Seed    uint64      `json:"seed,string"`
	Start   kernel.Tick `json:"start"`
	Ticks   int64       `json:"ticks"`
	Ended   bool        `json:"ended"`
	Hash    string      `json:"hash"`
}

func (r importResult) text() string {
	end := "goes on"
	if r.Ended {
		end = "has ended"
	}
	return fmt.Sprintf("wrote %s of %s %s to %s\n%d seats, seed %d; the match %s, with hash %s\n",
		ticksText(r.Ticks), oneLine(r.Game), oneLine(r.Version), oneLine(r.File), r.Seats, r.Seed, end, r.Hash)
}

// importJob is one run of the import command.
type importJob struct {
	path, out, from string
	force, trim     bool
	decimal         rune
	keyframes       keyframesFlag
	flags           script.Settings
}

func (t *tool) importCommand() *cobra.Command {
	var (
		job                             importJob
		game, version, options, decimal string
		seats                           countFlag
		seed                            seedFlag
	)
	cmd := &cobra.Command{
		Use:   "import SCRIPT",
		Short: "Play a script of inputs, and record it as a replay",
		Args:  scriptFile.one,
		RunE: func(cmd *cobra.Command, args []string) error {
			given := cmd.Flags().Changed
			job.path = args[0]
			job.flags = script.Settings{
				Game:    onlyIf(given("game"), game),
				Version: onlyIf(given("game-version"), version),
				Options: onlyIf(given("options"), options),
				Seats:   onlyIf(seats.set, seats.value),
				Seed:    onlyIf(given("seed"), uint64(seed)),
			}
			job.out = cmp.Or(job.out, strings.TrimSuffix(job.path, filepath.Ext(job.path))+replaydir.Extension)
			job.decimal = map[string]rune{"point": '.', "comma": ','}[strings.ToLower(decimal)]
			switch {
			case decimal != "" && job.decimal == 0:
				return usageErrorf("--decimal is %q; write point or comma", decimal)
			case job.out == "-":
				return usageErrorf("a replay is not text; name a file with --out")
			}
			if _, err := seats.within(Range{Min: 1, Max: kernel.SeatLimit}, "seats", "a match"); err != nil {
				return err
			}
			return t.importScript(cmd.Context(), job)
		},
	}
	f := cmd.Flags()
	f.StringVarP(&job.out, "out", "o", "", "the `file` to write (default the script's name with .replay)")
	f.BoolVar(&job.force, "force", false, "replace the file if it exists")
	job.keyframes.declare(cmd)
	f.StringVar(&job.from, "from", "", "start from this `replay`'s state at the script's first tick")
	f.BoolVar(&job.trim, "trim", false, "ignore the rows after the match ends")
	f.StringVar(&decimal, "decimal", "", "the script's decimal `mark`, point or comma")
	f.StringVar(&game, "game", "", "the game's `name`, in place of the script's")
	f.StringVar(&version, "game-version", "", "the game's `version`, in place of the script's")
	f.StringVar(&options, "options", "", "the match's options as `text`, in place of the script's")
	f.Var(&seats, "seats", "how many seats, in place of the script's")
	f.Var(&seed, "seed", "the match's seed, in place of the script's")
	return cmd
}

func onlyIf[T comparable](given bool, value T) *T {
	if !given {
		return nil
	}
	return &value
}

func (t *tool) importScript(ctx context.Context, job importJob) error {
	if err := checkNotInput("out", job.out, job.path, job.from); err != nil {
		return err
	}
	var res importResult
	err := withFile(ctx, job.path, scriptFile, func(file *io.SectionReader) error {
		return withStart(ctx, job.from, func(from *replays.Replay) (err error) {
			res, err = t.recordScript(ctx, job, file, from)
			return err
		})
	})
	if err != nil {
		return aboutFile(job.path, err)
	}
	return t.print(res)
}

// withStart opens the replay that --from names, or passes nil if there is none.
func withStart(ctx context.Context, path string, use func(*replays.Replay) error) error {
	if path == "" {
		return use(nil)
	}
	opened := false
	err := withReplay(ctx, path, func(from *replays.Replay) error {
		opened = true
		return use(from)
	})
	if err != nil && !opened {
		return fmt.Errorf("--from %w", aboutFile(path, err))
	}
	return err
}

func (t *tool) recordScript(ctx context.Context, job importJob, file *io.SectionReader, from *replays.Replay) (importResult, error) {
	r, err := script.NewReader(file, job.decimal)
	if err != nil {
		return importResult{}, err
	}
	r.Override(job.flags)
	game, err := t.scriptGame(r, from)
	if err != nil {
		return importResult{}, err
	}

	bar := newProgress(t.stderr, file.Size())
	defer bar.clear()
	run := script.Run{From: from, Trim: job.trim, OnTick: func(tick kernel.Tick) error {
		done, _ := file.Seek(0, io.SeekCurrent)
		bar.update(done, func() string { return fmt.Sprintf("tick %d", tick) })
		return ctx.Err()
	}}
	run.Keyframes = time.Duration(job.keyframes)
	var out script.Outcome
	err = t.writeOutput(ctx, job.out, job.force, func(w io.Writer) (err error) {
		out, err = game.playScript(w, r, run)
		return err
	})
	id := game.identity()
	return importResult{
		File: job.out, Game: id.name, Version: id.version, Seats: out.Match.Seats, Seed: out.Match.Seed,
		Start: out.Start, Ticks: out.Ticks, Ended: out.Ended, Hash: hashText(out.Hash),
	}, err
}

func sameName(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }

// scriptGame returns the game that a script is for.
func (t *tool) scriptGame(r *script.Reader, from *replays.Replay) (Game, error) {
	s := r.Settings
	if from != nil {
		s = s.Over(script.Settings{Game: new(from.Info().Game), Version: new(from.Info().Version)})
	}
	var named, found []Game
	for _, g := range t.games {
		id := g.identity()
		if s.Game != nil && !sameName(id.name, *s.Game) {
			continue
		}
		named = append(named, g)
		if s.Version == nil || sameName(id.version, *s.Version) {
			found = append(found, g)
		}
	}
	oneGame := len(named) > 0 && len(gamesNamed(named, named[0].identity().name)) == len(named)
	switch {
	case len(found) == 1:
		return found[0], nil
	case s.Game == nil && !oneGame:
		return nil, r.AtSetting("game", fmt.Errorf("it names no game, and this tool holds %s; choose one with --game", gameNames(t.games)))
	case len(named) == 0:
		return nil, r.AtSetting("game", fmt.Errorf("it is a script for %.60q, and this tool holds %s; build one around that game with package cli",
			*s.Game, gameNames(t.games)))
	case len(named) == 1:
		id := named[0].identity()
		return nil, r.AtSetting("version", fmt.Errorf("it is for version %.60q of %s, and this is %q; to play it anyway, pass --game-version %s",
			*s.Version, id.name, id.version, id.version))
	case len(found) == 0:
		return nil, r.AtSetting("version", fmt.Errorf("it is for version %.60q, and this tool holds %s; choose one with --game-version",
			*s.Version, gameTitles(named)))
	}
	return nil, r.AtSetting("version", fmt.Errorf("this tool holds %s; choose one with --game-version", gameTitles(found)))
}

func (g GameOf[S, I]) playScript(w io.Writer, r *script.Reader, run script.Run) (script.Outcome, error) {
	return script.Play(w, g.rules, r, run)
}
