package publish

import (
	"math"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
)

// batch holds the entries that are due in one round, coded and ready to be put into packets.
type batch struct {
	core, rest []entry
	bits       delta.Writer
	packed     []int32
	blobs      []string
	// unsettled says that the client lacks something, or has yet to acknowledge it.
	unsettled bool

	// Scratch for the packets.
	order   []uint64
	packet  delta.Writer
	flight  flight
	message []byte
}

// entry is one record's part of a round. Its spans lie in the batch.
type entry struct {
	book                *book
	handle              int32
	bits, packed, blobs span
}

type span struct{ from, end int }

func (s span) size() int { return s.end - s.from }

func (b *batch) reset() {
	b.core, b.rest = b.core[:0], b.rest[:0]
	b.bits.Reset()
	clear(b.blobs)
	b.packed, b.blobs = b.packed[:0], b.blobs[:0]
	b.unsettled = false
}

// survey compares what a client sees with what it has, and codes what is due.
func (s *Subscriber) survey(tick int64) {
	p := s.publisher
	p.batch.reset()
	// A track that is settled is looked at only if its record has changed lately, unless that could miss something.
	wakesAll := s.lastTick < p.horizon || s.allies != p.view.allies
	s.allies = p.view.allies
	for i := range s.books {
		b := &s.books[i]
		s.follow(b, wakesAll)
		s.admit(b)
		for handle := range b.tracks {
			if b.tracks[handle].flags&(inUse|settled) == inUse {
				s.stage(b, handle, tick)
			}
		}
	}
}

// modeOf returns how the client gets a slot that it sees.
func (s *Subscriber) modeOf(shelf *shelf, slot int) (mode delta.Mode) {
	if sight := &shelf.sight; sight.exact.Has(slot) {
		mode = delta.Exact
		if sight.predicted.Has(slot) {
			mode |= delta.Predicted
		}
	}
	if shelf.HasPrivate && s.allies.Has(int(shelf.owners[slot])) {
		mode |= delta.Private
	}
	return mode
}

// follow closes the tracks of what is no longer seen, and wakes those of what may have changed.
func (s *Subscriber) follow(b *book, wakesAll bool) {
	shelf := b.shelf
	shown, exact, recent := shelf.sight.shown, shelf.sight.exact, shelf.recent
	for handle := range b.tracks {
		t := &b.tracks[handle]
		if t.flags&(inUse|leaving) != inUse {
			continue
		}
		slot := int(t.slot)
		wakes := wakesAll || recent.Has(slot)
		if !shown.Has(slot) || wakes && shelf.generations[slot] != t.generation {
			b.close(handle, s.round)
			continue
		}
		if !wakes && t.mode&delta.Exact == 0 && !exact.Has(slot) {
			continue
		}
		t.flags &^= settled
		if mode := s.modeOf(shelf, slot); mode != t.mode {
			t.setMode(mode, s.round)
		}
	}
}

// admit opens a track for each record that has come into sight.
func (s *Subscriber) admit(b *book) {
	b.tracked.Grow(len(b.shelf.generations))
	for slot := range b.shelf.sight.shown.Without(b.tracked) {
		b.open(slot, s.modeOf(b.shelf, slot), s.round)
	}
}

// stage codes a track's entry, if one is due and may be sent.
func (s *Subscriber) stage(b *book, handle int, tick int64) {
	t, batch := &b.tracks[handle], &s.publisher.batch
	var last stamp
	if t.flags&leaving == 0 {
		last = b.shelf.stamps[t.mode%stampedModes][t.slot]
	}
	if t.flags&(hasBase|baseRests) == hasBase|baseRests && last.changed <= t.baseTick {
		t.flags |= settled
		return
	}
	batch.unsettled = true
	isCore := t.mode&delta.Exact != 0 || t.flags&inCore != 0
	if t.flags&frozen != 0 || isCore && s.download != nil {
		return
	}
	e := entry{book: b, handle: int32(handle)}
	e.bits.from, e.packed.from, e.blobs.from = batch.bits.Len(), len(batch.packed), len(batch.blobs)
	if t.flags&leaving != 0 {
		batch.bits.Form(delta.Leave)
		batch.bits.Flag(t.flags&removed != 0)
		batch.packed = append(batch.packed, int32(handle<<headFlagBits)|int32(headLeaves))
		t.priority = math.MaxUint32
	} else {
		// Whether a record moved before it came into sight is not for the client to know.
		rests := b.shelf.Smooth == 0 || last.moved <= s.lastTick && t.since != s.round
		s.writeUpdate(b, handle, tick, rests)
		t.priority = min(t.priority+uint32(b.shelf.sight.weights[t.slot]), math.MaxInt32)
	}
	e.bits.end, e.packed.end, e.blobs.end = batch.bits.Len(), len(batch.packed), len(batch.blobs)
	if isCore {
		batch.core = append(batch.core, e)
	} else {
		batch.rest = append(batch.rest, e)
	}
}

// usualAge is how many rounds old most bases are.
func (s *Subscriber) usualAge() uint32 { return s.round - s.ackedRound }

func (s *Subscriber) writeUpdate(b *book, handle int, tick int64, rests bool) {
	t, shelf, batch := &b.tracks[handle], b.shelf, &s.publisher.batch
	next, w := &shelf.next, &batch.bits
	values := shelf.values(int(t.slot), t.mode)
	if shelf.HasPrivate && t.mode&delta.Private == 0 {
		shelf.read.CopyFrom(values)
		values = shelf.read
		shelf.Withhold(values)
	}
	next.Values, next.Tick, next.Rest = values, tick, rests

	var base *delta.Sample
	switch age := s.round - t.baseRound; {
	case t.flags&hasBase == 0:
		s.writeWhole(b, t, rests)
	case age == s.usualAge() && !rests:
		base = b.base(handle)
		w.Form(delta.Usual)
	default:
		base = b.base(handle)
		w.Form(delta.Aged)
		w.Small(uint64(age))
		w.Flag(rests)
	}
	shelf.codecs.For(t.mode).Write(w, base, next)

	at := len(batch.packed)
	head := entryHead(handle << headFlagBits)
	packed, wide := pack(append(batch.packed, 0), next)
	if wide {
		head |= headIsWide
	}
	if rests {
		head |= headRests
	}
	packed[at] = int32(head)
	batch.packed = packed
	batch.blobs = append(batch.blobs, next.Blobs...)
}

func (s *Subscriber) writeWhole(b *book, t *track, rests bool) {
	w := &s.publisher.batch.bits
	w.Form(delta.Whole)
	w.Bits(uint64(t.mode), delta.ModeBits)
	w.Flag(rests)
	w.Wide(uint64(t.slot))
	w.Small(uint64(t.generation / 2))
	if t.mode&delta.Predicted != 0 {
		number := b.shelf.spawns.numberOf(layout.ID(int(t.slot), t.generation), s.seat)
		w.Wide(uint64(max(number-b.spawnsBefore, 0)))
	}
}
