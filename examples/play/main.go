// Command play is a window onto the example games: against a bot, in training, on one machine, online through a room or
// under a server, or from a replay. It is a module of its own, so that the library does not require Ebitengine.
//
//	go -C examples/play run .
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/setup"
)

func main() {
	settings, err := setup.Parse(os.Args[1:], os.Stdout)
	switch {
	case errors.Is(err, flag.ErrHelp):
	case err != nil:
		logError(err)
		os.Exit(2)
	default:
		if err := run(settings); err != nil {
			logError(err)
			os.Exit(1)
		}
	}
}

func run(settings setup.Settings) error {
	a, err := newApp(settings)
	if err != nil {
		return err
	}
	defer a.close()
	ebiten.SetWindowTitle("Isotick")
	ebiten.SetWindowSize(geom.Width, geom.Height)
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	ebiten.SetWindowClosingHandled(true)
	// The session keeps the tick rate, so one Update for each drawn frame suits any display.
	ebiten.SetTPS(ebiten.SyncWithFPS)
	return ebiten.RunGame(a)
}

// logError writes the details that the screen spares the player. It does nothing for nil.
func logError(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "play:", err)
	}
}
