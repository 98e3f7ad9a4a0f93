package session

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/isotick/isotick/internal/mail"
	"github.com/isotick/isotick/peer"
)

// MaxMessage is the most bytes that [Session.Send] takes at once.
const MaxMessage = mail.PieceSize

// Everyone is the address of all the other peers.
const Everyone = peer.None

// Message is what another peer gave to [Session.Send]. Data is the receiver's to keep.
type Message struct {
	From peer.ID
	Data []byte
}

// Send queues chat, a map ping or anything else that is no input, for one peer or for [Everyone]. It arrives once and in
// order, during a stall or a pause too, and enters neither the simulation nor the replay.
//
// If 256 KiB are still on their way to a receiver, the error is [peer.ErrBusy] and nothing is sent to anyone.
func (s *Session[S, I]) Send(to peer.ID, data []byte) error {
	d := &s.driver
	if d.err != nil {
		return d.err
	}
	if d.follower != nil {
		return errors.New("session: only players can send messages")
	}
	if len(data) > MaxMessage {
		return fmt.Errorf("session: a message of %d bytes; the limit is %d", len(data), MaxMessage)
	}
	var receivers []*remote
	for _, r := range d.players {
		if to != Everyone && to != r.id {
			continue
		}
		if receivers = append(receivers, r); !r.post[chat].Fits(len(data)) {
			return fmt.Errorf("session: peer %d has yet to take the earlier messages: %w", r.id, peer.ErrBusy)
		}
	}
	if receivers == nil && to != Everyone {
		return fmt.Errorf("session: a message to peer %d, which is not another peer in the match", to)
	}
	data = bytes.Clone(data)
	for _, r := range receivers {
		r.post[chat].Post(data)
	}
	return nil
}

// Messages returns the messages that came in the last Update. The slice is valid until the next.
func (s *Session[S, I]) Messages() []Message { return s.driver.messages }
