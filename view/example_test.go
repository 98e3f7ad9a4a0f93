package view_test

import (
	"fmt"
	"log"
	"time"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
	"github.com/isotick/isotick/view"
)

// The other player begins to run at 4 units a tick. Word of that comes late, and a rollback moves the runner a long way at once.
func Example() {
	network := netsim.New(1, netsim.Link{Latency: 100 * time.Millisecond})
	join := func(id peer.ID) *session.Session[race, stick] {
		match, err := rollback.New(raceGame, session.Config[race, stick]{
			Match: kernel.Match{Seats: 2}, Owners: []peer.ID{1, 2}, Transport: network.Endpoint(id),
			Input: func(_ kernel.Seat, t kernel.Tick) (in stick) {
				if t >= 120 {
					in.X = 1
				}
				return in
			},
		}, rollback.Options{})
		if err != nil {
			log.Fatal(err)
		}
		return match
	}
	match, other := join(1), join(2)

	positions := view.Smoother[kernel.Seat, view.Vec2]{Teleport: 100}
	for match.Tick() < 135 {
		network.Advance(time.Second / 60)
		now := network.Now()
		if other.Update(now) != nil || match.Update(now) != nil {
			log.Fatal("the match has failed")
		}

		positions.Frame(match, now)
		previous := view.Vec2Of(match.Previous().Runners[1].Pos)
		current := view.Vec2Of(match.State().Runners[1].Pos)
		drawn := positions.At(1, previous, current)
		if match.Tick() > 125 {
			fmt.Printf("state %2.0f, drawn %2.0f\n", current.X, drawn.X)
		}
	}
	// Output:
	// state  0, drawn  0
	// state  0, drawn  0
	// state 32, drawn  6
	// state 36, drawn 15
	// state 40, drawn 24
	// state 44, drawn 32
	// state 48, drawn 41
	// state 52, drawn 50
	// state 56, drawn 54
	// state 60, drawn 58
}
