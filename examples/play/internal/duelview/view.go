// Package duelview draws a duel. It only reads the state.
package duelview

import (
	"math"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/effects"
	"github.com/isotick/isotick/examples/play/internal/feed"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/pose"
	"github.com/isotick/isotick/kernel"
)

const (
	floor = 630.0 // on the screen
	jump  = 100   // further than anything moves in a tick
)

// View is what the screen remembers from frame to frame.
type View struct {
	feed    feed.Feed[duel.State]
	names   []string
	effects effects.List

	clock, center, zoom float64
	poses               [duel.Seats]pose.Pose
	trail               [duel.Seats]float64 // the health that a bar still shows as just lost
}

// New returns a view of a feed, with a name for each seat.
func New(f feed.Feed[duel.State], names []string, speaker effects.Speaker) *View {
	v := &View{feed: f, names: names, effects: effects.List{Speaker: speaker}, zoom: 1.6}
	for seat := range kernel.Seat(duel.Seats) {
		v.poses[seat] = pose.Of(f.State(), seat)
	}
	return v
}

// Events plays the events of the last update.
func (v *View) Events(src kernel.EventSource) { v.effects.Duel(src) }

// Update moves what only the view has: the camera, the effects and the blend from one stance to the next.
func (v *View) Update(f *controls.Frame) {
	previous, s := v.feed.Previous(), v.feed.State()
	v.clock += f.Seconds
	v.effects.Age(f.Seconds)
	for seat := range kernel.Seat(duel.Seats) {
		target := pose.Of(previous, seat).Lerp(pose.Of(s, seat), v.feed.Alpha())
		v.poses[seat] = v.poses[seat].Lerp(target, geom.Ease(f.Seconds, 0.018))
		if s.Fighters[seat].Combo == 0 {
			v.trail[seat] -= 0.5 * f.Seconds
		}
		v.trail[seat] = max(v.trail[seat], health(s, seat))
	}
	a, b := v.position(0).X, v.position(1).X
	edge := duel.StageEdge.Float64() + 60
	ease := geom.Ease(f.Seconds, 0.15)
	fitsBoth := geom.Width / (math.Abs(a-b) + 300)
	zoom := geom.Clamp(fitsBoth, geom.Width/2/edge, 1.6)
	v.zoom += (zoom - v.zoom) * ease
	slack := max(edge-geom.Width/2/v.zoom, 0)
	v.center += (geom.Clamp((a+b)/2, -slack, slack) - v.center) * ease
}

func health(s *duel.State, seat kernel.Seat) float64 {
	return float64(s.Fighters[seat].Health) / float64(s.Table.Body.Health)
}

func (v *View) position(seat kernel.Seat) geom.Vec {
	return geom.Between(v.feed.Previous().Fighters[seat].Pos, v.feed.State().Fighters[seat].Pos, v.feed.Alpha(), jump)
}

func (v *View) screen(p geom.Vec) geom.Vec {
	return geom.V(geom.Width/2+(p.X-v.center)*v.zoom, floor-p.Y*v.zoom)
}

// Draw draws the whole screen.
func (v *View) Draw(c *paint.Canvas) {
	v.DrawScene(c)
	v.drawHUD(c, v.feed.State())
}

// DrawScene draws the stage and the fight, without the bars and the calls.
func (v *View) DrawScene(c *paint.Canvas) {
	s := v.feed.State()
	v.drawStage(c)
	order := [...]kernel.Seat{1, 0}
	if s.Fighters[1].Stance == duel.Attacking {
		order = [...]kernel.Seat{0, 1} // the attacker's limb goes in front
	}
	for _, seat := range order {
		v.drawFighter(c, s, seat)
	}
	for _, seat := range order {
		v.drawFireball(c, s, seat)
	}
	c.Effects(&v.effects, v.screen, v.zoom)
}
