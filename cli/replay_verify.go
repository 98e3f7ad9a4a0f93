package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/internal/format/replaydir"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

func (t *tool) verifyCommand() *cobra.Command {
	var jobs int
	var strict bool
	cmd := &cobra.Command{
		Use:   "verify FILE|FOLDER...",
		Short: "Re-simulate replays and check every tick's hash",
		Long: `Re-simulate replays and check every tick against the recorded hash.
A folder stands for every .replay file in it, at any depth.

With --strict, for files that may be forged, a replay must also begin from the
game's Init, be whole, and hold no repair of a desync and no recorded panic.

The exit code is 0 if all agree, 1 if any differs, is refused or makes the game
panic, and otherwise 125 if any could not be checked.`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return usageErrorf("name at least one .replay file, or a folder of them")
			}
			if jobs < 1 {
				return usageErrorf("--jobs is %d; give 1 or more", jobs)
			}
			return t.verify(cmd.Context(), paths, jobs, strict)
		},
	}
	cmd.Flags().IntVarP(&jobs, "jobs", "j", runtime.GOMAXPROCS(0), "check `N` replays at once")
	cmd.Flags().BoolVar(&strict, "strict", false, "refuse a replay that does not begin from Init, is cut short, or holds a repair or a panic")
	return cmd
}

type verdict string

const (
	agrees    verdict = "agrees"
	differs   verdict = "differs"
	panics    verdict = "panics"
	refused   verdict = "refused"  // by verify --strict
	disputed  verdict = "disputed" // by as many replays as bear it out
	unchecked verdict = "unchecked"
)

type verifyResult struct {
	OK      bool             `json:"ok"`
	Replays []verifiedReplay `json:"replays"`
}

type verifiedReplay struct {
	File     string       `json:"file"`
	Verdict  verdict      `json:"verdict"`
	Game     string       `json:"game,omitempty"`
	Version  string       `json:"version,omitempty"`
	Ticks    int64        `json:"ticks"`
	FromInit bool         `json:"fromInit"`
	Cut      bool         `json:"cut"`
	Repairs  int64        `json:"repairs,omitempty"`
	Hash     string       `json:"hash,omitempty"`
	BadTick  *kernel.Tick `json:"badTick,omitempty"`
	Flaw     replays.Flaw `json:"flaw,omitempty"`
	Error    string       `json:"error,omitempty"`
}

// verifyJob is one replay to check.
type verifyJob struct {
	path string
	size int64 // its weight in the progress, since its ticks are unknown until it is opened
	err  error // why there is nothing to open
}

// findReplays expands folders, in the order of their names. A file that is reached twice is taken once, under its first name.
func findReplays(ctx context.Context, paths []string) []verifyJob {
	var jobs []verifyJob
	seen := map[string]bool{}
	add := func(path string, err error) {
		resolved := resolvePath(path)
		if seen[resolved] {
			return
		}
		seen[resolved] = true
		job := verifyJob{path: path, size: 1, err: err}
		if info, err := os.Stat(path); err == nil {
			job.size += info.Size()
		}
		jobs = append(jobs, job)
	}
	for _, root := range paths {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			add(root, err)
			continue
		}
		empty := true
		// The walk's only error here is the context's.
		_ = replaydir.Walk(root, func(path string, err error) error {
			empty = false
			add(path, err)
			return ctx.Err()
		})
		if empty {
			add(root, errors.New("the folder holds no .replay file"))
		}
	}
	return jobs
}

// verifyAll returns a result for each job, in their order.
func (t *tool) verifyAll(ctx context.Context, jobs []verifyJob, workers int, strict bool) []verifiedReplay {
	results := make([]verifiedReplay, len(jobs))
	// Largest first, so that no core is left alone with a long replay at the end.
	order := make([]int, len(jobs))
	var total int64
	for i, job := range jobs {
		order[i] = i
		total += job.size
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(jobs[b].size, jobs[a].size) })

	var taken, finished, done atomic.Int64
	var running sync.WaitGroup
	for range min(workers, len(jobs)) {
		running.Go(func() {
			for ctx.Err() == nil {
				n := taken.Add(1)
				if n > int64(len(jobs)) {
					return
				}
				i := order[n-1]
				var counted int64
				report := func(share float64) {
					now := int64(min(share, 1) * float64(jobs[i].size))
					done.Add(now - counted)
					counted = now
				}
				results[i] = t.verifyFile(ctx, jobs[i], strict, report)
				report(1)
				finished.Add(1)
			}
		})
	}
	idle := make(chan struct{})
	go func() {
		running.Wait()
		close(idle)
	}()

	bar := newProgress(t.stderr, total)
	defer bar.clear()
	redraw := time.Tick(time.Second / 8)
	for {
		select {
		case <-idle:
			return results
		case <-redraw:
			bar.update(done.Load(), func() string { return fmt.Sprintf("%d of %d replays checked", finished.Load(), len(jobs)) })
		}
	}
}

func (t *tool) verify(ctx context.Context, paths []string, workers int, strict bool) error {
	jobs := findReplays(ctx, paths)
	res := verifyResult{Replays: t.verifyAll(ctx, jobs, workers, strict)}
	if err := ctx.Err(); err != nil {
		return err
	}
	all := len(res.Replays)
	count := map[verdict]int{}
	for _, v := range res.Replays {
		count[v.Verdict]++
	}
	res.OK = count[agrees] == all
	if err := t.print(res); err != nil || res.OK {
		return err
	}
	if bad := count[differs] + count[panics]; bad > 0 {
		return fmt.Errorf("%d of %d replays did not re-run as recorded", bad, all)
	}
	if count[refused] > 0 {
		return fmt.Errorf("%d of %d replays were refused by --strict", count[refused], all)
	}
	return exitError{fmt.Errorf("%d of %d replays could not be checked", count[unchecked], all), exitUnchecked}
}

// verifyFile calls report with the share that is done.
func (t *tool) verifyFile(ctx context.Context, job verifyJob, strict bool, report func(share float64)) verifiedReplay {
	v := verifiedReplay{File: job.path, Verdict: agrees}
	check := func(r *replays.Replay) error {
		info := r.Info()
		v.Game = info.Game
		v.Version = info.Version
		v.Ticks = info.Ticks()
		v.FromInit = info.FromInit
		v.Cut = info.Cut
		v.Repairs = info.RepairCount
		game, err := t.gameFor(info)
		if err != nil {
			return err
		}
		err = game.verify(r, strict, func(tick kernel.Tick) {
			if tick%64 == 0 { // updating the shared counter on every tick could cost more than the step
				report(float64(tick-info.Start) / float64(max(v.Ticks, 1)))
			}
		})
		if err != nil {
			return err
		}
		if v.Cut && v.Ticks == 0 {
			return errors.New("the file was cut short before its first whole tick, so it holds nothing to check")
		}
		v.FromInit = v.FromInit || strict
		v.Hash = hashText(info.Hash)
		return nil
	}
	err := job.err
	if err == nil {
		err = withReplay(ctx, job.path, check)
	}
	if err == nil {
		return v
	}
	v.Verdict = unchecked
	v.Error = withoutPath(err).Error()
	if mismatch, ok := errors.AsType[*replays.MismatchError](err); ok {
		v.Verdict = differs
		v.BadTick = &mismatch.Tick
	} else if crash, ok := errors.AsType[*replays.PanicError](err); ok {
		v.Verdict = panics
		v.BadTick = &crash.Tick
	} else if refusal, ok := errors.AsType[*replays.StrictError](err); ok {
		v.Verdict = refused
		v.BadTick = &refusal.Tick
		v.Flaw = refusal.Flaw
	}
	return v
}

func (r verifyResult) text() string {
	var b strings.Builder
	for _, v := range r.Replays {
		if v.Verdict != agrees {
			fmt.Fprintf(&b, "%s: %s: %s\n", oneLine(v.File), v.Verdict, v.Error)
			continue
		}
		fmt.Fprintf(&b, "%s: agrees: %s of %s %s, final hash %s", oneLine(v.File), ticksText(v.Ticks), oneLine(v.Game), oneLine(v.Version), v.Hash)
		if !v.FromInit {
			b.WriteString(", from a saved state and not from Init")
		}
		if v.Repairs > 0 {
			fmt.Fprintf(&b, ", with %s repaired", ticksText(v.Repairs))
		}
		if v.Cut {
			b.WriteString(" (the file was cut short, and is checked as far as it goes)")
		}
		b.WriteByte('\n')
	}
	return b.String()
}
