// Package publish is the server's side of replication. It only reads the state.
//
//	shelf.go      the values of each table, and when they changed; all clients share them
//	view.go       what one client may see
//	sight.go      the same for one table
//	grid.go       which entities are near a point; index.go and surroundings.go are its parts
//	book.go       what one client has acknowledged
//	survey.go     which records are due for it, and their entries
//	choose.go     which of those fit
//	round.go      one round, and a core in pieces
//	packet.go     writing the entries into packets
//	flight.go     the packets on their way, and the acks
//	throttle.go   the cap, and congestion
//	pages.go      the share of a round that the Paged fields get
//	events.go     events and their audiences
//	spawns.go     the numbers by which a client matches its predicted entities
//	viewer.go     the view of a player on the server's own machine, which needs no packets
//
// What a client is sent depends only on the values that it may see, on its acks, and on the time.
package publish

import (
	"math"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/bitset"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/pagefeed"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/seats"
)

// Game is what a publisher must know of a match.
type Game struct {
	Layout *layout.Layout
	State  plan.Address
	Seats  int
	See    func(v *View) // may be nil
	Feeds  []Feed
	// Rate is the rounds in a second, and Bytes the cap for each client in a second.
	Rate, Bytes int
}

// Publisher serves all the clients of one state.
type Publisher struct {
	Stats Stats

	game        Game
	shelves     []*shelf
	pages       *pagefeed.Source
	subscribers []*Subscriber
	// readAt is the tick of the state that the shelves hold. Every change since horizon is among their recent ones.
	readAt, horizon int64
	// refreshedAt is the last tick on which a subscriber was served. A viewer reads the tables on others too.
	refreshedAt int64
	turn        int

	// Scratch.
	view   View
	batch  batch
	waking bitset.Set
	spare  spares
}

// Stats counts what all clients have been sent.
type Stats struct {
	Rounds, Updates int64
	// Deferred counts the updates that were due in a round and did not fit, and Downloads the cores that went in pieces.
	Deferred, Downloads int64
	Bytes               int64
}

// New returns a publisher with no subscribers.
func New(g Game) *Publisher {
	p := &Publisher{game: g, readAt: -1, refreshedAt: -1, pages: pagefeed.New(g.Layout, g.State)}
	for _, t := range g.Layout.Tables {
		p.shelves = append(p.shelves, newShelf(t, g.State, g.Seats))
	}
	return p
}

// Rate returns how many rounds each client has in a second.
func (p *Publisher) Rate() int { return p.game.Rate }

// Subscriber is one link to one client.
type Subscriber struct {
	publisher *Publisher
	seat      int
	books     []book             // by table
	pages     *pagefeed.Follower // nil if the state sends no Paged
	events    outgoing
	throttle  throttle
	allies    seats.Bitmap // in the last round

	// round and sequence count the rounds and the datagrams. A uint32 of rounds lasts for years.
	round, ackedRound uint32
	sequence          int64
	flights, landed   []*flight // that are on their way, and that have been acknowledged
	download          *download
	downloads         int64

	// The last round was at lastAt, before lastTick. The next is due before nextTick.
	lastTick int64
	lastAt   time.Duration
	nextTick float64
	turn     int
}

// Subscribe adds a client that plays a seat, or layout.Nobody. It hears the events from a tick on.
func (p *Publisher) Subscribe(seat int, tick int64, now time.Duration) *Subscriber {
	s := p.newSubscriber(seat)
	s.lastTick, s.turn, s.throttle = tick, p.turn, throttle{scale: 1, heardAt: now}
	p.turn++
	p.subscribers = append(p.subscribers, s)
	return s
}

func (p *Publisher) newSubscriber(seat int) *Subscriber {
	s := &Subscriber{publisher: p, seat: seat}
	for _, shelf := range p.shelves {
		s.books = append(s.books, book{shelf: shelf, spawnsBefore: shelf.spawns.count(seat)})
	}
	return s
}

// Close forgets the client.
func (s *Subscriber) Close() {
	s.landAll()
	s.giveUpBefore(math.MaxUint32, false)
	p := s.publisher
	p.subscribers = slices.DeleteFunc(p.subscribers, func(other *Subscriber) bool { return other == s })
}

// Overrun reports whether more events wait for the client than it can be kept for.
func (s *Subscriber) Overrun() bool { return s.events.size > maxEventBits }

// Scale returns the share of the cap that the link seems to carry.
func (s *Subscriber) Scale() float64 { return s.throttle.scale }

// Collect forgets the events that every client has been offered, and takes those of the present Update. A client that subscribes
// in this Update may hear them.
func (p *Publisher) Collect() {
	oldest := int64(math.MaxInt64)
	for _, s := range p.subscribers {
		oldest = min(oldest, s.lastTick)
	}
	for _, f := range p.game.Feeds {
		f.trim(oldest)
		f.collect()
	}
}

// Moment is where the match stands.
type Moment struct {
	Tick   int64 // the next to run
	Now    time.Duration
	Period time.Duration // of a tick
	// Running says that ticks are being run. Otherwise rounds go by the time.
	Running, Ended bool
}

// ticksPerRound is at least 1.
func (p *Publisher) ticksPerRound(m *Moment) float64 {
	// A period is a whole number of nanoseconds, which must not make three ticks a little more than three.
	const precision = 1024
	ticks := float64(time.Second) / float64(m.Period) / float64(p.game.Rate)
	return max(math.Round(ticks*precision)/precision, 1)
}

// Due reports whether it is a client's turn.
func (s *Subscriber) Due(m *Moment) bool {
	switch {
	case s.round == 0:
		return true
	case !m.Running:
		return m.Now-s.lastAt >= time.Second/time.Duration(s.publisher.game.Rate)
	}
	return float64(m.Tick) >= s.nextTick
}

// schedule sets the next round. The clients take turns, so that each tick serves its share of them.
func (s *Subscriber) schedule(m *Moment) {
	interval := s.publisher.ticksPerRound(m)
	phase := float64(s.turn % int(math.Ceil(interval)))
	rounds := math.Floor((float64(m.Tick)-phase)/interval) + 1
	s.nextTick = rounds*interval + phase
	s.lastTick, s.lastAt = m.Tick, m.Now
}

// refresh reads the state, once for each tick on which a client is served.
func (p *Publisher) refresh(m *Moment) {
	if p.refreshedAt == m.Tick {
		return
	}
	p.refreshedAt = m.Tick
	p.pages.Refresh(m.Tick)
	p.readTables(m.Tick, m.Tick-2*int64(math.Ceil(p.ticksPerRound(m))))
}

func (p *Publisher) readTables(tick, horizon int64) {
	if p.readAt == tick {
		return
	}
	p.readAt, p.horizon = tick, max(p.horizon, horizon)
	for _, s := range p.shelves {
		s.refresh(tick, p.horizon, p.game.Seats)
	}
}
