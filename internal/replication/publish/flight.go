package publish

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/pagefeed"
)

// flight is a packet that has not been acknowledged, with the samples that become bases if it is.
type flight struct {
	sequence int64
	round    uint32
	tick     int64
	sentAt   time.Duration
	hasCore  bool
	// eventsEnd is the number after the last event in the core.
	eventsEnd int64

	// The entries are, for each section, -1 less its table, and for each entry its head and then its packed sample. They are in
	// one slice while the flight is built or read, and in blocks meanwhile, so that no memory is kept to spare.
	entries []int32
	blocks  *block
	blobs   []string
	count   int // of entries
	// pieces is what the packet pays of the Paged fields.
	pieces []pagefeed.Debt
}

type block struct {
	next    *block
	size    int
	numbers [blockSize]int32
}

// blockSize makes a block a kibibyte.
const blockSize = 252

// entryHead is a handle and these flags.
type entryHead int32

const (
	headLeaves entryHead = 1 << iota
	headRests
	headIsWide
	headFlagBits = iota
)

func (h entryHead) handle() int { return int(h >> headFlagBits) }

// each calls visit with every entry.
func (s *Subscriber) each(f *flight, visit func(b *book, head entryHead, packed []int32, blobs []string)) {
	spare := &s.publisher.spare
	spare.entries = spare.entries[:0]
	for at := f.blocks; at != nil; at = at.next {
		spare.entries = append(spare.entries, at.numbers[:at.size]...)
	}
	var b *book
	var stride, blobCount int
	entries, blobs := spare.entries, f.blobs
	for len(entries) > 0 {
		head := entryHead(entries[0])
		entries = entries[1:]
		size, count := stride, blobCount
		switch {
		case head < 0:
			b = &s.books[-1-head]
			stride, blobCount = b.shelf.stride(), len(b.shelf.Blobs)
			continue
		case head&headLeaves != 0:
			size, count = 0, 0
		case head&headIsWide != 0:
			size *= 2
		}
		visit(b, head, entries[:size], blobs[:count])
		entries, blobs = entries[size:], blobs[count:]
	}
}

// spares holds the memory of past flights. A sync.Pool would lose it at each collection, and then allocate.
type spares struct {
	flights []*flight
	blocks  *block
	entries []int32 // scratch
}

// keep returns a copy of the flight that has been built.
func (s *spares) keep(built *flight) *flight {
	if len(s.flights) == 0 {
		s.flights = append(s.flights, new(flight))
	}
	f := s.flights[len(s.flights)-1]
	s.flights = s.flights[:len(s.flights)-1]
	blobs := f.blobs[:0]
	blobs = append(blobs, built.blobs...)
	pieces := f.pieces[:0]
	pieces = append(pieces, built.pieces...)
	*f = *built
	f.entries, f.blobs, f.pieces = nil, blobs, pieces
	end := &f.blocks
	for part := range slices.Chunk(built.entries, blockSize) {
		if s.blocks == nil {
			s.blocks = new(block)
		}
		b := s.blocks
		s.blocks, b.next = b.next, nil
		b.size = copy(b.numbers[:], part)
		*end, end = b, &b.next
	}
	return f
}

func (s *spares) recycle(f *flight) {
	clear(f.blobs)
	for f.blocks != nil {
		b := f.blocks
		f.blocks, b.next = b.next, s.blocks
		s.blocks = b
	}
	s.flights = append(s.flights, f)
}

// Acknowledge reads a client's ack, and reports whether it was valid.
func (s *Subscriber) Acknowledge(encoded []byte, now time.Duration) (valid bool) {
	ack, err := delta.ParseAck(encoded)
	if err != nil || ack.Newest > s.sequence {
		return false
	}
	if d := s.download; d != nil && d.sent == len(d.data) && ack.Downloads > s.downloads {
		s.downloads++
		s.download = nil
		s.each(d.flight, func(b *book, head entryHead, _ []int32, _ []string) { b.tracks[head.handle()].flags &^= frozen })
		s.land(d.flight)
	}
	for i, f := range s.flights {
		if f.sequence > ack.Newest {
			break
		}
		if !ack.Has(f.sequence) {
			continue
		}
		if f.sequence == ack.Newest {
			s.throttle.observe(ack.ArrivedAt, f.sentAt, now)
		}
		s.throttle.count(true)
		s.ackedRound = max(s.ackedRound, f.round)
		s.landed = append(s.landed, f)
		s.flights[i] = nil
	}
	s.flights = slices.DeleteFunc(s.flights, func(f *flight) bool { return f == nil })
	// The client takes no packet of a round that is older than one which it has.
	s.giveUpBefore(s.ackedRound, true)
	return true
}

// landAll makes bases of what has been acknowledged since the last round. That waits for the round, which needs the same memory,
// so that this comes into the cache only once.
func (s *Subscriber) landAll() {
	for _, f := range s.landed {
		s.land(f)
	}
	s.landed = s.landed[:0]
}

func (s *Subscriber) land(f *flight) {
	s.each(f, func(b *book, head entryHead, packed []int32, blobs []string) { b.acknowledge(f, head, packed, blobs) })
	if f.hasCore {
		s.events.acknowledge(f.eventsEnd)
	}
	if s.pages != nil {
		s.pages.Arrive(f.pieces)
	}
	s.publisher.spare.recycle(f)
}

// giveUpBefore forgets the packets of the rounds before one. They count as lost only if the client has said so.
func (s *Subscriber) giveUpBefore(round uint32, lost bool) {
	count := 0
	for count < len(s.flights) && s.flights[count].round < round {
		if lost {
			s.throttle.count(false)
		}
		if s.pages != nil {
			s.pages.Lose(s.flights[count].pieces)
		}
		s.publisher.spare.recycle(s.flights[count])
		count++
	}
	s.flights = slices.Delete(s.flights, 0, count)
}
