package mesh

import (
	"errors"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/sim/inputlog"
	"github.com/isotick/isotick/internal/sim/roster"
	"github.com/isotick/isotick/peer"
)

const (
	// recordBatch is the usual limit of one message of records, in bytes.
	recordBatch = 16 << 10
	// recordQueue is how many bytes may be queued on a records channel. The rest waits in the log.
	recordQueue = 1 << 20
	// decodedBatch is the most that the records of one message decode to, unless it holds only one.
	decodedBatch = 4 << 20
)

// recordsLimit returns the size of the largest message of records. A record's delta is less than twice its size.
func (m *Mesh) recordsLimit() int {
	largest := 0
	for _, member := range m.Match.Members {
		largest = max(largest, member.MaxRecord())
	}
	return recordBatch + 2*min(largest, peer.MaxMessage)
}

// postRecords queues a member's records for a player, from a tick on, until so many bytes are queued. It returns how far
// it got.
func (m *Mesh) postRecords(to *player, member *match.Member, from, queueLimit int64) int64 {
	log := &member.Log
	ticksPerMessage := int64(max(decodedBatch/member.MaxRecord(), 1))
	for from < log.End() && to.link.Records.Queued() < queueLimit {
		end := log.Oldest(from, min(log.End(), from+ticksPerMessage), recordBatch)
		records := packet.Records{Peer: member.Key.Peer, Start: member.Key.Start, From: from, End: end}
		m.scratch = log.AppendSpan(records.AppendHead(m.scratch[:0]), from, end)
		to.link.Records.PostCopy(m.scratch)
		from = end
	}
	return from
}

// passOn queues the records of a suspect that a voter lacks, unless they are on their way already.
func (m *Mesh) passOn(voter *player, suspect *match.Member, length int64) {
	if voter.passedOn == nil {
		voter.passedOn = map[*match.Member]int64{}
	}
	voter.passedOn[suspect] = m.postRecords(voter, suspect, max(length, voter.passedOn[suspect]), recordQueue)
}

// onRecordsFragment takes a fragment of the records channel.
func (m *Mesh) onRecordsFragment(p *player, body []byte) bool {
	if !m.Match.Started {
		return true // A restarted peer may still replace this one. The records are sent again after the start.
	}
	return p.link.ReceiveFragment(body, m.recordsLimit(), func(message []byte) bool { return m.onRecords(p, message) })
}

// resumeRecords reads the messages of records that an earlier Update had no time for.
func (m *Mesh) resumeRecords(p *player) {
	valid := p.link.Deliver(link.RecordsChannel, m.recordsLimit(), func(message []byte) bool { return m.onRecords(p, message) })
	if !valid {
		m.Status.Rejected++
	}
}

func (m *Mesh) onRecords(from *player, message []byte) bool {
	records, err := packet.ParseRecords(message)
	if err != nil {
		return false
	}
	member := m.Match.Member(membership.Key{Peer: records.Peer, Start: records.Start})
	if member == nil || member.Dropped() {
		return true // This is a copy of what a leaver played, and comes too late to matter.
	}
	// A player may send another's records only once this peer has voted against that other.
	forged := member != from.member && member.Trusted()
	if forged || records.End > m.Match.Horizon(member) {
		return false
	}
	return validMerge(member.Log.Merge(records.From, records.End, records.Span, m.meter(from, member)))
}

// validMerge reports whether a span of records was valid. A gap is no fault, since what is missing is on the reliable lane.
func validMerge(err error) bool { return err == nil || errors.Is(err, inputlog.ErrGap) }

// meteredRules are a stream's rules for records. They also charge the sender's link for each record that is decoded, and
// refuse a message that decodes to more than an honest one can.
type meteredRules struct {
	*roster.Stream
	link    *link.Link
	decoded int
}

func (m *Mesh) meter(sender *player, member *match.Member) *meteredRules {
	m.rules.Stream, m.rules.link = member.Stream, sender.link
	m.rules.decoded = 0
	return &m.rules
}

func (r *meteredRules) Valid(record []byte) bool {
	tooMuch := r.decoded > decodedBatch
	r.decoded += len(record)
	r.link.AddWork(len(record))
	return !tooMuch && r.Stream.Valid(record)
}
