package resync

import (
	"encoding/binary"
	"slices"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/peer"
)

// send posts this peer's side to every trusted player.
func (r *Resync) send(kind byte, side capture.Side) {
	report := capture.Contents{Tick: r.evidence.Tick, Last: r.evidence.Last, Sides: []capture.Side{side}}
	if kind == packet.BulkHashes {
		report.ConstWrites = r.evidence.ConstWrites
	} else if r.laterState != nil {
		// With these, Bisect can run the other states on to the tick of this one.
		report.Inputs = slices.DeleteFunc(slices.Clone(r.evidence.Inputs), func(in capture.Inputs) bool { return in.Tick <= report.Tick })
	}
	data, err := report.Marshal()
	if err != nil {
		r.Status.Fail(err)
		return
	}
	r.post(kind, data)
}

func (r *Resync) post(kind byte, data []byte) {
	message := binary.AppendUvarint([]byte{kind}, uint64(r.Match.Epoch))
	message = append(message, data...)
	r.sent = len(message)
	for _, p := range r.Network.Peers() {
		if p.Member.Trusted() {
			p.Link.Bulk.Post(message)
		}
	}
}

// sendFinished says that this peer has all that it needs. It does so at once, since the session may end in this Update.
func (r *Resync) sendFinished() {
	r.post(packet.BulkFinished, nil)
	for _, p := range r.Network.Peers() {
		if p.Member.Trusted() {
			p.Link.SendChannels(r.Pacer.Now)
		}
	}
	r.stage = relaying
}

func (r *Resync) sendHashes() {
	r.collector.AddOwnHashes()
	r.send(packet.BulkHashes, r.evidence.Sides[0])
	r.stage = awaitingHashes
}

func (r *Resync) sendState() {
	own := r.evidence.Sides[0]
	if len(own.State) == 0 && own.End() > r.evidence.Tick+1 && r.evidence.Tick+1 >= r.Match.Game.Oldest() {
		r.laterState, _ = r.collector.encode(own.End())
		own.State = r.laterState
	}
	own.Points = nil
	r.send(packet.BulkState, own)
	r.stage = awaitingStates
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
		r.sendState()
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

func (r *Resync) rerun() {
	more := r.collector.Rerun()
	if !more {
		r.sendState()
	}
}

// finish completes the capture with the other players' states.
func (r *Resync) finish() *capture.Contents {
	c := r.evidence
	if r.laterState != nil {
		c.Sides[0].State = r.laterState
	}
	r.evidence, r.collector, r.laterState, r.stage = nil, nil, nil, idle
	for i := range c.Sides {
		side := &c.Sides[i]
		if i > 0 {
			sent := r.stateFrom(side.Peer)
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

func (r *Resync) stateFrom(id peer.ID) *capture.Contents {
	for _, p := range r.Network.Peers() {
		if p.Member.Key.Peer == id {
			return unpack(r.inbox.of(p.Member).state, r.MessageLimit(), id)
		}
	}
	return nil
}
