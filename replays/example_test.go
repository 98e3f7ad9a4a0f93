package replays_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

func Example() {
	game := newGame(60, 0, nil)
	file := play(game, 0, 1800, buttons).finish() // what a session wrote to Config.Record

	replay, err := replays.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(replay.Info().Duration(), replays.Verify(game, replay))

	player, err := replays.NewPlayer(game, replay)
	if err != nil {
		log.Fatal(err)
	}
	if err := player.Seek(1234); err != nil {
		log.Fatal(err)
	}
	fmt.Println(player.Tick())
	// Output:
	// 30s <nil>
	// 1234
}

func ExamplePlayer_BeginSeek() {
	game := newGame(60, 0, nil)
	file := play(game, 0, 1800, buttons).finish()
	replay, err := replays.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		log.Fatal(err)
	}
	player, err := replays.NewPlayer(game, replay)
	if err != nil {
		log.Fatal(err)
	}

	seek, err := player.BeginSeek(1234)
	for done := false; !done && err == nil; {
		// Each frame gives the seek 4 ms, and then draws player.State() and seek.Progress().
		for began := time.Now(); !done && err == nil && time.Since(began) < 4*time.Millisecond; {
			done, err = seek.Work()
		}
	}
	fmt.Println(player.Tick(), err)
	// Output: 1234 <nil>
}

func ExampleFrames() {
	file := play(newGame(60, 0, nil), 0, 120, buttons).finish()
	replay, err := replays.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		log.Fatal(err)
	}
	for frame, err := range replays.Frames[uint16](replay, replay.Start()) {
		switch {
		case err != nil:
			log.Fatal(err)
		case frame.Dropped(1):
			fmt.Println("seat 1 dropped on tick", frame.Tick)
		case frame.Returned(1):
			fmt.Println("seat 1 returned on tick", frame.Tick)
		}
	}
	// Output:
	// seat 1 dropped on tick 94
	// seat 1 returned on tick 97
}

func ExamplePlayer_Update() {
	game := newGame(60, 0, nil)
	file := play(game, 0, 600, buttons).finish()
	replay, err := replays.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		log.Fatal(err)
	}
	player, err := replays.NewPlayer(game, replay)
	if err != nil {
		log.Fatal(err)
	}
	if err := player.SetSpeed(2); err != nil {
		log.Fatal(err)
	}

	frames, events := 0, 0
	for now := time.Unix(0, 0); !player.Done(); now = now.Add(time.Second / 30) {
		if err := player.Update(now); err != nil {
			log.Fatal(err)
		}
		// A game draws player.Previous(), player.State() and player.Alpha() here.
		frames++
		events += len(kernel.Events[kernel.Tick](player))
	}
	fmt.Println(events, "events in", frames, "frames")
	// Output: 600 events in 151 frames
}

// The player takes seat 0 over on tick 300, and seat 1 goes on as it was recorded.
func ExamplePlayer_Snapshot() {
	game := newGame(60, 0, nil)
	file := play(game, 0, 600, buttons).finish()
	replay, err := replays.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		log.Fatal(err)
	}
	player, err := replays.NewPlayer(game, replay)
	if err != nil {
		log.Fatal(err)
	}
	if err := player.Seek(300); err != nil {
		log.Fatal(err)
	}

	snapshot, err := player.Snapshot()
	if err != nil {
		log.Fatal(err)
	}
	readPad := func() uint16 { return 7 }
	match, err := rollback.New(game, session.Config[state, uint16]{
		Resume: snapshot,
		Input: func(seat kernel.Seat, t kernel.Tick) uint16 {
			if seat == 0 {
				return readPad()
			}
			recorded, _ := player.InputAt(seat, t) // Past the end of the replay, the seat stands still.
			return recorded
		},
	}, rollback.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("live from tick", match.Tick(), "with the same state:", match.State().Sum == player.State().Sum)
	// Output: live from tick 300 with the same state: true
}

func ExamplePeek() {
	var file bytes.Buffer
	match := live(newGame(60, 0, nil), nil, &file, 600) // a session with Config.Record
	err := match.SetListing(replays.Listing{
		Names:  []string{"Ann", "Bob"},
		Date:   time.Date(2027, time.March, 4, 20, 15, 0, 0, time.UTC),
		Result: "Ann wins",
		Notes:  map[string]string{"map": "cave"},
	})
	if err := errors.Join(err, match.Close()); err != nil {
		log.Fatal(err)
	}

	summary, err := replays.Peek(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		log.Fatal(err)
	}
	listing := summary.Listing
	fmt.Println(listing.Date.Format(time.DateOnly), listing.Names, listing.Notes["map"], summary.Duration(), listing.Result)
	// Output: 2027-03-04 [Ann Bob] cave 10s Ann wins
}
