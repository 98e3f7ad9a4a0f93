package ledger

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/wire"
)

// MaxUnsettled is the most commands of one seat that may be on their way to be played.
const MaxUnsettled = 512

// Tally counts one seat's commands. They are numbered from 0 for the whole match, and each is settled in its turn: it is
// played, or it expires.
type Tally struct {
	Played, Expired int64
	// expiries has a bit for each of the last MaxUnsettled commands, by number. So a client that has skipped to a snapshot
	// can still tell which of its commands to hand back.
	expiries [MaxUnsettled / 8]byte
}

// Settled returns the number of the next command to settle.
func (t *Tally) Settled() int64 { return t.Played + t.Expired }

// HasExpired reports whether one of the last MaxUnsettled commands to be settled has expired.
func (t *Tally) HasExpired(number int64) bool {
	return t.expiries[number%MaxUnsettled/8]>>(number%8)&1 != 0
}

func (t *Tally) add(expired bool) {
	number := t.Settled()
	bits, bit := &t.expiries[number%MaxUnsettled/8], byte(1)<<(number%8)
	if expired {
		t.Expired++
		*bits |= bit
	} else {
		t.Played++
		*bits &^= bit
	}
}

// AppendNews appends the tally for a client that gets no log, and knows of so many expired commands:
//
//	uvarint   Played, Expired
//	...       the bits of the expiries, if the client knows of fewer
func (t *Tally) AppendNews(b []byte, knownExpired int64) []byte {
	b = binary.AppendUvarint(b, uint64(t.Played))
	b = binary.AppendUvarint(b, uint64(t.Expired))
	if knownExpired != t.Expired {
		b = append(b, t.expiries[:]...)
	}
	return b
}

// ReadNews brings the tally up to what AppendNews has written.
func (t *Tally) ReadNews(news []byte) error {
	r := wire.NewReader(news)
	played, expired := r.Tick(), r.Tick()
	var expiries []byte
	if r.Len() > 0 {
		expiries = r.Take(len(t.expiries))
	}
	if err := r.Finish(); err != nil {
		return err
	}
	for range min(played-t.Played, MaxUnsettled) {
		t.add(false)
	}
	t.Played, t.Expired = played, expired
	copy(t.expiries[:], expiries)
	return nil
}
