package session

import (
	"time"

	"github.com/isotick/isotick/internal/membership"
)

// interruptAfter is how long, beyond the round trip, an answer may take before the game is told.
const interruptAfter = 400 * time.Millisecond

func (d *driver) patience() time.Duration {
	if d.started {
		return d.timeout
	}
	return d.startTimeout
}

func (d *driver) watchLinks(elapsed time.Duration) {
	// A hitch of this peer's own is not the others' silence: they have had nothing to answer.
	if limit := d.patience(); limit > 0 {
		elapsed = min(elapsed, limit/2)
	}
	for _, r := range d.players {
		// Nor is it a joiner's, while its feed waits for other players and so cannot tell it of its admission.
		if r.hasSpoken() || r.member.terms.Since <= d.verified() {
			r.watch.Pass(elapsed)
		}
	}
}

func (d *driver) judgeLinks() {
	limit := d.patience()
	for i := len(d.players) - 1; i >= 0; i-- { // backwards, because a suspect leaves the list
		r := d.players[i]
		rtt, _ := r.meter.RoundTrip()
		r.route.Judge(r.watch.Unanswered(), rtt, d.now)
		d.advise(r)
		expected := d.started && r.member.Start <= d.head.Tick && !d.finished(r)
		if out := r.watch.Unanswered() > interruptAfter+rtt && expected; out != r.stats.Interrupted {
			r.stats.Interrupted = out
			kind := LinkResumed
			if out {
				kind = LinkInterrupted
			}
			d.notify(Notice{Kind: kind, Peer: r.id})
		}
		if limit > 0 && !d.paused && r.watch.Quiet() >= limit || r.otherSince > 0 && d.now-r.otherSince > 8*inquestPatience {
			d.suspect(r, membership.Silent)
		}
	}
}
