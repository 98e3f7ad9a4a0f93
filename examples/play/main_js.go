package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/isotick/isotick/examples/play/internal/setup"
	"github.com/isotick/isotick/peer/quicnet"
)

// The names in the browser's storage.
const (
	identityName = "play"
	saveName     = "isotick/skirmish.save"
)

func main() {
	if err := run(); err != nil {
		logError(err)
		tellPage("play-failed", err.Error())
		os.Exit(1)
	}
}

func run() error {
	settings, err := setup.ParsePage(readPage())
	if err != nil {
		return err
	}
	settings.Save = saveName
	identity, err := quicnet.LoadOrCreateIdentity(identityName)
	if err != nil {
		logError(fmt.Errorf("going on with a new key, so a reload loses the seat: %w", err))
		identity = quicnet.NewIdentity()
	}
	a, err := newApp(settings, identity, browserTab{})
	if err != nil {
		return err
	}
	g := &tabGame{app: a, framed: time.Now()}
	go g.stepWhileHidden()
	err = runGame(g)
	// The lock is never given back, so that the timer does not step a closed app.
	g.mu.Lock()
	a.close()
	return err
}

// tabGame is the app in a tab. A browser gives a hidden tab no frames, so a timer then steps the app in their place.
type tabGame struct {
	mu      sync.Mutex // a step may block, and the other goroutine then runs
	app     *app
	framed  time.Time // when Ebitengine last called Update
	started bool
}

func (g *tabGame) Update() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.framed = time.Now()
	return g.app.Update()
}

func (g *tabGame) Draw(screen *ebiten.Image) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.app.Draw(screen)
	if !g.started {
		g.started = true
		tellPage("play-started", "")
	}
}

func (g *tabGame) Layout(width, height int) (int, int) { return g.app.Layout(width, height) }

func (g *tabGame) stepWhileHidden() {
	// Frames also stop in a tab that is not called hidden, such as a frame that is scrolled out of view.
	const longestGap = 500 * time.Millisecond
	for range time.Tick(time.Second / 60) {
		g.mu.Lock()
		if isHidden() || time.Since(g.framed) > longestGap {
			g.app.stepIdle(time.Now())
		}
		g.mu.Unlock()
	}
}
