package replays

import (
	"fmt"

	"github.com/isotick/isotick/internal/replayfile"
	"github.com/isotick/isotick/kernel"
)

// maxRepairs bounds Info.Repairs, so that memory does not grow with the file.
const maxRepairs = 1000

// scanner fills in a Replay, and checks the order of its chunks so that a player can rely on it.
type scanner struct {
	*replayfile.File
	info     *Info
	offset   int64 // of the next chunk
	file     *replayfile.Reader
	ticks    replayfile.TickDecoder
	keyframe replayfile.Label // the piece that is expected next
	began    int64            // the offset of that keyframe
	faults   int64
	repair   bool // ticks holds a repaired tick, whose keyframe is not yet whole
	closed   bool
}

func (s *scanner) next() error {
	if s.closed {
		return replayfile.Damage("it lies past the end of the recording")
	}
	c, err := s.file.Read(s.offset)
	if err != nil {
		return err
	}
	if (c.Kind == replayfile.KindHeader) != (c.Offset == replayfile.FirstChunk) || s.repair && c.Kind != replayfile.KindKeyframe {
		return replayfile.ErrOrder
	}
	switch c.Kind {
	case replayfile.KindHeader:
		err = s.readHeader(c)
	case replayfile.KindKeyframe:
		err = s.readKeyframe(c)
	case replayfile.KindTicks, replayfile.KindRepair:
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
		if s.offset = c.Next; !s.repair {
			s.Size = c.Next
		}
	}
	return err
}

func (s *scanner) readHeader(c replayfile.Chunk) error {
	payload, err := s.file.Payload(c)
	if err != nil {
		return err
	}
	h, err := replayfile.ParseHeader(payload)
	s.Header = h
	*s.info = Info{
		Format: replayfile.Format, Game: h.Game, Version: h.Version, TickRate: h.TickRate, Match: h.Match,
		MatchID: h.MatchID, Mode: h.Mode, Self: h.Self, Owners: h.Owners,
		Start: kernel.Tick(c.Tick), End: kernel.Tick(c.Tick), Hash: h.Hash, Ended: h.Ended,
	}
	return err
}

func (s *scanner) readKeyframe(c replayfile.Chunk) error {
	k := &s.keyframe
	if k.Part == k.Count {
		if s.Index.Count > 0 && c.Tick <= k.Tick {
			return replayfile.ErrOrder
		}
		*k, s.began = replayfile.Label{Kind: c.Kind, Tick: int64(s.info.End), Count: c.Count}, c.Offset
		if s.repair {
			k.Tick++
		}
	}
	switch {
	case c.Label != *k:
		return replayfile.ErrOrder
	case c.Count < 1 || c.Count > replayfile.MaxParts || c.Length > replayfile.PartSize:
		return replayfile.Damage("its keyframe has an impossible size")
	}
	if k.Part++; k.Part < k.Count {
		return nil
	}
	s.Index.Add(replayfile.Keyframe{Tick: kernel.Tick(k.Tick), Offset: s.began})
	if s.repair {
		if s.info.RepairCount++; s.info.RepairCount <= maxRepairs {
			s.info.Repairs = append(s.info.Repairs, s.info.End)
		}
		s.repair = false
		s.acceptTicks()
	}
	return nil
}

func (s *scanner) readTicks(c replayfile.Chunk) error {
	if c.Tick != int64(s.info.End) || s.Index.Count == 0 || s.faults > 0 || s.info.Ended {
		return replayfile.ErrOrder
	}
	if int64(c.Length) > s.Header.MaxTicksSize() {
		return replayfile.Damage("it is larger than any ticks of this game")
	}
	payload, err := s.file.Payload(c)
	if err != nil {
		return err
	}
	if c.Count > s.Header.TickRate {
		return replayfile.Damage("it holds more than a second of ticks")
	}
	if err := s.ticks.Reset(&s.Header, c.Count, payload); err != nil {
		return err
	}
	if s.repair = c.Kind == replayfile.KindRepair; !s.repair {
		s.acceptTicks()
	} else if c.Count != 1 || s.keyframe.Part != s.keyframe.Count {
		return replayfile.ErrOrder
	}
	return nil
}

func (s *scanner) acceptTicks() {
	s.info.End += kernel.Tick(s.ticks.Left())
	s.info.Hash, s.info.Ended = s.ticks.LastHash, s.ticks.Ended
}

func (s *scanner) readFault(c replayfile.Chunk) error {
	if c.Tick != int64(s.info.End)+s.faults {
		return replayfile.ErrOrder
	}
	payload, err := s.file.Payload(c)
	if err != nil {
		return err
	}
	f, err := replayfile.ParseFault(&s.Header, payload)
	s.faults++
	if f.Message != "" {
		s.info.Fault = &Fault{Tick: kernel.Tick(c.Tick), Message: f.Message}
	}
	return err
}
