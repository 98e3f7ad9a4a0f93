package publish

import (
	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/kernel"
)

// Feed holds the recent events of one type, until every client has had its round.
type Feed interface {
	collect()
	offer(v *View, index int)
	tell(v *View, index int, to Canvas)
	trim(tick int64)
}

type feed[E comparable] struct {
	layout *layout.Event
	codecs delta.Codecs
	source kernel.EventSource
	hears  func(v *View, event E) bool
	queue  deque.Deque[kernel.Event[E]]

	// Scratch.
	sample  delta.Sample
	encoded []byte
}

// NewFeed returns a feed of the events that a source shows.
func NewFeed[E comparable](l *layout.Event, source kernel.EventSource, hears func(v *View, event E) bool) Feed {
	return &feed[E]{layout: l, codecs: delta.NewCodecs(&l.Record), source: source, hears: hears, sample: delta.NewSample(&l.Record)}
}

func (f *feed[E]) collect() {
	for _, event := range kernel.Events[E](f.source) {
		*f.queue.Push() = event
	}
}

func (f *feed[E]) trim(tick int64) {
	for f.queue.Len() > 0 && int64(f.queue.At(0).Tick) < tick {
		f.queue.DropFront(1)
	}
}

// offer queues, for the client of a view, what it hears of the events since its last round.
func (f *feed[E]) offer(v *View, index int) {
	for i := range f.queue.Len() {
		event := f.queue.At(i)
		if int64(event.Tick) < v.subscriber.lastTick || !f.hears(v, event.Value) {
			continue
		}
		owner := f.read(v, &event.Value)
		// A seat's own event is exact, so that it equals the one that was predicted.
		own := owner == v.seat && owner != layout.Nobody
		mode := delta.Exact
		if !own {
			mode = 0
			f.layout.Round(f.sample.Words)
		}
		queued := v.subscriber.events.queue.Push()
		queued.index, queued.tick = index, int64(event.Tick)
		queued.bits.Reset()
		queued.bits.Flag(own)
		f.codecs.For(mode).Write(&queued.bits, nil, &f.sample)
		v.subscriber.events.size += queued.size()
	}
}

// tell gives a canvas what a view hears of all the events.
func (f *feed[E]) tell(v *View, index int, to Canvas) {
	for i := range f.queue.Len() {
		event := f.queue.At(i)
		if f.hears(v, event.Value) {
			f.read(v, &event.Value)
			to.Hear(index, int64(event.Tick), f.sample.Values)
		}
	}
}

// read puts what a view gets of an event into the sample, and returns the event's owner.
func (f *feed[E]) read(v *View, event *E) (owner int) {
	at := plan.AddressOf(event)
	owner = f.layout.Owner(at, v.publisher.game.Seats)
	f.encoded = f.layout.Gather(at, f.sample.Values, f.encoded)
	if !v.allies.Has(owner) {
		f.layout.Withhold(f.sample.Values)
	}
	return owner
}

// outgoing holds the events that one client has yet to acknowledge.
type outgoing struct {
	queue deque.Deque[queuedEvent]
	first int64 // the number of the first
	size  int   // in bits
}

type queuedEvent struct {
	index int // of its feed
	tick  int64
	bits  delta.Writer
}

// eventOverhead is about how many bits the type and the age of an event take.
const eventOverhead = 16

func (e *queuedEvent) size() int { return e.bits.Len() + eventOverhead }

const (
	// maxEventBits is how much may wait for one client before it counts as too slow.
	maxEventBits = 8 << 20
	// maxCoreEventBits is the most that one core carries, unless a single event is larger.
	maxCoreEventBits = 8 * 64 << 10
)

func (o *outgoing) acknowledge(end int64) {
	for ; o.first < end; o.first++ {
		o.size -= o.queue.At(0).size()
		o.queue.DropFront(1)
	}
}

// write writes the events that fit in so many bits, and returns the number after the last. If that would leave a backlog, which
// could only grow, it writes more, and the core goes in pieces.
func (o *outgoing) write(w *delta.Writer, tick int64, room int) (end int64) {
	if o.size > 2*room {
		room = maxCoreEventBits
	}
	count := 0
	for count < o.queue.Len() && (count == 0 || o.queue.At(count).size() <= room) {
		room -= o.queue.At(count).size()
		count++
	}
	w.Small(uint64(count))
	if count == 0 {
		return o.first
	}
	w.Wide(uint64(o.first))
	for i := range count {
		e := o.queue.At(i)
		w.Small(uint64(e.index))
		w.Small(uint64(tick - e.tick))
		w.Copy(&e.bits, 0, e.bits.Len())
	}
	return o.first + int64(count)
}
