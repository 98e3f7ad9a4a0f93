// Package scene is the client's side of replication. It turns packets into a state to draw.
//
//	clock.go       the moment at which the others are drawn
//	figure.go      one record's keyframes, and what lies between them
//	table.go       the figures of a table, and the base state
//	predict.go     running Step from the core to the present
//	simulation.go  the part of that which knows the game's types
//	draw.go        writing the drawn state
//	changes.go     what has come and gone
//	pages.go       the Paged fields
//	events.go      when an event shows
package scene

import (
	"math"
	"time"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/mirror"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/events"
	"github.com/isotick/isotick/kernel"
)

const (
	// longestGuess is how far a mover is extrapolated.
	longestGuess = 250 * time.Millisecond
	// smoothing is the time in which the offset that hides a correction falls to about a third.
	smoothing = 80 * time.Millisecond
	// eventSlack is how far an event may be from where it was predicted, and still be that event. A late command moves so far.
	eventSlack = 250 * time.Millisecond
	// graceAfterRestart is how long an entity of an earlier link stays, if the new link does not bring it.
	graceAfterRestart = time.Second
)

// Game is what a scene must know of a match.
type Game struct {
	Layout     *layout.Layout
	States     States
	Simulation Simulation
	Channels   []Channel
	// Journal is where the game reads its events.
	Journal         *events.Journal
	Seats, TickRate int
}

// Scene is all that one client knows of the state.
type Scene struct {
	Stats Stats

	game   Game
	tables []*Table
	mirror *mirror.Mirror
	seat   int
	keys   uint64

	pages *mirror.Pages
	paged []paged
	// downloaded says that some link has filled the Paged fields.
	downloaded bool
	pagesTick  int64 // of their newest change

	// started says that a core has come, and linked that one has on the present link.
	started, linked bool
	// hasDrawn says that Draw has written the drawn state. The first core comes earlier in that frame.
	hasDrawn bool
	coreTick int64
	clock    clock
	// interval is the ticks between two rounds, and period the length of a tick.
	interval   float64
	period     time.Duration
	prediction prediction
}

// Stats are a scene's own figures. Package replica documents them.
type Stats struct {
	Spending                           []mirror.Spending // by table
	Rounds, Downloads, Bytes           int64
	Refused                            int64 // the packets that could not be read
	Corrections, Withdrawn, Panics     int64
	TotalCorrection, LargestCorrection float64
	LastPanic                          any
}

// New returns an empty scene.
func New(g Game) *Scene {
	s := &Scene{game: g, seat: layout.Nobody, interval: 1, period: time.Second / time.Duration(g.TickRate)}
	g.Journal.Manual, g.Journal.Slack = true, int64(s.ticksIn(eventSlack))
	for _, t := range g.Layout.Tables {
		s.tables = append(s.tables, newTable(t, g.States))
		s.Stats.Spending = append(s.Stats.Spending, mirror.Spending{Fields: make([]int64, len(t.Fields))})
	}
	s.addPages()
	return s
}

func (s *Scene) ticksIn(span time.Duration) float64 { return float64(span) / float64(s.period) }

func (s *Scene) newKey() uint64 {
	s.keys++
	return s.keys
}

func (s *Scene) predicts() bool { return s.seat != layout.Nobody }

func (s *Scene) timing() timing {
	return timing{now: s.clock.now(), interval: s.interval, horizon: s.ticksIn(longestGuess)}
}

// Link begins a new link, on which the client has a seat or layout.Nobody. The scene is drawn on until the first core comes.
func (s *Scene) Link(seat int) {
	var eventLayouts []*layout.Event
	for _, c := range s.game.Channels {
		eventLayouts = append(eventLayouts, c.layout())
	}
	s.mirror = mirror.New(s.game.Layout, eventLayouts, s.Stats.Spending)
	s.mirror.Pages = s.pages
	s.seat, s.linked = seat, false
}

// SetPace says how long a tick is, and how many rounds a second has.
func (s *Scene) SetPace(period time.Duration, rate int) {
	s.period = period
	s.interval = max(s.ticksIn(time.Second)/float64(rate), 1)
}

// Ack says which packets have been stored.
func (s *Scene) Ack() *delta.Ack { return &s.mirror.Ack }

// HasDrawn reports whether the drawn state can be read.
func (s *Scene) HasDrawn() bool { return s.hasDrawn }

// Linked reports whether a core has come on the present link.
func (s *Scene) Linked() bool { return s.linked }

// ForgetChanges empties each table's changes, for a frame that may not be drawn.
func (s *Scene) ForgetChanges() {
	for _, t := range s.tables {
		t.ForgetChanges()
	}
}

// CoreTick returns the tick of the newest core.
func (s *Scene) CoreTick() int64 { return s.coreTick }

// Head returns the next tick of the prediction.
func (s *Scene) Head() int64 { return max(s.prediction.head, s.coreTick) }

// DrawnAt returns the moment at which the others were last drawn, and by how many ticks that is meant to follow the packets.
func (s *Scene) DrawnAt() (tick, delay float64) { return s.clock.now(), s.clock.delay }

// Lag returns how old the view is that was last drawn, on a tick. A History has a tick's value as it is after that tick.
func (s *Scene) Lag(tick kernel.Tick) kernel.Lag {
	if !s.hasDrawn {
		return 0
	}
	lag := math.Round((float64(tick) + 1 - s.clock.now()) * float64(kernel.LagPerTick))
	return kernel.Lag(min(max(lag, 0), float64(kernel.MaxLag)))
}

// TableAt returns the table of entities at an address in the drawn state, or nil.
func (s *Scene) TableAt(at plan.Address) *Table {
	for _, t := range s.tables {
		if t.drawn.At == at && t.Kind == layout.Entities {
			return t
		}
	}
	return nil
}

// Pass lets a frame go by on the server, before the frame's packets are read.
func (s *Scene) Pass(elapsed time.Duration) { s.clock.arrival.Pass(s.ticksIn(elapsed)) }

// Receive applies a packet, and returns it. It returns nil for one that is of no use.
func (s *Scene) Receive(data []byte, isDownload bool) (*mirror.Packet, error) {
	s.Stats.Bytes += int64(len(data))
	if !s.linked {
		// Until its first core, a link's ticks cannot be placed. What is not acknowledged is sent again.
		r := delta.NewReader(data)
		if header := delta.ReadHeader(&r); !header.HasCore {
			return nil, r.Err()
		}
	}
	p, err := s.mirror.Read(data, isDownload)
	if err != nil {
		s.Stats.Refused++
	}
	if p == nil {
		return nil, err
	}
	if !s.linked {
		s.restart(p.Tick)
	} else if isDownload {
		s.Stats.Downloads++
	}
	// A core that has come in pieces is late by design, and says nothing about the link.
	if !isDownload && p.Tick > s.clock.newest {
		s.Stats.Rounds++
		s.clock.observe(p.Tick)
	}
	s.apply(p)
	return p, nil
}

// restart is for the first core of a link, whose server may be at another tick and knows nothing of what this client holds.
func (s *Scene) restart(tick int64) {
	for _, c := range s.game.Channels {
		c.show(math.Inf(1))
	}
	for _, t := range s.tables {
		for _, f := range t.figures {
			s.carryOver(t, f, tick)
		}
	}
	s.started, s.linked = true, true
	s.clock.start(tick, s.interval)
	s.coreTick = tick
	s.game.Journal.Reopen(min(tick, s.game.Journal.Confirmed()))
}

// carryOver keeps a figure where it is for a while, in case the new link brings it again.
func (s *Scene) carryOver(t *Table, f *figure, tick int64) {
	switch {
	case f.provisional:
		t.endSpawn(f, Withdrawn)
	case !f.exists() || f.drawnID == 0:
		f.keyframes.Truncate(0)
		t.leave(f, 0, Left)
	default:
		f.keyframes.DropFront(f.keyframes.Len() - 1)
		last := f.keyframes.At(0)
		last.tick, last.rests = tick-1, true
		clear(last.velocity)
		t.leave(f, tick+int64(s.ticksIn(graceAfterRestart)), Left)
	}
}

func (s *Scene) apply(p *mirror.Packet) {
	for i := range p.Changes {
		c := &p.Changes[i]
		t := s.tables[c.Table]
		switch f := t.byID[c.ID]; {
		case c.Sample != nil:
			s.update(t, c)
		case f == nil:
		case c.Removed:
			t.leave(f, p.Tick, Removed)
		default:
			t.leave(f, p.Tick, Left)
		}
	}
	s.takePages(p.Tick)
	s.prediction.stale = true
	if !p.HasCore {
		return
	}
	s.coreTick = p.Tick
	for i, t := range s.tables {
		t.coreSpawns = p.Spawns[i]
	}
	journal := s.game.Journal
	journal.Rewind(journal.Confirmed())
	for i := range p.Events {
		s.game.Channels[p.Events[i].Type].receive(&p.Events[i], p.Tick)
	}
	journal.Confirm(p.Tick)
}

// Frame is what one frame of the client is made from.
type Frame struct {
	Elapsed time.Duration
	// Running says that the server's ticks run.
	Running bool
	// Target is the tick up to which the seat's inputs are to be predicted, and Alpha how much of the last has passed.
	Target  int64
	Alpha   float64
	Inputs  Inputs // may be nil
	Present seats.Set
}

// Draw predicts, and writes the drawn state.
func (s *Scene) Draw(f *Frame) {
	if !s.started {
		return
	}
	alpha := 1.0
	if s.predicts() && s.linked {
		s.predict(f)
		if s.prediction.head == f.Target {
			alpha = f.Alpha
		}
	}
	s.clock.advance(s.ticksIn(f.Elapsed), s.interval, f.Running)
	d := drawing{timing: s.timing(), alpha: alpha, keep: math.Exp(-float64(f.Elapsed) / float64(smoothing))}
	for _, t := range s.tables {
		t.draw(&d)
	}
	s.drawPages(d.now)
	for _, c := range s.game.Channels {
		c.show(d.now)
	}
	s.hasDrawn = true
}

// Finish says that the newest core is the last. It reports whether the drawing has reached it.
func (s *Scene) Finish() (drawn bool) {
	s.game.Journal.Finish(s.coreTick)
	return s.clock.now() >= float64(s.coreTick)
}

// Ages returns how many figures a table draws, and for those that move, the mean and the greatest age of their newest news.
func (s *Scene) Ages(table int) (count int, mean, oldest time.Duration) {
	t := s.tables[table]
	var total time.Duration
	movers := 0
	for _, f := range t.occupants {
		if k := f.newest(); f.exists() && !k.rests {
			age := time.Duration(max(s.clock.newest-k.tick, 0)) * s.period
			total, oldest = total+age, max(oldest, age)
			movers++
		}
	}
	return len(t.occupants), total / time.Duration(max(movers, 1)), oldest
}
