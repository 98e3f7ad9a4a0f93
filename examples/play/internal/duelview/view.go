// Package duelview draws a duel. It only reads the state.
package duelview

import (
	"math"
	"time"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/effects"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/pose"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/view"
)

const (
	floor = 630.0 // on the screen
	// longestCorrection is what a wrong guess about a jump, at 20 units a tick, can come to in the deepest rollback.
	longestCorrection = 2 * 20 * 8
)

// View is what the screen remembers from frame to frame.
type View struct {
	match   view.Match[duel.State]
	names   []string
	effects effects.List

	// These hide the jumps that a rollback would cause.
	fighters, fireballs view.Smoother[kernel.Seat, view.Vec2]

	clock, center, zoom float64
	positions           [duel.Seats]geom.Vec
	poses               [duel.Seats]pose.Pose
	trail               [duel.Seats]float64 // the health that a bar still shows as just lost
}

// New returns a view of a match, with a name for each seat.
func New(m view.Match[duel.State], names []string, speaker effects.Speaker) *View {
	v := &View{match: m, names: names, effects: effects.List{Speaker: speaker}, zoom: 1.6}
	v.fighters.Teleport = longestCorrection
	v.fireballs.Teleport = longestCorrection
	for seat := range kernel.Seat(duel.Seats) {
		v.positions[seat] = geom.Of(m.State().Fighters[seat].Pos)
		v.poses[seat] = pose.Of(m.State(), seat)
	}
	return v
}

// Observe takes the events and the movement of the match's last Update.
func (v *View) Observe(now time.Time) {
	v.effects.Duel(v.match)
	v.fighters.Frame(v.match, now)
	v.fireballs.Frame(v.match, now)
	for seat := range kernel.Seat(duel.Seats) {
		v.positions[seat] = v.placeFighter(seat)
	}
}

// Cut drops all that is left of the last moment, after the match has loaded another.
func (v *View) Cut() {
	v.fighters.Reset()
	v.fireballs.Reset()
	v.effects.Live = nil
	v.trail = [duel.Seats]float64{}
}

// Update moves what only the view has: the camera, the effects and the blend from one stance to the next.
func (v *View) Update(f *controls.Frame) {
	previous, s := v.match.Previous(), v.match.State()
	v.clock += f.Seconds
	v.effects.Age(f.Seconds)
	for seat := range kernel.Seat(duel.Seats) {
		target := pose.Of(previous, seat).Lerp(pose.Of(s, seat), v.match.Alpha())
		v.poses[seat] = v.poses[seat].Lerp(target, geom.Ease(f.Seconds, 0.018))
		if s.Fighters[seat].Combo == 0 {
			v.trail[seat] -= 0.5 * f.Seconds
		}
		v.trail[seat] = max(v.trail[seat], health(s, seat))
	}
	a, b := v.positions[0].X, v.positions[1].X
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

func (v *View) placeFighter(seat kernel.Seat) geom.Vec {
	previous, s := v.match.Previous(), v.match.State()
	at := view.Vec2Of(s.Fighters[seat].Pos)
	// A new round puts the fighters back, and they stand still until the call.
	if s.Phase == duel.Ready {
		return geom.Vec(v.fighters.Place(seat, at))
	}
	return geom.Vec(v.fighters.At(seat, view.Vec2Of(previous.Fighters[seat].Pos), at))
}

// placeFireball returns the middle of a projectile that is in flight.
func (v *View) placeFireball(seat kernel.Seat) geom.Vec {
	previous := v.match.Previous()
	at := view.Vec2Of(v.match.State().ProjectileBox(seat).Center())
	if !previous.Projectiles[seat].Active {
		return geom.Vec(v.fireballs.Place(seat, at))
	}
	return geom.Vec(v.fireballs.At(seat, view.Vec2Of(previous.ProjectileBox(seat).Center()), at))
}

func (v *View) screen(p geom.Vec) geom.Vec {
	return geom.V(geom.Width/2+(p.X-v.center)*v.zoom, floor-p.Y*v.zoom)
}

// Draw draws the whole screen.
func (v *View) Draw(c *paint.Canvas) {
	v.DrawScene(c)
	v.drawHUD(c, v.match.State())
}

// DrawScene draws the stage and the fight, without the bars and the calls.
func (v *View) DrawScene(c *paint.Canvas) {
	s := v.match.State()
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
