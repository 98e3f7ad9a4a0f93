package verify

type claim struct {
	tick int64
	fold uint32
}

// maxClaims bounds the reports that wait for this peer to confirm their tick. The chain makes the newest stand for
// any that are left out.
const maxClaims = 32

// Witness compares one peer's reports with the history.
type Witness struct {
	claims    [maxClaims]claim // oldest first
	waiting   int
	confirmed int64
	verified  int64
}

// NewWitness returns a witness that agrees up to tick t.
func NewWitness(t int64) Witness { return Witness{confirmed: t, verified: t} }

// Confirmed returns how far the peer says that it has confirmed.
func (w *Witness) Confirmed() int64 { return w.confirmed }

// Verified returns how far the peer is known to agree.
func (w *Witness) Verified() int64 { return w.verified }

// Claim takes a report: the peer's folded chains before tick t.
func (w *Witness) Claim(t int64, fold uint32) {
	if t <= w.confirmed {
		return
	}
	w.confirmed = t
	w.waiting = min(w.waiting+1, maxClaims)
	w.claims[w.waiting-1] = claim{t, fold}
}

// Forget discards the reports that wait.
func (w *Witness) Forget() { w.waiting = 0 }

// Check compares the reports that the history has reached. If one differs, it returns that report's tick: the fault
// lies between Verified and it.
func (w *Witness) Check(h *History) (tick int64, differs bool) {
	n := w.waiting
	for n > 0 && w.claims[n-1].tick > h.Confirmed() {
		n--
	}
	// The newest stands for the others, unless it differs.
	for i := n - 1; i >= 0 && w.claims[i].tick >= h.oldest; i-- {
		c := w.claims[i]
		if h.At(c.tick).Chains.Fold() == c.fold {
			w.verified = c.tick
			break
		}
		tick, differs = c.tick, true
	}
	if !differs {
		w.waiting = copy(w.claims[:], w.claims[n:w.waiting])
	}
	return tick, differs
}
