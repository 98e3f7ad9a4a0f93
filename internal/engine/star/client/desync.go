package client

import (
	"bytes"
	"encoding/binary"
	"errors"

	public "github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/resync"
	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/statediff"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/engine/transfer"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/wire"
)

// desync is a client's work from the tick on which its hash differs from the server's, until it has the server's state. Its
// view stands still meanwhile, and its inputs are still played.
//
// It fetches what it lacks of the server's state after that very tick, which the capture needs anyway, and runs the ticks since then from its own
// log. So it skips nothing. Only if the server no longer has that state does it get a Start.
type desync struct {
	tick      int64
	announces bool              // the game has yet to see the tick
	collector *resync.Collector // nil until the next Update
	reruns    bool              // the bad tick is yet to be run again

	// What the server has sent.
	answered bool
	offer    []byte // the first, until this peer has indexed its own state

	index    *statediff.Index
	receiver *statediff.Receiver // nil unless the server's state is being fetched
}

// onDesync stops at a tick that has just been confirmed, before the game or the replay sees it.
func (c *Client) onDesync(tick int64) {
	m := c.Match
	c.desync = &desync{tick: tick, announces: c.Config.Announces && tick >= m.FirstAnnounced}
	c.desyncs++
	c.Recording.Lags = true
	m.FirstAnnounced = max(m.FirstAnnounced, tick+1)
	switch c.stage {
	case synced:
		c.link.Records.Post(binary.AppendUvarint([]byte{protocol.ControlDesync}, uint64(tick)))
	case promoted:
		c.beginSearch(c.link.Peer, 0) // It must not serve a state that it knows to be wrong.
	case seeking:
		c.Port.RenewNonce() // It has offered its log as sound, and must not be accepted on that.
	case loading, orphaned:
	}
}

// collect gathers this peer's own side, if it has not yet.
func (c *Client) collect() *capture.Contents {
	d := c.desync
	if d.collector == nil {
		d.collector = resync.NewCollector(c.Match, c.Port, c.Config.MatchID, d.tick, d.tick)
		d.collector.AddOwnHashes()
		d.reruns = d.collector.Gather()
	}
	return d.collector.Evidence
}

func (c *Client) tendDesync() {
	d := c.desync
	c.collect()
	if worked := d.collector.Copy(); worked {
		return
	}
	switch {
	case d.reruns:
		d.reruns = d.collector.Rerun()
	case d.index == nil || !d.index.Complete():
		d.workOnIndex()
	case d.offer != nil:
		offer := d.offer
		d.offer, d.receiver = nil, statediff.NewReceiver(d.index, transfer.MaxSize)
		c.onDifference(packet.BulkOffer, offer)
	case d.receiver != nil && !d.receiver.Awaits():
		if whole := d.receiver.Work(); whole {
			c.repair()
		}
	case c.stage == orphaned:
		d.collector.Evidence.Lack("the server had gone before it sent its state")
		c.report(true)
	}
}

func (d *desync) workOnIndex() {
	if d.index == nil {
		d.index = statediff.NewIndex(snapshot.Whole(d.collector.Base()))
	}
	d.index.Work()
}

// onDifference takes an offer or some parts of the server's state.
func (c *Client) onDifference(kind byte, body []byte) (valid bool) {
	if c.desync == nil || c.desync.receiver == nil {
		return false
	}
	var want []byte
	if kind == packet.BulkOffer {
		want, valid = c.desync.receiver.Offer(body)
	} else {
		valid = c.desync.receiver.Parts(body)
	}
	if !valid {
		c.failLog("a repair", errors.New("its parts do not fit together"))
	} else if want != nil {
		c.link.Records.Post(append([]byte{protocol.ControlWant}, want...))
	}
	return valid
}

// abandonFetch gives up a state that has not all come, when the link that it was coming on is lost.
func (d *desync) abandonFetch() {
	if statediff.AwaitsWant(d.offer) {
		d.offer = nil
	}
	if d.receiver != nil && d.receiver.Awaits() {
		d.receiver = nil
	}
}

// onRepair takes the server's side of the capture.
func (c *Client) onRepair(body []byte) (valid bool) {
	r := wire.NewReader(body)
	offer := r.Bytes(r.Len())
	if c.desync == nil || c.desync.answered || r.Err() != nil {
		return false
	}
	c.desync.answered = true
	evidence := c.collect()
	answer, err := capture.Unmarshal(r.Rest(), 2*ledger.MaxEntry)
	if err == nil && len(answer.Sides) == 1 {
		side := answer.Sides[0]
		evidence.AddConstWrites(c.link.Peer, answer.ConstWritesOf(side.Peer))
		side.Peer = c.link.Peer
		evidence.Sides = append(evidence.Sides, side)
	}
	if len(offer) > 0 {
		c.desync.offer = bytes.Clone(offer)
	}
	return true
}

// report gives the game the capture, and ends the session if that was its last desync. It reports whether it goes on.
func (c *Client) report(fatal bool) (survives bool) {
	evidence := c.desync.collector.Evidence
	given := new(public.Capture)
	*capture.Of(given) = *evidence
	survives = !fatal && (c.options.Repairs == 0 || c.desyncs <= c.options.Repairs)
	if !survives {
		// Fail writes the confirmed ticks to the replay, and the evidence must come after those.
		c.Status.Fail(&engine.Desync{Tick: evidence.Tick, Capture: given})
		c.Match.Game.RecordEvidence(evidence.Sides[0].State)
		c.Leave()
		c.desync.collector = nil
	}
	if c.Config.OnDesync != nil {
		c.Config.OnDesync(given)
	}
	return survives
}

// repair makes the server's state after the bad tick this peer's.
func (c *Client) repair() {
	m, d := c.Match, c.desync
	sides := d.collector.Evidence.Sides
	server := &sides[len(sides)-1]
	point, known := server.Point(d.tick + 1)
	if len(sides) < 2 || !known {
		c.failLog("a repair", errors.New("its hashes are missing"))
		return
	}
	state, err := d.receiver.Snapshot()
	if err != nil {
		c.failLog("a repair", err)
		return
	}
	server.State = state
	if survives := c.report(false); !survives {
		return
	}
	if err := m.Game.Load(state, d.tick+1, point.Hash); err != nil {
		c.failLog("a snapshot", err)
		return
	}
	m.History.Replace(d.tick+1, point)
	m.Game.Reopen(max(c.Obeyed, m.FirstAnnounced))
	m.Ended = m.Head.Ended
	c.desync = nil
	c.Recording.Repaired(d.tick)
	c.Recording.Write(d.tick + 1)
	c.Recording.Lags = false
	c.Status.Notify(status.Notice{Kind: status.Repaired, Tick: d.tick, Peer: server.Peer})
	if d.announces {
		m.Game.Announce(d.tick)
	}
}

// abandonRepair completes the capture and the replay with this peer's own state, before it skips to a Start.
func (c *Client) abandonRepair() {
	d := c.desync
	evidence := c.collect()
	d.collector.CopyAll()
	for d.reruns {
		d.reruns = d.collector.Rerun()
		d.collector.CopyAll()
	}
	evidence.Lack("the server no longer had its state on tick %d, or a re-run there came out differently", d.tick)
	if survives := c.report(false); !survives {
		return
	}
	c.Recording.Write(d.tick + 1)
	c.Match.Game.RecordEvidence(evidence.Sides[0].State)
	c.Recording.Lags = false
	c.desync = nil
}
