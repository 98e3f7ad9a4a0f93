package peertest_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/peer/peertest"
)

func ExampleRun() {
	// In a test file this is func TestTransport(t *testing.T).
	_ = func(t *testing.T) {
		peertest.Run(t, func(*testing.T) peertest.Network {
			n := netsim.New(1, netsim.Link{Latency: 30 * time.Millisecond, Loss: 0.1})
			return peertest.Network{
				Transports: []peer.Transport{n.Endpoint(1), n.Endpoint(2), n.Endpoint(3)},
				Advance:    n.Advance, // leave it out for real time
			}
		})
	}
}
