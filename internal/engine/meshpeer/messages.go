package meshpeer

import (
	"errors"
	"fmt"

	"github.com/isotick/isotick/internal/engine/chat"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/peer"
)

// Post queues a message of the game for one peer, or with peer.None for all.
func (p *Peer) Post(to peer.ID, data []byte) error {
	if p.role == spectating {
		return errors.New("session: only players can send messages")
	}
	var links []*link.Link
	for _, other := range p.Mesh.Peers() {
		if other.Member.Trusted() && (to == peer.None || to == other.Link.Peer) {
			links = append(links, other.Link)
		}
	}
	switch {
	case to == peer.None:
		links = append(links, p.contacts.Audience()...)
	case links != nil:
	case p.contacts.Link(to) != nil:
		links = append(links, p.contacts.Link(to))
	default:
		return fmt.Errorf("session: a message to peer %d, which is not another peer in the match", to)
	}
	return chat.Post(links, nil, data)
}
