package mesh

import (
	"time"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/peer"
)

// syncState tracks the sync packets to one player.
type syncState struct {
	acked  int64 // the player holds the local records before this tick
	posted int64 // the local records before this tick have been queued on the records channel
	// backlogAt is when that channel last carried some of them, or had none to carry. backlogAcked is its count then.
	backlogAt    time.Duration
	backlogAcked int64

	// What the last packet said, and when.
	sentEnd, sentConfirmed int64
	sentThinking           bool
	sentStatus             packet.Status
	sentAt                 time.Duration

	timingAt   time.Duration // when to include timing again
	answerOwed bool
	flush      bool // the player is to be sent all that it lacks, reliably
}

// lacksRecords reports whether a player has yet to acknowledge some local record.
func (m *Mesh) lacksRecords(p *player) bool { return p.sync.acked < m.Match.Local.Log.End() }

// wantsAnswer reports whether this peer lacks word from a player: an ack, a last hash or a sign of life.
func (m *Mesh) wantsAnswer(p *player) bool {
	awaited := m.lacksRecords(p)
	if m.Match.Ended {
		awaited = !m.finished(p) || m.neededBy(p)
	}
	return awaited || p.link.Watch.Quiet() >= m.heartbeat()
}

// heartbeat returns how long a link may be quiet before it is probed. A match that stands still is almost silent.
func (m *Mesh) heartbeat() time.Duration {
	beat := 2 * pacing.SlowRepeat
	if m.Pacer.Now-m.Pacer.PulledAt > 2*time.Second {
		beat = time.Second
	}
	if m.Timeout > 0 {
		beat = min(beat, m.Timeout/5)
	}
	return beat
}

// awaitsAdmission reports whether a player is a joiner that may not have learnt of its admission. Until it has, it cannot
// read a sync packet, and on a thin link one for each tick would crowd out the feed that brings the admission.
func (m *Mesh) awaitsAdmission(p *player) bool {
	return !p.hasSpoken() && p.member.Start > m.Match.Local.Start
}

// backlogStuck reports whether the records that did not fit in a sync packet are not getting through. On a thin link, full
// sync packets can take all of the bandwidth, though they are of no use until those records have arrived.
func (m *Mesh) backlogStuck(p *player) bool {
	s := &p.sync
	channel := &p.link.Records
	canJudge := s.posted > s.acked && p.link.RoundTrip() > 0
	if !canJudge || channel.Acked() != s.backlogAcked {
		s.backlogAt, s.backlogAcked = m.Pacer.Awake, channel.Acked()
		return false
	}
	return m.Pacer.Awake-s.backlogAt > p.link.RoundTrip()+2*pacing.SlowRepeat
}

// yields reports whether the sync packets to a player are to be few, to leave the link to the reliable lanes.
func (m *Mesh) yields(p *player) bool { return m.backlogStuck(p) || m.awaitsAdmission(p) }

// repeatDue reports whether to send a player a packet with no new record in it.
func (m *Mesh) repeatDue(p *player) bool {
	s := &p.sync
	changed := s.sentThinking != m.Pacer.Thinking || s.sentStatus != m.statusFor(p)
	news := s.answerOwed || s.sentConfirmed < m.Match.Confirmed() || changed
	return m.Pacer.Now-s.sentAt >= m.repeatInterval(p, news) && (news || m.wantsAnswer(p))
}

func (m *Mesh) repeatInterval(p *player, news bool) time.Duration {
	// Half a tick of grace keeps a fast caller from repeating just before the next turn's packet.
	urgent := m.Pacer.TurnInterval() + min(m.Pacer.Clock.Period(), pacing.SlowRepeat)/2
	switch {
	case p.interrupted || m.yields(p):
		return pacing.SlowRepeat
	case m.lacksRecords(p) || p.sync.answerOwed:
		return urgent
	case news:
		return max(urgent, pacing.SlowRepeat)
	default:
		// The packet is only a probe, which may as well wait for the answer to the last one.
		return min(p.link.RoundTrip()+pacing.SlowRepeat, 3*pacing.SlowRepeat)
	}
}

func (m *Mesh) sendSync(p *player, lane peer.Lane, bye bool) {
	now := m.Pacer.Now
	s := &p.sync
	var sync packet.Sync
	sync.Seq = p.link.Meter.Send(now)
	sync.Ack = p.member.Log.End()
	sync.From, sync.End = s.acked, m.Match.Local.Log.End()
	sync.Confirmed = m.Match.Confirmed()
	sync.Chains = m.Match.History.Last().Chains.Fold()
	sync.Epoch = uint8(m.Match.Epoch)
	sync.Ask = m.wantsAnswer(p)
	sync.Bye = bye
	sync.Thinking = m.Pacer.Thinking
	sync.Status = m.statusFor(p)
	// A repeat always carries timing, since it has room and may be the only packet for a while.
	sync.HasTiming = now >= s.timingAt || s.sentEnd == sync.End
	if sync.HasTiming {
		sync.Timing = m.timingFor(p)
		s.timingAt = now + timingInterval
	}
	if sync.Ask {
		p.link.Watch.Ask()
	}
	s.sentEnd, s.sentConfirmed = sync.End, sync.Confirmed
	s.sentThinking, s.sentStatus = sync.Thinking, sync.Status
	s.sentAt = now
	s.answerOwed = false
	p.link.Send(lane, m.encodeSync(p, &sync))
}

// encodeSync builds a sync packet with the records that the player lacks. If those do not fit, the packet keeps the newest,
// because the older ones have most likely arrived in earlier packets, and the rest go on the records channel.
func (m *Mesh) encodeSync(p *player, sync *packet.Sync) []byte {
	const room = packet.MaxSync - packet.Overhead
	log := &m.Match.Local.Log
	head := sync.AppendHead(m.Port.Buffer())
	message, fits := log.AppendSpanWithin(head, sync.From, sync.End, room)
	if !fits {
		sync.From = log.Newest(p.sync.acked, room-len(head))
		if max(p.sync.acked, p.sync.posted) < sync.From {
			m.postBacklog(p, recordQueue)
		}
		head = sync.AppendHead(m.Port.Buffer())
		message = log.AppendSpan(head, sync.From, sync.End)
	}
	return log.Seal(message, sync.From)
}

// postBacklog queues the local records that a player neither has nor is being sent, until so many bytes are queued.
func (m *Mesh) postBacklog(p *player, queueLimit int64) {
	p.sync.posted = m.postRecords(p, m.Match.Local, max(p.sync.acked, p.sync.posted), queueLimit)
}

func (m *Mesh) onSync(p *player, first byte, body []byte) bool {
	localEnd := m.Match.Local.Log.End()
	var sync packet.Sync
	if len(body) > packet.MaxSync || sync.Parse(first, body, localEnd) != nil || sync.Confirmed > localEnd {
		return false
	}
	if !m.Match.Started {
		// Until the start, a restarted peer may still replace this one, so nothing of its log is taken.
		if sync.Bye {
			m.suspect(p, membership.Left)
		}
		return true
	}
	if sync.End > m.Match.Horizon(p.member) {
		return false
	}
	log := &p.member.Log
	if err := log.MergeSealed(sync.From, sync.End, sync.Span, m.meter(p, p.member)); !validMerge(err) {
		return false
	}
	p.sync.acked = max(p.sync.acked, sync.Ack, sync.Confirmed)
	p.sync.answerOwed = p.sync.answerOwed || sync.Ask
	m.takeHashes(p, &sync)
	if newest := p.link.Meter.Receive(sync.Seq, m.Pacer.Now); newest {
		// No deadline runs for a player that thinks, so that would be a way round the rules on pauses.
		p.member.Thinking = sync.Thinking && m.Port.Terms.Rules.AllowsThinking()
		p.status = sync.Status
		if sync.HasTiming {
			m.onTiming(p, &sync.Timing)
		}
	}
	if sync.Bye && log.End() >= sync.End {
		m.suspect(p, membership.Left)
	}
	return true
}
