package publish

import (
	"math"
	"slices"

	"github.com/isotick/isotick/internal/bitset"
	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/kernel"
)

// book is what one client knows of one table.
type book struct {
	shelf *shelf
	// By handle.
	tracks []track
	slots  []int32
	bases  []int32 // the words and slopes of each base, if they are narrow
	extras []extra // as far as any has been needed
	// awake holds the handles in use that are not settled.
	awake bitset.Set

	// tracked holds the slots that have a track which is not leaving. Those in settled cost nothing until something happens to
	// them: the client has their present values, and knows that they are at rest.
	tracked, settled bitset.Set
	surroundings     surroundings
	// firstFree is no greater than the first free handle.
	firstFree int
	// spawnsBefore is how many entities Step had added for the seat when the client came.
	spawnsBefore int64
}

// track follows one record to one client.
type track struct {
	// The base is the newest sample that the client has acknowledged.
	baseTick  uint32 // its low bits
	baseRound uint32
	// since is the round in which the track began, changed its mode or began to leave. Earlier packets say nothing about it.
	since uint32

	generation uint32
	priority   uint16
	flags      flags
	mode       delta.Mode
}

type flags uint16

const (
	inUse     flags = 1 << iota
	announced       // the client may have heard of it
	hasBase
	baseRests
	baseIsWide
	leaving
	removed
	inCore // until its next entry is acknowledged, even if it is not exact
	frozen // it is in a core that is on its way in pieces, which nothing may overtake
)

// extra is the part of a base that few tracks have.
type extra struct {
	wide  []int32
	blobs []string
}

// stride returns how many numbers a base has.
func (s *shelf) stride() int { return len(s.Lanes) + s.Smooth }

// pack appends the words and slopes of a sample. Most take 32 bits each. If any does not, the sample is wide, and each takes two.
func pack(packed []int32, sample *delta.Sample) (_ []int32, wide bool) {
	start, words, slopes := len(packed), sample.Words, sample.Slopes
	packed = slices.Grow(packed, len(words)+len(slopes))[:start+len(words)+len(slopes)]
	if lost := narrow(packed[start:], words) | narrow(packed[start+len(words):], slopes); lost == 0 {
		return packed, false
	}
	packed = packed[:start]
	for _, numbers := range [...][]int64{sample.Words, sample.Slopes} {
		for _, n := range numbers {
			packed = append(packed, int32(n), int32(n>>32))
		}
	}
	return packed, true
}

// narrow copies the low halves of some numbers, and returns the bits that this loses.
func narrow(to []int32, numbers []int64) (lost int64) {
	to = to[:len(numbers)]
	for i, n := range numbers {
		to[i] = int32(n)
		lost |= n ^ int64(int32(n))
	}
	return lost
}

func unpack(numbers []int64, packed []int32, wide bool) (rest []int32) {
	if !wide {
		for i, n := range packed[:len(numbers)] {
			numbers[i] = int64(n)
		}
		return packed[len(numbers):]
	}
	for i := range numbers {
		numbers[i] = int64(uint32(packed[2*i])) | int64(packed[2*i+1])<<32
	}
	return packed[2*len(numbers):]
}

// tickOfBase returns the tick of the base. The base of a track that has been settled for years may be older, which changes
// nothing, since it is at rest.
func (t *track) tickOfBase(now int64) int64 { return now - int64(uint32(now)-t.baseTick) }

// base returns a track's base, in the shelf's scratch.
func (b *book) base(handle int, now int64) *delta.Sample {
	t, base := &b.tracks[handle], &b.shelf.base
	wide := t.flags&baseIsWide != 0
	packed := b.bases[handle*b.shelf.stride():]
	if wide {
		packed = b.extras[handle].wide
	}
	unpack(base.Slopes, unpack(base.Words, packed, wide), wide)
	if len(base.Blobs) > 0 {
		copy(base.Blobs, b.extras[handle].blobs)
	}
	base.Tick = t.tickOfBase(now)
	return base
}

// acknowledge takes an entry of a packet that the client has stored.
func (b *book) acknowledge(f *flight, head entryHead, packed []int32, blobs []string) {
	handle := head.handle()
	t := &b.tracks[handle]
	if t.flags&inUse == 0 || f.round < t.since || t.flags&hasBase != 0 && f.round <= t.baseRound {
		return
	}
	if t.flags&leaving != 0 {
		b.free(handle)
		return
	}
	t.baseTick, t.baseRound = uint32(f.tick), f.round
	t.flags = t.flags&^(baseRests|baseIsWide|inCore) | hasBase
	if head&headRests != 0 {
		t.flags |= baseRests
	}
	if head&headIsWide != 0 || len(blobs) > 0 {
		b.extras = grown(b.extras, handle+1)
	}
	if head&headIsWide != 0 {
		t.flags |= baseIsWide
		b.extras[handle].wide = append(b.extras[handle].wide[:0], packed...)
	} else {
		copy(b.bases[handle*len(packed):], packed)
	}
	if len(blobs) > 0 {
		b.extras[handle].blobs = append(b.extras[handle].blobs[:0], blobs...)
	}
}

// has reports whether an entity was shown in the last round, which was on a tick.
func (b *book) has(id kernel.Entity, lastTick int64) bool {
	if !b.tracked.Has(id.Index()) {
		return false
	}
	// An entity that is older than that round is the one that its slot's track is of.
	if b.shelf.holds(id) && b.shelf.bornAt[id.Index()] <= lastTick {
		return true
	}
	for handle, slot := range b.slots {
		if t := &b.tracks[handle]; int(slot) == id.Index() && t.flags&(inUse|leaving) == inUse {
			return layout.ID(int(slot), t.generation) == id
		}
	}
	return false
}

// open begins a track under the lowest free handle.
func (b *book) open(slot int, mode delta.Mode, round uint32) (handle int) {
	for b.firstFree < len(b.tracks) && b.tracks[b.firstFree].flags&inUse != 0 {
		b.firstFree++
	}
	handle = b.firstFree
	if handle == len(b.tracks) {
		b.tracks = extended(b.tracks, 1)
		b.slots = extended(b.slots, 1)
		b.bases = extended(b.bases, b.shelf.stride())
		b.awake.Grow(cap(b.tracks))
	}
	b.tracks[handle] = track{since: round, generation: b.shelf.generations[slot], mode: mode, flags: inUse}
	b.slots[handle] = int32(slot)
	b.awake.Add(handle)
	b.tracked.Add(slot)
	return handle
}

func (b *book) free(handle int) {
	b.tracks[handle] = track{}
	b.awake.Remove(handle)
	b.firstFree = min(b.firstFree, handle)
	if handle < len(b.extras) {
		clear(b.extras[handle].blobs)
	}
}

// extended adds zeros to a list. It leaves less to spare than append does, since every client has such lists.
func extended[T any](list []T, count int) []T {
	length := len(list) + count
	if length > cap(list) {
		list = append(make([]T, 0, length+length/8+8*count), list...)
	}
	return list[:length]
}

// raise adds a track's weight to its priority, and returns that. A leave comes before any update.
func (b *book) raise(handle int) uint16 {
	t := &b.tracks[handle]
	if t.flags&leaving != 0 {
		return math.MaxUint16
	}
	t.priority = uint16(min(int(t.priority)+int(b.shelf.weight(int(b.slots[handle]))), math.MaxUint16-1))
	return t.priority
}

// close ends a track. A client that may have heard of it must be told.
func (b *book) close(handle int, round uint32) {
	t, slot := &b.tracks[handle], b.slots[handle]
	b.tracked.Remove(int(slot))
	if t.flags&announced == 0 {
		b.free(handle)
		return
	}
	t.since = round
	t.flags = t.flags&^hasBase | leaving
	if b.shelf.generations[slot] != t.generation {
		t.flags |= removed
	}
}

// setMode begins a track anew. A move into or out of the core goes in the core, so that the client never has the record twice,
// or not at all.
func (t *track) setMode(mode delta.Mode, round uint32) {
	if t.mode&delta.Exact != 0 {
		t.flags |= inCore
	}
	t.mode, t.since = mode, round
	t.flags &^= hasBase
}
