package replays_test

import (
	"bytes"
	"fmt"
	"log"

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
