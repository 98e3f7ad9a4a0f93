package server

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/isotick/isotick/internal/signal"
	"github.com/isotick/isotick/peer"
)

// handle carries out a member's request.
func (r *room) handle(m *member, request signal.Request) *signal.Error {
	running := r.phase == signal.Running
	switch {
	case request.Ready != nil:
		// An unready may cross the start on the wire, and is then just too late.
		if m.plays() && !running && m.Ready != *request.Ready {
			m.Ready = *request.Ready
			r.changed()
		}
	case request.Options != nil:
		return r.setOptions(m, *request.Options)
	case !running:
		return notAllowed("the match has not started")
	case request.Signal != nil:
		return r.forward(m, request.Signal)
	default:
		ice := r.server.credentials(m)
		m.client.send(signal.Event{ICE: &ice})
	}
	return nil
}

func (r *room) setOptions(from *member, options []byte) *signal.Error {
	switch {
	case r.phase == signal.Running:
		return notAllowed("the match has started, so its options are fixed")
	case from.Peer != r.owner:
		return notAllowed("only the room's owner can set its options")
	case !bytes.Equal(options, r.options):
		r.options = options
		for _, m := range r.members {
			m.Ready = m.Ready && m == from // the others agreed to something else
		}
		r.changed()
	}
	return nil
}

func (r *room) forward(from *member, s *signal.Signal) *signal.Error {
	to := r.byPeer(s.To)
	if to == nil || to == from || to.client == nil || to.Generation != s.ToGeneration {
		return nil // the sender will hear of the change that it missed
	}
	if to.client.congested() {
		return &signal.Error{Code: signal.TooFast, Message: fmt.Sprintf("peer %d is not keeping up, so a signal was dropped", s.To)}
	}
	s.From, s.FromGeneration = from.Peer, from.Generation
	to.client.send(signal.Event{Signal: s})
	return nil
}

func (r *room) startCountdown() {
	s := r.server
	if s.options.Countdown < 0 {
		r.start()
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(s.options.Countdown, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if r.countdown == timer { // else it was stopped while this waited for the lock
			r.start()
		}
	})
	r.phase, r.countdown, r.startsAt = signal.Countdown, timer, time.Now().Add(s.options.Countdown)
	r.broadcast()
}

func (r *room) stopCountdown() {
	if r.countdown != nil {
		r.countdown.Stop()
		r.phase, r.countdown = signal.Waiting, nil
	}
}

func (r *room) start() {
	var random [16]byte
	_, _ = rand.Read(random[:]) // it is documented never to fail
	r.matchID, r.seed = binary.LittleEndian.Uint64(random[:]), binary.LittleEndian.Uint64(random[8:])
	r.phase, r.countdown, r.active = signal.Running, nil, time.Now()
	r.broadcast()
	for _, m := range r.members {
		r.sendStart(m, false)
	}
	r.server.metrics.matches.Inc()
	// The log may block, and the lock is held. It has no room code, which would let its readers in.
	r.server.serving.Go(func() {
		r.server.log.Info("match started", "match", r.matchID, "game", r.game, "version", r.version, "seats", r.seats, "quick", r.quick)
	})
}

func (r *room) sendStart(to *member, late bool) {
	owners := make([]peer.ID, r.seats)
	for _, m := range r.members {
		if m.plays() {
			owners[m.Seat] = m.Peer
		}
	}
	to.client.send(signal.Event{Start: &signal.Start{
		MatchID: r.matchID, Seed: r.seed, Options: r.options, Owners: owners, Members: r.roster(),
		Late: late, ICE: r.server.credentials(to),
	}})
}
