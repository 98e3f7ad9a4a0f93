package ledger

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
