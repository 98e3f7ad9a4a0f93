package publish

import (
	"math"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/kernel"
)

// Canvas takes what a [Viewer] sees. Tables and event types go by their indexes. Values are exact, and valid only during the call.
type Canvas interface {
	// Draw is given a record that has come into sight or has changed. isPrivate says that it has its owner's fields.
	Draw(table int, id kernel.Entity, values layout.Values, isPrivate bool)
	// Erase is given a record that has gone out of sight, or has been removed. That comes before any Draw of its slot.
	Erase(table int, id kernel.Entity, removed bool)
	Hear(event int, tick int64, values layout.Values)
}

// Viewer is a client in the server's own memory. It sees and hears what a subscriber does, with no rounding, cap or packet.
type Viewer struct {
	subscriber *Subscriber // is not among its publisher's, and is sent nothing
	feeds      []Feed
	// countsLooks says that the publisher is the viewer's own, and takes the number of a look for its tick.
	countsLooks bool
}

// NewViewer returns a viewer that has seen nothing yet. It shares the tables that the server's publisher reads anyway. With nil, as
// on a standby, it reads them itself, and then allows for a state whose tick goes back. The game's feeds must be the viewer's own.
func NewViewer(g Game, seat int, server *Publisher) *Viewer {
	p := server
	if server == nil {
		p = New(g)
	}
	return &Viewer{subscriber: p.newSubscriber(seat), feeds: g.Feeds, countsLooks: server == nil}
}

// Look tells a canvas what has changed between the last look and a tick, and what the viewer hears of the present Update's events.
func (v *Viewer) Look(tick int64, to Canvas) {
	s, p := v.subscriber, v.subscriber.publisher
	if v.countsLooks {
		tick = s.lastTick + 1
	}
	p.readTables(tick, tick-tendEvery)
	p.look(s, true)
	for index, f := range v.feeds {
		f.trim(math.MaxInt64)
		f.collect()
		f.tell(&p.view, index, to)
	}
	s.allies = p.view.allies
	for i := range s.books {
		v.follow(&s.books[i], to)
		v.admit(&s.books[i], to)
	}
	s.lastTick = tick
}

// follow erases what is no longer seen, and draws what has changed. A viewer's tracks never settle, so all are awake.
func (v *Viewer) follow(b *book, to Canvas) {
	shelf := b.shelf
	for handle := range b.awake.All() {
		t, slot := &b.tracks[handle], int(b.slots[handle])
		removed := shelf.generations[slot] != t.generation
		if removed || !shelf.sight.shown.Has(slot) {
			to.Erase(shelf.Index, layout.ID(slot, t.generation), removed)
			b.close(handle, 0)
			continue
		}
		mode := v.modeOf(shelf, slot)
		if mode != t.mode || shelf.row(slot, mode).changedAt() > v.subscriber.lastTick {
			t.mode = mode
			shelf.draw(slot, mode, to)
		}
	}
}

// admit draws what has come into sight.
func (v *Viewer) admit(b *book, to Canvas) {
	b.tracked.Grow(len(b.shelf.generations))
	for slot := range b.shelf.sight.shown.Without(b.tracked) {
		mode := v.modeOf(b.shelf, slot)
		b.open(slot, mode, 0)
		b.shelf.draw(slot, mode, to)
	}
}

func (v *Viewer) modeOf(shelf *shelf, slot int) delta.Mode {
	return v.subscriber.modeOf(shelf, slot)&delta.Private | delta.Exact
}

func (s *shelf) draw(slot int, mode delta.Mode, to Canvas) {
	values := layout.Values{Words: s.row(slot, mode).words(), Blobs: s.blobsFor(slot, mode)}
	to.Draw(s.Index, layout.ID(slot, s.generations[slot]), values, mode&delta.Private != 0)
}
