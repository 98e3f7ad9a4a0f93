//go:build !js

package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/isotick/isotick/examples/play/internal/words"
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

// watchLast shows the last match.
func (a *app) watchLast() error {
	path, err := lastMatch(a.settings.Record)
	if err != nil {
		return words.Explain(err, "This computer has no folder for replays.")
	}
	return a.watch(path)
}

// watch shows the replay in a file.
func (a *app) watch(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		err = fmt.Errorf("no replay to watch: %w; play a match first, or name a file with --replay", err)
		return words.Explain(err, noReplay)
	}
	if err := a.openReplayFile(path, info); err != nil {
		return words.Explain(fmt.Errorf("%s: %w", path, err), badReplay)
	}
	return nil
}

func (a *app) openReplayFile(path string, info fs.FileInfo) error {
	if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file; name a .replay file")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	err = a.openReplay(file, info.Size(), file)
	if err != nil {
		_ = file.Close() // it was only read
	}
	return err
}
