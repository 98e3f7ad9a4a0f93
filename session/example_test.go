package session_test

import (
	"fmt"
	"log"
	"time"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// With no transport every seat is local, and the loop is the same as online.
func Example() {
	race := kernel.Game[[2]int, int]{
		Name: "race", Version: "1", TickRate: 60,
		Init: func(*[2]int, kernel.Match) error { return nil },
		Step: func(runners *[2]int, f *kernel.Frame[int]) {
			for seat, stride := range f.Inputs {
				if runners[seat] += stride; runners[seat] >= 100 {
					f.End()
				}
			}
		},
	}
	match, err := rollback.New(race, session.Config[[2]int, int]{
		Match: kernel.Match{Seats: 2},
		Input: func(seat kernel.Seat, _ kernel.Tick) int { return 4 + int(seat) },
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
