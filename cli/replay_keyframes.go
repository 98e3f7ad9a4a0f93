package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/internal/format/replayview"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

// keyframesFlag is a session.Config.KeyframeInterval.
type keyframesFlag time.Duration

func (f *keyframesFlag) declare(cmd *cobra.Command) {
	cmd.Flags().Var(f, "keyframes", "time between the states that a replay stores for seeking, such as 30s; none stores only inputs, and auto keeps the states a small part of the file")
}

func (f *keyframesFlag) Type() string { return "interval" }

func (f *keyframesFlag) String() string {
	switch {
	case *f == 0:
		return "auto"
	case *f < 0:
		return "none"
	}
	return time.Duration(*f).String()
}

func (f *keyframesFlag) Set(text string) error {
	interval, err := time.ParseDuration(text)
	switch {
	case strings.EqualFold(text, "auto"):
		*f = 0
	case strings.EqualFold(text, "none"):
		*f = -1
	case err == nil && interval > 0:
		*f = keyframesFlag(interval)
	default:
		return errors.New("write auto, none, or a positive time such as 30s")
	}
	return nil
}

// rewriteJob is one run of a command that writes a replay again with other keyframes.
type rewriteJob struct {
	out   string
	force bool
}

func (job *rewriteJob) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&job.out, "out", "o", "", "the `file` to write, which cannot be the one that is read")
	flags.BoolVar(&job.force, "force", false, "replace the file if it exists")
}

type rewriteResult struct {
	File          string `json:"file"`
	Format        int    `json:"format"`
	Ticks         int64  `json:"ticks"`
	Cut           bool   `json:"cut"`
	Bytes         int64  `json:"bytes"`
	Keyframes     int64  `json:"keyframes"`
	KeyframeBytes int64  `json:"keyframeBytes"`
}

func (r rewriteResult) text() string {
	text := fmt.Sprintf("wrote %s to %s, in format %d\nbytes: %d; keyframes: %d, which take %d\n",
		ticksText(r.Ticks), oneLine(r.File), r.Format, r.Bytes, r.Keyframes, r.KeyframeBytes)
	if r.Cut {
		text += "the replay was cut short, and so is the copy\n"
	}
	return text
}

func (t *tool) stripCommand() *cobra.Command {
	var job rewriteJob
	cmd := &cobra.Command{
		Use:   "strip REPLAY --out FILE",
		Short: "Make a smaller copy of a replay, without its keyframes",
		Long: "Copy a replay of any game without its keyframes, the stored states that make\nseeking fast. The states that playback needs are kept.\n" +
			"Repairs, the evidence of a desync and a recorded panic stay.",
		Args: replayFile.one,
		RunE: func(cmd *cobra.Command, args []string) error {
			return t.rewrite(cmd.Context(), args[0], job, replays.StripKeyframes)
		},
	}
	job.declare(cmd)
	return cmd
}

func (t *tool) keyframesCommand() *cobra.Command {
	var job rewriteJob
	var every time.Duration
	cmd := &cobra.Command{
		Use:   "keyframes REPLAY --out FILE",
		Short: "Copy a replay with keyframes at an interval, for faster seeks",
		Long:  "Run a replay, and copy it with keyframes at an interval in place of those that it has.\nThis needs the game's code.",
		Args:  replayFile.one,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := positive("every", every); err != nil {
				return err
			}
			return t.rewrite(cmd.Context(), args[0], job, func(w io.Writer, r *replays.Replay) error {
				return t.addKeyframes(w, r, every)
			})
		},
	}
	cmd.Flags().DurationVar(&every, "every", 10*time.Second, "match time between two keyframes")
	job.declare(cmd)
	return cmd
}

func (t *tool) addKeyframes(w io.Writer, r *replays.Replay, every time.Duration) error {
	game, err := t.gameFor(r.Info())
	if err != nil {
		return err
	}
	bar := newProgress(t.stderr, r.Info().Ticks())
	defer bar.clear()
	return game.addKeyframes(w, r, every, func(tick kernel.Tick) {
		bar.update(int64(tick-r.Start()), func() string { return fmt.Sprintf("tick %d", tick) })
	})
}

func (g GameOf[S, I]) addKeyframes(w io.Writer, r *replays.Replay, every time.Duration, onTick func(kernel.Tick)) error {
	return replays.AddKeyframes(w, g.watched(onTick), r, every)
}

// rewrite makes the job's file from the replay at a path, and then describes that file.
func (t *tool) rewrite(ctx context.Context, path string, job rewriteJob, write func(io.Writer, *replays.Replay) error) error {
	if job.out == "" || job.out == "-" {
		return usageErrorf("name the file for the copy with --out")
	}
	if err := checkNotInput("out", job.out, path); err != nil {
		return err
	}
	err := withReplay(ctx, path, func(r *replays.Replay) error {
		return t.writeOutput(ctx, job.out, job.force, func(w io.Writer) error { return write(w, r) })
	})
	if err != nil {
		return aboutFile(path, err)
	}
	res := rewriteResult{File: job.out}
	if err := withFile(ctx, job.out, replayFile, res.describe); err != nil {
		return aboutFile(job.out, err)
	}
	return t.print(res)
}

func (r *rewriteResult) describe(file *io.SectionReader) error {
	replay, err := openReplay(file)
	if err != nil {
		return err
	}
	view, err := replayview.Of(replay)
	if err != nil {
		return err
	}
	info := replay.Info()
	*r = rewriteResult{File: r.File, Format: info.Format, Ticks: info.Ticks(), Cut: info.Cut, Bytes: file.Size()}
	r.Keyframes, r.KeyframeBytes, _ = view.Keyframes()
	return nil
}
