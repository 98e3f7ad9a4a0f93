package session

import (
	"errors"
	"time"

	"github.com/isotick/isotick/internal/inputlog"
	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/internal/timeline"
	"github.com/isotick/isotick/peer"
)

const (
	// maxMessages is the most that one Update reads, so that a flood cannot hold up the frame.
	maxMessages = 4096
	// horizon is how far past the confirmed tick records are taken. No honest peer gets half as far.
	horizon = 2048
	// sixteenths is the unit of positions in sync packets, and heldUnit that of an echo's age.
	sixteenths = 16
	heldUnit   = 250 * time.Microsecond
)

func (d *driver) receive() {
	if d.transport == nil {
		return
	}
	for range maxMessages {
		m, ok := d.transport.Receive()
		if !ok {
			return
		}
		if !d.dispatch(&m, peer.None) {
			d.rejected++
		}
		if d.err != nil {
			return
		}
	}
}

// dispatch handles one message, which came direct or was first handed to via. Like each handler, it reports false for a
// message that should not have come.
func (d *driver) dispatch(m *peer.Message, via peer.ID) bool {
	r, kind := d.remote(m.From), packet.KindOf(m.Data)
	if r != nil && via == peer.None {
		r.stats.Received.add(m.Data)
	}
	switch kind {
	case packet.KindHello:
		if r != nil {
			r.route.Heard(via, d.now)
		}
		return d.onHello(m.From, r, m.Data)
	case packet.KindRequest:
		return d.onRequest(m.From, m.Data)
	}
	var body []byte
	ok := r != nil && r.shake.Nonce() != 0
	if ok {
		body, ok = r.in.Open(m.Data)
	}
	if !ok {
		return d.onVisit(m, kind)
	}
	r.route.Heard(via, d.now)
	if r.gone != 0 && (r.gone != membership.Left || kind != packet.KindPiece) { // a goodbye may overtake last words
		d.turnAway(r)
		return true
	}
	if r.shake.Bind(); !d.started {
		d.start()
	}
	if kind == packet.KindSync {
		return d.onSync(r, m.Data[0], body)
	}
	switch kind {
	case packet.KindRecords:
		return d.onRecords(body)
	case packet.KindVote:
		return d.onVote(r, body)
	case packet.KindRelay:
		return d.onRelay(r, m.Lane, body)
	case packet.KindAdvice:
		return d.onAdvice(r, body)
	case packet.KindUnpause:
		return d.onUnpause(body)
	case packet.KindPiece, packet.KindReceipt:
		return d.onPost(r, kind, body)
	}
	return false
}

// onVisit handles the messages between a follower and its source.
func (d *driver) onVisit(m *peer.Message, kind packet.Kind) bool {
	if f := d.follower; f != nil && f.source != nil && f.source.id == m.From {
		if body, ok := f.source.in.Open(m.Data); ok {
			return d.fromSource(kind, body)
		}
	}
	if g := d.guest(m.From); g != nil && kind == packet.KindReceipt {
		body, ok := g.in.Open(m.Data)
		return ok && d.onPost(g.remote, kind, body)
	}
	return false
}

func (d *driver) onSync(r *remote, first byte, body []byte) bool {
	var p packet.Sync
	if p.Parse(first, body, d.local.Log.End()) != nil || p.Confirmed > d.local.Log.End() {
		return false
	}
	if !d.started {
		// Until the start, a restarted peer may still replace this one, so nothing of its log is taken.
		if p.Bye {
			d.suspect(r, membership.Left)
		}
		return true
	}
	if p.End > d.history.Confirmed()+horizon || !merged(r.member.Log.MergeSealed(p.From, p.End, p.Span, r.member.Stream)) {
		return false
	}
	r.acked = max(r.acked, p.Ack, p.Confirmed)
	r.owed = p.Ask || r.owed
	if p.Epoch == uint8(d.inquests) {
		r.witness.Claim(p.Confirmed, p.Chains)
		r.otherSince = 0
	} else if r.otherSince == 0 {
		r.otherSince = d.now
	}
	if r.meter.Receive(p.Seq, d.now) {
		if r.thinking = p.Thinking; p.HasTiming {
			d.onTiming(r, &p.Timing)
		}
	}
	if p.Bye && r.member.Log.End() >= p.End {
		d.suspect(r, membership.Left)
	}
	return true
}

func (d *driver) onTiming(r *remote, t *packet.Timing) {
	if !r.hasSpoken() {
		r.resendAll()
	}
	timely := !d.clock.Hitched()
	if t.HasEcho && r.meter.Echoed(t.Echo, time.Duration(t.Held)*heldUnit, d.now, timely) {
		r.watch.Answer()
	}
	if timely {
		r.skew.Observe(d.position + d.clock.Waited() - float64(t.Position)/sixteenths)
	}
	if t.HasLead {
		r.skew.Told(float64(t.Lead) / sixteenths)
	}
	r.position, r.positionAt = t.Position/sixteenths, d.now
	r.load.set(max(1-float64(t.Load)/255, 1.0/16), d.now)
	r.stats.Delay = measured(int(t.Delay), true)
}

func (d *driver) onRecords(body []byte) bool {
	p, err := packet.ParseRecords(body)
	if err != nil {
		return false
	}
	m := d.member(membership.Key{Peer: p.Peer, Start: p.Start})
	if m == nil || m.End != timeline.Open {
		return true // a copy of what a leaver played, too late to matter
	}
	return m != d.local && p.End <= d.history.Confirmed()+horizon && merged(m.Log.Merge(p.From, p.End, p.Span, m.Stream))
}

// merged reports whether a span was in order. A gap is no fault: what is missing is on the reliable lane.
func merged(err error) bool { return err == nil || errors.Is(err, inputlog.ErrGap) }
