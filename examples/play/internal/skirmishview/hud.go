package skirmishview

import (
	"fmt"
	"strconv"

	"github.com/isotick/isotick/examples/play/internal/command"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/skirmish"
)

func (v *View) drawHUD(c *paint.Canvas, s *skirmish.State) {
	c.Gradient(geom.R(0, command.Field.H, geom.Width, geom.Height-command.Field.H), paint.Panel, paint.Ink)
	c.Rect(geom.R(0, command.Field.H, geom.Width, 2), paint.Gold.Fade(0.6))
	c.Rect(geom.R(0, 0, geom.Width, 38), paint.Ink.Fade(0.85))
	v.drawMinimap(c, s)
	v.drawStandings(c, s)
	seconds := s.Tick / skirmish.TickRate
	c.Text(fmt.Sprintf("%d:%02d", seconds/60, seconds%60), geom.V(geom.Width/2, 19), 20, paint.Center, paint.White)
	if v.clock < v.newsUntil {
		c.Text(v.news, geom.V(geom.Width/2, 550), 26, paint.Center, paint.Gold)
	}
	if v.Seat == skirmish.Nobody {
		return
	}
	me := s.Players[v.Seat]
	boulder(c, geom.V(26, 20), 11, paint.Gold)
	c.Text(strconv.Itoa(int(me.Gold)), geom.V(46, 19), 20, paint.Left, paint.Gold)
	icon(skirmish.Soldier, v.Seat, geom.V(140, 26), 20).draw(c)
	c.Text(fmt.Sprintf("%d / %d", me.Units, s.UnitLimit), geom.V(162, 19), 20, paint.Left, paint.White)
	v.drawSelection(c, s)
	for _, b := range v.Card(s) {
		price := paint.Gold
		if me.Gold < b.Kind.Stats().Cost {
			price = paint.Bad
		}
		c.Rect(b.Rect, paint.Panel.Mix(paint.Muted, 0.25))
		if b.Rect.Has(v.Pointer) || b.Kind == v.Placing {
			c.Outline(b.Rect, 2, paint.Gold)
		}
		v.drawIcon(c, b.Kind, b.Rect.At(0.5, 0.56), 36)
		c.Text(string(b.Key), b.Rect.At(0.07, 0.13), 15, paint.Left, paint.White)
		c.Text(strconv.Itoa(int(b.Kind.Stats().Cost)), b.Rect.At(0.94, 0.13), 15, paint.Right, price)
		c.Text(b.Kind.String(), b.Rect.At(0.5, 0.87), 15, paint.Center, paint.White)
	}
}

func (v *View) drawIcon(c *paint.Canvas, kind skirmish.Kind, at geom.Vec, size float64) {
	if kind.IsBuilding() {
		size *= 0.45
	}
	icon(kind, v.Seat, at, size).draw(c)
}

func (v *View) drawStandings(c *paint.Canvas, s *skirmish.State) {
	for seat, p := range s.Players {
		row := geom.R(geom.Width-190, 46+22*float64(seat), 180, 22)
		color := paint.White
		if p.Out {
			color = paint.Muted.Fade(0.6)
		}
		c.Rect(row, paint.Ink.Fade(0.6))
		c.Disc(row.At(0.07, 0.5), 5, c.Team(seat))
		c.Fit(v.names[seat], geom.Span(row.At(0.14, 0), row.At(0.76, 1)), 14, paint.Left, color)
		c.Text(strconv.Itoa(int(p.Units)), row.At(0.96, 0.5), 14, paint.Right, color)
	}
}

func (v *View) drawSelection(c *paint.Canvas, s *skirmish.State) {
	var counts [skirmish.Tower + 1]int
	var queue []skirmish.Kind
	for _, id := range v.Selected {
		if u := s.Units.Get(id); u != nil {
			counts[u.Kind]++
			queue = u.Queue[:]
		}
	}
	at := geom.V(255, 655)
	for kind, n := range counts {
		if n > 0 {
			c.Rect(geom.R(at.X-43, 604, 86, 104), paint.Panel.Mix(paint.Muted, 0.25))
			v.drawIcon(c, skirmish.Kind(kind), at.Off(0, 4), 33)
			c.Text(fmt.Sprintf("%d %v", n, skirmish.Kind(kind)), at.Off(0, 39), 14, paint.Center, paint.White)
			at.X += 94
		}
	}
	for i, kind := range queue {
		if kind != skirmish.None && len(v.Selected) == 1 {
			v.drawIcon(c, kind, at.Off(44*float64(i), 8), 28)
		}
	}
	if queue == nil {
		const help = "Drag to select, right-click to order. A selects the army, H looks at home.\n" +
			"Send workers to the gold, build barracks, and destroy every enemy building."
		c.Text(help, geom.V(220, 655), 17, paint.Left, paint.Muted)
	}
}

func (v *View) drawMinimap(c *paint.Canvas, s *skirmish.State) {
	m := command.Minimap
	size := s.Terrain.Size().Float64()
	place := func(p geom.Vec) geom.Vec { return m.At(geom.Clamp(p.X/size, 0, 1), geom.Clamp(p.Y/size, 0, 1)) }
	dot := func(p geom.Vec, r float64, color paint.Color) { c.Rect(geom.Span(place(p), place(p)).Grow(r), color) }
	c.Rect(m.Grow(5), paint.Ink)
	c.Outline(m.Grow(5), 2, paint.Gold.Fade(0.6))
	tile := m.W / skirmish.Tiles
	for y := range skirmish.Tiles {
		for x := range skirmish.Tiles {
			color := ground(&s.Terrain, x, y)
			if color != water && s.Terrain.Rock(x, y) {
				color = stone
			}
			c.Rect(geom.R(m.X+tile*float64(x), m.Y+tile*float64(y), tile, tile), color.Mix(paint.Ink, 0.3))
		}
	}
	for _, mine := range s.Mines {
		if mine.Gold > 0 {
			dot(geom.Of(mine.Pos), 1.5, paint.Gold)
		}
	}
	for _, u := range s.Units.All() {
		dot(geom.Of(u.Pos), 0.5+1.5*u.Kind.Stats().Radius.Float64(), c.Team(int(u.Seat)))
	}
	view := v.Camera.View()
	c.Outline(geom.Span(place(view.At(0, 0)), place(view.At(1, 1))), 1, paint.White)
}
