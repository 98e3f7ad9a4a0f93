// Command play is a window onto the example games: against a bot, in training, on one machine, online through a room or
// under a server, or from a replay. It is a module of its own, so that the library does not require Ebitengine.
//
//	go -C examples/play run .
//	go -C examples/play run ./web    # in a browser
package main

import (
	"fmt"
	"os"

	"github.com/hajimehoshi/ebiten/v2"
)

func runGame(game ebiten.Game) error {
	// The session keeps the tick rate, so one Update for each drawn frame suits any display.
	ebiten.SetTPS(ebiten.SyncWithFPS)
	return ebiten.RunGame(game)
}

// logError writes the details that the screen spares the player. It does nothing for nil.
func logError(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "play:", err)
	}
}
