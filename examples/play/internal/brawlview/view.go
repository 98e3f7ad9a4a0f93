// Package brawlview draws a brawl. It only reads the state.
package brawlview

import (
	"time"

	"github.com/isotick/isotick/examples/brawl"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/effects"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
	"github.com/isotick/isotick/view"
)

// longestCorrection, in metres, is more than a wrong guess about a hit comes to, and less than a lost crate is moved by.
const longestCorrection = 5

// leastView is what the camera always shows, in metres.
var leastView = geom.R(-13.2, -3, 26.4, 10.5)

// View is what the screen remembers from frame to frame.
type View struct {
	match   view.Match[brawl.State]
	names   []string
	effects effects.List
	debug   bool

	// These hide the jumps that a rollback would cause.
	fighters view.Smoother[kernel.Seat, view.Vec2]
	bodies   view.Smoother[kernel.Entity, view.Vec2]
	angles   view.Smoother[kernel.Entity, view.Angle]

	outlines []physics.Outline // of the frame that is being drawn
	center   geom.Vec
	zoom     float64 // units of the screen in a metre
	clock    float64
}

// New returns a view of a match, with a name for each seat.
func New(m view.Match[brawl.State], names []string, speaker effects.Speaker) *View {
	v := &View{match: m, names: names, effects: effects.List{Speaker: speaker}}
	v.fighters.Teleport = longestCorrection
	v.bodies.Teleport = longestCorrection
	v.center, v.zoom = v.framing()
	return v
}

// Observe takes the events and the movement of the match's last Update.
func (v *View) Observe(now time.Time) {
	v.effects.Brawl(v.match)
	v.fighters.Frame(v.match, now)
	v.bodies.Frame(v.match, now)
	v.angles.Frame(v.match, now)
}

// Update moves the camera and the effects, and turns the debug drawing on and off.
func (v *View) Update(f *controls.Frame) {
	if f.Hit("B", controls.PadLT) {
		v.debug = !v.debug
	}
	v.clock += f.Seconds
	v.effects.Age(f.Seconds)
	center, zoom := v.framing()
	ease := geom.Ease(f.Seconds, 0.25)
	v.center = v.center.Lerp(center, ease)
	v.zoom += (zoom - v.zoom) * ease
}

// framing returns the camera that shows the stage and every fighter.
func (v *View) framing() (center geom.Vec, zoom float64) {
	const margin = 2.5
	low, high := leastView.At(0, 0), leastView.At(1, 1)
	for _, me := range v.match.State().Fighters {
		if me.OnStage {
			at := geom.Of(me.Mover.Pos)
			low = geom.V(min(low.X, at.X-margin), min(low.Y, at.Y-margin))
			high = geom.V(max(high.X, at.X+margin), max(high.Y, at.Y+margin))
		}
	}
	size := high.Sub(low)
	return low.Lerp(high, 0.5), min(geom.Width/size.X, (geom.Height-hudHeight)/size.Y)
}

func (v *View) screen(p geom.Vec) geom.Vec {
	offset := p.Sub(v.center).Mul(v.zoom)
	return geom.V(geom.Width/2+offset.X, (geom.Height+hudHeight)/2-offset.Y)
}

// placeFighter returns the middle of a fighter who is on the stage.
func (v *View) placeFighter(seat kernel.Seat) geom.Vec {
	before := &v.match.Previous().Fighters[seat]
	at := view.Vec2Of(v.match.State().Fighters[seat].Mover.Pos)
	if !before.OnStage {
		return geom.Vec(v.fighters.Place(seat, at))
	}
	return geom.Vec(v.fighters.At(seat, view.Vec2Of(before.Mover.Pos), at))
}

// placeBody returns the origin and the angle of a body of the stage, which has the same bodies all through a match.
func (v *View) placeBody(id kernel.Entity) (at geom.Vec, angle float64) {
	before, w := &v.match.Previous().World, &v.match.State().World
	at = geom.Vec(v.bodies.At(id, view.Vec2Of(before.Pos(id)), view.Vec2Of(w.Pos(id))))
	return at, float64(v.angles.At(id, view.AngleOf(before.Angle(id)), view.AngleOf(w.Angle(id))))
}

// Draw draws the whole screen.
func (v *View) Draw(c *paint.Canvas) {
	s := v.match.State()
	v.outlines = s.World.Outlines(brawl.BlastZone(), v.outlines[:0])
	v.drawStage(c, s)
	for seat := range kernel.Seat(len(s.Fighters)) {
		if s.Fighters[seat].OnStage {
			v.drawFighter(c, &s.Fighters[seat], seat)
		}
	}
	c.Effects(&v.effects, v.screen, v.zoom)
	if v.debug {
		v.drawDebug(c, s)
	}
	v.drawHUD(c, s)
}
