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
			if s.Stones -= min(max(f.Inputs[s.ToMove], 1), 3); s.Stones <= 0 {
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
		if network.Now().Sub(start)/(time.Second/30) == 4*60*30 {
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
