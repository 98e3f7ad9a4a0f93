package session

import (
	"github.com/isotick/isotick/internal/engine/chat"
	"github.com/isotick/isotick/peer"
)

// MaxMessage is the most bytes that [Session.Send] takes at once: 16 KiB.
const MaxMessage = chat.MaxMessage

// Everyone is the address of all the other peers.
const Everyone = peer.None

// Message is what another peer gave to [Session.Send]. Data is the receiver's to keep.
type Message struct {
	From peer.ID
	Data []byte
}

// Send queues chat, a map ping or anything else that is no input, for one peer or for [Everyone]. It arrives once and in
// order, during a stall or a pause too, and enters neither the simulation nor the replay. If it cannot arrive, there is a
// [PeerDropped] or a [PeerLeaving] for its receiver.
//
// A peer that is joining can send and receive before it is admitted, once it has loaded the match. Everyone includes it from
// when it has caught up. A spectator can do neither.
//
// If 256 KiB are still on their way to a receiver, the error is [peer.ErrBusy] and nothing is sent to anyone.
func (s *Session[S, I]) Send(to peer.ID, data []byte) error {
	if err := s.failure(); err != nil {
		return err
	}
	return s.engine.Topology.Post(to, data)
}

// Messages returns the messages that came in the last Update.
func (s *Session[S, I]) Messages() []Message {
	var messages []Message
	for _, m := range s.engine.Status.Messages {
		messages = append(messages, Message(m))
	}
	return messages
}
