package simtest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/format/replaydir"
	"github.com/isotick/isotick/internal/proptest/retest"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

const recordVariable = "ISOTICK_RECORD"

// Golden is New(g).Golden(t, path).
func Golden[S, I any](t testing.TB, g kernel.Game[S, I], path string) {
	t.Helper()
	New(g).Golden(t, path)
}

// Golden verifies a committed replay, or every .replay file beneath a folder, and fails the test with the first tick
// that differs in each. A missing replay and a folder with none are failures too.
//
// With ISOTICK_RECORD=1 in the environment it records what is missing: a minute of the match, or Suite.Ticks, played by the bot
// or with generated inputs. A path that does not end in .replay is a folder, and gets one replay named after the game.
// It never overwrites a file, so to accept a change of rules, delete the replay first.
func (s *Suite[S, I]) Golden(t testing.TB, path string) {
	t.Helper()
	if retest.IsChild() {
		return // playing a replay would fill the caches that the process was started to keep empty
	}
	files, err := replayFiles(path)
	if err != nil {
		t.Fatalf("simtest: %v", err)
	}
	if len(files) == 0 {
		if os.Getenv(recordVariable) != "1" {
			t.Fatalf("simtest: there is no golden replay at %s; run the test with %s=1 to record one, and commit it", path, recordVariable)
		}
		if !replaydir.HasExtension(path) {
			path = filepath.Join(path, goldenName(s.game.Name))
		}
		if err := s.recordGolden(path); err != nil {
			t.Fatalf("simtest: recording %s: %v", path, err)
		}
		t.Logf("simtest: recorded %s; commit it", path)
		files = []string{path}
	}
	for _, file := range files {
		if err := verifyGolden(s.game, file); err != nil {
			t.Errorf("simtest: %s: %v", file, err)
		}
	}
}

// replayFiles lists the replays at path, which need not exist.
func replayFiles(path string) (files []string, err error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.IsDir():
		return []string{path}, nil
	}
	err = replaydir.Walk(path, func(file string, err error) error {
		if err == nil {
			files = append(files, file)
		}
		return err
	})
	return files, err
}

func goldenName(game string) string {
	return strings.Map(func(r rune) rune {
		if r <= ' ' || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '-'
		}
		return r
	}, game) + replaydir.Extension
}

func verifyGolden[S, I any](g kernel.Game[S, I], file string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	r, err := replays.Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	if err := replays.Verify(g, r); err != nil {
		if p, ok := errors.AsType[*replays.PanicError](err); ok {
			return fmt.Errorf("%w\n%s", err, p.Stack)
		}
		return fmt.Errorf("%w\nif the change is meant, delete the file and run the test with %s=1", err, recordVariable)
	}
	// Verify passes what is left of a file that lost its end, which would quietly guard less than it did.
	if info := r.Info(); info.Cut && info.Fault == nil {
		return fmt.Errorf("the replay is cut short after %d ticks; restore it, or close the session that records it", info.Ticks())
	}
	return nil
}

func (s *Suite[S, I]) recordGolden(path string) error {
	data, err := s.playGolden()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	err = errors.Join(err, f.Close())
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// playGolden returns the replay of one match in which every seat stays present.
func (s *Suite[S, I]) playGolden() (replay []byte, err error) {
	seed, _, err := environment(s.Seed)
	if err != nil {
		return nil, err
	}
	c, err := newChecker(s, seed)
	if err != nil {
		return nil, err
	}
	// At this index the bots play if there are any, and otherwise each seat has mixed inputs of its own.
	const index = 3
	p := plan{cast: castFor(index), index: index, length: cmp.Or(s.Ticks, 60*s.game.TickRate), allowed: math.MaxInt64}
	t, err := c.newMatch(seed, p, false)
	if err != nil {
		return nil, err
	}
	t.source = t.players()
	if err := t.run(); err != nil {
		if f, ok := errors.AsType[*Failure](err); ok {
			return nil, fmt.Errorf("the match fails %q at tick %d: %s; run Check for the details", f.Property, t.first+int(f.Tick), f.Detail)
		}
		return nil, err
	}
	var b bytes.Buffer
	err = c.record(&b, t.script)
	return b.Bytes(), err
}
