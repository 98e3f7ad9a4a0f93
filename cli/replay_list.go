package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/isotick/isotick/replays"
)

// listResult is what the info command says of several replays.
type listResult struct {
	Replays []listedReplay `json:"replays"`
}

// listedReplay has a summary or an error.
type listedReplay struct {
	File string `json:"file"`
	*replaySummary
	Error string `json:"error,omitempty"`
}

type replaySummary struct {
	Game    string  `json:"game"`
	Version string  `json:"version"`
	Mode    string  `json:"mode"`
	Seats   int     `json:"seats"`
	Ticks   int64   `json:"ticks"`
	Seconds float64 `json:"seconds"`
	Cut     bool    `json:"cut"`
	listingResult

	length time.Duration
}

// list describes each of some files, and of the replays in some folders, in a row. It reads only a small part of each.
func (t *tool) list(ctx context.Context, paths []string) error {
	var res listResult
	unread := 0
	for _, job := range findReplays(ctx, paths) {
		listed := listedReplay{File: job.path}
		err := job.err
		if err == nil {
			err = withFile(ctx, job.path, replayFile, listed.read)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			listed.Error = aboutFile(job.path, err).Error()
			unread++
		}
		res.Replays = append(res.Replays, listed)
	}
	if err := t.print(res); err != nil || unread == 0 {
		return err
	}
	return fmt.Errorf("%d of %d replays could not be read", unread, len(res.Replays))
}

func (l *listedReplay) read(file *io.SectionReader) error {
	s, err := replays.Peek(file, file.Size())
	if err != nil {
		return err
	}
	l.replaySummary = &replaySummary{
		Game: s.Game, Version: s.Version, Mode: s.Mode, Seats: s.Match.Seats, Ticks: int64(s.End - s.Start),
		Seconds: s.Duration().Seconds(), Cut: s.Cut, listingResult: listingResultOf(s.Listing), length: s.Duration(),
	}
	return nil
}

func (res listResult) text() string {
	var rows, failures strings.Builder
	table := newTable(&rows)
	table.row("file\tgame\tdate (UTC)\tlength\tplayers\tresult")
	for _, l := range res.Replays {
		if l.Error != "" {
			fmt.Fprintln(&failures, oneLine(l.Error))
			continue
		}
		table.row("%s\t%s\t%s\t%s\t%s\t%s", oneLine(l.File), cell(l.Game+" "+l.Version), l.dateText(), l.lengthText(), l.playersText(),
			cell(cmp.Or(l.Result, "-")))
	}
	table.end()
	return rows.String() + failures.String()
}

func (l listedReplay) dateText() string {
	if l.Date.IsZero() {
		return "-"
	}
	return l.Date.Format("2006-01-02 15:04")
}

func (l listedReplay) lengthText() string {
	text := l.length.Round(time.Second).String()
	if l.Cut {
		return text + ", cut"
	}
	return text
}

func (l listedReplay) playersText() string {
	var names []string
	for _, seat := range l.namedSeats() {
		names = append(names, l.Names[seat])
	}
	return cell(cmp.Or(strings.Join(names, ", "), "-"))
}
