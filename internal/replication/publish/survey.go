package publish

import (
	"math/bits"
	"slices"

	"github.com/isotick/isotick/internal/bitset"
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

	// Scratch.
	due, opened []int32 // handles
	order       []uint64
	packet      delta.Writer
	flight      flight
	message     []byte
}

// entry is one record's part of a round. Its spans lie in the batch.
type entry struct {
	table, handle int32
	// From skip up to its bits is how many handles it skips, if it follows the entry that was staged before it.
	skip                uint32
	bits, packed, blobs span
}

type span struct{ from, end uint32 }

func (s span) size() int { return int(s.end - s.from) }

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
		b.wake(wakesAll, &p.waking)
		batch := &p.batch
		batch.due = s.admit(b, s.follow(b, tick, b.listAwake(batch.due[:0])))
		s.stage(b, batch.due, tick)
	}
}

// wake wakes the settled tracks whose records may have changed, or are no longer seen as they were. waking is
// scratch, which is empty before and after.
func (b *book) wake(all bool, waking *bitset.Set) {
	shelf := b.shelf
	b.tracked.Grow(len(shelf.generations))
	b.settled.Grow(len(shelf.generations))
	waking.Grow(len(shelf.generations))
	shown, exact, recent := shelf.sight.shown[:len(b.settled)], shelf.sight.exact[:len(b.settled)], shelf.recent[:len(b.settled)]
	count := 0
	for i, word := range b.settled {
		if !all {
			word &= recent[i] | exact[i] | ^shown[i]
		}
		if word != 0 {
			(*waking)[i] = word
			b.settled[i] &^= word
			count += bits.OnesCount64(word)
		}
	}
	for handle := 0; count > 0; handle++ {
		if waking.Has(int(b.slots[handle])) && b.tracks[handle].flags&(inUse|leaving) == inUse {
			b.awake.Add(handle)
			waking.Remove(int(b.slots[handle]))
			count--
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

// listAwake appends the handles that are awake. It also reads both ends of their rows, which lie all over the memory. In a loop
// that does nothing else the processor waits for many at once, and follow then finds them in the cache.
func (b *book) listAwake(handles []int32) []int32 {
	for handle := range b.awake.All() {
		handles = append(handles, int32(handle))
	}
	rows, size := b.shelf.rows[0], rowStamps+len(b.shelf.Lanes)
	var read int64
	for _, handle := range handles {
		at := int(b.slots[handle]) * size
		read ^= rows[at] ^ rows[at+size-1]
	}
	b.shelf.fetched = read
	return handles
}

// follow closes the tracks of what is no longer seen, settles those that need nothing, and returns the handles of the rest.
func (s *Subscriber) follow(b *book, tick int64, awake []int32) (due []int32) {
	shelf := b.shelf
	due = awake[:0]
	for _, number := range awake {
		handle := int(number)
		t, slot := &b.tracks[handle], int(b.slots[handle])
		if t.flags&leaving == 0 && (!shelf.sight.shown.Has(slot) || shelf.generations[slot] != t.generation) {
			b.close(handle, s.round)
		}
		switch t.flags & (inUse | leaving) {
		case 0:
			continue
		case inUse:
			if mode := s.modeOf(shelf, slot); mode != t.mode {
				t.setMode(mode, s.round)
			}
			changed := shelf.row(slot, t.mode).changedAt() > t.tickOfBase(tick)
			if !changed && t.flags&(hasBase|baseRests) == hasBase|baseRests {
				b.settle(handle)
				continue
			}
		}
		due = append(due, number)
	}
	return due
}

// settle lets a track that needs nothing sleep, unless it would be woken at once.
func (b *book) settle(handle int) {
	if slot := int(b.slots[handle]); b.tracks[handle].mode&delta.Exact == 0 && !b.shelf.recent.Has(slot) {
		b.awake.Remove(handle)
		b.settled.Add(slot)
	}
}

// admit opens a track for each record that has come into sight, and adds it to those that are due, which stay in order.
func (s *Subscriber) admit(b *book, due []int32) []int32 {
	for slot := range b.shelf.sight.shown.Without(b.tracked) {
		handle := b.open(slot, s.modeOf(b.shelf, slot), s.round)
		s.publisher.batch.opened = append(s.publisher.batch.opened, int32(handle))
	}
	opened := s.publisher.batch.opened
	s.publisher.batch.opened = opened[:0]
	// Both lists rise, so they merge from the back.
	last := len(due) - 1
	due = append(due, opened...)
	for at := len(due) - 1; len(opened) > 0; at-- {
		if newest := opened[len(opened)-1]; last >= 0 && due[last] > newest {
			due[at] = due[last]
			last--
		} else {
			due[at], opened = newest, opened[:len(opened)-1]
		}
	}
	return due
}

// stage codes the entries of the tracks that are due, as far as they may be sent.
func (s *Subscriber) stage(b *book, due []int32, tick int64) {
	batch := &s.publisher.batch
	batch.unsettled = batch.unsettled || len(due) > 0
	var next int32
	for _, handle := range due {
		t := &b.tracks[handle]
		isCore := t.mode&delta.Exact != 0 || t.flags&inCore != 0
		if t.flags&frozen != 0 || isCore && s.download != nil {
			continue
		}
		skip := uint32(batch.bits.Len())
		batch.bits.Small(uint64(handle - next))
		next = handle + 1
		bitsFrom, packedFrom, blobsFrom := uint32(batch.bits.Len()), uint32(len(batch.packed)), uint32(len(batch.blobs))
		if t.flags&leaving != 0 {
			batch.bits.Form(delta.Leave)
			batch.bits.Flag(t.flags&removed != 0)
			batch.packed = append(batch.packed, handle<<headFlagBits|int32(headLeaves))
		} else if wrote := s.writeUsual(b, int(handle), tick); !wrote {
			s.writeUpdate(b, int(handle), tick)
		}
		list := &batch.rest
		if isCore {
			list = &batch.core
		}
		*list = append(*list, entry{})
		e := &(*list)[len(*list)-1]
		e.table, e.handle, e.skip = int32(b.shelf.Index), handle, skip
		e.bits = span{bitsFrom, uint32(batch.bits.Len())}
		e.packed = span{packedFrom, uint32(len(batch.packed))}
		e.blobs = span{blobsFrom, uint32(len(batch.blobs))}
	}
}

// writeUsual is writeUpdate for a mover whose base is as old as most are. It reports false for any other.
func (s *Subscriber) writeUsual(b *book, handle int, tick int64) bool {
	t, shelf, batch := &b.tracks[handle], b.shelf, &s.publisher.batch
	if t.flags&(hasBase|baseIsWide) != hasBase || t.baseRound != s.ackedRound {
		return false
	}
	row := shelf.row(int(b.slots[handle]), t.mode)
	if row.movedAt() <= s.lastTick {
		return false
	}
	start, stride := len(batch.packed), shelf.stride()
	if cap(batch.packed) <= start+stride {
		batch.packed = slices.Grow(batch.packed, 1+stride)
	}
	packed := batch.packed[start : start+1+stride]
	wrote := shelf.codecs.For(t.mode).WriteUsual(&batch.bits, b.bases[handle*stride:], tick-t.tickOfBase(tick), row.words(), packed[1:])
	if wrote {
		packed[0] = int32(handle << headFlagBits)
		batch.packed = batch.packed[:start+1+stride]
	}
	return wrote
}

// usualAge is how many rounds old most bases are.
func (s *Subscriber) usualAge() uint32 { return s.round - s.ackedRound }

func (s *Subscriber) writeUpdate(b *book, handle int, tick int64) {
	t, shelf, batch := &b.tracks[handle], b.shelf, &s.publisher.batch
	slot, w := int(b.slots[handle]), &batch.bits
	row := shelf.row(slot, t.mode)
	// Whether a record moved before it came into sight is not for the client to know.
	rests := shelf.Smooth == 0 || row.movedAt() <= s.lastTick && t.since != s.round
	next := new(delta.Sample)
	next.Words, next.Slopes, next.Tick, next.Rest = row.words(), shelf.slopes, tick, rests
	if len(shelf.Blobs) > 0 {
		next.Blobs = shelf.blobsFor(slot, t.mode)
	}

	var base *delta.Sample
	switch age := s.round - t.baseRound; {
	case t.flags&hasBase == 0:
		s.writeWhole(b, t, slot, rests)
	case age == s.usualAge() && !rests:
		base = b.base(handle, tick)
		w.Form(delta.Usual)
	default:
		base = b.base(handle, tick)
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
	if len(next.Blobs) > 0 {
		batch.blobs = append(batch.blobs, next.Blobs...)
	}
}

func (s *Subscriber) writeWhole(b *book, t *track, slot int, rests bool) {
	w := &s.publisher.batch.bits
	w.Form(delta.Whole)
	w.Bits(uint64(t.mode), delta.ModeBits)
	w.Flag(rests)
	w.Wide(uint64(slot))
	w.Small(uint64(t.generation / 2))
	if t.mode&delta.Predicted != 0 {
		number := b.shelf.spawns.numberOf(layout.ID(slot, t.generation), s.seat)
		w.Wide(uint64(max(number-b.spawnsBefore, 0)))
	}
}
