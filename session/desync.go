package session

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/inquest"
	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
)

// After a mismatch the match stands still while each player sends every other two parcels, each a capture with one side:
// its hashes, and then, once those have shown the first bad tick, its state on that tick.
//
//	byte      parcelHashes or parcelState
//	uvarint   how many inquests came before this one
//	...       the capture

const (
	// inquestPatience is how long a player may send nothing of its evidence. It holds with the timeout off too.
	inquestPatience = 5 * time.Second
	// reruns is how often a peer runs the bad tick again, half of them warm. They take an Update each.
	reruns = 8
	// leadUp is how many ticks of inputs before the fault a capture shows.
	leadUp = 60
)

type stage uint8

const (
	catchingUp stage = iota // to the tick of the mismatch, so that this peer has a say on it
	comparing
	rerunning
	collecting
)

// hearing is an inquest in progress.
type hearing struct {
	evidence.Case
	stage    stage
	deadline time.Duration // of catchingUp
}

// testimony is what another player has sent for one inquest.
type testimony struct{ hashes, state *evidence.Case }

// compare checks the other peers' hashes. A leaver's last word counts too.
func (d *driver) compare() {
	for _, r := range d.remotes {
		if tick, differs := r.witness.Check(&d.history); differs {
			d.openInquest(r.witness.Verified(), tick-1)
			if r.gone != 0 {
				d.hearing.Lack("peer %d differs, and had left before it could send anything", r.id)
			}
			return
		}
	}
}

func (d *driver) openInquest(from, last int64) {
	from = min(max(from, d.game.Oldest()), d.history.Confirmed())
	h := &hearing{deadline: d.now + inquestPatience/2, Case: evidence.Case{
		Game: d.terms.Game, Version: d.terms.Version, Mode: d.terms.Mode, TickRate: int(d.terms.TickRate),
		MatchID: d.matchID, Owners: slices.Clone(d.owners), Tick: from, Last: max(last, from),
	}}
	h.StateSchema, h.InputSchema = d.game.Describe()
	d.hearing, d.stalled = h, false
	for _, r := range d.players {
		r.post[bulk].movedAt = d.now
	}
	d.game.Flush()
}

func (d *driver) onEvidence(r *remote, kind byte, body []byte) bool {
	reader := wire.NewReader(body)
	// It may be one inquest ahead, having finished the last one sooner.
	round := reader.Tick() - d.inquests
	c, err := evidence.Unmarshal(reader.Rest(), d.parcelLimit())
	if err != nil || round > 1 || len(c.Sides) != 1 {
		return false
	}
	if c.Sides[0].Peer = r.id; round < 0 {
		return true
	}
	if kind == parcelState {
		r.testimony[round].state = c
	} else {
		r.testimony[round].hashes, d.accused = c, true
	}
	return true
}

// joinInquest follows a player that has found a mismatch.
func (d *driver) joinInquest() {
	d.accused = false
	for _, r := range d.remotes {
		if c := r.testimony[0].hashes; c != nil && d.hearing == nil {
			d.openInquest(c.Tick, c.Last)
		}
	}
}

func (d *driver) inquire() {
	h := d.hearing
	switch h.stage {
	case catchingUp:
		d.correct()
		for d.confirm(); d.head.Tick <= h.Last && d.head.Tick < d.known() && !d.head.Ended; d.confirm() {
			d.game.Advance()
		}
		if d.history.Confirmed() > h.Last || d.ended || d.now >= h.deadline {
			d.testifyHashes()
		}
	case comparing:
		if d.heard(func(r *remote) bool { return r.testimony[0].hashes != nil }) {
			d.locate()
		}
	case rerunning:
		d.rerun()
	case collecting:
		if d.heard(func(r *remote) bool { return r.testimony[0].state != nil && !r.post[bulk].Busy() }) {
			d.closeInquest()
		}
	}
}

// heard reports whether every player has done something, and gives up on those that take too long.
func (d *driver) heard(done func(*remote) bool) bool {
	all := true
	for _, r := range slices.Backward(d.players) { // backwards, because a suspect leaves the list
		// A player that answers may be waiting for a third, or running a slow tick again.
		silent := min(r.watch.Quiet(), d.now-r.post[bulk].movedAt)
		switch {
		case done(r), d.bystander(r):
		case silent > inquestPatience || d.now-r.post[bulk].movedAt > 6*inquestPatience:
			d.suspect(r, membership.Silent)
		default:
			all = false
		}
	}
	return all
}

// bystander reports whether a player is a joiner that may never testify: it has yet to learn of its admission, or has
// learnt of it from a peer whose inquest was over.
func (d *driver) bystander(r *remote) bool {
	return r.member.Start >= d.history.Confirmed() && (!r.hasSpoken() || r.otherSince > 0)
}

func (d *driver) testify(kind byte, side evidence.Side) {
	h := d.hearing
	data, err := (&evidence.Case{Tick: h.Tick, Last: h.Last, Sides: []evidence.Side{side}}).Marshal()
	if err != nil {
		d.fail(err)
	}
	data = append(binary.AppendUvarint([]byte{kind}, uint64(d.inquests)), data...)
	for _, r := range d.players {
		r.post[bulk].Post(data)
	}
	h.stage++
}

func (d *driver) testifyHashes() {
	own := evidence.Side{Peer: d.self, Build: evidence.ThisBuild(), First: max(min(d.game.Oldest(), d.hearing.Tick-leadUp), d.history.Oldest())}
	for t := own.First; t <= d.history.Confirmed() && len(own.Points) < evidence.MaxTicks; t++ {
		own.Points = append(own.Points, d.history.At(t))
	}
	d.hearing.Sides = []evidence.Side{own}
	d.testify(parcelHashes, own)
}

// locate finds the first bad tick, and gathers what this peer has on it.
func (d *driver) locate() {
	h := d.hearing
	for _, r := range d.remotes {
		if c := r.testimony[0].hashes; c != nil {
			h.Sides = append(h.Sides, c.Sides[0])
		} else if r.gone != 0 && r.member.Plays(h.Tick) {
			h.Lack("peer %d %v before it sent its hashes and its state", r.id, DropReason(r.gone))
		}
	}
	own := &h.Sides[0]
	if tick, found := inquest.FirstBad(h.Sides); found {
		h.Tick, h.Last = tick, tick
	} else if h.Last > h.Tick {
		h.Lack("the first bad tick is from %d to %d; the hashes that would tell are missing", h.Tick, h.Last)
	}
	for t := own.First; t < own.End(); t++ {
		if h.Inputs = append(h.Inputs, d.game.Inputs(t)); t == h.Tick {
			own.Inputs = h.Inputs[len(h.Inputs)-1]
		}
	}
	oldest := d.game.Oldest()
	agreed := min(max(h.Tick, oldest), own.End())
	if agreed > oldest {
		h.Earliest, _ = d.encode(oldest)
	}
	var exact bool
	h.Agreed, exact = d.encode(agreed)
	if _, confirmed := own.Point(h.Tick + 1); confirmed && h.Tick+1 >= oldest {
		if state, exact := d.encode(h.Tick + 1); exact {
			own.State = state
		}
	}
	if h.stage++; !exact || agreed != h.Tick || own.Inputs.Seats == nil {
		d.testifyState()
	}
}

func (d *driver) encode(tick int64) (snapshot []byte, exact bool) {
	snapshot, exact, err := d.game.Encode(tick, d.history.At(tick).Hash)
	if err != nil {
		d.hearing.Lack("peer %d could not save its state before tick %d: %v", d.self, tick, err)
	}
	return snapshot, exact && err == nil
}

// rerun runs the bad tick again where it went wrong, since it may not go wrong anywhere else.
func (d *driver) rerun() {
	own := &d.hearing.Sides[0]
	run, err := d.game.Rerun(d.hearing.Tick, len(own.Reruns) < reruns/2)
	if err == nil {
		own.Reruns = append(own.Reruns, run)
	}
	if err != nil || len(own.Reruns) == reruns {
		d.testifyState()
	}
}

func (d *driver) testifyState() {
	own := d.hearing.Sides[0]
	own.Points = nil
	d.testify(parcelState, own)
}

func (d *driver) closeInquest() {
	h := d.hearing
	for i := range h.Sides {
		s := &h.Sides[i]
		if i > 0 {
			r := d.remote(s.Peer)
			c := r.testimony[0].state
			if c == nil || c.Tick != h.Tick {
				h.Lack("peer %d did not send its state on tick %d", s.Peer, h.Tick)
				continue
			}
			s.Inputs, s.State, s.Reruns = c.Sides[0].Inputs, c.Sides[0].State, c.Sides[0].Reruns
		}
		if _, confirmed := s.Point(h.Tick + 1); !confirmed {
			h.Lack("peer %d had not confirmed tick %d", s.Peer, h.Tick)
		} else if len(s.State) == 0 {
			h.Lack("peer %d had let go of its state on tick %d at the memory cap or by sparse saving, and a re-run there came out differently", s.Peer, h.Tick)
		}
	}
	capture := new(desync.Capture)
	*evidence.Of(capture), d.hearing = h.Case, nil
	if !d.repair(&h.Case) {
		d.fail(&DesyncError{Tick: kernel.Tick(h.Tick), Capture: capture})
		d.game.RecordEvidence(h.Sides[0].State) // after fail, which writes the confirmed ticks
	}
	if d.onDesync != nil {
		d.onDesync(capture)
	}
}
