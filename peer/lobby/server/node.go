package server

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/isotick/isotick/internal/lobby/cluster"
	"github.com/isotick/isotick/internal/lobby/protocol"
)

// connectTimeout is how long New waits for NATS to have a leader.
const connectTimeout = 20 * time.Second

// question is what one node asks another. One that has no field set is only answered.
type question struct {
	List *protocol.Filter `json:",omitempty"`
	// Job is to be passed on to Worker.
	Job    *protocol.Job `json:",omitempty"`
	Worker string        `json:",omitempty"`
}

// mustJSON encodes what nodes say to each other, none of which can fail.
func mustJSON[T question | hello | farewell | protocol.Page | []*worker](value T) []byte {
	data, _ := json.Marshal(value)
	return data
}

func (s *Server) joinCluster() error {
	if s.relay.addr.IsValid() && !s.relay.Public.IsValid() {
		return fmt.Errorf("the relay on %v has no public address, which a node needs since its rooms' players come through other nodes", s.relay.addr)
	}
	o := s.options.NATS
	config := cluster.Config{URL: o.URL, Name: o.Name, Log: s.log}
	if o.Credentials != "" {
		config.Options = append(config.Options, nats.UserCredentials(o.Credentials))
	}
	if o.CA != "" {
		config.Options = append(config.Options, nats.RootCAs(o.CA))
	}
	ctx, cancel := context.WithTimeout(s.life, connectTimeout)
	defer cancel()
	node, err := cluster.Connect(ctx, config)
	if err != nil {
		return err
	}
	s.node = node
	s.saving, s.stopSaving = context.WithCancel(context.Background())
	return node.Start(nodeHandler{s})
}

// leaveCluster saves what has changed, and then lets the other nodes take over.
func (s *Server) leaveCluster(ctx context.Context) {
	flushing, cancel := context.WithTimeout(ctx, cluster.LeaseTime)
	defer cancel()
	for s.hasUnsaved() && flushing.Err() == nil {
		time.Sleep(5 * time.Millisecond)
	}
	s.stopSaving()
	s.node.Close(ctx)
}

// nodeHandler is how the other nodes reach a server. It implements cluster.Handler.
type nodeHandler struct{ s *Server }

func (h nodeHandler) Advert() []byte {
	h.s.mu.Lock()
	defer h.s.mu.Unlock()
	workers := make([]*worker, 0, len(h.s.workers))
	for _, w := range h.s.workers {
		workers = append(workers, w)
	}
	return mustJSON(workers)
}

func (h nodeHandler) Answer(data []byte) []byte {
	var q question
	_ = json.Unmarshal(data, &q) // What is no question asks nothing.
	switch s := h.s; {
	case q.List != nil:
		return mustJSON(s.ownPage(q.List))
	case q.Job != nil:
		s.mu.Lock()
		defer s.mu.Unlock()
		if w := s.workers[q.Worker]; w != nil {
			w.client.send(protocol.Event{Job: q.Job})
		}
	}
	return nil
}

func (h nodeHandler) Accept(p *cluster.Pipe, data []byte) cluster.Receiver {
	return h.s.acceptPipe(p, data)
}

// Regained writes every record again, which finds those that another node has taken.
func (h nodeHandler) Regained() {
	h.s.mu.Lock()
	defer h.s.mu.Unlock()
	for _, c := range h.s.claims {
		c.changed(false)
		c.doubtUntil = c.version
	}
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
