// Package huntview draws a match of hunt. It only reads the state, which on a client holds just what the player may see.
package huntview

import (
	"time"

	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/effects"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/view"
)

// zoom is the units of the screen in a metre. At it, all that a hunter can see fits the screen's height.
const zoom = 20

var middle = geom.V(geom.Width/2, geom.Height/2)

// Client is a replica's client of hunt.
type Client = replica.Client[hunt.State, hunt.Input]

// View shows the arena around one hunter.
type View struct {
	match  view.Match[hunt.State]
	client *Client // nil for a replay
	seat   kernel.Seat
	names  []string

	hands    controls.Hunter
	cursor   geom.Vec
	camera   geom.Vec
	followed kernel.Seat // whom an onlooker's camera follows
	effects  effects.List
	sprites  sprites
	motion   motion
	news     []headline
	pain     float64 // from 1 at a hit down to 0
}

// New returns the view of a seat, or with hunt.Nobody that of an onlooker.
func New(m view.Match[hunt.State], seat kernel.Seat, names []string, speaker effects.Speaker) *View {
	v := &View{match: m, seat: seat, names: names, effects: effects.List{Speaker: speaker}, motion: motion{m}}
	if live, isReplica := m.(*replica.Client[hunt.State, hunt.Input]); isReplica {
		v.client = live
	}
	return v
}

// Update reads the devices, and lets the frame's time pass.
func (v *View) Update(f *controls.Frame) {
	v.cursor = f.Cursor
	v.hands.Set(f, middle)
	if v.seat == hunt.Nobody && f.Hit("N", controls.PadA) {
		v.followed++
	}
	v.effects.Age(f.Seconds)
	v.sprites.age(f.Seconds)
	v.ageNews(f.Seconds)
	v.pain = max(v.pain-3*f.Seconds, 0)
}

// Input returns the player's input for the next tick.
func (v *View) Input(kernel.Seat) hunt.Input { return v.hands.Take() }

// Observe takes what has happened in the match's last Update.
func (v *View) Observe(time.Time) {
	s := v.match.State()
	v.follow(s)
	v.effects.Hunt(v.match, s, v.seat, v.area())
	for _, e := range kernel.Events[hunt.Killed](v.match) {
		v.report(e.Value)
	}
	for _, e := range kernel.Events[hunt.Hit](v.match) {
		if e.Value.Victim == v.seat {
			v.pain = 1
		}
	}
	if v.client != nil {
		v.sprites.track(v.client)
	}
}

// follow puts the camera on the player's hunter. For an onlooker it takes the next seat that has one.
func (v *View) follow(s *hunt.State) {
	if v.seat != hunt.Nobody {
		// Only a replica's client has a seat, and its state is ready to draw.
		if me := s.HunterOf(v.seat); me != nil {
			v.camera = geom.Of(me.Pos)
		}
		return
	}
	seats := kernel.Seat(len(s.Scores))
	distance := func(h *hunt.Hunter) kernel.Seat { return (h.Seat - v.followed%seats + seats) % seats }
	var next *hunt.Hunter
	for id, h := range s.Hunters.All() {
		if next == nil || distance(h) < distance(next) {
			next = h
			v.camera = v.motion.hunter(id, h)
		}
	}
	if next != nil {
		v.followed = next.Seat
	}
}

// area returns the part of the arena that is on the screen.
func (v *View) area() geom.Rect {
	half := middle.Mul(1.0 / zoom)
	return geom.Span(v.camera.Sub(half), v.camera.Add(half))
}

func (v *View) screen(p geom.Vec) geom.Vec { return middle.Add(p.Sub(v.camera).Mul(zoom)) }

// Draw draws the whole screen.
func (v *View) Draw(c *paint.Canvas) {
	s := v.match.State()
	v.follow(s)
	v.drawArena(c, &s.Arena)
	v.drawEntities(c, s)
	c.Effects(&v.effects, v.screen, zoom)
	v.drawHUD(c, s)
}

// name does not trust a seat to be in range, because it comes from the server.
func (v *View) name(seat kernel.Seat) string {
	if seat < 0 || int(seat) >= len(v.names) {
		return "?"
	}
	return v.names[seat]
}

func colorOf(c *paint.Canvas, seat kernel.Seat) paint.Color {
	return c.Team(int(max(seat, 0))).Mix(paint.White, 0.2)
}
