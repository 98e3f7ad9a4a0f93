package replayfile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
)

// FreshSeats is the payload of KindFresh. It has an entry for each of the chunk's ticks on which a seat has a new owner, in
// rising order. Tick 0 has none, because every seat that is present on it is fresh.
//
//	tick   uvarint
//	seats  a set, like a presence
type FreshSeats struct{ entries []freshEntry }

type freshEntry struct {
	tick  int64
	seats seats.Set
}

// Add notes the fresh seats of a tick, which is later than those already added.
func (f *FreshSeats) Add(tick int64, fresh seats.Set) {
	if tick > 0 && !fresh.Empty() {
		f.entries = append(f.entries, freshEntry{tick, fresh})
	}
}

// CopyFrom replaces the entries with those of o.
func (f *FreshSeats) CopyFrom(o *FreshSeats) { f.entries = append(f.entries[:0], o.entries...) }

// Empty reports whether there is nothing to store.
func (f *FreshSeats) Empty() bool { return len(f.entries) == 0 }

// Finish appends the payload to b and starts the next one.
func (f *FreshSeats) Finish(b []byte) []byte {
	for _, e := range f.entries {
		b = binary.AppendUvarint(b, uint64(e.tick))
		b = e.seats.Append(b)
	}
	f.entries = f.entries[:0]
	return b
}

// Read replaces the entries with those of the chunk that file last returned.
func (f *FreshSeats) Read(h *Header, file *Reader, c Chunk) error {
	f.entries = f.entries[:0]
	if c.Count > h.TickRate {
		return Damage("it holds more than a second of ticks")
	}
	payload, err := file.Payload(c)
	if err != nil {
		return err
	}
	r := wire.NewReader(payload)
	all := seats.First(h.Match.Seats)
	earliest := max(c.Tick, 1)
	for r.Len() > 0 && r.Err() == nil {
		e := freshEntry{tick: r.Tick(), seats: seats.Read(&r)}
		if e.tick < earliest || e.tick-c.Tick >= int64(c.Count) {
			r.Fail(errors.New("a seat is fresh on a tick that is out of place"))
		}
		if !e.seats.Within(all) {
			r.Fail(errors.New("a seat that does not exist is fresh"))
		}
		f.entries = append(f.entries, e)
		earliest = e.tick + 1
	}
	return malformed(r.Err())
}

// At returns those of the seats present on a tick that are stored as fresh on it.
func (f *FreshSeats) At(tick int64, present seats.Set) seats.Set {
	i, found := slices.BinarySearchFunc(f.entries, tick, func(e freshEntry, tick int64) int { return cmp.Compare(e.tick, tick) })
	if !found {
		return seats.Set{}
	}
	return f.entries[i].seats.Intersection(present)
}
