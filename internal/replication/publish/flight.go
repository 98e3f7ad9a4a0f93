package publish

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/replication/delta"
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

	// entries holds, for each section, -1 less its table, and for each entry its head and then its packed sample.
	entries []int32
	blobs   []string
	count   int // of entries
}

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
func (f *flight) each(books []book, visit func(b *book, head entryHead, packed []int32, blobs []string)) {
	var b *book
	var stride, blobCount int
	entries, blobs := f.entries, f.blobs
	for len(entries) > 0 {
		head := entryHead(entries[0])
		entries = entries[1:]
		size, count := stride, blobCount
		switch {
		case head < 0:
			b = &books[-1-head]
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

// spareFlights is the most flights that are kept for reuse, beyond one for each subscriber.
const spareFlights = 64

// keep returns a copy of the flight that is being built.
func (p *Publisher) keep(built *flight) *flight {
	f := new(flight)
	if last := len(p.spare) - 1; last >= 0 {
		f, p.spare = p.spare[last], p.spare[:last]
	}
	entries, blobs := f.entries[:0], f.blobs[:0]
	if size := len(built.entries); cap(entries) < size {
		entries = make([]int32, 0, size+size/8)
	}
	*f = *built
	f.entries, f.blobs = append(entries, built.entries...), append(blobs, built.blobs...)
	return f
}

func (p *Publisher) recycle(f *flight) {
	clear(f.blobs)
	if f.sequence != 0 && len(p.spare) < len(p.subscribers)+spareFlights {
		p.spare = append(p.spare, f)
	}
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
		d.flight.each(s.books, func(b *book, head entryHead, _ []int32, _ []string) { b.tracks[head.handle()].flags &^= frozen })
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
		s.land(f)
		s.flights[i] = nil
	}
	s.flights = slices.DeleteFunc(s.flights, func(f *flight) bool { return f == nil })
	// The client takes no packet of a round that is older than one which it has.
	s.giveUpBefore(s.ackedRound, true)
	return true
}

func (s *Subscriber) land(f *flight) {
	f.each(s.books, func(b *book, head entryHead, packed []int32, blobs []string) { b.acknowledge(f, head, packed, blobs) })
	if f.hasCore {
		s.hasCore = true
		s.events.acknowledge(f.eventsEnd)
	}
	s.publisher.recycle(f)
}

// giveUpBefore forgets the packets of the rounds before one. They count as lost only if the client has said so.
func (s *Subscriber) giveUpBefore(round uint32, lost bool) {
	count := 0
	for count < len(s.flights) && s.flights[count].round < round {
		if lost {
			s.throttle.count(false)
		}
		s.publisher.recycle(s.flights[count])
		count++
	}
	s.flights = slices.Delete(s.flights, 0, count)
}
