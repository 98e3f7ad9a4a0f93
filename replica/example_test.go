package replica_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

type Stick struct{ X int8 }

type Explorer struct {
	Seat kernel.Seat `isotick:"seat"`
	Pos  fixed.Vec2  `isotick:"pos,step=1/32"`
	Food uint8       `isotick:"owner"`
}

type Chest struct {
	Pos  fixed.Vec2 `isotick:"pos"`
	Gold int        `isotick:"secret"`
}

type Cave struct {
	Bodies    []kernel.Entity        `isotick:"seats,owner"`
	Explorers kernel.Table[Explorer] `isotick:"predict"`
	Chests    kernel.Table[Chest]
}

var cave = kernel.Game[Cave, Stick]{
	Name: "cave", Version: "1", TickRate: 60,
	Init: func(s *Cave, _ kernel.Match) error {
		s.Bodies = append(s.Bodies, s.Explorers.Add(Explorer{}))
		s.Chests.Add(Chest{Pos: fixed.Vec2{X: 20 * fixed.One}, Gold: 100})
		return nil
	},
	Step: func(s *Cave, f *kernel.Frame[Stick]) {
		for _, e := range s.Explorers.All() {
			e.Pos.X += fixed.Q32(f.Inputs[e.Seat].X) * fixed.One / 10
		}
	},
	Decide: func(s *Cave, f *kernel.Frame[Stick]) {
		if s.Explorers.Get(s.Bodies[0]).Pos.X > 40*fixed.One {
			f.End()
		}
	},
}

var torch = replica.Rules[Cave]{See: func(s *Cave, v *replica.View) {
	me := s.Explorers.Get(s.Bodies[v.Seat()])
	replica.ShowNear(v, &s.Chests, me.Pos, 5*fixed.One, nil)
}}

// An explorer walks past a chest, which its client has only while it is near, and without the gold.
func Example() {
	const serverID, clientID = 1, 2
	network := netsim.New(1, netsim.Link{Latency: 50 * time.Millisecond, Loss: 0.1})
	server, err := replica.Serve(cave, torch, session.Config[Cave, Stick]{
		Match:     kernel.Match{Seats: 1},
		Owners:    []peer.ID{clientID},
		Transport: network.Endpoint(serverID),
	}, replica.ServerOptions{Seed: 12345}) // A real server takes it from crypto/rand.
	if err != nil {
		log.Fatal(err)
	}
	client, err := replica.Join(cave, torch, session.Config[Cave, Stick]{
		Transport: network.Endpoint(clientID),
		Input:     func(kernel.Seat, kernel.Tick) Stick { return Stick{X: 1} },
	}, replica.Options{Server: serverID})
	if err != nil {
		log.Fatal(err)
	}
	for !client.Done() {
		network.Advance(time.Second / 60)
		if err := errors.Join(server.Update(network.Now()), client.Update(network.Now())); err != nil {
			log.Fatal(err)
		}
		for _, change := range replica.Changes(client, &client.State().Chests) {
			fmt.Println("a chest with", change.Value.Gold, "gold has", change.Kind)
		}
	}
	// Output:
	// a chest with 0 gold has entered
	// a chest with 0 gold has left
}

func ExampleExposure() {
	exposure, err := replica.Exposure[Cave]()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(exposure)
	// Output:
	// Cave.Bodies[]          its seat and allies                  exact, predicted by its seat
	// Cave.Explorers[].Seat  whoever sees it                      exact, names the owner, predicted by its seat
	// Cave.Explorers[].Pos   whoever sees it                      in steps of 0.03125, predicted by its seat
	// Cave.Explorers[].Food  its seat and allies, if they see it  exact, predicted by its seat
	// Cave.Chests[].Pos      whoever sees it                      exact
	// Cave.Chests[].Gold     nobody
}

// The explorer's player runs the server, and still has the chest only while it is near, and without the gold.
func ExampleLocal() {
	server, err := replica.Serve(cave, torch, session.Config[Cave, Stick]{
		Match: kernel.Match{Seats: 1},
		Input: func(kernel.Seat, kernel.Tick) Stick { return Stick{X: 1} },
	}, replica.ServerOptions{Seed: 12345})
	if err != nil {
		log.Fatal(err)
	}
	client, err := replica.Local(server, 0)
	if err != nil {
		log.Fatal(err)
	}
	for now := time.Now(); !client.Done(); now = now.Add(time.Second / 60) {
		if err := client.Update(now); err != nil { // This updates the server too.
			log.Fatal(err)
		}
		for _, change := range replica.Changes(client, &client.State().Chests) {
			fmt.Println("a chest with", change.Value.Gold, "gold has", change.Kind)
		}
	}
	// Output:
	// a chest with 0 gold has entered
	// a chest with 0 gold has left
}
