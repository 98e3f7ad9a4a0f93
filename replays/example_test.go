package replays_test

import (
	"bytes"
	"fmt"
	"log"
	"time"

	"github.com/isotick/isotick/replays"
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
