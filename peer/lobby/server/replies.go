package server

import (
	"golang.org/x/time/rate"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

// A client acts on what other members do: it answers their signals, looks for a path to each who joins, and gets ready
// again after new options. If such replies counted against its rate, the others could get it disconnected. So a member
// may send them for free, within bounds that no two members can raise by replying to each other.
const (
	// These cover what ICE sends to one member unasked: a retry each second, and an attempt's candidates one by one.
	pairRate  = 4
	pairBurst = 40
	// maxOwed bounds the replies that a member can save up.
	maxOwed = 1024
)

// owed is a number of replies that others have asked for.
type owed int

func (o *owed) add(count owed) { *o = min(*o+count, maxOwed) }

func (o *owed) take() bool {
	if *o == 0 {
		return false
	}
	*o--
	return true
}

// replies is what one connection of a member may send for free. Server.mu guards it.
type replies struct {
	pairs map[uint32]*pairReplies // by the generation of the other member, who is online
	// strays counts the signals that may still come for members who have gone.
	strays owed
	// readies counts the states of the room that showed the member as unready, after one that showed it as ready.
	readies  owed
	wasReady bool
}

// pairReplies is what a member may signal to one other member for free.
type pairReplies struct {
	unasked *rate.Limiter
	answers owed   // signals that have come and had no answer
	attempt uint32 // the highest among the signals that have come
}

func (r *replies) pair(generation uint32) *pairReplies {
	if r.pairs == nil {
		r.pairs = map[uint32]*pairReplies{}
	}
	if r.pairs[generation] == nil {
		r.pairs[generation] = &pairReplies{unasked: rate.NewLimiter(pairRate, pairBurst)}
	}
	return r.pairs[generation]
}

// noteState counts the replies that a new state of the room may draw from a member.
func (r *replies) noteState(self *protocol.Member) {
	r.strays.add(1)
	if self.Ready {
		r.wasReady = true
	} else if r.wasReady {
		r.readies.add(1)
	}
}

// forget ends a pair. The answers that the other member has asked for may still be on their way.
func (r *replies) forget(generation uint32) {
	if pair := r.pairs[generation]; pair != nil {
		r.strays.add(pair.answers)
		delete(r.pairs, generation)
	}
}

// countReply reports whether a client's request is a free reply, and counts it if so.
func (s *Server) countReply(c *client, request protocol.Request) bool {
	switch m := c.member; {
	case m == nil:
		return false
	case request.Signal != nil:
		return m.countSignal(request.Signal)
	default:
		getsReady := request.Ready != nil && *request.Ready
		return getsReady && m.replies.readies.take()
	}
}

// countSignal reports whether a signal is free. Unless the signal is an answer, its receiver then owes one.
func (m *member) countSignal(signal *protocol.Signal) bool {
	to := m.room.members[signal.To]
	online := to != nil && to.client != nil
	if !online || to == m || to.generation != signal.ToGeneration {
		return m.replies.strays.take()
	}
	// A higher attempt is no answer, because it makes the receiver begin that attempt.
	mine := m.replies.pair(to.generation)
	if signal.Attempt <= mine.attempt && mine.answers.take() {
		return true
	}
	theirs := to.replies.pair(m.generation)
	theirs.answers.add(1)
	theirs.attempt = max(theirs.attempt, signal.Attempt)
	return mine.unasked.Allow()
}
