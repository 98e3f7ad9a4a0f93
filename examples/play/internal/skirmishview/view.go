// Package skirmishview draws a skirmish. It only reads the state.
package skirmishview

import (
	"cmp"
	"slices"
	"time"

	"github.com/isotick/isotick/examples/play/internal/command"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/effects"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/view"
)

// View is what the screen remembers from frame to frame.
type View struct {
	*command.Commander
	match   view.Match[skirmish.State]
	names   []string
	effects effects.List

	clock, newsUntil float64
	news             string
	figures          []figure
}

// New returns the view of a seat, or with skirmish.Nobody that of an onlooker.
func New(m view.Match[skirmish.State], seat kernel.Seat, names []string, speaker effects.Speaker) *View {
	return &View{Commander: command.New(m.State(), seat), match: m, names: names, effects: effects.List{Speaker: speaker}}
}

// Observe plays the events of the match's last Update. Lockstep corrects nothing, so there is no movement to smooth.
func (v *View) Observe(time.Time) {
	v.effects.Skirmish(v.match, v.match.State(), v.Seat, v.Camera.View().Grow(4))
	for _, e := range kernel.ConfirmedEvents[skirmish.Refused](v.match) {
		if e.Value.Seat == v.Seat {
			v.news = words.Refusal(e.Value.Why)
			v.newsUntil = v.clock + 2
		}
	}
	for _, e := range kernel.ConfirmedEvents[skirmish.Defeated](v.match) {
		v.news = v.names[e.Value.Seat] + " is out of the game."
		v.newsUntil = v.clock + 4
	}
}

// Update handles one frame of input.
func (v *View) Update(f *controls.Frame) {
	v.clock += f.Seconds
	v.effects.Age(f.Seconds)
	v.Commander.Update(f, v.match.State())
}

// Draw draws the whole screen.
func (v *View) Draw(c *paint.Canvas) {
	s := v.match.State()
	zoom := v.Camera.Zoom
	v.drawTerrain(c, s)
	v.findFigures(s)
	for _, f := range v.figures {
		f.draw(c)
	}
	for _, f := range v.figures {
		f.drawGauges(c)
	}
	c.Effects(&v.effects, v.Camera.Screen, zoom)
	if t := v.MarkAge / 0.5; t < 1 {
		c.Ring(v.Camera.Screen(v.Mark), 26*(1-t), 18*(1-t), 2, paint.Good)
	}
	if v.Placing != skirmish.None {
		color := paint.Bad
		if s.CanBuild(v.Camera.World(v.Pointer).Fixed()) {
			color = paint.Good
		}
		c.Disc(v.Pointer, 2.5*zoom, color.Fade(0.4))
		icon(v.Placing, v.Seat, v.Pointer, zoom).draw(c)
	}
	if v.Dragging {
		box := geom.Span(v.Camera.Screen(v.Anchor), v.Pointer)
		c.Rect(box, paint.Good.Fade(0.15))
		c.Outline(box, 1.5, paint.Good)
	}
	v.drawHUD(c, s)
	if v.ByPad {
		c.Poly(paint.White, v.Pointer, v.Pointer.Off(16, 14), v.Pointer.Off(2, 22))
	}
}

// findFigures lists the units in view, from back to front.
func (v *View) findFigures(s *skirmish.State) {
	previous := v.match.Previous()
	alpha := v.match.Alpha()
	inView := v.Camera.View().Grow(4)
	selected := make(map[kernel.Entity]bool, len(v.Selected))
	for _, id := range v.Selected {
		selected[id] = true
	}
	v.figures = v.figures[:0]
	for id, u := range s.Units.All() {
		at := geom.Of(u.Pos)
		if !inView.Has(at) {
			continue
		}
		f := figure{Unit: u, size: v.Camera.Zoom, selected: selected[id], facing: 1}
		if before := previous.Units.Get(id); before != nil {
			at = geom.Of(before.Pos).Lerp(at, alpha)
		}
		toward := u.Goal
		if target := s.Units.Get(u.Target); target != nil {
			toward = target.Pos
		}
		if toward.X < u.Pos.X && !u.Kind.IsBuilding() {
			f.facing = -1
		}
		f.at = v.Camera.Screen(at)
		f.time = float64(s.Tick) + alpha + float64(id.Index())
		v.figures = append(v.figures, f)
	}
	slices.SortStableFunc(v.figures, func(a, b figure) int { return cmp.Compare(a.at.Y, b.at.Y) })
}
