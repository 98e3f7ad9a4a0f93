package replays

import (
	"fmt"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/kernel"
)

// maxRepairs bounds Info.Repairs, so that memory does not grow with the file.
const maxRepairs = 1000

// scanner fills in a Replay, and checks the order of its chunks so that a player can rely on it.
type scanner struct {
	*replayfile.File
	info     *Info
	format   int
	offset   int64 // of the next chunk
	file     *replayfile.Reader
	ticks    replayfile.TickDecoder
	keyframe replayfile.Label // the piece that is expected next
	began    int64            // the offset of that keyframe
	stored   int64            // the bytes of its pieces so far
	fresh    replayfile.FreshSeats
	group    int64            // the offset of the last chunk, or of the fresh seats that belong to it
	awaited  replayfile.Label // of the chunk of fresh seats whose ticks must come next, or zero
	faults   int64
	repair   bool // ticks holds a repaired tick, whose keyframe is not yet whole
	closed   bool

	lastMessage kernel.Tick
}

func (s *scanner) next() error {
	if s.closed {
		return replayfile.Damage("it lies past the end of the recording")
	}
	c, err := s.file.Read(s.offset)
	if err != nil {
		return err
	}
	misplacedHeader := (c.Kind == replayfile.KindHeader) != (c.Offset == replayfile.FirstChunk)
	interruptsRepair := s.repair && c.Kind != replayfile.KindKeyframe
	if misplacedHeader || interruptsRepair || !s.followsFresh(c) {
		return replayfile.ErrOrder
	}
	if s.awaited.Kind != replayfile.KindFresh && !s.repair {
		s.group = c.Offset
	}
	s.awaited = replayfile.Label{}
	switch c.Kind {
	case replayfile.KindHeader:
		err = s.readHeader(c)
	case replayfile.KindKeyframe:
		err = s.readKeyframe(c)
	case replayfile.KindTicks, replayfile.KindRepair:
		err = s.readTicks(c)
	case replayfile.KindFault:
		err = s.readFault(c)
	case replayfile.KindFresh:
		s.awaited = c.Label
		err = s.fresh.Read(&s.Header, s.file, c)
	case replayfile.KindListing:
		err = s.readListing(c)
	case replayfile.KindMessages:
		err = s.readMessages(c)
	case replayfile.KindClose:
		s.closed = true
	default:
		if !c.Kind.Skippable() {
			err = fmt.Errorf("the chunk at byte %d is of kind %q, which this build does not know; open the file with the build that recorded it",
				c.Offset, rune(c.Kind))
		}
	}
	if err != nil {
		return err
	}
	s.offset = c.Next
	if !s.repair {
		s.Size = c.Next
	}
	return nil
}

// followsFresh reports whether a chunk holds the ticks that the chunk before it has named fresh seats for, if it has.
func (s *scanner) followsFresh(c replayfile.Chunk) bool {
	switch {
	case s.awaited.Kind != replayfile.KindFresh:
		return true
	case c.Kind == replayfile.KindTicks, c.Kind == replayfile.KindRepair:
		return c.Tick == s.awaited.Tick && c.Count == s.awaited.Count
	case c.Kind == replayfile.KindFault:
		return c.Tick == s.awaited.Tick && s.awaited.Count == 1
	}
	return false
}

func (s *scanner) readHeader(c replayfile.Chunk) error {
	payload, err := s.file.Payload(c)
	if err != nil {
		return err
	}
	h, err := replayfile.ParseHeader(s.format, payload)
	s.Header = h
	*s.info = Info{
		Format: s.format, Game: h.Game, Version: h.Version, TickRate: h.TickRate, Match: h.Match,
		MatchID: h.MatchID, Mode: h.Mode, Self: h.Self, Owners: h.Owners, FromInit: h.Fresh && c.Tick == 0,
		Start: kernel.Tick(c.Tick), End: kernel.Tick(c.Tick), Hash: h.Hash, Ended: h.Ended,
	}
	if err != nil || !h.Bare {
		return err
	}
	if !h.CanBeBare(c.Tick) {
		return replayfile.Damage("it has no first keyframe, and does not begin from Init")
	}
	s.Index.Add(replayfile.Position{Offset: c.Next})
	return nil
}

func (s *scanner) readKeyframe(c replayfile.Chunk) error {
	k := &s.keyframe
	if k.Part == k.Count {
		if s.Index.Count > 0 && c.Tick <= int64(s.Index.Last.Tick) {
			return replayfile.ErrOrder
		}
		*k = replayfile.Label{Kind: c.Kind, Tick: int64(s.info.End), Count: c.Count}
		s.began = c.Offset
		s.stored = 0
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
	k.Part++
	s.stored += c.Next - c.Offset
	if k.Part < k.Count {
		return nil
	}
	s.Index.Add(replayfile.Position{Tick: kernel.Tick(k.Tick), Offset: s.began})
	s.Keyframes++
	s.KeyframeBytes += s.stored
	if s.repair {
		s.info.RepairCount++
		if s.info.RepairCount <= maxRepairs {
			s.info.Repairs = append(s.info.Repairs, s.info.End)
		}
		s.repair = false
		s.acceptTicks()
	}
	return nil
}

func (s *scanner) readTicks(c replayfile.Chunk) error {
	inPlay := s.Index.Count > 0 && s.faults == 0 && !s.info.Ended
	if !inPlay || c.Tick != int64(s.info.End) {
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
	s.repair = c.Kind == replayfile.KindRepair
	if !s.repair {
		s.acceptTicks()
		return nil
	}
	if c.Count != 1 || s.keyframe.Part != s.keyframe.Count {
		return replayfile.ErrOrder
	}
	return nil
}

func (s *scanner) acceptTicks() {
	s.Ticks.Add(replayfile.Position{Tick: s.info.End, Offset: s.group})
	s.info.End += kernel.Tick(s.ticks.Left())
	s.info.Hash, s.info.Ended = s.ticks.LastHash, s.ticks.Ended
}

func (s *scanner) readListing(c replayfile.Chunk) error {
	listing, err := replayfile.ReadListing(&s.Header, s.file, c)
	s.info.Listing = Listing(listing)
	return err
}

func (s *scanner) readMessages(c replayfile.Chunk) (err error) {
	first := kernel.Tick(c.Tick)
	if first < max(s.lastMessage, s.info.End) {
		return replayfile.ErrOrder
	}
	s.lastMessage, err = replayfile.CheckMessages(&s.Header, s.file, c)
	s.Messages.Add(replayfile.Position{Tick: first, Offset: c.Offset})
	s.info.MessageCount += int64(c.Count)
	s.info.MessagesLeftOut += int64(c.Part)
	return err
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
