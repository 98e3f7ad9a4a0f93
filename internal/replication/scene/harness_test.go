package scene_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/publish"
	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/sim/events"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

const (
	tickRate, rate = 60, 20
	period         = time.Second / tickRate
	seatCount      = 3
	// lead is how many ticks a client predicts.
	lead = 4
)

type noInput struct{ Pressed bool }

// viewer is a scene with no server behind it.
type viewer[S any] struct {
	*scene.Scene
	game    kernel.Game[S, noInput]
	layout  *layout.Layout
	drawn   *S
	journal *events.Journal
}

// rules are the parts of a game that a test may set.
type rules[S any] struct {
	init func(s *S)
	step func(s *S, f *kernel.Frame[noInput])
}

// ping is the one type of event.
type ping struct {
	Seat kernel.Seat `isotick:"seat"`
	Note string
}

var pingLayout = testkit.Must(layout.OfEvent[ping]())

func newViewer[S any](seat int, r rules[S]) *viewer[S] {
	v := &viewer[S]{layout: testkit.Must(layout.Of[S]()), journal: new(events.Journal)}
	v.game = kernel.Game[S, noInput]{
		Name: "odd", Version: "1", TickRate: tickRate, MaxSeats: seatCount,
		Init: func(s *S, _ kernel.Match) error {
			if r.init != nil {
				r.init(s)
			}
			return nil
		},
		Step: func(s *S, f *kernel.Frame[noInput]) {
			if r.step != nil {
				r.step(s, f)
			}
		},
	}
	sim := v.newSim()
	stepper, states := scene.NewStepper(v.game, sim, v.layout)
	v.drawn = sim.State()
	v.Scene = scene.New(scene.Game{
		Layout: v.layout, States: states, Simulation: stepper, Journal: v.journal, Seats: seatCount, TickRate: tickRate,
		Channels: []scene.Channel{scene.NewChannel[ping](pingLayout, v.journal, &stepper.Journal, seatCount)},
	})
	v.Link(seat)
	v.SetPace(period, rate)
	return v
}

func (v *viewer[S]) newSim() *kernel.Sim[S, noInput] {
	return testkit.Must(kernel.New(v.game, kernel.Match{Seats: seatCount}))
}

// draw draws a frame that is one tick long.
func (v *viewer[S]) draw(target int64) {
	v.Draw(&scene.Frame{Elapsed: period, Running: true, Target: target, Alpha: 1})
}

// bench is a publisher and a viewer, with no network in between.
type bench[S any] struct {
	*viewer[S]
	t   testing.TB
	sim *kernel.Sim[S, noInput]
	// state is the server's, which a test may change between frames.
	state      *S
	publisher  *publish.Publisher
	subscriber *publish.Subscriber
	// afterFrame may be nil.
	afterFrame func()
	// packets holds all that the viewer has been sent.
	packets [][]byte
	pieces  []byte
}

// newBench returns a bench on which a seat sees every entity.
func newBench[S any](t testing.TB, seat int, r rules[S]) *bench[S] {
	b := &bench[S]{viewer: newViewer(seat, r), t: t}
	b.sim = b.newSim()
	b.state = b.sim.State()
	b.publisher = publish.New(publish.Game{
		Layout: b.layout, State: plan.AddressOf(b.state), Seats: seatCount, Rate: rate, Bytes: 22_000, See: b.seeAll,
		Feeds: []publish.Feed{publish.NewFeed(pingLayout, b.sim, func(*publish.View, ping) bool { return true })},
	})
	b.subscriber = b.publisher.Subscribe(seat, 0, 0)
	return b
}

func (b *bench[S]) seeAll(v *publish.View) {
	for _, t := range b.layout.Tables {
		if t.Kind == layout.Entities {
			v.ShowAll(t.In(plan.AddressOf(b.state)).At, publish.Normal)
		}
	}
}

// Datagram implements publish.Outlet.
func (b *bench[S]) Datagram(packet []byte) (size int) {
	b.deliver(packet, false)
	return len(packet)
}

// Piece implements publish.Outlet.
func (b *bench[S]) Piece(data []byte, last bool) {
	b.pieces = append(b.pieces, data...)
	if last {
		b.deliver(b.pieces, true)
		b.pieces = nil
	}
}

func (b *bench[S]) deliver(packet []byte, isDownload bool) {
	b.packets = append(b.packets, bytes.Clone(packet))
	_, err := b.Receive(packet, isDownload)
	testkit.OK(b.t, err)
}

// run plays so many ticks, and draws a frame after each.
func (b *bench[S]) run(ticks int) {
	for range ticks {
		b.publisher.BeforeStep()
		b.sim.Step(make([]noInput, seatCount))
		b.publisher.AfterStep()
		b.publisher.Collect()
		tick := int64(b.sim.Tick())
		moment := publish.Moment{Tick: tick, Now: time.Duration(tick) * period, Period: period, Running: true}
		b.journal.Clear()
		b.Pass(period)
		if b.subscriber.Due(&moment) {
			b.subscriber.Serve(publish.Round{Moment: &moment, Outlet: b, Seated: true})
			b.Ack().ArrivedAt = uint16(moment.Now.Milliseconds())
			b.subscriber.Acknowledge(b.Ack().Append(nil), moment.Now)
		}
		b.draw(tick + lead)
		if b.afterFrame != nil {
			b.afterFrame()
		}
	}
}

// settle runs until the viewer has drawn the server's last change.
func (b *bench[S]) settle() { b.run(tickRate) }
