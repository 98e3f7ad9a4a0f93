package duelview

import (
	"math"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/pose"
	"github.com/isotick/isotick/kernel"
)

var (
	skins = [duel.Seats]paint.Color{paint.RGB(0xf0bd92), paint.RGB(0xb97a52)}
	hairs = [duel.Seats]paint.Color{paint.RGB(0x2b2233), paint.RGB(0xf1ead8)}
)

// A bone is a piece of a fighter, in the space of a pose.
type bone struct {
	from, to geom.Vec
	r0, r1   float64
	color    paint.Color
}

func (v *View) drawFighter(c *paint.Canvas, s *duel.State, seat kernel.Seat) {
	f := &s.Fighters[seat]
	at := v.positions[seat]
	p := v.poses[seat]
	suit := c.Team(int(seat))
	skin := skins[seat]
	if s.HitStop > 0 && (f.Stance == duel.Reeling || f.Stance == duel.Falling) {
		suit, skin = suit.Mix(paint.White, 0.5), skin.Mix(paint.White, 0.5)
		at.X += 3 * math.Sin(float64(s.HitStop)*2.5)
	}
	shadow := 56 * v.zoom / (1 + at.Y/250)
	c.Oval(v.screen(geom.V(at.X, 0)), shadow, shadow/6, paint.Ink.Fade(0.4))

	place := func(q geom.Vec) geom.Vec { return v.screen(at.Off(q.X*float64(f.Facing), q.Y)) }
	// Each part gets its outline before its colors, so no line crosses a knee or an elbow.
	for _, part := range body(p, suit, skin, hairs[seat], math.Sin(v.clock*9)) {
		for _, b := range part {
			c.Limb(place(b.from), place(b.to), (b.r0+1.5)*v.zoom, (b.r1+1.5)*v.zoom, paint.Ink)
		}
		for _, b := range part {
			c.Limb(place(b.from), place(b.to), b.r0*v.zoom, b.r1*v.zoom, b.color)
		}
	}
}

// body returns a fighter's parts from back to front.
func body(p pose.Pose, suit, skin, hair paint.Color, wind float64) [][]bone {
	hip, neck, head := p[pose.Hip], p[pose.Neck], p[pose.Head]
	up := neck.Sub(hip).Unit()
	ahead := up.Perp().Mul(-1)
	on := func(from geom.Vec, x, y float64) geom.Vec { return from.Add(ahead.Mul(x)).Add(up.Mul(y)) }
	leg := func(foot geom.Vec, shade float64) []bone {
		knee := pose.Bend(hip, foot, 41, 1)
		cloth := suit.Mix(paint.Ink, shade)
		toe := foot.Add(foot.Sub(knee).Unit().Perp().Mul(11))
		toe.Y = max(toe.Y, 4)
		return []bone{{foot, toe, 6, 4, skin.Mix(paint.Ink, shade)}, {hip, knee, 13, 11, cloth}, {knee, knee.Lerp(foot, 0.76), 11, 8.5, cloth}}
	}
	arm := func(shoulder, hand geom.Vec, shade float64) []bone {
		elbow := pose.Bend(shoulder, hand, 29, -1)
		flesh := skin.Mix(paint.Ink, shade)
		return []bone{
			{shoulder, elbow, 8.5, 6.5, flesh}, {elbow, hand, 6.5, 5.5, flesh},
			{shoulder, shoulder.Lerp(elbow, 0.3), 10, 9, suit.Mix(paint.Ink, shade)},
			{hand.Lerp(elbow, 0.15), hand, 7, 8.5, paint.White.Mix(paint.Ink, shade)},
		}
	}
	belt := paint.RGB(0x2a2438)
	return [][]bone{
		arm(on(neck, 6, -9), p[pose.LeadHand], 0.2),
		leg(p[pose.LeadFoot], 0.25),
		leg(p[pose.RearFoot], 0.08),
		{
			{on(hip, 0, 6), on(neck, 0, -15), 14, 19, suit},
			{on(neck, 9, -22), on(neck, 4, -2), 1, 7, skin},
			{on(hip, -12, 7), on(hip, 12, 7), 3.5, 3.5, belt},
			{on(hip, 10, 6), on(hip, 16+2*wind, -14), 2.5, 2, belt},
		},
		{
			{on(head, -13, 5), on(head, -34, 4*wind), 2.5, 1.2, suit},
			{on(head, -12, 5), on(head, -29, -9-3*wind), 2.5, 1.2, suit},
			{on(head, -4, 8), on(head, -14, 20), 8, 1, hair},
			{on(head, 3, 8), on(head, -1, 23), 8, 1, hair},
			{on(head, -2, 3), on(head, 0, 4), 13, 13, hair},
			{on(head, 2, 0), on(head, 4, -6), 11.5, 9, skin},
			{on(head, -12, 5), on(head, 12, 6), 2.8, 2.8, suit},
			{on(head, 7, -0.5), on(head, 10, -1.5), 1.7, 1.3, paint.Ink},
			{on(head, 7, -9), on(head, 11, -8.5), 0.6, 0.6, paint.Ink},
		},
		arm(on(neck, -6, -10), p[pose.RearHand], 0),
	}
}

func (v *View) drawFireball(c *paint.Canvas, s *duel.State, seat kernel.Seat) {
	p := s.Projectiles[seat]
	if !p.Active {
		return
	}
	at := v.placeFireball(seat)
	color := c.Team(int(seat))
	c.Glow(v.screen(at), 62*v.zoom, color.Fade(0.8))
	for i := 6.0; i >= 0; i-- {
		puff := at.Off(-9*i*float64(p.Facing), i*math.Sin(v.clock*25+i*2))
		c.Disc(v.screen(puff), (21-2.7*i)*v.zoom, color.Mix(paint.White, 0.4).Fade(1-i/8))
	}
	c.Disc(v.screen(at), 14*v.zoom, paint.White)
}
