package replayfile

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
)

// The limits of a listing, in bytes apart from MaxNotes.
const (
	MaxName      = 256
	MaxResult    = 1 << 10
	MaxNotes     = 256
	MaxNoteKey   = 64
	MaxNotesSize = 64 << 10 // all keys and values together

	// maxListingSize bounds the payload. It allows 8 bytes for the length of each name and note, and for each other number.
	maxListingSize = seats.Limit*MaxName + MaxResult + MaxNotesSize + 8*(seats.Limit+MaxNotes+8)
)

// Listing is the payload of KindListing. "Bytes" are a uvarint length and the bytes.
//
//	seconds      varint   of the date, since 1970; without a date, those of the zero time
//	nanoseconds  uvarint
//	result       bytes
//	names        uvarint count, then bytes each
//	notes        uvarint count, then the key and the value of each as bytes, in the order of the keys
//
// A reader ignores whatever follows, so fields can be added.
type Listing struct {
	Names  []string
	Date   time.Time
	Result string
	Notes  map[string]string
}

// The dates that RFC 3339 can write lie from the first of these to before the second.
var firstDate, endDate = time.Time{}, time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)

// Check returns an error for the first field that is past its limit.
func (l *Listing) Check(seatCount int) error {
	switch {
	case len(l.Names) > seatCount:
		return fmt.Errorf("Listing.Names has %d names for %d seats; give at most one for each seat", len(l.Names), seatCount)
	case l.Date.Before(firstDate) || !l.Date.Before(endDate):
		return fmt.Errorf("Listing.Date is in the year %d; it must be from 1 to 9999", l.Date.UTC().Year())
	case len(l.Result) > MaxResult:
		return fmt.Errorf("Listing.Result is %d bytes long, and the limit is %d; put the details in Notes", len(l.Result), MaxResult)
	}
	for seat, name := range l.Names {
		if len(name) > MaxName {
			return fmt.Errorf("Listing.Names[%d] is %d bytes long, and the limit is %d; shorten it", seat, len(name), MaxName)
		}
	}
	return l.checkNotes()
}

func (l *Listing) checkNotes() error {
	if len(l.Notes) > MaxNotes {
		return fmt.Errorf("Listing.Notes has %d notes, and the limit is %d; join some of them", len(l.Notes), MaxNotes)
	}
	size := 0
	for _, key := range slices.Sorted(maps.Keys(l.Notes)) {
		if key == "" || len(key) > MaxNoteKey {
			return fmt.Errorf("Listing.Notes has the key %.20q, of %d bytes; a key takes from 1 to %d", key, len(key), MaxNoteKey)
		}
		size += len(key) + len(l.Notes[key])
	}
	if size > MaxNotesSize {
		return fmt.Errorf("Listing.Notes takes %d bytes in keys and values, and the limit is %d; shorten them", size, MaxNotesSize)
	}
	return nil
}

// Clone returns a copy that shares no memory.
func (l Listing) Clone() Listing {
	l.Names = slices.Clone(l.Names)
	l.Notes = maps.Clone(l.Notes)
	return l
}

// Equal reports whether two listings have the same payload.
func (l *Listing) Equal(o *Listing) bool {
	return slices.Equal(l.Names, o.Names) && l.Date.Equal(o.Date) && l.Result == o.Result && maps.Equal(l.Notes, o.Notes)
}

// Append appends the payload of a listing that has passed Check.
func (l *Listing) Append(b []byte) []byte {
	b = binary.AppendVarint(b, l.Date.Unix())
	b = binary.AppendUvarint(b, uint64(l.Date.Nanosecond()))
	b = wire.AppendBytes(b, l.Result)
	b = binary.AppendUvarint(b, uint64(len(l.Names)))
	for _, name := range l.Names {
		b = wire.AppendBytes(b, name)
	}
	b = binary.AppendUvarint(b, uint64(len(l.Notes)))
	for _, key := range slices.Sorted(maps.Keys(l.Notes)) {
		b = wire.AppendBytes(b, key)
		b = wire.AppendBytes(b, l.Notes[key])
	}
	return b
}

// ReadListing reads the chunk that file last returned.
func ReadListing(h *Header, file *Reader, c Chunk) (Listing, error) {
	if c.Length > maxListingSize {
		return Listing{}, Damage("it is larger than any listing")
	}
	payload, err := file.Payload(c)
	if err != nil {
		return Listing{}, err
	}
	r := wire.NewReader(payload)
	seconds := r.Varint()
	nanoseconds := r.Count(int(time.Second - 1))
	l := Listing{Date: time.Unix(seconds, int64(nanoseconds)).UTC(), Result: r.Text(MaxResult)}
	for range r.Count(h.Match.Seats) {
		l.Names = append(l.Names, r.Text(MaxName))
	}
	l.Notes = readNotes(&r)
	if err := r.Err(); err != nil {
		return Listing{}, malformed(err)
	}
	if err := l.Check(h.Match.Seats); err != nil {
		return Listing{}, Damage("its listing is past the limits")
	}
	return l, nil
}

func readNotes(r *wire.Reader) map[string]string {
	count := r.Count(MaxNotes)
	if count == 0 {
		return nil
	}
	notes := map[string]string{}
	for range count {
		key := r.Text(MaxNoteKey)
		notes[key] = r.Text(MaxNotesSize)
	}
	return notes
}
