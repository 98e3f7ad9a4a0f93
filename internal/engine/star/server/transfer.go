package server

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/transfer"
	"github.com/isotick/isotick/internal/format/snapshot"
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

// upload is a snapshot that any number of clients download. It begins with a Start, at an offset of the log.
type upload struct {
	*transfer.Upload
	takenAt time.Duration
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
	need   need
	repair repair
	// largestWant is the size of the longest control message that an offer has asked for.
	largestWant int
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
	answers []*answer
	// origin is the Start of the match's first tick, for a client that has that state from Init. It is nil once that is old.
	origin   *upload
	encodeAt time.Duration
	// packedParts says that this Update has compressed a chunk for some client's repair.
	packedParts bool
}

func (t *transfers) enqueue(c *connection) {
	if !c.download.waitsInTurn {
		c.download.waitsInTurn = true
		t.turns = append(t.turns, c)
	}
}

// work does one Update's share of preparing the snapshots.
func (t *transfers) work() {
	t.packedParts = false
	if at := slices.IndexFunc(t.answers, func(a *answer) bool { return !a.index.Complete() }); at >= 0 {
		t.answers[at].index.Work()
	}
	if at := slices.IndexFunc(t.uploads, func(u *upload) bool { return !u.Complete() }); at >= 0 {
		t.uploads[at].Work()
	}
}

// oldestOffset returns the first offset of the log that a snapshot needs, or limit if that is sooner.
func (t *transfers) oldestOffset(limit int64) int64 {
	if t.origin != nil {
		limit = min(limit, t.origin.offset)
	}
	for _, u := range t.uploads {
		limit = min(limit, u.offset)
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
	d.need, d.upload, d.queued, d.repair = needsStart, nil, 0, repair{}
	if hasFirstState {
		d.upload = s.transfers.origin
	}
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
	t.work()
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
	if d.need == needsRepair {
		s.serveRepair(c)
	}
	if d.need == needsStart && d.upload == nil && s.Pacer.Now >= d.allowedAt {
		s.assign(c)
	}
	if d.need == needsStart && d.upload != nil {
		s.queueUpload(c)
	}
	s.transfers.budget -= s.pushSome(c, s.transfers.budget)
}

func (s *Server) queueUpload(c *connection) {
	d := &c.download
	u := d.upload
	for d.queued < len(u.Messages) && s.mayPost(c) {
		s.postBulk(c, u.Messages[d.queued])
		d.queued++
	}
	if d.queued < len(u.Messages) || !u.Complete() {
		return
	}
	d.need = needsNothing
	if u.offset < s.Stream.Start() {
		s.beginLoad(c, false) // The download has taken so long that the log since then is gone.
		return
	}
	c.received = u.offset
	c.push.Range = broadcast.Range{From: u.offset, End: s.Stream.End()}
	c.push.began, c.push.follows = u.offset, true
}

func (s *Server) mayPost(c *connection) bool {
	return s.transfers.budget > 0 && !c.link.Bulk.Backlogged()
}

// postBulk sends a client a message out of the budget for transfers.
func (s *Server) postBulk(c *connection, message []byte) {
	c.link.Bulk.Post(message)
	c.link.SendChannels(s.Pacer.Now)
	s.transfers.budget -= int64(len(message))
	c.download.size += int64(len(message))
	c.download.mark = c.link.Bulk.Posted()
}

// assign finds the upload for a client, unless that must wait.
func (s *Server) assign(c *connection) {
	d := &c.download
	var err error
	d.upload, err = s.startUpload()
	if err != nil {
		s.close(c, protocol.NoSnapshot, membership.Silent) // The match can go on without a snapshot, and so without this client.
	}
	// Its first snapshot is no reload.
	if d.upload != nil && d.size > 0 {
		d.backOff(s.Pacer.Now)
	}
}

// backOff counts a reload that begins now, and puts the next one off.
func (d *download) backOff(now time.Duration) {
	if now-d.allowedAt > forgiveAfter || d.backoff == 0 {
		d.backoff = firstBackoff
	} else {
		d.backoff = min(2*d.backoff, longestBackoff)
	}
	d.allowedAt = now + d.backoff
}

// startUpload returns a recent snapshot of the match, or nil if there is none and it is too soon for another.
func (s *Server) startUpload() (*upload, error) {
	t := &s.transfers
	var newest *upload
	for _, u := range t.uploads {
		if u.offset >= s.Stream.Start() {
			newest = u
		}
	}
	if newest != nil && (s.Pacer.Now-newest.takenAt < reuseFor || len(t.uploads) >= maxUploads) {
		return newest, nil
	}
	if mayEncode := s.takeEncodingTurn(); !mayEncode {
		return nil, nil
	}
	frozen, _, err := s.Match.Game.Freeze(s.Ledger.Tick, s.Match.History.Last().Hash)
	if err != nil {
		return nil, err
	}
	u := s.newUpload(frozen)
	t.uploads = append(t.uploads, u)
	return u, nil
}

// newUpload describes the match as it stands between two ticks.
func (s *Server) newUpload(frozen *snapshot.Frozen) *upload {
	start := protocol.Start{
		Offset:      s.Stream.End(),
		HasSnapshot: frozen != nil,
		Point:       s.Match.History.Last(),
		Tempo:       s.Match.Tempo,
		Ledger:      s.Ledger,
	}
	return &upload{Upload: transfer.NewUpload(start.Append(nil), frozen), takenAt: s.Pacer.Now, offset: start.Offset}
}

func (s *Server) takeEncodingTurn() bool {
	if s.Pacer.Now < s.transfers.encodeAt {
		return false
	}
	s.transfers.encodeAt = s.Pacer.Now + encodeInterval*time.Duration(1+s.Match.Game.StateSize()/encodeBytes)
	return true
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
		return !inUse && s.Pacer.Now-u.takenAt >= reuseFor
	})
	s.trimAnswers()
}
