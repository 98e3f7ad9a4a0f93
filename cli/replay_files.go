package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/isotick/isotick/peer"
)

// replayFiles are the replays of one match, by peer. They are written under their final names, since a replay that
// a crash cuts short is still readable.
type replayFiles []*os.File

// createReplays makes GAME-N-peerK.replay in dir for each peer, with the first N that overwrites nothing.
func createReplays(dir, game string, peers ...peer.ID) (replayFiles, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("cannot make the folder for replays: %w; choose another with --out", err)
	}
	for run := 1; ; run++ {
		prefix := filepath.Join(dir, fmt.Sprintf("%s-%d", fileName(game), run))
		files, err := createRun(prefix, peers)
		if err == nil {
			return files, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("cannot write a replay: %w; choose another folder with --out", err)
		}
	}
}

// checkReplayFolder makes dir, and says whether createReplays will work in it.
func checkReplayFolder(dir, game string) error {
	files, err := createReplays(dir, game, peer.None)
	files.discard()
	return err
}

func createRun(prefix string, peers []peer.ID) (replayFiles, error) {
	var files replayFiles
	for _, id := range peers {
		f, err := os.OpenFile(fmt.Sprintf("%s-peer%d.replay", prefix, id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			files.discard()
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// fileName turns a game's name, which may hold anything, into part of a file's.
func fileName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, name)
}

func (files replayFiles) close() error {
	var err error
	for _, f := range files {
		err = errors.Join(err, f.Close())
	}
	return err
}

// discard removes the files after a failure. Its own errors are ignored, because that failure is the one to report.
func (files replayFiles) discard() {
	for _, f := range files {
		_ = f.Close()
		_ = os.Remove(f.Name())
	}
}
