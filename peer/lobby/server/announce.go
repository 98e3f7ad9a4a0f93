package server

import (
	"fmt"
	"sync"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

// send queues a message for a member's client, or holds it back until the room's state has been saved.
func (r *liveRoom) send(c *client, m message) {
	if held := r.claim.hold(c, m); !held {
		c.enqueue(m)
	}
}

// announce tells the members of a new state. Each form of it is encoded at most once, and only if some member needs it.
func (r *liveRoom) announce(state *protocol.Room) {
	update := sync.OnceValue(func() message {
		u := protocol.Diff(&r.shown, state)
		u.Kicked = r.kicked
		return encode(protocol.Event{Update: u})
	})
	oldInMatch := sync.OnceValue(func() message { return encode(protocol.Event{Room: state.ForLevel1(true)}) })
	oldWaiting := sync.OnceValue(func() message { return encode(protocol.Event{Room: state.ForLevel1(false)}) })
	var spectators int32
	for i := range state.Members {
		listed := &state.Members[i]
		if listed.Watches() {
			spectators++
		}
		m := r.members[listed.Peer]
		if m.client == nil {
			continue
		}
		switch modern := m.client.modern.Load(); {
		case modern && m.informed:
			r.send(m.client, update())
		case modern:
			r.send(m.client, encode(protocol.Event{Room: state}))
		case listed.Match == 0:
			r.send(m.client, oldWaiting())
		case listed.Match == state.MatchID: // One that still watches an earlier match would take the next for an error.
			r.send(m.client, oldInMatch())
		}
		m.informed = true
		m.replies.noteState(listed)
	}
	r.shown, r.kicked = *state, nil
	r.spectators.Store(spectators)
}

func (r *liveRoom) admit(m *member, start protocol.Start) {
	if !m.client.modern.Load() {
		start.Members = r.shown.ForLevel1(true).Members
	}
	start.ICE = r.server.credentials(m)
	r.send(m.client, encode(protocol.Event{Start: &start}))
}

// broadcast sends an event that the first release does not know.
func (r *liveRoom) broadcast(event protocol.Event) {
	encoded := encode(event)
	for _, m := range r.members {
		if m.client != nil && m.client.modern.Load() {
			r.send(m.client, encoded)
		}
	}
}

// forward refuses the sender when the receiver is behind, so that a flood of signals cannot get the receiver dropped.
func (r *liveRoom) forward(signal protocol.Signal) {
	receiver := r.members[signal.To].client
	if receiver.congested() {
		message := fmt.Sprintf("peer %d is not keeping up, so a signal was dropped", signal.To)
		r.members[signal.From].client.refuse(&protocol.Error{Code: protocol.TooFast, Message: message})
		return
	}
	r.send(receiver, encode(protocol.Event{Signal: &signal}))
}
