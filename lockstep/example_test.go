package lockstep_test

import (
	"fmt"
	"log"
	"time"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

// Two peers order workers to a mine, over a virtual network that loses a tenth of the packets. A real game has one
// session, a quicnet transport and time.Now.
func Example() {
	type State struct{ Workers, Gold [2]int }
	type Command struct{ Hire int }
	mine := kernel.Game[State, []Command]{
		Name: "mine", Version: "1", TickRate: 20,
		Init: func(*State, kernel.Match) error { return nil },
		Step: func(s *State, f *kernel.Frame[[]Command]) {
			for seat, commands := range f.Inputs {
				for _, c := range commands {
					s.Workers[seat] += c.Hire
				}
				s.Gold[seat] += s.Workers[seat]
			}
			if f.Tick == 99 {
				f.End()
			}
		},
	}
	network := netsim.New(1, netsim.Link{Latency: 80 * time.Millisecond, Loss: 0.1})
	join := func(id peer.ID, hireOn kernel.Tick) *session.Session[State, []Command] {
		config := session.Config[State, []Command]{
			Match:     kernel.Match{Seats: 2},
			Owners:    []peer.ID{1, 2}, // by seat
			Transport: network.Endpoint(id),
			Input: func(_ kernel.Seat, t kernel.Tick) []Command {
				if t == hireOn {
					return []Command{{Hire: 2}}
				}
				return nil
			},
		}
		match, err := lockstep.New(mine, config, lockstep.Options{})
		if err != nil {
			log.Fatal(err)
		}
		return match
	}
	one, two := join(1, 10), join(2, 50)

	for !one.Done() || !two.Done() {
		network.Advance(time.Second / 60)
		for _, match := range []*session.Session[State, []Command]{one, two} {
			if err := match.Update(network.Now()); err != nil {
				log.Fatal(err)
			}
		}
	}
	fmt.Println("peer 1 sees the gold", one.State().Gold)
	fmt.Println("peer 2 sees the gold", two.State().Gold)
	// Output:
	// peer 1 sees the gold [180 100]
	// peer 2 sees the gold [180 100]
}

// In a turn-based game a tick is a move. Config.Ready holds the match until the player has made it, however long
// that takes.
func Example_turnBased() {
	type Nim struct {
		Stones int
		ToMove kernel.Seat
	}
	nim := kernel.Game[Nim, int]{
		Name: "nim", Version: "1", TickRate: 20,
		Init: func(s *Nim, _ kernel.Match) error { s.Stones = 7; return nil },
		Step: func(s *Nim, f *kernel.Frame[int]) {
			if !f.Present(s.ToMove) {
				return // ticks go by until the player is back, and the move stays theirs
			}
			s.Stones -= min(max(f.Inputs[s.ToMove], 1), 3)
			if s.Stones <= 0 {
				f.End()
			}
			s.ToMove = 1 - s.ToMove
		},
	}
	network := netsim.New(1, netsim.Link{Latency: 80 * time.Millisecond})
	start := network.Now()
	join := func(id peer.ID) (match *session.Session[Nim, int]) {
		match, err := lockstep.New(nim, session.Config[Nim, int]{
			Match: kernel.Match{Seats: 2}, Owners: []peer.ID{1, 2}, Transport: network.Endpoint(id),
			Ready: func(seat kernel.Seat, t kernel.Tick) bool {
				// These players think for three minutes. The one who is not to move is always ready.
				return seat != match.State().ToMove || network.Now().Sub(start) > time.Duration(t+1)*3*time.Minute
			},
			Input: func(kernel.Seat, kernel.Tick) int { return 3 },
		}, lockstep.Options{})
		if err != nil {
			log.Fatal(err)
		}
		return match
	}
	one, two := join(1), join(2)
	for !one.Done() || !two.Done() {
		network.Advance(time.Second / 30)
		for _, match := range []*session.Session[Nim, int]{one, two} {
			if err := match.Update(network.Now()); err != nil {
				log.Fatal(err)
			}
		}
		frame := network.Now().Sub(start) / (time.Second / 30)
		if frame == 4*60*30 { // four minutes in
			wait := one.Waiting()[0]
			fmt.Printf("peer 1 has waited %v for the %v of peer %d\n", wait.For.Round(time.Minute), wait.Cause, wait.Peer)
		}
	}
	took := network.Now().Sub(start)
	fmt.Printf("%d moves in %v, at %.1f packets a second\n", one.Confirmed(), took.Round(time.Minute),
		float64(one.Stats().Peers[0].Sent.Messages)/took.Seconds())
	// Output:
	// peer 1 has waited 1m0s for the player of peer 2
	// 3 moves in 9m0s, at 1.4 packets a second
}
