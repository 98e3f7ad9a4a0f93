package session

import (
	"math"
	"time"

	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/peer"
)

const (
	// timingEvery is the interval between packets that carry timing.
	timingEvery = choresEvery
	// slowRepeat is the interval between repeats when nothing is urgent or the link is out.
	slowRepeat = 100 * time.Millisecond
	// recordBatch is the usual limit of one reliable message of records.
	recordBatch = 16 << 10
)

func (d *driver) send() {
	d.position = float64(d.head.Tick) + d.clock.Phase()
	if d.table.Busy() {
		d.sendVotes()
	}
	if !d.started {
		return
	}
	if unpaused, _ := d.tempo.Unpaused(); unpaused > 0 {
		d.sendUnpause()
	}
	for _, r := range d.players {
		if r.post[chat].Busy() || r.post[bulk].Busy() {
			d.sendPost(r)
		}
		switch {
		case r.flush:
			r.flush = false
			d.sendLast(r, false)
		case r.sentEnd < d.local.Log.End() || d.repeatDue(r):
			d.sendSync(r, peer.Datagram, false)
		}
	}
}

// wantsAnswer reports whether this peer lacks word from r: an acknowledgement, a last hash or a sign of life.
func (d *driver) wantsAnswer(r *remote) bool {
	return r.acked < d.local.Log.End() && !d.ended || d.ended && !d.finished(r) || r.watch.Quiet() >= d.heartbeat()
}

// heartbeat returns how long a link may be quiet before it is probed. A match that stands still is almost silent.
func (d *driver) heartbeat() time.Duration {
	beat := 2 * slowRepeat
	if d.now-d.pulledAt > 2*time.Second {
		beat = time.Second
	}
	if d.timeout > 0 {
		beat = min(beat, d.timeout/5)
	}
	return beat
}

// repeatDue reports whether to send r a packet with no new record in it.
func (d *driver) repeatDue(r *remote) bool {
	// Half a tick of grace keeps a fast caller from repeating just before the next turn's packet.
	interval := min(d.clock.Period()*time.Duration(d.policy.Turn), slowRepeat) + min(d.clock.Period(), slowRepeat)/2
	news := r.owed || r.sentConfirmed < d.history.Confirmed() || r.sentThinking != d.thinking
	switch rtt, _ := r.meter.RoundTrip(); {
	case r.stats.Interrupted:
		interval = slowRepeat
	case r.acked < d.local.Log.End() || r.owed:
	case news:
		interval = max(interval, slowRepeat)
	default: // only a probe, which may as well wait for its answer
		interval = min(rtt+slowRepeat, 3*slowRepeat)
	}
	return d.now-r.sentAt >= interval && (news || d.wantsAnswer(r))
}

// sendLast sends all that r may still lack, in a way that needs no later Update.
func (d *driver) sendLast(r *remote, bye bool) {
	d.sendRecords(r, d.local, r.acked, math.MaxInt)
	r.backlog.Sent(d.local.Log.End())
	d.sendSync(r, peer.Reliable, bye)
	d.sendSync(r, peer.Datagram, bye)
}

func (d *driver) sendSync(r *remote, lane peer.Lane, bye bool) {
	log := &d.local.Log
	var p packet.Sync // a literal would be built aside and then copied
	p.Seq, p.Ack, p.From, p.End = r.meter.Send(d.now), r.member.Log.End(), r.acked, log.End()
	p.Confirmed, p.Chains, p.Ask, p.Bye = d.history.Confirmed(), d.history.Last().Chains.Fold(), d.wantsAnswer(r), bye
	p.Thinking, p.Epoch = d.thinking, uint8(d.inquests)
	if p.HasTiming = d.now >= r.timingAt || r.sentEnd == p.End; p.HasTiming {
		r.timingAt, p.Timing = d.now+timingEvery, d.timing(r)
	}
	if p.Ask {
		r.watch.Ask()
	}
	r.sentEnd, r.sentConfirmed, r.sentThinking, r.sentAt, r.owed = p.End, p.Confirmed, p.Thinking, d.now, false

	const room = packet.MaxSync - packet.Overhead // with the kind, and without the seal
	head := p.AppendHead(d.buffer[:0])
	message, fits := log.AppendSpanWithin(head, p.From, p.End, room)
	if !fits {
		// The datagram keeps the newest records, because the older ones have most likely arrived in earlier datagrams.
		p.From = log.Newest(r.acked, room-len(head))
		rtt, _ := r.meter.RoundTrip()
		if next := r.backlog.Next(r.acked, d.now, rtt); next < p.From {
			r.backlog.Sent(d.sendRecords(r, d.local, next, math.MaxInt))
		}
		message = log.AppendSpan(p.AppendHead(d.buffer[:0]), p.From, p.End)
	}
	d.transmit(r, lane, r.out, log.Seal(message, p.From))
}

func (d *driver) timing(r *remote) packet.Timing {
	t := packet.Timing{Position: int64(d.position*sixteenths + 0.5), Delay: uint8(d.delay), Load: uint8(math.Ceil((1 - d.own.pace) * 255))}
	echo, held, heard := r.meter.Echo(d.now)
	t.Echo, t.Held, t.HasEcho = echo, uint32(min(held, time.Hour)/heldUnit), heard
	lead, known := r.skew.Lead()
	t.Lead, t.HasLead = int64(math.Round(lead*sixteenths)), known
	return t
}

// sendRecords sends a member's records from a tick on, in at most so many messages, and returns how far it got.
func (d *driver) sendRecords(r *remote, m *member, from int64, messages int) int64 {
	for ; from < m.Log.End() && messages > 0; messages-- {
		p := packet.Records{Peer: m.key.Peer, Start: m.key.Start, From: from, End: m.Log.Oldest(from, m.Log.End(), recordBatch)}
		if !d.transmit(r, peer.Reliable, r.out, m.Log.AppendSpan(p.AppendHead(d.message(packet.KindRecords)), p.From, p.End)) {
			break
		}
		from = p.End
	}
	return from
}

// message begins a message in the buffer.
func (d *driver) message(kind packet.Kind) []byte { return append(d.buffer[:0], byte(kind)) }

// transmit seals and sends a message that was built in the buffer, and reports whether the transport took it.
func (d *driver) transmit(r *remote, lane peer.Lane, key packet.Key, message []byte) bool {
	d.buffer = key.Seal(message)
	if !r.route.Direct() {
		return d.relay(r, lane, d.buffer)
	}
	return d.hand(r, lane, d.buffer)
}

// hand gives a sealed message to the transport.
func (d *driver) hand(r *remote, lane peer.Lane, message []byte) bool {
	if d.transport.Send(r.id, lane, message) != nil {
		r.stats.SendFailures++
		return false
	}
	r.stats.Sent.add(message)
	return true
}
