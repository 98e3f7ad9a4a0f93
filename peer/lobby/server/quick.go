package server

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/lobby/room"
)

// queueKey is what players must share to meet.
type queueKey struct {
	game, version, mode string
	setup               protocol.Setup
	seats               int
}

func queueOf(j *protocol.Join) queueKey {
	return queueKey{j.Game, j.Version, j.Quick.Mode, j.Setup, j.Seats}
}

// ticket is a member who waits for a quick match. A queue is sorted by rating.
type ticket struct {
	*room.Applicant
	client *client
	queue  queueKey
	rating int64
	since  time.Time
}

func (t *ticket) players() int { return max(t.Join.Players, 1) }

// slack returns the longest round trip to the server that an opponent may have. A dedicated server is near the lobby, and nobody
// waits there for an opponent's packets.
func (t *ticket) slack() time.Duration {
	if t.Join.Quick.MaxPing == 0 || t.Join.Dedicated {
		return math.MaxInt64
	}
	return time.Duration(t.Join.Quick.MaxPing)*time.Millisecond - t.RoundTrip
}

func (s *Server) enqueue(c *client, a *room.Applicant) *protocol.Error {
	if limit := time.Duration(a.Join.Quick.MaxPing) * time.Millisecond; limit > 0 && a.RoundTrip > limit {
		return protocol.Fatalf(protocol.NotAllowed, "the round trip to this server is %v, which is over the limit of %v on the ping; "+
			"raise the limit, or choose a nearer region", a.RoundTrip.Round(time.Millisecond), limit)
	}
	t := &ticket{Applicant: a, client: c, rating: int64(a.Join.Quick.Rating), since: time.Now(), queue: queueOf(a.Join)}
	samePlayer := func(old *ticket) bool {
		return old.Key == a.Key || a.Account.ID != "" && old.Account.ID == a.Account.ID
	}
	if i := slices.IndexFunc(s.queues[t.queue], samePlayer); i >= 0 {
		old := s.queues[t.queue][i]
		s.dequeue(old)
		old.client.refuse(protocol.ReplacedError())
	}
	queue := s.queues[t.queue]
	// Insert the ticket after those of the same rating, which have waited longer.
	at, _ := slices.BinarySearchFunc(queue, t.rating+1, func(t *ticket, rating int64) int { return cmp.Compare(t.rating, rating) })
	s.queues[t.queue] = slices.Insert(queue, at, t)
	c.ticket = t
	s.metrics.queued.Inc()
	if len(queue) == 0 {
		s.queueChanged(t.queue)
	}
	s.matchQueue(t.queue)
	return nil
}

func (s *Server) dequeue(t *ticket) {
	t.client.ticket = nil
	s.metrics.queued.Dec()
	queue := slices.DeleteFunc(s.queues[t.queue], func(other *ticket) bool { return other == t })
	if len(queue) > 0 {
		s.queues[t.queue] = queue
	} else {
		delete(s.queues, t.queue)
		s.queueChanged(t.queue)
	}
}

// ratingRange is how far from its own rating a ticket accepts others.
func (s *Server) ratingRange(t *ticket, now time.Time) int64 {
	return int64(s.options.RatingRange) + int64(s.options.RatingGrowth)*int64(now.Sub(t.since)/time.Second)
}

// group returns the tickets that fill a room, or nil. They are the first ticket and the nearest after it that all accept
// each other's ratings and pings.
func (s *Server) group(queue []*ticket, now time.Time) []*ticket {
	first := queue[0]
	group := queue[:1:1]
	vacant := first.queue.seats - first.players()
	highest := first.rating + s.ratingRange(first, now) // the highest rating that all of the group accept
	slack, slowest := first.slack(), first.RoundTrip
	for _, t := range queue[1:] {
		if vacant == 0 || t.rating > highest {
			break
		}
		ratingRange := s.ratingRange(t, now)
		near := t.RoundTrip <= slack && slowest <= t.slack()
		outOfReach := slices.ContainsFunc(group, func(other *ticket) bool { return !t.Join.CanLinkTo(other.Join) })
		if near && !outOfReach && t.players() <= vacant && t.rating-ratingRange <= first.rating {
			group = append(group, t)
			vacant -= t.players()
			highest = min(highest, t.rating+ratingRange)
			slack, slowest = min(slack, t.slack()), max(slowest, t.RoundTrip)
		}
	}
	if vacant > 0 {
		return nil
	}
	return slices.Clone(group)
}

func (s *Server) matchQueue(key queueKey) {
	now := time.Now()
	for i := 0; i < len(s.queues[key]); {
		group := s.group(s.queues[key][i:], now)
		if group == nil {
			i++
			continue
		}
		// Whoever has waited longest owns the room and brings the options.
		slices.SortStableFunc(group, func(a, b *ticket) int { return a.since.Compare(b.since) })
		r, err := s.openRoom("", group[0].Join)
		for _, t := range group {
			s.dequeue(t)
			if err == nil {
				err = r.join(t.client, t.Applicant)
			}
			if err != nil {
				t.client.refuse(err)
			}
		}
	}
}

func (s *Server) sweepQueues() {
	idle := s.options.Limits.Idle
	for key := range s.queues {
		s.matchQueue(key)
		for _, t := range slices.Clone(s.queues[key]) {
			if time.Since(t.since) >= idle {
				s.dequeue(t)
				t.client.refuse(protocol.Fatalf(protocol.Expired, "no match for %s was found in %v; try again", protocol.Title(key.game, key.version), idle))
			}
		}
	}
}
