package server

import (
	"errors"
	"time"

	"github.com/isotick/isotick/internal/lobby/cluster"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/lobby/room"
)

const (
	// refreshEvery keeps a record from expiring.
	refreshEvery = time.Minute
	// saveRetry is the wait after a write has failed.
	saveRetry = 300 * time.Millisecond
	// maxHeld bounds the bytes that a room holds back while NATS is away.
	maxHeld = 16 << 20
)

// claim is this node's hold on a record: that of a room's code, or of a queue. The node acts at once, and one goroutine writes the
// record behind it. Only what a successor must know of is held back until it has been written: a new room, and a start.
//
// Server.mu guards it. A nil claim is none, as on a server of one node.
type claim struct {
	server   *Server
	key      string
	revision uint64

	// At most one is set. With neither, the record is given up.
	room  *liveRoom
	queue *queueKey

	// version counts the changes, and saved is the last of them that has been written.
	version, saved uint64
	writing        bool
	madeAt         time.Time
	savedAt        time.Time // zero until the claim has been won

	// doubtUntil is the version whose write shows that the record is still this node's, after its lease had lapsed.
	doubtUntil uint64

	// held waits for the version holdUntil.
	holdUntil uint64
	held      []delivery
	heldBytes int
	explained bool // the members have been told why
	// applicants can be routed again if the claim is not won, since they have been told nothing.
	applicants map[*client]*room.Applicant
}

type delivery struct {
	to      *client
	message message
}

// claimOf returns this node's claim to a record, which is a new one to that revision if there is none.
func (s *Server) claimOf(key string, revision uint64) *claim {
	if s.claims[key] == nil {
		s.claims[key] = &claim{server: s, key: key, revision: revision, madeAt: time.Now()}
	}
	return s.claims[key]
}

// queueChanged claims a queue that has got its first ticket, or gives up one that has lost its last.
func (s *Server) queueChanged(key queueKey) {
	waits := len(s.queues[key]) > 0
	if s.node == nil || !waits && s.claims[key.recordKey()] == nil {
		return
	}
	c := s.claimOf(key.recordKey(), 0)
	c.queue = nil
	if waits {
		c.queue = &key
	}
	c.changed(false)
}

// changed has the record written. With hold, nothing more reaches the room's members until it has been.
func (c *claim) changed(hold bool) {
	if c == nil {
		return
	}
	c.version++
	if hold {
		c.holdUntil = c.version
	}
	if !c.writing {
		c.writing = true
		go c.write()
	}
}

// hold keeps a message back if it has to be, and reports whether it did.
func (c *claim) hold(to *client, m message) bool {
	if c == nil || c.saved >= c.holdUntil {
		return false
	}
	if c.heldBytes += len(m.data); c.heldBytes > maxHeld {
		to.refuse(storeAwayError())
	} else {
		c.held = append(c.held, delivery{to, m})
	}
	return true
}

func (c *claim) won() bool { return !c.savedAt.IsZero() }

// takes reports whether a join may be placed by this node's copy. Without a lease the copy may be stale, since another node may have
// taken over and begun another match. Only a member who returns to the match that it names is then safe.
func (c *claim) takes(j *protocol.Join) bool {
	sure := c.server.node.Leased() && c.saved >= c.doubtUntil
	return sure || !c.won() || j.Return && j.Match != 0
}

func (c *claim) noteApplicant(from *client, a *room.Applicant) {
	if c == nil || c.won() {
		return
	}
	if c.applicants == nil {
		c.applicants = map[*client]*room.Applicant{}
	}
	c.applicants[from] = a
}

// write runs until the record is up to date, or lost.
func (c *claim) write() {
	s := c.server
	s.mu.Lock()
	defer s.mu.Unlock()
	for c.saved < c.version && s.claims[c.key] == c && s.saving.Err() == nil {
		version, record, won := c.version, c.record(), c.won()
		s.mu.Unlock()
		revision, outcome := s.put(c.key, record, won)
		s.mu.Lock()
		c.revision = revision
		switch {
		case outcome == written:
			c.noteSaved(version)
		case outcome == taken:
			c.lose(protocol.Fatalf(protocol.Moved, "the room has moved to another node of the lobby; come again"), true)
		case !won && time.Since(c.madeAt) >= routeTimeout:
			c.lose(storeAwayError(), false)
		case outcome == failed && !s.node.Leased():
			c.explainHold()
		}
	}
	c.writing = false
	if c.room == nil && c.queue == nil && s.claims[c.key] == c {
		delete(s.claims, c.key)
	}
}

func (c *claim) record() cluster.Record {
	record := cluster.Record{Revision: c.revision}
	if c.room != nil || c.queue != nil {
		record.Home = c.server.node.ID
	}
	if c.room != nil {
		record.Data = c.room.state.Save()
	}
	return record
}

// outcome is what became of a write.
type outcome uint8

const (
	written  outcome = iota
	outdated         // the record is still this node's, under another revision
	taken            // by another node
	failed
)

// put writes a record, and returns the revision for the next write.
func (s *Server) put(key string, record cluster.Record, won bool) (uint64, outcome) {
	revision, err := s.node.Put(s.saving, key, record)
	if err == nil {
		return revision, written
	}
	if errors.Is(err, cluster.ErrChanged) {
		// An earlier write that seemed to fail may have been made, or the record may have expired.
		stored, err := s.node.Get(s.saving, key)
		ours := stored.Home == s.node.ID || stored.Home == "" && won
		switch {
		case err != nil || stored.Revision == record.Revision: // The other write is still on its way.
		case ours:
			return stored.Revision, outdated
		default:
			return 0, taken
		}
	}
	sleep(s.saving, saveRetry)
	return record.Revision, failed
}

func (c *claim) noteSaved(version uint64) {
	c.saved, c.savedAt = version, time.Now()
	c.applicants = nil
	if c.saved < c.holdUntil {
		return
	}
	for _, d := range c.held {
		d.to.enqueue(d.message)
	}
	c.held, c.heldBytes, c.explained = nil, 0, false
}

// explainHold tells the members why their match does not start.
func (c *claim) explainHold() {
	if c.room == nil || !c.won() || len(c.held) == 0 || c.explained {
		return
	}
	c.explained = true
	for _, m := range c.room.members {
		if m.client != nil {
			m.client.refuse(&protocol.Error{Code: protocol.Unavailable, Message: "the match starts once the lobby has its store of rooms (NATS) back"})
		}
	}
}

// lose gives up this node's copy of what the record stands for. With again, those who have been told nothing are routed anew.
func (c *claim) lose(reason *protocol.Error, again bool) {
	s := c.server
	delete(s.claims, c.key)
	part := func(from *client, a *room.Applicant) {
		if a == nil || !again || from.piped || s.stopping {
			from.refuse(reason)
			return
		}
		s.serving.Go(func() {
			if err := s.route(from, a); err != nil {
				from.refuse(err)
			}
		})
	}
	if r := c.room; r != nil {
		r.claim = nil
		for _, m := range r.members {
			if from := m.client; from != nil {
				m.disconnect(nil)
				part(from, c.applicants[from])
			}
		}
		r.close(nil)
	}
	for c.queue != nil && len(s.queues[*c.queue]) > 0 {
		t := s.queues[*c.queue][0]
		s.dequeue(t)
		part(t.client, t.Applicant)
	}
}

func (s *Server) refreshClaims() {
	for _, c := range s.claims {
		if !c.writing && time.Since(c.savedAt) >= refreshEvery {
			c.changed(false)
		}
	}
}

func (s *Server) hasUnsaved() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.claims {
		if c.writing {
			return true
		}
	}
	return false
}
