package spectate

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/transfer"
	"github.com/isotick/isotick/internal/netcode/packet"
)

// snapshotInterval bounds what subscribers can cost a player, however often they ask.
const snapshotInterval = time.Second

// pendingSnapshot is a snapshot for the subscribers that await one. Its header is a Start.
type pendingSnapshot struct {
	*transfer.Upload
	tick int64
}

// OldestNeeded returns the first tick that the publisher has yet to send to someone, or limit if that is sooner.
func (p *Publisher) OldestNeeded(limit int64) int64 {
	if p.snapshot != nil {
		limit = min(limit, p.snapshot.tick)
	}
	for _, s := range p.subscribers {
		if s.stage == streaming {
			limit = min(limit, s.Next)
		}
	}
	return limit
}

// Repaired abandons a snapshot of a tick that a repair may have changed. One that is being sent was verified, and stays.
func (p *Publisher) Repaired() {
	if !slices.ContainsFunc(p.subscribers, func(s *Subscriber) bool { return s.stage == awaitingSnapshot && s.snapshotSent > 0 }) {
		p.snapshot = nil
	}
}

// sendSnapshot works on the snapshot, and queues what there is of it once every player has verified its tick.
func (p *Publisher) sendSnapshot() {
	wanted := slices.ContainsFunc(p.subscribers, func(s *Subscriber) bool { return s.stage == awaitingSnapshot })
	if !wanted {
		p.snapshot = nil
		return
	}
	if p.snapshot == nil {
		if p.Match.Started && !p.Source.Resyncing() && p.Pacer.Now >= p.snapshotAt {
			p.takeSnapshot()
		}
		return
	}
	snapshot := p.snapshot
	snapshot.Work()
	if p.Source.Verified() < snapshot.tick {
		return
	}
	for _, s := range p.subscribers {
		if s.stage == awaitingSnapshot {
			s.queueSnapshot(snapshot)
		}
	}
	if snapshot.Complete() {
		p.snapshot = nil
	}
}

func (s *Subscriber) queueSnapshot(snapshot *pendingSnapshot) {
	for _, message := range snapshot.Messages[s.snapshotSent:] {
		s.Link.Bulk.Post(message)
		s.allowance += int64(len(message))
	}
	s.snapshotSent = len(snapshot.Messages)
	if snapshot.Complete() {
		s.stage = streaming
		s.Next = snapshot.tick
	}
}

// takeSnapshot freezes the confirmed state. If the game cannot, the subscribers' deadlines send them to another source.
func (p *Publisher) takeSnapshot() {
	p.snapshotAt = p.Pacer.Now + snapshotInterval
	start := p.start()
	frozen, _, err := p.Match.Game.Freeze(start.Tick, start.Point.Hash)
	if err != nil {
		return
	}
	header := start.Append([]byte{packet.BulkStart})
	p.snapshot = &pendingSnapshot{Upload: transfer.NewUpload(header, frozen), tick: start.Tick}
}

// start describes the match before its first unconfirmed tick.
func (p *Publisher) start() Start {
	m := p.Match
	tick := m.Confirmed()
	start := Start{Tick: tick, Point: m.History.Last(), Owners: m.Owners, Banned: m.Banned, Unplayed: m.Unplayed, Tempo: m.Tempo.Append(nil)}
	for _, member := range m.Members {
		if member.Admission.Since <= tick && member.End >= tick {
			record := member.Log.At(tick - 1).Record
			start.Parts = append(start.Parts, Part{Key: member.Key, Admission: member.Admission, Data: record})
		}
	}
	return start
}
