package session_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/netcode/forward"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
)

func TestRelayIsNotBelievedAboutAPlayerThatIsHeardDirectly(t *testing.T) {
	mode := arena.With(rollback.New[arena.Tally, uint16], rollback.Options{})
	a := arena.NewTally(t, 1, mode, netsim.Link{Latency: 10 * time.Millisecond}, 1, 2, 3)
	peers := a.JoinAll()
	victim, forger := peers[0], peers[2]
	a.Run(time.Second)

	// Peer 2's direct link repeats one old packet. Its newer packets serve as forgeries, since peer 3 could have made them.
	var old []byte
	var newer [][]byte
	a.Net.Filter(func(from, to peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
		switch {
		case from != 2 || to != 1 || bytes.Equal(data, old):
			return netsim.Deliver
		case old == nil:
			old = bytes.Clone(data)
			return netsim.Deliver
		}
		newer = append(newer, bytes.Clone(data))
		return netsim.Drop
	})
	a.Run(100 * time.Millisecond)
	held := victim.RecordsHeld(2)
	testkit.OK(t, a.Net.Endpoint(2).Send(1, peer.Datagram, old))
	for _, message := range newer {
		envelope := forward.Envelope{Origin: 2, Target: 1, First: 3, Passed: 1, Message: message}
		sealed := forger.Seal(1, envelope.Append([]byte{byte(packet.KindRelay)}))
		testkit.OK(t, a.Net.Endpoint(3).Send(1, peer.Datagram, sealed))
	}
	a.Run(50 * time.Millisecond)
	if got := victim.RecordsHeld(2); len(newer) < 3 || got != held {
		t.Errorf("of %d relayed packets, peer 1 took the records from tick %d to %d", len(newer), held, got)
	}
}
