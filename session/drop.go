package session

import (
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/internal/timeline"
	"github.com/isotick/isotick/peer"
)

const voteEvery = 50 * time.Millisecond

func (d *driver) logLength(k membership.Key) int64 { return d.member(k).Log.End() }

// suspect stops trusting a player for good. Its drop follows once the others agree on the tick.
func (d *driver) suspect(r *remote, why membership.Reason) {
	if r.gone != 0 {
		return
	}
	r.gone, r.member.reason, d.voteAt = why, why, 0
	d.table.Suspect(r.member.key, why)
	d.players = slices.DeleteFunc(d.players, func(p *remote) bool { return p == r })
	if len(d.players) == 0 && why != membership.Left && d.joining() {
		d.fail(&detailed{ErrUnreachable, "the players went out of reach before this peer's first tick"})
	}
}

func (d *driver) sendVotes() {
	if d.now < d.voteAt {
		return
	}
	d.voteAt = d.now + voteEvery
	vote := d.table.Vote(d.logLength)
	for _, r := range d.players {
		if r.shake.Bound() && !d.finished(r) {
			d.transmit(r, peer.Datagram, r.out, vote.Append(d.message(packet.KindVote)))
		}
	}
}

// turnAway tells a suspect that still speaks that it is out, so that it need not wait for its own timeout.
func (d *driver) turnAway(r *remote) {
	if r.gone != membership.Left && r.gone != membership.Parted && d.now-r.sentAt >= slowRepeat {
		r.sentAt = d.now
		vote := membership.Vote{{Key: r.member.key, Length: r.member.Log.End(), Reason: r.gone}}
		d.transmit(r, peer.Datagram, r.out, vote.Append(d.message(packet.KindVote)))
	}
}

func (d *driver) onVote(voter *remote, body []byte) bool {
	vote, err := membership.ParseVote(body)
	if err != nil {
		return false
	}
	for _, s := range vote {
		if s.Key != d.local.key {
			continue
		}
		if s.Reason == membership.Removed || s.Reason == membership.Slow || d.joining() {
			d.fail(&detailed{ErrRemoved, fmt.Sprintf("this peer %v, says peer %d, and the match goes on without it", DropReason(s.Reason), voter.id)})
		}
		d.suspect(voter, membership.Parted)
		return true
	}
	for _, s := range vote {
		m := d.member(s.Key)
		if m == nil {
			continue
		}
		if m.End == timeline.Open && m.reason == 0 {
			if d.doubts(voter, m.remote, s.Reason) {
				d.suspect(voter, membership.Silent)
				return true
			}
			d.suspect(m.remote, s.Reason)
		}
		if s.Length >= d.history.Oldest() { // otherwise the vote is an old one
			d.sendRecords(voter, m, s.Length, 1)
		}
	}
	d.table.Count(voter.member.key, vote)
	return true
}

// doubts reports whether to side with the accused. The two will not speak again, so one must go, and it should not be
// the healthy one: a peer that has lost its own connection accuses everybody.
func (d *driver) doubts(voter, accused *remote, why membership.Reason) bool {
	silence := voter.watch.Longest()
	return (why == membership.Silent || why == membership.Parted) && d.started && d.timeout > 0 &&
		silence > d.timeout/2 && silence > accused.watch.Longest()
}

// drop ends one suspect's stream on the next tick to confirm, if that is agreed.
func (d *driver) drop(tick int64) bool {
	key, ok := d.table.Decide(tick, d.logLength)
	if !ok {
		return false
	}
	m := d.member(key)
	m.Drop(tick)
	if d.hearing == nil {
		d.compare()
	}
	for _, r := range d.remotes {
		if r.gone != 0 {
			r.witness.Forget() // a leaver may have confirmed these ticks with the seats present
		}
	}
	if tick < d.head.Tick {
		d.rollBack(tick, m.remote)
	}
	d.notifyDrop(m)
	return true
}
