package server

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/resync"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/engine/transfer"
	"github.com/isotick/isotick/internal/netcode/broadcast"
)

const (
	// reuseFor is how long a snapshot serves further joiners, who then run the ticks since.
	reuseFor = 2 * time.Second
	// maxUploads is the most snapshots of one kind that are held at once.
	maxUploads = 3
	// The state is encoded at most once in encodeInterval, and less often if it is larger than encodeBytes in that time.
	encodeInterval = 100 * time.Millisecond
	encodeBytes    = 1 << 20
	// A client's second reload waits firstBackoff, and each further one twice as long, up to longestBackoff. After
	// forgiveAfter without one it begins anew.
	firstBackoff, longestBackoff = time.Second, 32 * time.Second
	forgiveAfter                 = time.Minute
)

// upload is a snapshot that any number of clients download.
type upload struct {
	*transfer.Upload
	takenAt time.Duration
	// A snapshot for a repair is of the moment after badTick. Any other begins with a Start, at an offset of the log.
	repairs bool
	badTick int64
	offset  int64
}

// need is what a client waits for.
type need uint8

const (
	needsNothing need = iota
	needsStart
	needsRepair
)

// download is one client's side of the transfers.
type download struct {
	need    need
	badTick int64
	// upload is held until the client has acknowledged it, so that the number of uploads bounds their memory.
	upload *upload
	queued int   // how many of its messages
	mark   int64 // the bulk channel's offset after those
	// size is the bytes of all its uploads, which buy it time.
	size int64

	waitsInTurn bool
	allowedAt   time.Duration
	backoff     time.Duration
}

// transfers shares out Options.JoinBytes. Clients are served in the order in which they asked, and what one's link cannot
// take goes to the next.
type transfers struct {
	turns   []*connection
	budget  int64 // bytes; negative after a large chunk
	uploads []*upload
	// origin is the Start of the match's first tick, for a client that has that state from Init. It is nil once that is old.
	origin   *upload
	encodeAt time.Duration
}

func (t *transfers) enqueue(c *connection) {
	if !c.download.waitsInTurn {
		c.download.waitsInTurn = true
		t.turns = append(t.turns, c)
	}
}

// oldestOffset returns the first offset of the log that a snapshot needs, or limit if that is sooner.
func (t *transfers) oldestOffset(limit int64) int64 {
	if t.origin != nil {
		limit = min(limit, t.origin.offset)
	}
	for _, u := range t.uploads {
		if !u.repairs {
			limit = min(limit, u.offset)
		}
	}
	return limit
}

// beginLoad makes a client wait for a Start. It needs no snapshot if it has the first state and the match is young.
func (s *Server) beginLoad(c *connection, hasFirstState bool) {
	if c.stage != welcomed && c.download.need != needsRepair {
		s.counts.reloads++
	}
	c.stage = loading
	c.push = push{allowance: c.push.allowance}
	d := &c.download
	d.need, d.upload, d.queued = needsStart, nil, 0
	if hasFirstState {
		d.upload = s.transfers.origin
	}
	s.transfers.enqueue(c)
}

// onDesync is the referee's answer to a client whose hash differs: that client loads the server's state, and nobody waits.
func (s *Server) onDesync(c *connection, tick int64) {
	d := &c.download
	if c.stage != streaming || d.need != needsNothing {
		return // The Start that is on its way serves as well.
	}
	s.counts.reloads++
	s.Status.Notify(status.Notice{Kind: status.Desynced, Tick: tick, Peer: c.id(), Seats: c.seats})
	d.need, d.badTick, d.upload, d.queued = needsRepair, tick, nil, 0
	s.transfers.enqueue(c)
}

func (s *Server) serveTurns() {
	t := &s.transfers
	if len(t.turns) == 0 {
		return
	}
	// A long frame gets no more than a short one, or a hitch would be followed by a burst.
	const longestFrame = 50 * time.Millisecond
	gain := max(int64(s.options.JoinBytes)*int64(min(s.Pacer.Elapsed, longestFrame))/int64(time.Second), 1)
	t.budget = min(t.budget, 0) + gain
	if at := slices.IndexFunc(t.uploads, func(u *upload) bool { return !u.Complete() }); at >= 0 {
		t.uploads[at].Work()
	}
	for _, c := range t.turns {
		if t.budget > 0 && !c.closed {
			s.serve(c)
		}
	}
	t.turns = slices.DeleteFunc(t.turns, func(c *connection) bool {
		c.download.waitsInTurn = !c.closed && (c.download.need != needsNothing || c.push.Len() > 0)
		return !c.download.waitsInTurn
	})
}

func (s *Server) serve(c *connection) {
	d := &c.download
	if d.need != needsNothing && d.upload == nil && s.Pacer.Now >= d.allowedAt {
		s.assign(c)
	}
	if d.need != needsNothing && d.upload != nil {
		s.queueUpload(c)
	}
	s.transfers.budget -= s.pushSome(c, s.transfers.budget)
}

func (s *Server) queueUpload(c *connection) {
	d, bulk := &c.download, &c.link.Bulk
	u := d.upload
	for d.queued < len(u.Messages) && s.transfers.budget > 0 && !bulk.Backlogged() {
		message := u.Messages[d.queued]
		bulk.Post(message)
		c.link.SendChannels(s.Pacer.Now)
		s.transfers.budget -= int64(len(message))
		d.size += int64(len(message))
		d.queued++
		d.mark = bulk.Posted()
	}
	if d.queued < len(u.Messages) || !u.Complete() {
		return
	}
	d.need = needsNothing
	switch {
	case u.repairs:
	case u.offset < s.Stream.Start():
		s.beginLoad(c, false) // The download has taken so long that the log since then is gone.
	default:
		c.received = u.offset
		c.push.Range = broadcast.Range{From: u.offset, End: s.Stream.End()}
		c.push.began, c.push.follows = u.offset, true
	}
}

// assign finds the upload for a client, unless that must wait.
func (s *Server) assign(c *connection) {
	d := &c.download
	if d.need == needsRepair {
		s.assignRepair(c)
	}
	if d.need == needsStart {
		var err error
		d.upload, err = s.startUpload()
		if err != nil {
			s.close(c, protocol.NoSnapshot, membership.Silent) // The match can go on without a snapshot, and so without this client.
		}
	}
	if d.upload == nil {
		return
	}
	now := s.Pacer.Now
	switch {
	case d.size == 0 && d.need == needsStart:
		return // Its first snapshot is no reload.
	case now-d.allowedAt > forgiveAfter || d.backoff == 0:
		d.backoff = firstBackoff
	default:
		d.backoff = min(2*d.backoff, longestBackoff)
	}
	d.allowedAt = now + d.backoff
}

// startUpload returns a recent snapshot of the match, or nil if there is none and it is too soon for another.
func (s *Server) startUpload() (*upload, error) {
	t := &s.transfers
	var newest *upload
	count := 0
	for _, u := range t.uploads {
		if u.repairs {
			continue
		}
		count++
		if u.offset >= s.Stream.Start() {
			newest = u
		}
	}
	if newest != nil && (s.Pacer.Now-newest.takenAt < reuseFor || count >= maxUploads) {
		return newest, nil
	}
	if mayEncode := s.takeEncodingTurn(); !mayEncode {
		return nil, nil
	}
	snapshot, _, err := s.Match.Game.Encode(s.Ledger.Tick, s.Match.History.Last().Hash)
	if err != nil {
		return nil, err
	}
	u := s.newUpload(snapshot)
	t.uploads = append(t.uploads, u)
	return u, nil
}

// newUpload describes the match as it stands between two ticks.
func (s *Server) newUpload(snapshot []byte) *upload {
	start := protocol.Start{
		Offset:      s.Stream.End(),
		HasSnapshot: len(snapshot) > 0,
		Point:       s.Match.History.Last(),
		Tempo:       s.Match.Tempo,
		Ledger:      s.Ledger,
	}
	return &upload{Upload: transfer.NewUpload(start.Append(nil), snapshot), takenAt: s.Pacer.Now, offset: start.Offset}
}

func (s *Server) takeEncodingTurn() bool {
	if s.Pacer.Now < s.transfers.encodeAt {
		return false
	}
	s.transfers.encodeAt = s.Pacer.Now + encodeInterval*time.Duration(1+s.Match.Game.StateSize()/encodeBytes)
	return true
}

// assignRepair finds the state after a client's bad tick. If that is gone, the client skips to the present instead.
func (s *Server) assignRepair(c *connection) {
	t, d := &s.transfers, &c.download
	count := 0
	for _, u := range t.uploads {
		if u.repairs && u.badTick == d.badTick {
			d.upload = u
			return
		}
		if u.repairs {
			count++
		}
	}
	var evidence, state []byte
	if d.badTick >= s.Match.Game.Oldest() {
		if count >= maxUploads {
			return
		}
		if mayEncode := s.takeEncodingTurn(); !mayEncode {
			return
		}
		evidence, state = s.gatherEvidence(d.badTick)
	}
	header := protocol.AppendRepair(nil, len(state) > 0, evidence)
	if len(state) == 0 {
		c.link.Bulk.Post(header)
		s.beginLoad(c, false)
		return
	}
	d.upload = &upload{Upload: transfer.NewUpload(header, state), takenAt: s.Pacer.Now, repairs: true, badTick: d.badTick}
	t.uploads = append(t.uploads, d.upload)
}

// gatherEvidence returns the server's side of a capture, and apart from that its state after the tick.
func (s *Server) gatherEvidence(tick int64) (evidence, state []byte) {
	collector := resync.NewCollector(s.Match, s.Port, s.Config.MatchID, tick, tick)
	collector.AddOwnHashes()
	collector.GatherAnswer()
	own := &collector.Evidence.Sides[0]
	state, own.State = own.State, nil
	evidence, err := collector.Evidence.Marshal()
	if err != nil {
		return nil, nil
	}
	return evidence, state
}

// trimUploads frees the snapshots that no client is downloading, unless the next joiner could use one.
func (s *Server) trimUploads() {
	t := &s.transfers
	if t.origin != nil && s.Ledger.Tick-int64(s.Port.Terms.Start) > s.Pacer.TicksIn(reuseFor) {
		t.origin = nil
	}
	for _, c := range s.connections {
		if d := &c.download; d.need == needsNothing && c.link.Bulk.Acked() >= d.mark {
			d.upload = nil
		}
	}
	t.uploads = slices.DeleteFunc(t.uploads, func(u *upload) bool {
		inUse := slices.ContainsFunc(s.connections, func(c *connection) bool { return c.download.upload == u })
		return !inUse && (u.repairs || s.Pacer.Now-u.takenAt >= reuseFor)
	})
}
