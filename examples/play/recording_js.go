package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/isotick/isotick/examples/play/internal/words"
)

// longestRecording bounds the memory that a match's replay takes.
const longestRecording = 64 << 20

// lastReplay is the last match that this tab has played, or nil.
var lastReplay []byte

var errNoReplay = words.Explain(errors.New("no match has been played since the page was loaded"), noReplay)

// A recording stays in memory, since a page has no files.
type recording struct {
	data    []byte
	tooLong bool
}

func record(string) *recording { return &recording{} }

// writer returns what a session records to.
func (r *recording) writer() io.Writer { return r }

// Write never fails, so that the match goes on when its recording is given up.
func (r *recording) Write(p []byte) (int, error) {
	r.tooLong = r.tooLong || len(r.data)+len(p) > longestRecording
	if r.tooLong {
		r.data = nil
	} else {
		r.data = append(r.data, p...)
	}
	return len(p), nil
}

func (r *recording) finish(keep bool) {
	switch {
	case r == nil || !keep:
	case r.tooLong:
		logError(fmt.Errorf("the replay is not kept: a tab holds up to %d MiB of one", longestRecording>>20))
	default:
		lastReplay = r.data
	}
}

// watchLast shows the last match.
func (a *app) watchLast() error {
	if lastReplay == nil {
		return errNoReplay
	}
	err := a.openReplay(bytes.NewReader(lastReplay), int64(len(lastReplay)), io.NopCloser(nil))
	return words.Explain(err, badReplay)
}

// watch is never asked for a file, because a link cannot name one.
func (a *app) watch(path string) error {
	return fmt.Errorf("%s: a page cannot open files; watch it with the desktop client", path)
}
