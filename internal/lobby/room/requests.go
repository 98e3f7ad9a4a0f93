package room

import (
	"bytes"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

// Handle carries out a request other than a join, from a member who is online. The server has checked the request's form.
func (r *Room) Handle(now time.Time, from peer.ID, request protocol.Request) ([]Event, *protocol.Error) {
	m := r.byPeer(from)
	var err *protocol.Error
	switch {
	case m == nil || !m.Online:
		err = protocol.NotAllowedError("the sender is not in the room")
	case request.Ready != nil:
		r.setReady(now, m, *request.Ready)
	case request.Options != nil:
		err = r.setOptions(now, m, *request.Options)
	case !r.running():
		err = protocol.NotAllowedError("the match has not started")
	case request.Signal != nil:
		r.forward(m, *request.Signal)
	case request.Refresh != nil:
		r.emit(CredentialsDue{Peer: from})
	}
	return r.takeEvents(), err
}

// setReady ignores a request that comes after the start, because the two may have crossed on the wire.
func (r *Room) setReady(now time.Time, m *protocol.Member, ready bool) {
	if isSpectator(m) || r.running() || m.Ready == ready {
		return
	}
	m.Ready = ready
	r.changed(now)
}

func (r *Room) setOptions(now time.Time, from *protocol.Member, options []byte) *protocol.Error {
	switch {
	case r.running():
		return protocol.NotAllowedError("the match has started, so its options are fixed")
	case from.Peer != r.owner:
		return protocol.NotAllowedError("only the room's owner can set its options")
	case bytes.Equal(options, r.options):
		return nil
	}
	r.options = options
	for _, m := range r.members {
		if m != from {
			m.Ready = false // The other players agreed to the old options.
		}
	}
	r.changed(now)
	return nil
}

// forward drops a signal whose receiver has left or joined again. That is no error: the room's new state is already on
// its way to the sender.
func (r *Room) forward(from *protocol.Member, signal protocol.Signal) {
	to := r.byPeer(signal.To)
	if to == nil || to == from {
		return
	}
	if !to.Online || to.Generation != signal.ToGeneration {
		return
	}
	signal.From = from.Peer
	signal.FromGeneration = from.Generation
	r.emit(Forwarded{Signal: signal})
}
