package arrival_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/internal/engine/arrival"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/reliable"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

func newContacts(network *netsim.Network, id peer.ID) *arrival.Contacts {
	port := link.NewPort(network.Endpoint(id), id, 1, handshake.Terms{}, 0)
	port.Nonce = uint64(id)
	return arrival.New(arrival.Config{
		Match:   match.New([]peer.ID{1, 2}),
		Pacer:   pacing.New(policy.Policy{}, 60),
		Port:    port,
		Status:  new(status.Log),
		Timeout: -1,
	})
}

func announce(id peer.ID) arrival.Announcement {
	return arrival.Announcement{Peer: id, Nonce: uint64(id), Seats: seats.Of(int(id) - 1), Ready: true}
}

func run(network *netsim.Network, span time.Duration, ends ...*arrival.Contacts) {
	const frame = 10 * time.Millisecond
	for range span / frame {
		network.Advance(frame)
		for _, end := range ends {
			end.Pacer.BeginFrame(network.Now())
			for m, ok := end.Port.Transport.Receive(); ok; m, ok = end.Port.Transport.Receive() {
				end.Receive(&m)
			}
			end.Send()
		}
	}
}

// Of two joiners, one is admitted first. It clears its contacts, and then hears of the other again.
func TestAMessageIsNotRepeatedWhenItsReceiverHasChangedItsRole(t *testing.T) {
	network := netsim.New(1, netsim.Link{Latency: 10 * time.Millisecond})
	sender, receiver := newContacts(network, 1), newContacts(network, 2)
	sender.Arriving(announce(2))
	receiver.Arriving(announce(1))
	network.Filter(func(from, _ peer.ID, _ peer.Lane, _ []byte) netsim.Verdict {
		if from == 2 {
			return netsim.Drop
		}
		return netsim.Deliver
	})
	sender.Link(2).Chat.Post([]byte("hello"))
	run(network, 100*time.Millisecond, sender, receiver)

	receiver.Clear()
	receiver.Arriving(announce(1))
	network.Filter(nil)
	run(network, 2*time.Second, sender, receiver)
	if got, queued := receiver.Status.Messages, sender.Link(2).Chat.Queued(); len(got) != 1 || queued != 0 {
		t.Errorf("the receiver has got %d messages, and %d bytes are still on their way", len(got), queued)
	}
}

// A player that has to join again sends before it knows which sessions the others are, and they turn out to be the same.
func TestAMessageThatWaitsForItsContactFollowsTheEarlierOnes(t *testing.T) {
	network := netsim.New(1, netsim.Link{Latency: 10 * time.Millisecond})
	sender, receiver := newContacts(network, 1), newContacts(network, 2)
	sender.Arriving(announce(2))
	receiver.Arriving(announce(1))
	sender.Link(2).Chat.Post([]byte("first"))
	run(network, 100*time.Millisecond, sender, receiver)

	sender.Clear()
	sender.Expect(2, reliable.Sender{})
	sender.Link(2).Chat.Post([]byte("second"))
	sender.Arriving(announce(2))
	run(network, time.Second, sender, receiver)
	if got := receiver.Status.Messages; len(got) != 2 || string(got[1].Data) != "second" {
		t.Errorf("the receiver has got %v", got)
	}
}
