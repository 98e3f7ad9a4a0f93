package server

import (
	"cmp"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/signal"
	"github.com/isotick/isotick/peer/quicnet"
)

// queueKey is what players must share to meet.
type queueKey struct {
	game, version, mode string
	seats               int
}

// ticket is a player who waits for a quick match. A queue is sorted by rating.
type ticket struct {
	client *client
	key    quicnet.Fingerprint
	join   *signal.Join
	queue  queueKey
	rating int64
	since  time.Time
}

func (s *Server) enqueue(c *client, key quicnet.Fingerprint, j *signal.Join) {
	t := &ticket{
		client: c, key: key, join: j, rating: int64(j.Quick.Rating), since: time.Now(),
		queue: queueKey{j.Game, j.Version, j.Quick.Mode, j.Seats},
	}
	if i := slices.IndexFunc(s.queues[t.queue], func(old *ticket) bool { return old.key == key }); i >= 0 {
		old := s.queues[t.queue][i]
		s.dequeue(old)
		old.client.refuse(replacedError())
	}
	queue := s.queues[t.queue]
	// After those of the same rating, who have waited longer.
	at, _ := slices.BinarySearchFunc(queue, t.rating+1, func(t *ticket, rating int64) int { return cmp.Compare(t.rating, rating) })
	s.queues[t.queue], c.ticket = slices.Insert(queue, at, t), t
	s.metrics.queued.Inc()
	s.matchQueue(t.queue)
}

func (s *Server) dequeue(t *ticket) {
	t.client.ticket = nil
	s.metrics.queued.Dec()
	if queue := slices.DeleteFunc(s.queues[t.queue], func(other *ticket) bool { return other == t }); len(queue) > 0 {
		s.queues[t.queue] = queue
	} else {
		delete(s.queues, t.queue)
	}
}

// reach is how far from its own rating a ticket accepts others.
func (s *Server) reach(t *ticket, now time.Time) int64 {
	return int64(s.options.RatingRange) + int64(s.options.RatingGrowth)*int64(now.Sub(t.since)/time.Second)
}

// group returns the first ticket and the nearest after it, enough for a room and each within every other's reach, or nil.
func (s *Server) group(queue []*ticket, now time.Time) []*ticket {
	first := queue[0]
	group, highest := queue[:1:1], first.rating+s.reach(first, now)
	for _, t := range queue[1:] {
		if len(group) == first.queue.seats || t.rating > highest {
			break
		}
		if reach := s.reach(t, now); t.rating-reach <= first.rating {
			group, highest = append(group, t), min(highest, t.rating+reach)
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
				err = r.enter(t.client, t.key, t.join)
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
				t.client.refuse(signal.Fatalf(signal.Expired, "no match for %s was found in %v; try again", title(key.game, key.version), idle))
			}
		}
	}
}
