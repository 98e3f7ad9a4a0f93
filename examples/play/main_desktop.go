//go:build !js

package main

import (
	"errors"
	"flag"
	"os"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/setup"
	"github.com/isotick/isotick/peer/quicnet"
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
	identity, err := loadIdentity(settings.Identity)
	if err != nil {
		return err
	}
	a, err := newApp(settings, identity, nil)
	if err != nil {
		return err
	}
	defer a.close()
	ebiten.SetWindowTitle("Isotick")
	ebiten.SetWindowSize(geom.Width, geom.Height)
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	ebiten.SetWindowClosingHandled(true)
	return runGame(a)
}

// loadIdentity returns a new key if no file is named.
func loadIdentity(path string) (quicnet.Identity, error) {
	if path == "" {
		return quicnet.NewIdentity(), nil
	}
	return quicnet.LoadOrCreateIdentity(path)
}
