package hosted_test

import (
	"fmt"
	"log"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

type Bells struct{ Rung [100]int }

type Rope struct {
	Pull bool `isotick:"once"`
}

var bells = kernel.Game[Bells, Rope]{
	Name: "bells", Version: "1", TickRate: 60, MaxSeats: 100,
	Init: func(*Bells, kernel.Match) error { return nil },
	Step: func(s *Bells, f *kernel.Frame[Rope]) {
		for seat, rope := range f.Inputs {
			if rope.Pull {
				s.Rung[seat]++
			}
		}
		if f.Tick == 300 {
			f.End()
		}
	},
}

// A stranger takes a free seat over a bad link, and each of its three pulls rings the bell once.
func Example() {
	const serverID, clientID = 1, 2
	network := netsim.New(1, netsim.Link{Latency: 50 * time.Millisecond, Loss: 0.2})
	server, err := hosted.Serve(bells, session.Config[Bells, Rope]{
		Match:     kernel.Match{Seats: 100},
		Transport: network.Endpoint(serverID),
		Admit:     func(peer.ID, []kernel.Seat) bool { return true },
	}, hosted.ServerOptions{})
	if err != nil {
		log.Fatal(err)
	}
	pulls := 0
	client, err := hosted.Join(bells, session.Config[Bells, Rope]{
		Transport: network.Endpoint(clientID),
		Input: func(kernel.Seat, kernel.Tick) Rope {
			pulls++
			return Rope{Pull: pulls <= 3}
		},
	}, hosted.Options{Server: serverID, AnySeat: true})
	if err != nil {
		log.Fatal(err)
	}

	for !server.Done() || !client.Done() {
		network.Advance(time.Second / 60)
		for _, match := range []*session.Session[Bells, Rope]{server, client} {
			if err := match.Update(network.Now()); err != nil {
				log.Fatal(err)
			}
		}
	}
	seat := client.LocalSeats()[0]
	fmt.Println("seat", seat, "has rung", server.State().Rung[seat], "times; the hashes agree:", server.Hash() == client.Hash())
	// Output: seat 0 has rung 3 times; the hashes agree: true
}
