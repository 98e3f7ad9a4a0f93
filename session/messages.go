package session

import (
	"bytes"
	"slices"

	"github.com/isotick/isotick/internal/engine/chat"
	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/kernel"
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
// order, during a stall or a pause too, and never enters the simulation. It enters the replay only with
// Config.RecordMessages. If it cannot arrive, there is a [PeerDropped] or a [PeerLeaving] for its receiver.
//
// A peer that is joining can send and receive before it is admitted, once it has loaded the match. Everyone includes it from
// when it has caught up. A spectator can do neither.
//
// If 256 KiB are still on their way to a receiver, the error is [peer.ErrBusy] and nothing is sent to anyone.
func (s *Session[S, I]) Send(to peer.ID, data []byte) error {
	if err := s.failure(); err != nil {
		return err
	}
	if err := s.engine.Topology.Post(to, data); err != nil {
		return err
	}
	s.recordMessage(s.engine.Config.Self, to, data)
	return nil
}

// Messages returns the messages that came in the last Update.
func (s *Session[S, I]) Messages() []Message {
	var messages []Message
	for _, m := range s.engine.Status.Messages {
		messages = append(messages, Message(m))
	}
	return messages
}

// The most messages, and bytes in them, that are kept for a replay that has yet to begin.
const maxEarlyMessages, maxEarlyBytes = 1024, chat.MaxQueued

// earlyMessages are those from before the match has started here. A replay has them on its first tick.
type earlyMessages struct {
	messages []replayfile.Message
	size     int
}

func (e *earlyMessages) keep(from, to peer.ID, data []byte) {
	if len(e.messages) < maxEarlyMessages && e.size+len(data) <= maxEarlyBytes {
		e.messages = append(e.messages, replayfile.Message{From: from, To: to, Data: bytes.Clone(data)})
		e.size += len(data)
	}
}

// recordReceived gives the replay the messages of the last Update.
func (s *Session[S, I]) recordReceived() {
	if s.early.messages != nil && s.Started() {
		s.recordEarly()
	}
	for _, m := range s.engine.Status.Messages {
		s.recordMessage(m.From, s.engine.Config.Self, m.Data)
	}
}

func (s *Session[S, I]) recordEarly() {
	early := s.early.messages
	s.early = earlyMessages{}
	for _, m := range early {
		s.recordMessage(m.From, m.To, m.Data)
	}
}

func (s *Session[S, I]) recordMessage(from, to peer.ID, data []byte) {
	if !s.Started() {
		s.early.keep(from, to, data)
		return
	}
	s.recordEarly()
	if s.timeline != nil && s.timeline.RecordsMessages() {
		m := replayfile.Message{Tick: s.Tick(), From: from, To: to, FromSeat: s.firstSeat(from), ToSeat: s.firstSeat(to), Data: data}
		s.timeline.RecordMessage(m)
	}
}

// firstSeat returns the lowest seat that a peer owns, or -1.
func (s *Session[S, I]) firstSeat(id peer.ID) kernel.Seat {
	if id == peer.None {
		return -1
	}
	return kernel.Seat(slices.Index(s.engine.Match.Owners, id))
}
