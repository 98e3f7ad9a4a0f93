package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/isotick/isotick/replays"
)

// A recording goes to a temporary file first, so that only a complete replay replaces the last one, even with two windows.
type recording struct {
	file *os.File
	path string
}

// lastMatch returns the file that --record names, or the default.
func lastMatch(path string) (string, error) {
	if path != "" {
		return path, nil
	}
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "isotick", "last.replay"), err
}

// record starts a recording. It returns nil if there is nowhere to write, and the match is then played unrecorded.
func record(path string) *recording {
	path, err := lastMatch(path)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o750)
	}
	var file *os.File
	if err == nil {
		file, err = os.CreateTemp(filepath.Dir(path), "unfinished-*.replay")
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "play: the match is not recorded: %v; name another file with --record\n", err)
		return nil
	}
	return &recording{file, path}
}

// writer returns what a session records to, which is nil for a match that is not recorded.
func (r *recording) writer() io.Writer {
	if r == nil {
		return nil
	}
	return r.file
}

func (r *recording) finish(keep bool) {
	if r == nil {
		return
	}
	err := r.file.Close()
	if !keep {
		err = os.Remove(r.file.Name())
	} else if err == nil {
		err = os.Rename(r.file.Name(), r.path)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "play: the replay stays in %s: %v\n", r.file.Name(), err)
	}
}

// A lister is a session, which keeps a listing in its replay.
type lister interface {
	Listing() replays.Listing
	SetListing(l replays.Listing) error
}

func list(match lister, names []string, date time.Time) {
	logError(match.SetListing(replays.Listing{Names: names, Date: date}))
}

func listResult(match lister, result string) {
	listing := match.Listing()
	listing.Result = result
	logError(match.SetListing(listing))
}
