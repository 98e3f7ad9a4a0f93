package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

func (t *tool) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify FILE...",
		Short: "Re-simulate replays and check every tick's hash",
		Long: `Re-simulate replays and check every tick against the recorded hash.

The exit code is 0 if all agree, 1 if any differs or makes the game panic, and
otherwise 125 if any could not be checked.`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return usageErrorf("name at least one .replay file")
			}
			return t.verify(cmd.Context(), paths)
		},
	}
}

type verdict string

const (
	agrees    verdict = "agrees"
	differs   verdict = "differs"
	panics    verdict = "panics"
	unchecked verdict = "unchecked"
)

type verifyResult struct {
	OK      bool             `json:"ok"`
	Replays []verifiedReplay `json:"replays"`
}

type verifiedReplay struct {
	File    string       `json:"file"`
	Verdict verdict      `json:"verdict"`
	Game    string       `json:"game,omitempty"`
	Version string       `json:"version,omitempty"`
	Ticks   int64        `json:"ticks"`
	Cut     bool         `json:"cut"`
	Hash    string       `json:"hash,omitempty"`
	BadTick *kernel.Tick `json:"badTick,omitempty"`
	Error   string       `json:"error,omitempty"`
}

func (t *tool) verify(ctx context.Context, paths []string) error {
	var res verifyResult
	count := map[verdict]int{}
	for _, path := range paths {
		v := t.verifyFile(ctx, path)
		if err := ctx.Err(); err != nil {
			return err
		}
		res.Replays = append(res.Replays, v)
		count[v.Verdict]++
	}
	res.OK = count[agrees] == len(paths)
	if err := t.print(res); err != nil || res.OK {
		return err
	}
	if bad := count[differs] + count[panics]; bad > 0 {
		return fmt.Errorf("%d of %d replays did not re-run as recorded", bad, len(paths))
	}
	return exitError{fmt.Errorf("%d of %d replays could not be checked", count[unchecked], len(paths)), exitUnchecked}
}

func (t *tool) verifyFile(ctx context.Context, path string) verifiedReplay {
	v := verifiedReplay{File: path, Verdict: agrees}
	err := withReplay(ctx, path, func(r *replays.Replay) error {
		info := r.Info()
		v.Game, v.Version, v.Ticks, v.Cut = info.Game, info.Version, info.Ticks(), info.Cut
		game, err := t.gameFor(info)
		if err != nil {
			return err
		}
		bar := newProgress(t.stderr, v.Ticks)
		defer bar.clear()
		err = game.verify(r, func(tick kernel.Tick) {
			if tick%256 == 0 { // reading the clock can cost more than a step
				bar.update(int64(tick-info.Start), func() string { return filepath.Base(path) })
			}
		})
		if err != nil {
			return err
		}
		if v.Cut && v.Ticks == 0 {
			return errors.New("the file was cut short before its first whole tick, so it holds nothing to check")
		}
		v.Hash = hashText(info.Hash)
		return nil
	})
	if err == nil {
		return v
	}
	v.Verdict, v.Error = unchecked, err.Error()
	if mismatch, ok := errors.AsType[*replays.MismatchError](err); ok {
		v.Verdict, v.BadTick = differs, &mismatch.Tick
	} else if crash, ok := errors.AsType[*replays.PanicError](err); ok {
		v.Verdict, v.BadTick = panics, &crash.Tick
	} else if file, ok := errors.AsType[*fs.PathError](err); ok {
		v.Error = file.Err.Error() // the path is printed anyway
	}
	return v
}

func (r verifyResult) text() string {
	var b strings.Builder
	for _, v := range r.Replays {
		if v.Verdict != agrees {
			fmt.Fprintf(&b, "%s: %s: %s\n", v.File, v.Verdict, v.Error)
			continue
		}
		fmt.Fprintf(&b, "%s: agrees: %s of %s %s, final hash %s", v.File, ticksText(v.Ticks), v.Game, v.Version, v.Hash)
		if v.Cut {
			b.WriteString(" (the file was cut short, and is checked as far as it goes)")
		}
		b.WriteByte('\n')
	}
	return b.String()
}
