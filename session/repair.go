package session

import (
	"slices"

	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/inquest"
	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// repair lets the match go on after an inquest, and reports whether it could.
func (d *driver) repair(c *evidence.Case) bool {
	if f := d.follower; f != nil {
		f.holds, f.resets = false, f.resets+1
		d.leaveSource()
		d.nonce += 2 // an admission that is on its way is void
		return f.resets <= int(d.terms.Repairs)
	}
	if d.inquests >= int64(d.terms.Repairs) {
		return false
	}
	sides := slices.DeleteFunc(slices.Clone(c.Sides), func(s evidence.Side) bool { return s.Peer != d.self && d.player(s.Peer) == nil })
	var voters []peer.ID
	for _, m := range d.members {
		if m.Plays(c.Tick) {
			voters = append(voters, m.key.Peer)
		}
	}
	source, split, ok := inquest.Source(sides, c.Tick, voters)
	if !ok {
		return false
	}
	d.inquests++
	d.departure = nil
	for _, r := range d.remotes {
		// What each has claimed so far is of the history before the repair. A joiner is fed only verified ticks, so none
		// before its admission may wait for it.
		r.witness = verify.NewWitness(min(r.witness.Verified(), max(c.Tick, r.member.terms.Since)))
		r.testimony, r.sentConfirmed = [2]testimony{r.testimony[1]}, 0
	}
	if d.accused = true; !split {
		return true // only a peer that has left was different
	}
	d.notify(Notice{Kind: Repaired, Tick: kernel.Tick(c.Tick), Peer: source.Peer})
	return d.adopt(source, c.Tick)
}

// adopt makes the source's state after a tick this peer's, and runs the ticks since then again.
func (d *driver) adopt(source *evidence.Side, tick int64) bool {
	if d.history.Confirmed() <= tick {
		return true // should it go wrong here too, that is another desync
	}
	d.correct()
	d.write(tick)
	head := d.head.Tick
	if point, _ := source.Point(tick + 1); point != d.history.At(tick+1) || d.policy.Sparse { // a sparse timeline may lack its own copy
		if d.game.Load(source.State, tick+1, point.Hash) != nil {
			return false
		}
		d.history.Replace(tick+1, point)
		d.game.Reopen(d.obeyed)
		d.ended = d.head.Ended
	}
	d.repairedTo = tick + 1 // it is written once it is verified, since a further repair may replace it
	for ; d.head.Tick < head && !d.head.Ended; d.confirm() {
		d.game.Advance()
	}
	return true
}
