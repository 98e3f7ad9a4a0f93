package session

import (
	"time"

	"github.com/isotick/isotick/internal/handshake"
	"github.com/isotick/isotick/internal/link"
	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/internal/pace"
	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/internal/route"
	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/peer"
)

// remote is another peer.
type remote struct {
	id     peer.ID
	member *member
	gone   membership.Reason // why it is no longer trusted, or 0

	shake   handshake.State
	out, in packet.Key
	route   route.State

	meter      link.Meter
	watch      link.Watch
	skew       pace.Skew
	witness    verify.Witness
	otherSince time.Duration // since when it has claimed another number of repairs, or 0

	position   int64 // the tick that it was on at positionAt
	positionAt time.Duration

	acked   int64 // it holds the local records before this tick
	backlog link.Backlog

	sentEnd, sentConfirmed int64 // in the last sync packet
	sentThinking           bool
	sentAt, timingAt       time.Duration
	owed                   bool // it has asked for an answer
	flush                  bool // it is to be sent all that it lacks, reliably

	load      load
	thinking  bool
	unpaused  int64 // pauses that it is known to be past
	unpauseAt time.Duration
	post      [streams]post
	testimony [2]testimony // for the present inquest, and the next

	stats PeerStats
}

func (d *driver) remote(id peer.ID) *remote {
	for _, r := range d.remotes {
		if r.id == id {
			return r
		}
	}
	return nil
}

// player returns a remote that is trusted, or nil.
func (d *driver) player(id peer.ID) *remote {
	if r := d.remote(id); r != nil && r.gone == 0 {
		return r
	}
	return nil
}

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
		r.watch.Pass(elapsed)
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
