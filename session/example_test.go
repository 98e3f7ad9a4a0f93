package session_test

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

// race ends when one of two runners has come 100 metres. An input is the length of a stride.
var race = kernel.Game[[2]int, int]{
	Name:     "race",
	Version:  "1",
	TickRate: 60,
	Init:     func(*[2]int, kernel.Match) error { return nil },
	Step: func(runners *[2]int, f *kernel.Frame[int]) {
		for seat, stride := range f.Inputs {
			runners[seat] += stride
			if runners[seat] >= 100 {
				f.End()
			}
		}
	},
}

func stride(seat kernel.Seat, _ kernel.Tick) int { return 4 + int(seat) }

// With no transport every seat is local, and the loop is the same as online.
func Example() {
	match, err := rollback.New(race, session.Config[[2]int, int]{
		Match: kernel.Match{Seats: 2},
		Input: stride,
	}, rollback.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for now := time.Now(); !match.Done(); now = now.Add(time.Second / 60) {
		if err := match.Update(now); err != nil {
			log.Fatal(err)
		}
		for _, notice := range match.Notices() {
			fmt.Println(notice)
		}
	}
	fmt.Println(*match.State())
	// Output:
	// the match starts on tick 0
	// [80 100]
}

// Two peers play over a virtual network that delays and loses packets. In a real game each is a process of its own, with a
// transport from package quicnet or lobby, and passes time.Now().
func Example_networked() {
	network := netsim.New(1, netsim.Link{Latency: 40 * time.Millisecond, Loss: 0.05})
	owners := []peer.ID{1, 2}
	var matches []*session.Session[[2]int, int]
	for _, id := range owners {
		match, err := rollback.New(race, session.Config[[2]int, int]{
			Match:     kernel.Match{Seats: 2},
			MatchID:   7,
			Owners:    owners,
			Transport: network.Endpoint(id),
			Input:     stride,
		}, rollback.Options{Delay: 2})
		if err != nil {
			log.Fatal(err)
		}
		matches = append(matches, match)
	}
	for !matches[0].Done() || !matches[1].Done() {
		network.Advance(time.Second / 60)
		for _, match := range matches {
			if err := match.Update(network.Now()); err != nil {
				log.Fatal(err)
			}
		}
	}
	for _, match := range matches {
		fmt.Println("seat", match.LocalSeats(), "saw", *match.State())
	}
	// Output:
	// seat [0] saw [80 100]
	// seat [1] saw [80 100]
}
