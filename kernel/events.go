package kernel

import (
	"strconv"

	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/sim/events"
)

// Status is a stage in the life of an event. Each event is Shown once, then either Confirmed or Cancelled once.
type Status uint8

// The stages.
const (
	Shown     Status = iota // it has happened, perhaps on a predicted tick
	Confirmed               // its tick is final
	Cancelled               // a correction removed it for good
)

// String returns the status in lower case.
func (s Status) String() string {
	if s > Cancelled {
		return "status " + strconv.Itoa(int(s))
	}
	return [...]string{"shown", "confirmed", "cancelled"}[s]
}

// Event is something that Step emitted for the view.
type Event[E comparable] struct {
	Tick  Tick // a correction may move it between Shown and Confirmed
	Value E
	// ID is the same at each stage, so a view can stop the sound that it started. It is never zero, is unique among
	// the events of one source, and differs between peers.
	ID     uint64
	Status Status
}

// EventSource is a [Sim], a session or a replay's player.
type EventSource interface{ control.Source }

// Emit reports a sound, a spark: something for the view. It does not change the state.
//
// When a tick is re-run, an event that is == to one already shown, on the same tick or within two, is that same event.
// So an event should hold plain values, not pointers, and a field that a small correction would change should be
// tagged isotick:"loose", which leaves it out of the comparison.
func Emit[E comparable, I any](f *Frame[I], event E) {
	if j := controlOf(&f.handle).Journal; j != nil {
		events.Emit(j, int64(f.Tick), event)
	}
}

// Events returns the events of type E that first happened in the last Step or Update of src, in order. However often
// a tick is re-run, each of its events is returned after only one Update, so a view can simply play them all.
//
// The slice is valid until the next Step or Update. Events that nobody reads are dropped then.
func Events[E comparable](src EventSource) []Event[E] { return read[E](src, Shown) }

// ConfirmedEvents is like [Events], but returns the events that became final: the place for what cannot be taken back,
// such as an achievement. An event that was never predicted is in both lists at once.
func ConfirmedEvents[E comparable](src EventSource) []Event[E] { return read[E](src, Confirmed) }

// CancelledEvents is like [Events], but returns events that were shown earlier and are now known never to have happened.
func CancelledEvents[E comparable](src EventSource) []Event[E] { return read[E](src, Cancelled) }

func read[E comparable](src EventSource, status Status) []Event[E] {
	b := events.Read[E](control.Of(src).Journal)
	if b == nil {
		return nil
	}
	views, ok := b.View.(*[3][]Event[E])
	if !ok {
		views = new([3][]Event[E])
		b.View = views
	}
	out := views[status][:0]
	for _, e := range [3][]events.Entry[E]{b.Shown, b.Confirmed, b.Cancelled}[status] {
		out = append(out, Event[E]{Tick: Tick(e.Tick), Value: e.Value, ID: e.ID, Status: status})
	}
	views[status] = out
	return out
}
