package main

import (
	"cmp"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/setup"
	"github.com/isotick/isotick/examples/play/internal/sound"
	"github.com/isotick/isotick/examples/play/internal/visit"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/peer/quicnet"
)

// A scene is one screen. An error from Update leads back home, where it is shown.
type scene interface {
	Update(f *controls.Frame) error
	Draw(c *paint.Canvas)
	Close()
}

// A home is a scene that others lead back to: the menu, or the list of rooms.
type home interface {
	scene
	report(problem string)
}

// A backer is a scene with its own answer to Escape and Back. One that is not handled leaves the scene.
type backer interface {
	back() (handled bool)
}

// app is the ebiten.Game. It holds what outlasts a scene.
type app struct {
	settings setup.Settings
	identity quicnet.Identity // the same in every match, so that a player who has left can return to the seat
	scene    scene
	home     home
	menu     *menu
	browser  *browser
	leaving  *leaving // nil unless the player is being asked
	devices  devices
	speaker  speaker
	mixer    sound.Mixer
	canvas   paint.Canvas
	now      time.Time
	quit     bool

	visit      *visit.Visit   // nil unless the player has gone from the list to a room
	departures sync.WaitGroup // of the visits that have ended
	color      string         // that the player last wished for
	seatIn     string         // the code of the room whose match the player may return to

	// directRoom gives the code of a room that was entered without the lobby's screens. It is nil outside one.
	directRoom func() string
	tab        tab // nil on a desktop
	address    addressBar
}

// newApp takes a nil tab on a desktop.
func newApp(settings setup.Settings, identity quicnet.Identity, t tab) (*app, error) {
	a := &app{settings: settings, identity: identity, tab: t, now: time.Now()}
	var err error
	a.menu, err = newMenu(a)
	if err != nil {
		return nil, err
	}
	if !settings.Mute {
		go a.speaker.open(&a.mixer)
	}
	a.browser = newBrowser(a)
	a.leaveLobby()
	switch {
	case settings.Rooms:
		err = a.browse()
	case settings.Join != "":
		a.home = a.browser
		a.browser.enterByCode(settings.Join, settings.Spectate)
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
	a.leaving = nil
}

// goHome leaves the scene, and any room. The problem may be "".
func (a *app) goHome(problem string) {
	a.show(a.home)
	a.endVisit()
	a.directRoom = nil
	a.home.report(problem)
}

// leaveLobby shows the menu.
func (a *app) leaveLobby() {
	a.home = a.menu
	a.goHome("")
}

// endVisit leaves the room, if there is one. The goodbye may take a while, so the window does not wait for it.
func (a *app) endVisit() {
	if v := a.visit; v != nil {
		a.departures.Go(func() { logError(v.Close()) })
	}
	a.visit = nil
}

// endedVisit leads back to the list from a room that has closed, or has sent the player away.
func (a *app) endedVisit(why error) {
	logError(why)
	a.goHome(words.Parting(why))
}

// leavesResult goes home if the player has asked to, and reports whether it has. The match of a visit moves on by itself.
func (a *app) leavesResult(f *controls.Frame) bool {
	leaves := a.visit == nil && f.Hit("Enter", controls.PadStart)
	if leaves {
		a.goHome("")
	}
	return leaves
}

// close ends the scene, and waits until the goodbyes have been sent.
func (a *app) close() {
	a.show(nil)
	a.endVisit()
	a.departures.Wait()
}

// start begins the match that the settings describe.
func (a *app) start() error {
	g := games[a.settings.Game]
	switch a.settings.Mode {
	case setup.Online:
		return g.playInRoom(a)
	case setup.Training:
		return a.train()
	}
	return g.playOffline(a)
}

// seed returns the seed of the flags, or a new one. It is never 0.
func (a *app) seed() uint64 { return cmp.Or(a.settings.Seed, rand.Uint64()|1) }

func (a *app) Update() error {
	f := a.devices.poll(a.canvas.Scale())
	f.Seconds = a.advance(time.Now())
	if f.Hit("F11") {
		ebiten.SetFullscreen(!ebiten.IsFullscreen())
	}
	a.step(f)
	if a.quit {
		return ebiten.Termination
	}
	return nil
}

// advance sets the app's clock, and returns the length of the frame.
func (a *app) advance(now time.Time) (seconds float64) {
	const longestFrame = 0.25 // after a hitch, the camera and a replay go on from where they were
	seconds = min(now.Sub(a.now).Seconds(), longestFrame)
	a.now = now
	return seconds
}

// stepIdle stands in for a frame that the display does not give. Nothing is held or pressed in it.
func (a *app) stepIdle(now time.Time) {
	a.step(&controls.Frame{Cursor: a.devices.cursor, Seconds: a.advance(now)})
}

// step gives one frame to the scene, and needs no window.
func (a *app) step(f *controls.Frame) {
	if a.handleLeaving(f) {
		f = f.Idle()
	}
	if err := a.scene.Update(f); err != nil {
		logError(err)
		a.goHome(words.Error(err))
	}
	a.updateAddress()
}

// handleLeaving answers Escape and the closing of the window, and reports whether that has used up the frame's input.
func (a *app) handleLeaving(f *controls.Frame) (used bool) {
	if !a.asking() && !f.Closing {
		if !f.Hit("Escape", controls.PadBack) {
			return false
		}
		if b, answers := a.scene.(backer); answers && b.back() {
			return true
		}
	}
	s, atStake := stakeOf(a.scene)
	switch {
	case !a.asking() && atStake:
		a.leaving = askToLeave(s, f.Closing)
	case !a.asking(), f.Closing:
		// There is nothing to lose, or the player has closed the window in spite of the question.
		a.leave(f.Closing)
	case !atStake:
		// The match has ended behind the question.
		a.leaving = nil
	default:
		a.readAnswer(f)
	}
	return true
}

func (a *app) readAnswer(f *controls.Frame) {
	leaves, answered := a.leaving.update(f)
	if leaves {
		a.leave(a.leaving.quits)
	} else if answered {
		a.leaving = nil
	}
}

func (a *app) asking() bool { return a.leaving != nil }

func (a *app) leave(quit bool) {
	a.goHome("")
	a.quit = quit
}

func (a *app) Draw(screen *ebiten.Image) {
	a.canvas.Begin(screen)
	a.scene.Draw(&a.canvas)
	if a.asking() {
		a.leaving.draw(&a.canvas)
	}
	a.canvas.Flush()
}

// Layout draws at the display's own resolution, so that shapes stay sharp in a window of any size.
func (a *app) Layout(width, height int) (int, int) {
	scale := min(float64(width)/geom.Width, float64(height)/geom.Height) * ebiten.Monitor().DeviceScaleFactor()
	return int(math.Ceil(geom.Width * scale)), int(math.Ceil(geom.Height * scale))
}
