package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/internal/format/crosscheck"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replays"
)

// maxCompared bounds the files that are open at once.
const maxCompared = 1000

func (t *tool) compareCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "compare FILE|FOLDER...",
		Short: "Check that several players' replays of one match agree",
		Long: `Check that replays of one match agree on its settings, inputs, presence, hashes
and ending, over the ticks that they share. This needs none of the game's code,
and re-runs nothing. To re-run a replay, use 'replay verify --strict'.

The exit code is 0 if all agree, 1 if any two differ, and otherwise 125 if any
could not be read or shares no tick with another.`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			files := findReplays(cmd.Context(), paths)
			unreadable := len(files) == 1 && files[0].err != nil
			tooFew := len(files) < 2 && !unreadable
			if tooFew || len(files) > maxCompared {
				return usageErrorf("name 2 to %d different replays of one match, or a folder of them, not %d", maxCompared, len(files))
			}
			return t.compare(cmd.Context(), files)
		},
	}
}

type compareResult struct {
	OK      bool             `json:"ok"`
	Replays []comparedReplay `json:"replays"`
	Spans   []comparedSpan   `json:"spans"`
}

type comparedReplay struct {
	File         string            `json:"file"`
	Verdict      verdict           `json:"verdict"`
	Peer         peer.ID           `json:"peer"`
	Start        kernel.Tick       `json:"start"`
	End          kernel.Tick       `json:"end"`
	Shared       int64             `json:"shared"`
	Ended        bool              `json:"ended"`
	Cut          bool              `json:"cut"`
	Hash         string            `json:"hash,omitempty"`
	DroppedAt    *kernel.Tick      `json:"droppedAt,omitempty"`
	SupersededAt *kernel.Tick      `json:"supersededAt,omitempty"`
	Difference   *replayDifference `json:"difference,omitempty"`
	Error        string            `json:"error,omitempty"`
}

type replayDifference struct {
	What      crosscheck.Topic `json:"what"`
	Tick      *kernel.Tick     `json:"tick,omitempty"`
	Seat      *int             `json:"seat,omitempty"`
	Says      string           `json:"says"`
	OthersSay string           `json:"othersSay"`
	Others    []string         `json:"others"`
}

type comparedSpan struct {
	Start     kernel.Tick `json:"start"`
	End       kernel.Tick `json:"end"`
	Witnesses int         `json:"witnesses"`
}

func (t *tool) compare(ctx context.Context, files []verifyJob) error {
	var res compareResult
	withReplays(ctx, files, nil, func(opened []*replays.Replay) { res = compareOpened(files, opened) })
	if err := ctx.Err(); err != nil {
		return err
	}
	count := map[verdict]int{}
	for _, r := range res.Replays {
		count[r.Verdict]++
	}
	res.OK = count[agrees] == len(files)
	if err := t.print(res); err != nil || res.OK {
		return err
	}
	if bad := count[differs] + count[disputed]; bad > 0 {
		return fmt.Errorf("%d of %d replays are contradicted by another", bad, len(files))
	}
	return exitError{fmt.Errorf("%d of %d replays could not be compared", count[unchecked], len(files)), exitUnchecked}
}

// withReplays opens the files that follow those in opened, for the length of a call. A file that does not open gets an
// error, and a nil replay.
func withReplays(ctx context.Context, files []verifyJob, opened []*replays.Replay, use func([]*replays.Replay)) {
	if len(opened) == len(files) {
		use(opened)
		return
	}
	file := &files[len(opened)]
	if file.err == nil {
		file.err = withReplay(ctx, file.path, func(r *replays.Replay) error {
			withReplays(ctx, files, append(opened, r), use)
			return nil
		})
	}
	if file.err != nil {
		withReplays(ctx, files, append(opened, nil), use)
	}
}

func compareOpened(files []verifyJob, opened []*replays.Replay) compareResult {
	res := compareResult{Replays: make([]comparedReplay, len(files)), Spans: []comparedSpan{}}
	var readable []*replays.Replay
	var rows []*comparedReplay // of the readable
	for i, file := range files {
		res.Replays[i].File = file.path
		if file.err != nil {
			res.Replays[i].Verdict = unchecked
			res.Replays[i].Error = withoutPath(file.err).Error()
			continue
		}
		readable = append(readable, opened[i])
		rows = append(rows, &res.Replays[i])
	}
	report := crosscheck.Compare(readable)
	for i, finding := range report.Findings {
		rows[i].describe(readable[i].Info(), finding, rows)
	}
	for _, span := range report.Spans {
		res.Spans = append(res.Spans, comparedSpan(span))
	}
	return res
}

func (r *comparedReplay) describe(info replays.Info, f crosscheck.Finding, all []*comparedReplay) {
	*r = comparedReplay{
		File: r.File, Verdict: agrees, Peer: info.Self, Start: info.Start, End: info.End, Shared: f.Shared,
		Ended: info.Ended, Cut: info.Cut, Hash: hashText(info.Hash), DroppedAt: onlyIf(f.Dropped, f.Until),
		SupersededAt: onlyIf(f.Superseded, f.Until),
	}
	if f.Err != nil {
		r.Verdict = unchecked
		r.Error = f.Err.Error()
	}
	d := f.Difference
	if d == nil {
		return
	}
	r.Verdict = differs
	if d.Tied {
		r.Verdict = disputed
	}
	r.Difference = &replayDifference{What: d.Topic, Tick: d.Tick, Seat: d.Seat, Says: d.Says, OthersSay: d.OthersSay}
	for _, other := range d.Others {
		r.Difference.Others = append(r.Difference.Others, all[other].File)
	}
}

func (res compareResult) text() string {
	var b strings.Builder
	for _, r := range res.Replays {
		b.WriteString(oneLine(r.File))
		if r.Peer != peer.None {
			fmt.Fprintf(&b, " (peer %d)", r.Peer)
		}
		fmt.Fprintf(&b, ": %s: %s\n", r.Verdict, r.summary())
	}
	for _, span := range res.Spans {
		switch span.Witnesses {
		case 0:
			fmt.Fprintf(&b, "no replay vouches for ticks %d to %d\n", span.Start, span.End-1)
		case 1:
			fmt.Fprintf(&b, "only one peer vouches for ticks %d to %d\n", span.Start, span.End-1)
		}
	}
	return b.String()
}

func (r comparedReplay) summary() string {
	if r.Difference != nil {
		return r.Difference.text()
	}
	if r.Error != "" {
		return r.Error
	}
	ending := "it stops before the match ends"
	switch {
	case r.DroppedAt != nil:
		ending = fmt.Sprintf("its player was dropped on tick %d, and the rest is void", *r.DroppedAt)
	case r.SupersededAt != nil:
		ending = fmt.Sprintf("the match went on without it from tick %d, as after the loss of a server, and the rest is void", *r.SupersededAt)
	case r.Ended:
		ending = "the match ends with hash " + r.Hash
	}
	return fmt.Sprintf("ticks %d to %d, of which %d are shared; %s", r.Start, r.End-1, r.Shared, ending)
}

func (d *replayDifference) text() string {
	subject := string(d.What)
	if d.Seat != nil {
		subject += fmt.Sprintf(" of seat %d", *d.Seat)
	}
	if d.Tick != nil {
		subject = fmt.Sprintf("from tick %d, %s", *d.Tick, subject)
	}
	others := oneLine(d.Others[0]) + " has"
	if more := len(d.Others) - 1; more > 0 {
		others = fmt.Sprintf("%s and %d more have", oneLine(d.Others[0]), more)
	}
	return fmt.Sprintf("%s: it has %s, and %s %s", subject, d.Says, others, d.OthersSay)
}
