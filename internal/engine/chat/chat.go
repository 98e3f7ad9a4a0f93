// Package chat carries the game's own messages on links, whoever is at their other end.
package chat

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/peer"
)

const (
	// MaxMessage is the most bytes in one message.
	MaxMessage = 16 << 10
	// MaxQueued is the most bytes on their way to one receiver.
	MaxQueued = 256 << 10
)

// Post queues a copy of a message, after a header that may be empty, on every link. If one of them is full it queues none.
func Post(links []*link.Link, header, data []byte) error {
	if len(data) > MaxMessage {
		return fmt.Errorf("session: a message of %d bytes; the limit is %d", len(data), MaxMessage)
	}
	for _, l := range links {
		if !l.Chat.Fits(len(header)+len(data), MaxQueued) {
			return fmt.Errorf("session: peer %d has yet to take the earlier messages: %w", l.Peer, peer.ErrBusy)
		}
	}
	data = slices.Concat(header, data)
	for _, l := range links {
		l.Chat.Post(data)
	}
	return nil
}

// Receive reads the body of a fragment on a link's chat channel, and gives the game the messages that it completes.
func Receive(l *link.Link, body []byte, log *status.Log) (valid bool) {
	return l.ReceiveFragment(body, MaxMessage, func(message []byte) bool {
		l.AddWork(len(message))
		log.Messages = append(log.Messages, status.Message{From: l.Peer, Data: bytes.Clone(message)})
		return true
	})
}
