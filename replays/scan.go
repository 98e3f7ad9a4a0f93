package replays

import (
	"fmt"

	"github.com/isotick/isotick/internal/replayfile"
	"github.com/isotick/isotick/kernel"
)

// maxParts leaves room for a snapshot's header beside the largest state.
const maxParts = (kernel.MaxStateSize+kernel.MaxOptionsSize)/replayfile.PartSize + 1

const errOrder = replayfile.Damage("it is out of order")

// scanner fills in a Replay, and checks the order of its chunks so that a player can rely on it.
type scanner struct {
	*Replay
	file     *replayfile.Reader
	ticks    replayfile.TickDecoder
	keyframe replayfile.Label // the piece that is expected next
	began    int64            // the offset of that keyframe
	faults   int64
	closed   bool
}

func (s *scanner) next() error {
	if s.closed {
		return replayfile.Damage("it lies past the end of the recording")
	}
	c, err := s.file.Read(s.size)
	if err != nil {
		return err
	}
	if (c.Kind == replayfile.KindHeader) != (c.Offset == replayfile.FirstChunk) {
		return errOrder
	}
	switch c.Kind {
	case replayfile.KindHeader:
		err = s.readHeader(c)
	case replayfile.KindKeyframe:
		err = s.readKeyframe(c)
	case replayfile.KindTicks:
		err = s.readTicks(c)
	case replayfile.KindFault:
		err = s.readFault(c)
	case replayfile.KindClose:
		s.closed = true
	default:
		if !c.Kind.Skippable() {
			err = fmt.Errorf("the chunk at byte %d is of kind %q, which this build does not know; open the file with the build that recorded it",
				c.Offset, rune(c.Kind))
		}
	}
	if err == nil {
		s.size = c.Next
	}
	return err
}

func (s *scanner) readHeader(c replayfile.Chunk) error {
	payload, err := s.file.Payload(c)
	if err != nil {
		return err
	}
	h, err := replayfile.ParseHeader(payload)
	s.header = h
	s.info = Info{
		Format: replayfile.Format, Game: h.Game, Version: h.Version, TickRate: h.TickRate, Match: h.Match,
		MatchID: h.MatchID, Mode: h.Mode, Self: h.Self, Owners: h.Owners,
		Start: kernel.Tick(c.Tick), End: kernel.Tick(c.Tick), Hash: h.Hash, Ended: h.Ended,
	}
	return err
}

func (s *scanner) readKeyframe(c replayfile.Chunk) error {
	k := &s.keyframe
	if k.Part == k.Count {
		if s.index.count > 0 && c.Tick <= k.Tick {
			return errOrder
		}
		*k, s.began = replayfile.Label{Kind: c.Kind, Tick: int64(s.info.End), Count: c.Count}, c.Offset
	}
	switch {
	case c.Label != *k:
		return errOrder
	case c.Count < 1 || c.Count > maxParts || c.Length > replayfile.PartSize:
		return replayfile.Damage("its keyframe has an impossible size")
	}
	if k.Part++; k.Part == k.Count {
		s.index.add(keyframe{tick: kernel.Tick(k.Tick), offset: s.began})
	}
	return nil
}

func (s *scanner) readTicks(c replayfile.Chunk) error {
	if c.Tick != int64(s.info.End) || s.index.count == 0 || s.faults > 0 || s.info.Ended {
		return errOrder
	}
	payload, err := s.file.Payload(c)
	if err != nil {
		return err
	}
	if c.Count > s.header.TickRate {
		return replayfile.Damage("it holds more than a second of ticks")
	}
	if err := s.ticks.Reset(&s.header, c.Count, payload); err != nil {
		return err
	}
	s.info.End += kernel.Tick(c.Count)
	s.info.Hash, s.info.Ended = s.ticks.LastHash, s.ticks.Ended
	return nil
}

func (s *scanner) readFault(c replayfile.Chunk) error {
	if c.Tick != int64(s.info.End)+s.faults {
		return errOrder
	}
	payload, err := s.file.Payload(c)
	if err != nil {
		return err
	}
	f, err := replayfile.ParseFault(&s.header, payload)
	s.faults++
	if f.Message != "" {
		s.info.Fault = &Fault{Tick: kernel.Tick(c.Tick), Message: f.Message}
	}
	return err
}
