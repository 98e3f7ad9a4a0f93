package listen

import (
	"slices"

	"github.com/isotick/isotick/peer"
)

// splice adds a peer in this process, with PlayerID, to those that a server's transport reaches.
func splice(network peer.Transport) (server, player peer.Transport) {
	up, down := new(queue), new(queue)
	return &serverEnd{Transport: network, in: up, out: down}, &playerEnd{server: network.Self(), in: down, out: up}
}

type queue []peer.Message

func (q *queue) push(from peer.ID, lane peer.Lane, data []byte) {
	*q = append(*q, peer.Message{From: from, Lane: lane, Data: slices.Clone(data)})
}

func (q *queue) pop() (m peer.Message, ok bool) {
	if len(*q) == 0 {
		return m, false
	}
	m = (*q)[0]
	*q = (*q)[1:]
	return m, true
}

type serverEnd struct {
	peer.Transport
	in, out *queue
}

func (e *serverEnd) Send(to peer.ID, lane peer.Lane, data []byte) error {
	if to != PlayerID {
		return e.Transport.Send(to, lane, data)
	}
	e.out.push(e.Self(), lane, data)
	return nil
}

func (e *serverEnd) Receive() (peer.Message, bool) {
	if m, ok := e.in.pop(); ok {
		return m, true
	}
	return e.Transport.Receive()
}

type playerEnd struct {
	server  peer.ID
	in, out *queue
}

func (e *playerEnd) Self() peer.ID { return PlayerID }

func (e *playerEnd) Send(to peer.ID, lane peer.Lane, data []byte) error {
	if to == e.server {
		e.out.push(PlayerID, lane, data)
	}
	return nil
}

func (e *playerEnd) Receive() (peer.Message, bool) { return e.in.pop() }
