package replays

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/kernel"
)

// Summary is the part of an [Info] that a list of replays shows.
type Summary struct {
	Game     string
	Version  string
	TickRate int
	Match    kernel.Match
	Mode     string

	Start, End kernel.Tick
	Cut        bool
	Listing    Listing
}

// Duration returns the time that the ticks take to play.
func (s Summary) Duration() time.Duration { return durationOf(s.End-s.Start, s.TickRate) }

// Peek reads a replay's summary, much faster than [Open] does. Of a recording that was closed it reads only the two ends, whatever
// its length. Of one that was cut it also reads the start of each chunk.
//
// It does not check what it skips, so Open may still refuse the file. It keeps no hold on r.
func Peek(r io.ReaderAt, size int64) (Summary, error) {
	if r == nil || size < 0 {
		return Summary{}, fmt.Errorf("replays: Peek needs a reader and its size, and got %T and %d", r, size)
	}
	p := peeker{file: replayfile.NewReader(r, size), size: size}
	err := p.readHeader()
	if errors.Is(err, replayfile.ErrCut) {
		return Summary{}, cutBefore(size, "header")
	}
	if err == nil && !p.readTail() {
		err = p.skim()
	}
	if err != nil {
		return Summary{}, locate(err, p.file.Offset(), p.summary.End)
	}
	return p.summary, nil
}

// peeker fills in a Summary.
type peeker struct {
	file    *replayfile.Reader
	size    int64
	header  replayfile.Header
	next    int64 // the offset of the first unread chunk
	summary Summary

	listingAt int64 // the offset of the last listing so far, or 0
	repairing bool  // a repaired tick waits for its keyframe
}

func (p *peeker) readHeader() error {
	format, err := p.file.Format()
	if err != nil {
		return err
	}
	c, err := p.file.Read(replayfile.FirstChunk)
	if err != nil {
		return err
	}
	if c.Kind != replayfile.KindHeader {
		return replayfile.ErrOrder
	}
	payload, err := p.file.Payload(c)
	if err != nil {
		return err
	}
	p.header, err = replayfile.ParseHeader(format, payload)
	h, start := &p.header, kernel.Tick(c.Tick)
	p.summary = Summary{Game: h.Game, Version: h.Version, TickRate: h.TickRate, Match: h.Match, Mode: h.Mode, Start: start, End: start}
	p.next = c.Next
	return err
}

// readTail reports whether the end of the file has completed the summary.
func (p *peeker) readTail() bool {
	end, listing, closed := p.file.Tail(&p.header)
	if !closed || kernel.Tick(end) < p.summary.Start {
		return false
	}
	p.summary.End = kernel.Tick(end)
	p.summary.Listing = Listing(listing)
	return true
}

// skim completes the summary from the labels of all the whole chunks.
func (p *peeker) skim() error {
	p.summary.Cut = true
	for p.next < p.size {
		c, err := p.file.Skim(p.next)
		if errors.Is(err, replayfile.ErrCut) {
			break
		}
		if err != nil {
			return err
		}
		p.pass(c)
	}
	if p.listingAt == 0 {
		return nil
	}
	c, err := p.file.Read(p.listingAt)
	if err != nil {
		return err
	}
	listing, err := replayfile.ReadListing(&p.header, p.file, c)
	p.summary.Listing = Listing(listing)
	return err
}

func (p *peeker) pass(c replayfile.Chunk) {
	p.next = c.Next
	switch c.Kind {
	case replayfile.KindTicks:
		p.summary.End += kernel.Tick(min(c.Count, p.header.TickRate))
	case replayfile.KindRepair:
		p.repairing = true
	case replayfile.KindKeyframe:
		if p.repairing && c.Part+1 == c.Count {
			p.repairing = false
			p.summary.End++
		}
	case replayfile.KindListing:
		p.listingAt = c.Offset
	case replayfile.KindClose:
		p.summary.Cut = false
	}
}
