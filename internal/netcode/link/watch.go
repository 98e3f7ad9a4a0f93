package link

import "time"

// Watch tracks how long a link has gone without proof that it works both ways. The zero value has just had proof.
type Watch struct {
	quiet   time.Duration
	asking  time.Duration // the part of quiet since a packet asked for an answer
	asked   bool
	longest time.Duration // the longest recent quiet; it fades as fast as time passes
}

// Pass lets time go by.
func (w *Watch) Pass(d time.Duration) {
	w.quiet += d
	w.longest = max(w.longest-d, w.quiet)
	if w.asked {
		w.asking += d
	}
}

// Ask notes that a packet went out which the peer must answer.
func (w *Watch) Ask() { w.asked = true }

// Answer notes proof of life.
func (w *Watch) Answer() { *w = Watch{longest: w.longest} }

// Progress notes a sign of life that is no answer to a packet, so an answer that is due stays due.
func (w *Watch) Progress() { w.quiet = 0 }

// Quiet returns the time since the last proof of life.
func (w *Watch) Quiet() time.Duration { return w.quiet }

// Unanswered returns for how long an answer has been due.
func (w *Watch) Unanswered() time.Duration { return w.asking }

// Longest returns the longest recent silence.
func (w *Watch) Longest() time.Duration { return w.longest }
