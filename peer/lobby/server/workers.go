package server

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/lobby/cluster"
	"github.com/isotick/isotick/internal/lobby/protocol"
)

const (
	// workerPatience is how long one worker has to join a room, before the next is asked. It is longer than a worker takes to
	// report its new load to every node.
	workerPatience = 2 * time.Second
	maxOffers      = 5
)

// worker is a process that has offered to serve matches. Another node knows it from an advert.
type worker struct {
	ID string
	protocol.Worker
	client *client    // nil if it is at another node
	node   cluster.ID // that node
}

// offer is a job that a worker has been sent, and that its load may not show yet.
type offer struct {
	seats int
	at    time.Time
}

func notWorkerError() *protocol.Error {
	return protocol.Fatalf(protocol.BadProof, "this is not the lobby's secret for workers, or the lobby has none")
}

// isWorker reports whether a request has the workers' secret. The hashes keep its length from showing in the time.
func (s *Server) isWorker(r *http.Request) bool {
	shown := r.Header.Get(protocol.SecretHeader)
	if shown == "" || s.options.WorkerSecret == "" {
		return false
	}
	want, got := sha256.Sum256([]byte(s.options.WorkerSecret)), sha256.Sum256([]byte(shown))
	return subtle.ConstantTimeCompare(want[:], got[:]) == 1
}

// register takes a worker's first offer, or its new load.
func (s *Server) register(c *client, offered *protocol.Worker, first bool) *protocol.Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !c.trusted:
		return notWorkerError()
	case c.worker != nil:
		c.worker.Worker = *offered
	case !first:
		return protocol.Fatalf(protocol.Malformed, "a worker's offer is the first message of its connection")
	default:
		c.modern.Store(true)
		c.worker = &worker{ID: rand.Text(), Worker: *offered, client: c}
		s.workers[c.worker.ID] = c.worker
		s.metrics.workers.Inc()
		c.send(protocol.Event{Welcome: &protocol.Welcome{}})
	}
	return nil
}

func (s *Server) unregister(w *worker) {
	delete(s.workers, w.ID)
	s.metrics.workers.Dec()
}

// otherWorkers returns those of the other nodes.
func (s *Server) otherWorkers() (all []*worker) {
	if s.node == nil {
		return nil
	}
	for id, advert := range s.node.Adverts() {
		var workers []worker
		_ = json.Unmarshal(advert, &workers) // A node that talks nonsense has none.
		for _, w := range workers {
			w.node = id
			all = append(all, &w)
		}
	}
	return all
}

// findWorker offers a job to one worker after another, until one has joined the room.
func (r *liveRoom) findWorker(job protocol.Job) {
	s := r.server
	var asked []string
	for {
		others := s.otherWorkers()
		s.mu.Lock()
		var chosen *worker
		sought := !r.closed && r.state.Seeks(&job)
		if sought && len(asked) < maxOffers {
			chosen = s.chooseWorker(&job, others, asked)
		}
		if sought && chosen == nil {
			r.giveUp(&job, others)
		}
		s.mu.Unlock()
		if chosen == nil {
			return
		}
		asked = append(asked, chosen.ID)
		if chosen.client != nil {
			chosen.client.send(protocol.Event{Job: &job})
		} else if _, err := s.node.Ask(s.life, chosen.node, mustJSON(question{Worker: chosen.ID, Job: &job})); err != nil {
			continue
		}
		if !sleep(s.life, workerPatience) {
			return
		}
	}
}

// giveUp tells the room that no worker has taken a job, neither this node's nor the others'.
func (r *liveRoom) giveUp(job *protocol.Job, others []*worker) {
	var offers []protocol.Worker
	for _, w := range slices.AppendSeq(slices.Clone(others), maps.Values(r.server.workers)) {
		offers = append(offers, w.Worker)
	}
	r.apply(r.state.FoundNoWorker(time.Now(), job, offers), nil)
}

// chooseWorker returns the worker with the least share of its capacity in use, of those that can take a job, or nil.
func (s *Server) chooseWorker(job *protocol.Job, others []*worker, asked []string) *worker {
	var best *worker
	var least float64
	consider := func(w *worker) {
		load := w.Load + job.Seats
		for _, o := range s.offered[w.ID] {
			load += o.seats
		}
		share := float64(load) / float64(w.Capacity)
		if w.Takes(job) && !slices.Contains(asked, w.ID) && (best == nil || share < least) {
			best, least = w, share
		}
	}
	for _, w := range s.workers {
		consider(w)
	}
	for _, w := range others {
		consider(w)
	}
	if best != nil {
		s.offered[best.ID] = append(s.offered[best.ID], offer{seats: job.Seats, at: time.Now()})
	}
	return best
}

func (s *Server) forgetOffers() {
	for id, offers := range s.offered {
		s.offered[id] = slices.DeleteFunc(offers, func(o offer) bool { return time.Since(o.at) >= sweepEvery })
		if len(s.offered[id]) == 0 {
			delete(s.offered, id)
		}
	}
}
