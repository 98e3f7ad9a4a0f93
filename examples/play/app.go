package main

import (
	"math"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/setup"
	"github.com/isotick/isotick/examples/play/internal/sound"
	"github.com/isotick/isotick/peer/quicnet"
)

// A scene is one screen. An error from Update leads back to the menu, which shows it.
type scene interface {
	Update(f *controls.Frame) error
	Draw(c *paint.Canvas)
	Close()
}

// app is the ebiten.Game. It holds what outlasts a scene.
type app struct {
	settings setup.Settings
	identity quicnet.Identity // the same in every match, so that a player who has left can return to the seat
	scene    scene
	menu     *menu
	devices  devices
	speaker  speaker
	mixer    sound.Mixer
	canvas   paint.Canvas
	now      time.Time
}

func newApp(settings setup.Settings) (*app, error) {
	a := &app{settings: settings, identity: quicnet.NewIdentity(), now: time.Now()}
	var err error
	if settings.Identity != "" {
		a.identity, err = quicnet.LoadOrCreateIdentity(settings.Identity)
		if err != nil {
			return nil, err
		}
	}
	a.menu, err = newMenu(a)
	if err != nil {
		return nil, err
	}
	if !settings.Mute {
		go a.speaker.open(&a.mixer)
	}
	a.show(a.menu)
	switch {
	case settings.Replay != "":
		err = a.watch(settings.Replay)
	case settings.Ticket != nil:
		err = a.joinServer()
	case settings.SkipMenu:
		err = a.start()
	}
	return a, err
}

func (a *app) show(next scene) {
	if a.scene != nil {
		a.scene.Close()
	}
	a.scene = next
}

// start begins the match that the settings describe.
func (a *app) start() error {
	g := games[a.settings.Game]
	if a.settings.Mode == setup.Online {
		a.show(joinRoom(a, g))
		return nil
	}
	return g.play(a, nil)
}

func (a *app) Update() error {
	const longestFrame = 0.25 // after a hitch, the camera and a replay go on from where they were
	now := time.Now()
	f := a.devices.poll(a.canvas.Scale())
	f.Seconds = min(now.Sub(a.now).Seconds(), longestFrame)
	a.now = now
	if f.Hit("F11") {
		ebiten.SetFullscreen(!ebiten.IsFullscreen())
	}
	if f.Hit("Escape", controls.PadBack) {
		a.show(a.menu)
	}
	if err := a.scene.Update(f); err != nil {
		a.show(a.menu)
		a.menu.problem = err.Error()
	}
	if a.menu.quit {
		return ebiten.Termination
	}
	return nil
}

func (a *app) Draw(screen *ebiten.Image) {
	a.canvas.Begin(screen)
	a.scene.Draw(&a.canvas)
	a.canvas.Flush()
}

// Layout draws at the display's own resolution, so that shapes stay sharp in a window of any size.
func (a *app) Layout(width, height int) (int, int) {
	scale := min(float64(width)/geom.Width, float64(height)/geom.Height) * ebiten.Monitor().DeviceScaleFactor()
	return int(math.Ceil(geom.Width * scale)), int(math.Ceil(geom.Height * scale))
}
