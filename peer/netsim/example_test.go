package netsim_test

import (
	"fmt"
	"log"
	"time"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

func Example() {
	n := netsim.New(1, netsim.Link{Latency: 40 * time.Millisecond})
	if err := n.Endpoint(1).Send(2, peer.Reliable, []byte("hello")); err != nil {
		log.Fatal(err)
	}
	for range 2 {
		n.Advance(20 * time.Millisecond)
		m, ok := n.Endpoint(2).Receive()
		fmt.Printf("%v %q\n", ok, m.Data)
	}
	// Output:
	// false ""
	// true "hello"
}
