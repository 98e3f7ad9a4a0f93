package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress shows how far a long job has come: as a bar on a terminal, and elsewhere as a line for each tenth of
// the job, at most one a second, so that a log stays short.
type progress struct {
	out         io.Writer
	bar         *progressbar.ProgressBar // nil unless out is a terminal
	total, next int64
	shown       time.Time
}

// A job whose total is unknownTotal has no percentage to show, so it prints a line every unknownEvery, even on a terminal.
const (
	unknownTotal = -1
	unknownEvery = 5 * time.Second
)

func newProgress(out io.Writer, total int64) *progress {
	if total == unknownTotal {
		return &progress{out: out, total: total, shown: time.Now()}
	}
	p := &progress{out: out, total: max(total, 1), shown: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		p.bar = progressbar.NewOptions64(p.total,
			progressbar.OptionSetWriter(out),
			progressbar.OptionSetWidth(16),
			progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetElapsedTime(false),
			progressbar.OptionShowDescriptionAtLineEnd(),
			progressbar.OptionClearOnFinish(),
		)
	}
	return p
}

// update calls status only when it is time to show something. A failure to draw does not stop the job.
func (p *progress) update(done int64, status func() string) {
	switch since := time.Since(p.shown); {
	case p.total == unknownTotal:
		if since < unknownEvery {
			return
		}
		p.note(status())
	case p.bar != nil && since >= time.Second/10:
		p.bar.Describe(printable(status()))
		_ = p.bar.Set64(min(done, p.total))
	case p.bar == nil && since >= time.Second && done >= p.next:
		_, _ = fmt.Fprintf(p.out, "%3d%%  %s\n", 100*done/p.total, printable(status()))
		p.next = (10*done/p.total + 1) * p.total / 10
	default:
		return
	}
	p.shown = time.Now()
}

// note prints a line that the bar does not overwrite.
func (p *progress) note(line string) {
	p.clear()
	_, _ = fmt.Fprintln(p.out, printable(line))
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
