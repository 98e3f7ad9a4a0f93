// Package ticklog holds the inputs of a match in which one peer orders them all. It is to a star what package roster is to
// a mesh. A tick's inputs come together, as one row, and the ticks past the newest row are run on guessed rows.
package ticklog

import (
	"bytes"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/roster"
)

// Log has the true row of each recent tick before Known, and from there on the guesses that were run.
type Log struct {
	// Guess fills in the row of a tick from Known on.
	Guess func(tick int64, row *Row)

	decode       func(seat int, input []byte)
	rows         deque.Deque[Row]
	first, known int64
	wrong        int64 // the first tick whose true row differs from the guess
	next         Row   // the true row that is being filled in
	decoded      Row   // the inputs that decode has last been given
	split        [][]byte
}

// New returns an empty log that begins at a tick. Load passes a seat's input to decode unless the seat holds it already.
func New(seatCount int, start int64, decode func(seat int, input []byte)) *Log {
	l := &Log{decode: decode, split: make([][]byte, seatCount)}
	l.Reset(start)
	return l
}

// Reset forgets every row, and begins again at a tick.
func (l *Log) Reset(start int64) {
	l.rows.Truncate(0)
	l.first, l.known = start, start
	l.wrong = math.MaxInt64
}

// Known returns the first tick whose true row has not come.
func (l *Log) Known() int64 { return l.known }

// Next returns the row of tick Known, to fill in before Commit.
func (l *Log) Next() *Row { return &l.next }

// Commit makes the row that Next has returned the truth.
func (l *Log) Commit() {
	wasGuessed := l.has(l.known)
	row := l.slot(l.known)
	if wasGuessed && !row.equal(&l.next) {
		l.wrong = min(l.wrong, l.known)
	}
	*row, l.next = l.next, *row
	l.known++
}

// TakeWrong returns the first tick that was run on a wrong guess, of those committed since the last call, or math.MaxInt64.
func (l *Log) TakeWrong() int64 {
	wrong := l.wrong
	l.wrong = math.MaxInt64
	return wrong
}

// Trim forgets the rows before a tick.
func (l *Log) Trim(tick int64) {
	if count := min(tick, l.known) - l.first; count > 0 {
		l.rows.DropFront(int(count))
		l.first += count
	}
}

func (l *Log) has(tick int64) bool { return l.first <= tick && tick < l.first+int64(l.rows.Len()) }

func (l *Log) at(tick int64) *Row { return l.rows.At(int(tick - l.first)) }

// slot returns the row of a tick that the log has, or adds the next.
func (l *Log) slot(tick int64) *Row {
	if l.has(tick) {
		return l.at(tick)
	}
	return l.rows.Push()
}

// Load decodes the inputs of a tick, after guessing them if they have not come, and returns the seats that are present.
func (l *Log) Load(tick int64) seats.Set {
	if tick >= l.known {
		l.Guess(tick, &l.next)
		guess := l.slot(tick)
		*guess, l.next = l.next, *guess
	}
	row := l.at(tick)
	if row.sameInputs(&l.decoded) {
		return row.Present
	}
	isFirst := len(l.decoded.ends) == 0
	for seat := range row.ends {
		input := row.Input(seat)
		changed := isFirst || !bytes.Equal(input, l.decoded.Input(seat))
		if changed && len(input) > 0 {
			l.decode(seat, input)
		}
	}
	l.decoded.CopyFrom(row)
	return row.Present
}

// Fresh returns the seats that have a new owner on a tick.
func (l *Log) Fresh(tick int64) seats.Set {
	if !l.has(tick) {
		return seats.Set{}
	}
	return l.at(tick).Fresh
}

// Split returns the encoded inputs of a tick by seat, with nil for an absent seat. The result is valid until the log changes.
// Nobody is present on a tick that the log lacks.
func (l *Log) Split(tick int64) (present seats.Set, inputs [][]byte) {
	clear(l.split)
	if !l.has(tick) {
		return seats.Set{}, l.split
	}
	row := l.at(tick)
	for seat := range row.Present.All() {
		l.split[seat] = row.Input(seat)
	}
	return row.Present, l.split
}

// Digest returns the digest of a tick before Known.
func (l *Log) Digest(tick int64) roster.Digest {
	row := l.at(tick)
	presence := hashchain.Link(row.Present.Digest(), row.Fresh.Digest())
	return roster.Digest{Hash: hashchain.Link(presence, xxhash.Sum64(row.data))}
}
