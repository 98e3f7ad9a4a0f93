package session

import (
	"time"

	"github.com/isotick/isotick/internal/handshake"
	"github.com/isotick/isotick/internal/link"
	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/internal/pace"
	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/internal/route"
	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/peer"
)

// remote is another peer.
type remote struct {
	id     peer.ID
	member *member
	gone   membership.Reason // why it is no longer trusted, or 0

	shake   handshake.State
	out, in packet.Key
	route   route.State

	meter      link.Meter
	watch      link.Watch
	skew       pace.Skew
	witness    verify.Witness
	otherSince time.Duration // since when it has claimed another number of repairs, or 0

	position   int64 // the tick that it was on at positionAt
	positionAt time.Duration

	acked   int64 // it holds the local records before this tick
	backlog link.Backlog

	sentEnd, sentConfirmed int64 // in the last sync packet
	sentThinking           bool
	sentAt, timingAt       time.Duration
	owed                   bool // it has asked for an answer
	flush                  bool // it is to be sent all that it lacks, reliably

	load      load
	thinking  bool
	unpaused  int64 // pauses that it is known to be past
	unpauseAt time.Duration
	post      [streams]post
	testimony [2]testimony // for the present inquest, and the next

	stats PeerStats
}

// hasSpoken reports whether a packet with timing has come, which shows that the peer knows that it plays.
func (r *remote) hasSpoken() bool { return r.positionAt > 0 }

// resendAll is for a peer's first packet. Until it had its seats it could read nothing, and the repeats have backed off.
func (r *remote) resendAll() {
	r.backlog = link.Backlog{}
	for i := range r.post {
		r.post[i].backlog = link.Backlog{}
	}
}

func (d *driver) remote(id peer.ID) *remote {
	for _, r := range d.remotes {
		if r.id == id {
			return r
		}
	}
	return nil
}

// player returns a remote that is trusted, or nil.
func (d *driver) player(id peer.ID) *remote {
	if r := d.remote(id); r != nil && r.gone == 0 {
		return r
	}
	return nil
}
