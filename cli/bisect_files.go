package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/replays"
)

// loadEvidence makes one capture from the files, with notes on how. A file's content decides its kind, not its name.
func (t *tool) loadEvidence(ctx context.Context, paths []string) (c *desync.Capture, notes []string, err error) {
	var captures []*desync.Capture
	for _, path := range paths {
		c, err := loadCapture(ctx, path)
		if err == nil {
			captures = append(captures, c)
		} else if !errors.Is(err, errIsReplay) {
			return nil, nil, err
		}
	}
	switch {
	case len(paths) == 2 && sameFile(paths[0], paths[1]):
		return nil, nil, fmt.Errorf("%s is named twice; name the files of two peers", oneLine(paths[0]))
	case len(paths) == 1 && len(captures) == 1:
		return captures[0], nil, nil
	case len(paths) == 1:
		return nil, nil, fmt.Errorf("%s is a replay, and it takes two; add another peer's, or check this one with replay verify", oneLine(paths[0]))
	case len(captures) == 1:
		return nil, nil, errors.New("one file is a capture and the other a replay; name the capture alone")
	case len(captures) == 2:
		i, err := moreComplete(capture.Of(captures[0]), capture.Of(captures[1]))
		if err != nil {
			return nil, nil, fmt.Errorf("%s and %s %w; bisect each alone", oneLine(paths[0]), oneLine(paths[1]), err)
		}
		return captures[i], []string{fmt.Sprintf("this report is from %s, which holds at least as much as %s", paths[i], paths[1-i])}, nil
	}
	c, err = t.compareReplays(ctx, paths[0], paths[1])
	return c, nil, err
}

var errIsReplay = errors.New("it is a replay")

func loadCapture(ctx context.Context, path string) (c *desync.Capture, err error) {
	err = withFile(ctx, path, evidenceFile, func(file *io.SectionReader) (err error) {
		if isCapture(file) {
			c, err = desync.ReadCapture(file)
			return err
		}
		if _, err := replays.Open(file, file.Size()); err != nil {
			return fmt.Errorf("it is not a capture, and it does not open as a replay: %w", err)
		}
		return errIsReplay
	})
	return c, aboutFile(path, err)
}

// moreComplete returns which of two captures of one desync holds more: 0 or 1.
func moreComplete(a, b *capture.Contents) (int, error) {
	sameGame := a.Game == b.Game && a.Version == b.Version
	if !sameGame || a.MatchID != b.MatchID || !slices.Equal(a.Owners, b.Owners) {
		return 0, errors.New("are of different matches")
	}
	if a.Last < b.Tick || b.Last < a.Tick {
		return 0, fmt.Errorf("are of different desyncs, on ticks %d and %d", a.Tick, b.Tick)
	}
	// Many games leave MatchID at zero, so also check that each peer has the same hashes in both captures.
	for _, mine := range a.Sides {
		for _, theirs := range b.Sides {
			p, known := mine.Point(a.Tick)
			q, alsoKnown := theirs.Point(a.Tick)
			bothKnown := mine.Peer == theirs.Peer && known && alsoKnown
			if bothKnown && p != q {
				return 0, errors.New("are of different matches")
			}
		}
	}
	if slices.Compare(completeness(b), completeness(a)) > 0 {
		return 1, nil
	}
	return 0, nil
}

// completeness scores a capture, most important first: how exact its tick is, how many states it holds, and how little it lacks.
func completeness(c *capture.Contents) []int64 {
	var states int64
	for _, side := range c.Sides {
		if len(side.State) > 0 {
			states++
		}
	}
	return []int64{c.Tick - c.Last, states, -int64(len(c.Lacks))}
}
