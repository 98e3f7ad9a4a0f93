package server

import (
	"cmp"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
)

// queueKey is what players must share to meet.
type queueKey struct {
	game, version, mode string
	seats               int
}

// ticket is a player who waits for a quick match. A queue is sorted by rating.
type ticket struct {
	client *client
	key    identity.Fingerprint
	join   *protocol.Join
	queue  queueKey
	rating int64
	since  time.Time
}

func (s *Server) enqueue(c *client, key identity.Fingerprint, j *protocol.Join) {
	t := &ticket{
		client: c, key: key, join: j, rating: int64(j.Quick.Rating), since: time.Now(),
		queue: queueKey{j.Game, j.Version, j.Quick.Mode, j.Seats},
	}
	if i := slices.IndexFunc(s.queues[t.queue], func(old *ticket) bool { return old.key == key }); i >= 0 {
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
	s.matchQueue(t.queue)
}

func (s *Server) dequeue(t *ticket) {
	t.client.ticket = nil
	s.metrics.queued.Dec()
	queue := slices.DeleteFunc(s.queues[t.queue], func(other *ticket) bool { return other == t })
	if len(queue) > 0 {
		s.queues[t.queue] = queue
	} else {
		delete(s.queues, t.queue)
	}
}

// ratingRange is how far from its own rating a ticket accepts others.
func (s *Server) ratingRange(t *ticket, now time.Time) int64 {
	return int64(s.options.RatingRange) + int64(s.options.RatingGrowth)*int64(now.Sub(t.since)/time.Second)
}

// group returns enough tickets for a room, or nil. They are the first ticket and the nearest after it that all accept
// each other's ratings.
func (s *Server) group(queue []*ticket, now time.Time) []*ticket {
	first := queue[0]
	group := queue[:1:1]
	highest := first.rating + s.ratingRange(first, now) // the highest rating that all of the group accept
	for _, t := range queue[1:] {
		if len(group) == first.queue.seats || t.rating > highest {
			break
		}
		if ratingRange := s.ratingRange(t, now); t.rating-ratingRange <= first.rating {
			group = append(group, t)
			highest = min(highest, t.rating+ratingRange)
		}
	}
	if len(group) < first.queue.seats {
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
		r, err := s.openRoom("", group[0].join)
		for _, t := range group {
			s.dequeue(t)
			if err == nil {
				err = r.join(t.client, t.key, t.join)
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
