package scene

import (
	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/mirror"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/sim/events"
)

// Channel shows the events of one type.
//
// The seat's own events go through the journal as a rollback's do: the server's are the true run of the ticks that were
// predicted. The others are final when they come, and only wait for the drawing clock.
type Channel interface {
	// Announce shows a final event at once.
	Announce(tick int64, values layout.Values)

	layout() *layout.Event
	receive(e *mirror.Event, coreTick int64)
	predicted(seat int)
	show(now float64)
}

type channel[E comparable] struct {
	event *layout.Event
	// journal is the client's, and stepped has the events of the last predicted tick.
	journal, stepped *events.Journal
	seats            int
	waiting          deque.Deque[events.Entry[E]]

	// Scratch.
	value   E
	values  layout.Values
	held    []string
	encoded []byte
}

// maxWaiting is the most events of one type that wait for the clock. Past that they are shown early.
const maxWaiting = 1 << 16

// NewChannel returns the channel of an event type, in a match of so many seats.
func NewChannel[E comparable](e *layout.Event, journal, stepped *events.Journal, seatCount int) Channel {
	return &channel[E]{event: e, journal: journal, stepped: stepped, seats: seatCount, values: e.NewValues(), held: make([]string, len(e.Blobs))}
}

func (c *channel[E]) layout() *layout.Event { return c.event }

// build returns the event that has some values, and nothing in its secret fields.
func (c *channel[E]) build(values layout.Values) E {
	var zero E
	c.value = zero
	clear(c.held)
	at := plan.AddressOf(&c.value)
	c.event.ScatterWords(at, values.Words)
	c.event.ScatterBlobs(at, values.Blobs, c.held)
	return c.value
}

func (c *channel[E]) Announce(tick int64, values layout.Values) {
	events.Show(c.journal, tick, c.build(values))
}

func (c *channel[E]) receive(e *mirror.Event, coreTick int64) {
	if !e.Own {
		c.event.Restore(e.Words)
		if c.waiting.Len() == maxWaiting {
			c.showFirst()
		}
		*c.waiting.Push() = events.Entry[E]{Tick: e.Tick, Value: c.build(e.Values)}
		return
	}
	// An event that has had to wait for room may be of a tick that is final already.
	if tick := max(e.Tick, c.journal.Confirmed()); tick < coreTick {
		events.Emit(c.journal, tick, c.build(e.Values))
	} else {
		c.Announce(e.Tick, e.Values)
	}
}

func (c *channel[E]) predicted(seat int) {
	batch := events.Read[E](c.stepped)
	if batch == nil {
		return
	}
	for i := range batch.Shown {
		e := &batch.Shown[i]
		if at := plan.AddressOf(&e.Value); c.event.Owner(at, c.seats) == seat {
			c.encoded = c.event.Gather(at, c.values, c.encoded)
			events.Emit(c.journal, e.Tick, c.build(c.values))
		}
	}
}

// show shows the events whose ticks the drawn state has begun.
func (c *channel[E]) show(now float64) {
	for c.waiting.Len() > 0 && float64(c.waiting.At(0).Tick) < now {
		c.showFirst()
	}
}

func (c *channel[E]) showFirst() {
	e := c.waiting.PopFront()
	events.Show(c.journal, e.Tick, e.Value)
}
