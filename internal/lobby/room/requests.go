package room

import (
	"bytes"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

// A member may say chatBurst lines at once, and then one in each chatInterval.
const (
	chatInterval = time.Second
	chatBurst    = 8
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
	case request.Signal != nil || request.Refresh != nil:
		err = r.handleICE(m, request)
	case request.Chat != nil:
		err = r.say(now, m, *request.Chat)
	case request.Abort != nil:
		err = r.abort(m, *request.Abort)
	case request.Data != nil:
		err = r.setData(now, m, *request.Data)
	case request.Sit != nil:
		err = r.sit(now, m, *request.Sit)
	case request.Swap != nil:
		err = r.swap(now, m, *request.Swap)
	default:
		err = r.handleOwner(now, m, request)
	}
	return r.takeEvents(), err
}

// setReady ignores a request that comes after the start, because the two may have crossed on the wire.
func (r *Room) setReady(now time.Time, m *member, ready bool) {
	if !isWaitingPlayer(m) || m.Ready == ready {
		return
	}
	m.Ready = ready
	r.changed(now)
}

// setData takes back the member's ready flag, so that nobody can change a character in the last moment of a countdown.
func (r *Room) setData(now time.Time, m *member, data []byte) *protocol.Error {
	switch {
	case !isWaiting(m):
		return protocol.NotAllowedError("the match has started, so this member's data is fixed")
	case bytes.Equal(data, m.Data):
		return nil
	}
	m.Data, m.Ready = slices.Clone(data), false
	r.changed(now)
	return nil
}

func (r *Room) say(now time.Time, m *member, text string) *protocol.Error {
	if m.ChatAt.Before(now) {
		m.ChatAt = now
	}
	if m.ChatAt.Sub(now) >= chatBurst*chatInterval {
		return &protocol.Error{Code: protocol.TooFast, Message: "a line of chat was dropped; a member may send one a second"}
	}
	m.ChatAt = m.ChatAt.Add(chatInterval)
	r.ActiveAt = now
	r.emit(Said{Chat: protocol.Chat{From: m.Peer, Name: m.Name, Text: text}})
	return nil
}

func (r *Room) abort(m *member, reason string) *protocol.Error {
	if m.Peer != protocol.WorkerID {
		return protocol.NotAllowedError("only a dedicated server can give a match up")
	}
	r.emit(Failed{Reason: &protocol.Error{Code: protocol.NoWorker, Message: "the match's dedicated server has failed: " + reason}})
	return nil
}

func (r *Room) handleICE(m *member, request protocol.Request) *protocol.Error {
	switch {
	case isWaiting(m) && !m.Early:
		return protocol.NotAllowedError("the match has not started")
	case request.Signal != nil:
		r.forward(m, *request.Signal)
	default:
		r.emit(CredentialsDue{Peer: m.Peer})
	}
	return nil
}

// forward drops a signal whose receiver has left or joined again. That is no error: the room's new state is already on
// its way to the sender.
func (r *Room) forward(from *member, signal protocol.Signal) {
	to := r.byPeer(signal.To)
	if !mayLink(from, to) || to.Generation != signal.ToGeneration {
		return
	}
	signal.From = from.Peer
	signal.FromGeneration = from.Generation
	r.emit(Forwarded{Signal: signal})
}

// Tunnels reports whether the server is to pass a packet from one member to another.
func (r *Room) Tunnels(from, to peer.ID) bool {
	receiver := r.byPeer(to)
	return mayLink(r.byPeer(from), receiver) && receiver.Level >= protocol.Level
}

// mayLink reports whether two members, either of which may be nil, are in one match or measure their ping before one.
func mayLink(from, to *member) bool {
	if from == nil || to == nil || from == to || !to.Online || from.Match != to.Match {
		return false
	}
	return !isWaiting(to) || from.Early && to.Early
}
