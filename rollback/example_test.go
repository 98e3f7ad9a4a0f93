package rollback_test

import (
	"fmt"
	"log"
	"time"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// Two peers play a tug of war over a virtual network that loses a tenth of the packets. A real game has one session, a
// quicnet transport and time.Now.
func Example() {
	type State struct{ Rope int }
	tug := kernel.Game[State, int8]{
		Name: "tug", Version: "1", TickRate: 60,
		Init: func(*State, kernel.Match) error { return nil },
		Step: func(s *State, f *kernel.Frame[int8]) {
			s.Rope += int(f.Inputs[0] - f.Inputs[1])
			if s.Rope >= 100 {
				f.End()
			}
		},
	}
	network := netsim.New(1, netsim.Link{Latency: 50 * time.Millisecond, Loss: 0.1})
	join := func(id peer.ID, pull int8) *session.Session[State, int8] {
		config := session.Config[State, int8]{
			Match:     kernel.Match{Seats: 2},
			Owners:    []peer.ID{1, 2}, // by seat
			Transport: network.Endpoint(id),
			Input:     func(kernel.Seat, kernel.Tick) int8 { return pull },
		}
		match, err := rollback.New(tug, config, rollback.Options{Delay: 2})
		if err != nil {
			log.Fatal(err)
		}
		return match
	}
	one, two := join(1, 3), join(2, 2)

	for !one.Done() || !two.Done() {
		network.Advance(time.Second / 60)
		for _, match := range []*session.Session[State, int8]{one, two} {
			if err := match.Update(network.Now()); err != nil {
				log.Fatal(err)
			}
		}
	}
	fmt.Println("ticks:", one.Confirmed(), two.Confirmed())
	fmt.Println("rolled back:", one.Stats().Rollbacks > 0)
	fmt.Println("same state:", one.Hash() == two.Hash())
	// Output:
	// ticks: 100 100
	// rolled back: true
	// same state: true
}
