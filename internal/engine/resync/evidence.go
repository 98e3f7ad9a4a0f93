package resync

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/peer"
)

// marshal returns a capture that holds one side of this peer's, for the others.
func (r *Resync) marshal(report capture.Contents, side capture.Side) []byte {
	report.Tick, report.Last, report.Sides = r.evidence.Tick, r.evidence.Last, []capture.Side{side}
	data, err := report.Marshal()
	if err != nil {
		r.Status.Fail(err)
	}
	return data
}

// frame returns a message of the resync that began in an epoch.
func frame(kind byte, epoch int64, body []byte) []byte {
	return append(binary.AppendUvarint([]byte{kind}, uint64(epoch)), body...)
}

// broadcast posts a message to every trusted player.
func (r *Resync) broadcast(kind byte, body []byte) {
	message := frame(kind, r.Match.Epoch, body)
	r.sent = len(message)
	for _, p := range r.Network.Peers() {
		if p.Member.Trusted() {
			p.Link.Bulk.Post(message)
		}
	}
}

// sendFinished says that this peer has all that it needs. It does so at once, since the session may end in this Update.
func (r *Resync) sendFinished() {
	r.broadcast(packet.BulkFinished, nil)
	for _, p := range r.Network.Peers() {
		if p.Member.Trusted() {
			p.Link.SendChannels(r.Pacer.Now)
		}
	}
	r.stage = relaying
}

func (r *Resync) sendHashes() {
	r.collector.AddOwnHashes()
	r.broadcast(packet.BulkHashes, r.marshal(capture.Contents{ConstWrites: r.evidence.ConstWrites}, r.evidence.Sides[0]))
	r.stage = awaitingHashes
}

// gather does one Update's work on this peer's own side, and when that is complete offers its state.
func (r *Resync) gather() {
	if worked := r.collector.Copy(); worked {
		return
	}
	switch r.stage {
	case rerunning:
		if more := r.collector.Rerun(); !more {
			r.stage = choosingState
		}
	case choosingState:
		r.chooseState()
		r.stage = indexing
	default:
		r.indexState()
	}
}

// chooseState falls back on this peer's newest state, if it has lost the one after the bad tick.
func (r *Resync) chooseState() {
	own := &r.evidence.Sides[0]
	if len(own.State) == 0 && own.End() > r.evidence.Tick+1 && r.evidence.Tick+1 >= r.Match.Game.Oldest() {
		later, _ := r.collector.freeze(own.End())
		r.collector.copy(&r.laterState, later)
	}
}

func (r *Resync) indexState() {
	if r.swap == nil {
		if r.laterState != nil {
			r.evidence.Sides[0].State = r.laterState
		}
		r.swap = newSwap(r.evidence.Sides[0].State, r.collector.Base(), r.Match.Epoch, r.MessageLimit())
	}
	if complete := r.swap.index.Work(); complete {
		r.sendState()
	}
}

func (r *Resync) sendState() {
	var report capture.Contents
	if r.laterState != nil {
		// With these, Bisect can run the other states on to the tick of this one.
		report.Inputs = slices.DeleteFunc(slices.Clone(r.evidence.Inputs), func(in capture.Inputs) bool { return in.Tick <= r.evidence.Tick })
	}
	own := r.evidence.Sides[0]
	own.Points, own.State = nil, nil
	side := r.marshal(report, own)
	r.sent = len(side)
	for _, p := range r.Network.Peers() {
		if p.Member.Trusted() {
			r.swap.offer(p, !r.agrees(p.Member.Key.Peer), side)
		}
	}
	r.stage = awaitingStates
}

// agrees reports whether a player is known to have this peer's hash after the bad tick.
func (r *Resync) agrees(id peer.ID) bool {
	c := r.evidence
	own, confirmed := c.Sides[0].Point(c.Tick + 1)
	return confirmed && slices.ContainsFunc(c.Sides, func(s capture.Side) bool {
		point, known := s.Point(c.Tick + 1)
		return s.Peer == id && known && point.Hash == own.Hash
	})
}

// locate finds the first bad tick, and gathers what this peer has on it.
func (r *Resync) locate() {
	c := r.evidence
	for _, p := range r.Network.Peers() {
		if hashes := r.inbox.of(p.Member).hashes; hashes != nil {
			c.Sides = append(c.Sides, hashes.Sides[0])
			c.AddConstWrites(p.Member.Key.Peer, hashes.ConstWritesOf(p.Member.Key.Peer))
		} else if !p.Member.Trusted() && p.Member.Plays(c.Tick) {
			c.Lack("peer %d %v before it sent its hashes and its state", p.Member.Key.Peer, p.Member.Reason)
		}
	}
	if tick, found := FirstBad(c.Sides); found {
		c.Tick, c.Last = tick, tick
	} else if c.Last > c.Tick {
		c.Lack("the first bad tick is from %d to %d; the hashes that would tell are missing", c.Tick, c.Last)
	}
	canRerun := r.collector.Gather()
	if canRerun {
		r.stage = rerunning
	} else {
		r.stage = choosingState
	}
}

// FirstBad returns the first tick after which two sides' chains differ.
func FirstBad(sides []capture.Side) (tick int64, found bool) {
	for i := range sides {
		for j := range i {
			first, differs := firstDifference(&sides[i], &sides[j])
			if differs && (!found || first < tick) {
				tick, found = first, true
			}
		}
	}
	return tick, found
}

func firstDifference(a, b *capture.Side) (tick int64, differs bool) {
	for tick := max(a.First, b.First); tick < min(a.End(), b.End()); tick++ {
		if chainsAfter(a, tick) != chainsAfter(b, tick) {
			return tick, true
		}
	}
	return 0, false
}

func chainsAfter(s *capture.Side, tick int64) hashchain.Chains {
	point, _ := s.Point(tick + 1)
	return point.Chains
}

// finish completes the capture with the other players' states.
func (r *Resync) finish() *capture.Contents {
	c, swap := r.evidence, r.swap
	r.evidence, r.collector, r.laterState, r.swap, r.stage = nil, nil, nil, nil, idle
	defer r.linger(swap)
	for i := range c.Sides {
		side := &c.Sides[i]
		if i > 0 {
			sent := swap.sideOf(side.Peer)
			if sent == nil || sent.Tick != c.Tick {
				c.Lack("peer %d did not send its state on tick %d", side.Peer, c.Tick)
				continue
			}
			side.Inputs = sent.Sides[0].Inputs
			side.State = sent.Sides[0].State
			side.Reruns = sent.Sides[0].Reruns
			c.ExtendInputs(sent.Inputs)
		}
		if _, confirmed := side.Point(c.Tick + 1); !confirmed {
			c.Lack("peer %d had not confirmed tick %d", side.Peer, c.Tick)
		} else if !side.HasStateAfter(c.Tick) {
			c.Lack("peer %d had let go of its state on tick %d at the memory cap or by sparse saving, and a re-run there came out differently",
				side.Peer, c.Tick)
		}
	}
	return c
}

// linger goes on serving the bystanders, which the resync has not waited for. One may never answer, so that lasts a minute at most.
func (r *Resync) linger(s *swap) {
	s.stopFetching()
	r.lingering, r.lingerEnd = s, r.Pacer.Awake+time.Minute
}
