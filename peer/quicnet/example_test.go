package quicnet_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

func Example() {
	a, errA := quicnet.Listen(quicnet.Config{Self: 1, Linger: time.Minute})
	b, errB := quicnet.Listen(quicnet.Config{Self: 2})
	if err := errors.Join(errA, errB); err != nil {
		log.Fatal(err)
	}
	// The message waits for the link, and Close waits for the message.
	err := errors.Join(a.AddPeer(b.Peer()), b.AddPeer(a.Peer()), a.Send(2, peer.Reliable, []byte("hello")), a.Close())
	m, _ := b.Receive()
	fmt.Printf("%s from peer %d, errors: %v\n", m.Data, m.From, errors.Join(err, b.Close()))
	// Output: hello from peer 1, errors: <nil>
}
