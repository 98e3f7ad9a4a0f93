package peer_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

// A transport never blocks. A full lane says so, and the sender tries again on a later frame.
func Example() {
	network := netsim.New(1, netsim.Link{Queue: 8})
	var sender, receiver peer.Transport = network.Endpoint(1), network.Endpoint(2)

	waiting := []string{"ready", "set", "go"}
	for frame := 1; len(waiting) > 0; frame++ {
		for ; len(waiting) > 0; waiting = waiting[1:] {
			if err := sender.Send(2, peer.Reliable, []byte(waiting[0])); errors.Is(err, peer.ErrBusy) {
				break
			} else if err != nil {
				log.Fatal(err)
			}
		}
		for m, ok := receiver.Receive(); ok; m, ok = receiver.Receive() {
			fmt.Printf("frame %d: %q from peer %d on the %v lane\n", frame, m.Data, m.From, m.Lane)
		}
	}
	// Output:
	// frame 1: "ready" from peer 1 on the reliable lane
	// frame 1: "set" from peer 1 on the reliable lane
	// frame 2: "go" from peer 1 on the reliable lane
}
