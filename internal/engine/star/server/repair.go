package server

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/resync"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/statediff"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/format/snapshot"
)

// wantWithin is how long a client may take to answer an offer that it has received. It has its own state to index first. Past
// that it is reloaded whole, so that it cannot keep the answer's place from other clients.
const wantWithin = 20 * time.Second

// answer is what the server has on one bad tick. All clients that went wrong there share it.
type answer struct {
	badTick  int64
	evidence []byte
	state    *snapshot.Frozen // after the tick
	index    *statediff.Index
}

// repair is one client's way to the server's state after its bad tick.
type repair struct {
	badTick int64
	answer  *answer           // nil until it is the client's turn
	sender  *statediff.Sender // nil until the answer is indexed
	wantBy  time.Duration     // on the clock of Pacer.Awake
}

// onDesync is the referee's answer to a client whose hash differs: that client gets the parts of the server's state that it
// lacks, and nobody waits.
func (s *Server) onDesync(c *connection, tick int64) {
	d := &c.download
	if c.stage != streaming || d.need != needsNothing {
		return // The state that is on its way serves as well.
	}
	s.counts.reloads++
	s.Status.Notify(status.Notice{Kind: status.Desynced, Tick: tick, Peer: c.id(), Seats: c.seats})
	d.need, d.upload, d.repair = needsRepair, nil, repair{badTick: tick}
	s.transfers.enqueue(c)
}

// onWant takes a client's answer to an offer. One may come late, after the server has turned to a reload.
func (s *Server) onWant(c *connection, bits []byte) (valid bool) {
	d := &c.download
	if d.repair.sender == nil {
		return d.need == needsStart || c.stage == loading
	}
	valid = d.repair.sender.Want(bits)
	d.endRepairIfDone()
	return valid
}

func (d *download) endRepairIfDone() {
	if d.repair.sender.Done() {
		d.need, d.repair = needsNothing, repair{}
	}
}

func (s *Server) serveRepair(c *connection) {
	d, t := &c.download, &s.transfers
	r := &d.repair
	if r.answer == nil && s.Pacer.Now >= d.allowedAt {
		s.assignAnswer(c)
	}
	if r.answer == nil || !r.answer.index.Complete() {
		return
	}
	if r.sender != nil && r.sender.AwaitsWant() {
		s.awaitWant(c)
		return
	}
	switch {
	case !s.mayPost(c):
		return
	case r.sender == nil:
		var offer []byte
		r.sender, offer = statediff.NewSender(r.answer.index, true)
		s.postBulk(c, protocol.AppendRepair(nil, offer, r.answer.evidence))
	case !t.packedParts:
		t.packedParts = true
		s.postBulk(c, r.sender.Next())
	}
	r.wantBy = s.Pacer.Awake + wantWithin
	d.largestWant = max(d.largestWant, 1+r.sender.WantSize())
	d.endRepairIfDone()
}

func (s *Server) awaitWant(c *connection) {
	r := &c.download.repair
	if c.link.Bulk.Acked() < c.download.mark {
		r.wantBy = s.Pacer.Awake + wantWithin // The offer is on its way, which has a deadline of its own.
	} else if s.Pacer.Awake >= r.wantBy {
		s.beginLoad(c, false)
	}
}

// assignAnswer finds the state after a client's bad tick. If that is gone, the client skips to the present instead.
func (s *Server) assignAnswer(c *connection) {
	t, d := &s.transfers, &c.download
	tick := d.repair.badTick
	if at := slices.IndexFunc(t.answers, func(a *answer) bool { return a.badTick == tick }); at >= 0 {
		d.repair.answer = t.answers[at]
		d.backOff(s.Pacer.Now)
		return
	}
	a := &answer{badTick: tick}
	if tick >= s.Match.Game.Oldest() {
		if len(t.answers) >= maxUploads {
			return
		}
		if mayEncode := s.takeEncodingTurn(); !mayEncode {
			return
		}
		s.gather(a)
	}
	if a.state == nil {
		c.link.Bulk.Post(protocol.AppendRepair(nil, nil, a.evidence))
		s.beginLoad(c, false)
		return
	}
	a.index = statediff.NewIndex(a.state)
	t.answers = append(t.answers, a)
	d.repair.answer = a
	d.backOff(s.Pacer.Now)
}

// gather fills in the server's side of a capture, and apart from that its state after the tick.
func (s *Server) gather(a *answer) {
	collector := resync.NewCollector(s.Match, s.Port, s.Config.MatchID, a.badTick, a.badTick)
	collector.AddOwnHashes()
	state := collector.GatherAnswer()
	if evidence, err := collector.Evidence.Marshal(); err == nil {
		a.evidence, a.state = evidence, state
	}
}

// trimAnswers frees the answers that no client is being repaired from.
func (s *Server) trimAnswers() {
	t := &s.transfers
	t.answers = slices.DeleteFunc(t.answers, func(a *answer) bool {
		inUse := slices.ContainsFunc(s.connections, func(c *connection) bool { return c.download.repair.answer == a })
		if !inUse {
			a.state.Release()
		}
		return !inUse
	})
}
