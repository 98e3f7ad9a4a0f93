package badnet_test

import (
	"fmt"
	"log"
	"time"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/badnet"
	"github.com/isotick/isotick/peer/netsim"
)

// A game wraps its real transport, and leaves Clock nil.
func Example() {
	perfect := netsim.New(1, netsim.Link{})
	transport, err := badnet.Wrap(perfect.Endpoint(1), badnet.Config{
		Link:  badnet.Link{Latency: 50 * time.Millisecond},
		Clock: perfect.Now,
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := perfect.Endpoint(2).Send(1, peer.Reliable, []byte("hello")); err != nil {
		log.Fatal(err)
	}
	for range 3 {
		m, ok := transport.Receive()
		fmt.Printf("%v %q\n", ok, m.Data)
		perfect.Advance(25 * time.Millisecond)
	}
	// Output:
	// false ""
	// false ""
	// true "hello"
}
