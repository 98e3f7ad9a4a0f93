// Package ledger is all that a star's log says about a match, apart from the game's state: who serves, who holds each seat,
// what each seat holds down, and how many of its commands have been played.
//
// The log is a series of entries. The server writes each, and it and every client apply them alike. So a client's ledger is
// the server's as it was a moment ago, and a successor can go on from its own.
package ledger

import (
	"bytes"
	"errors"
	"slices"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/roster"
	"github.com/isotick/isotick/internal/sim/ticklog"
	"github.com/isotick/isotick/peer"
)

// Inputs is what a ledger must know of the game's inputs.
type Inputs interface {
	Format() *roster.Format
	// Held returns an input with its once values zero. The result is valid until the next call.
	Held(input []byte) []byte
}

// Ledger is the result of the entries so far. Only its methods may change it.
type Ledger struct {
	Tick         int64 // the next to play
	Begun, Ended bool

	Server       peer.ID
	Epoch        int64 // how often the server has changed
	Successors   []peer.ID
	CommandBytes int

	Owners  []peer.ID // by seat
	Banned  []peer.ID // in rising order
	Present seats.Set
	// Unplayed holds the seats that their owners have yet to play. Each is fresh on its first tick.
	Unplayed seats.Set
	Tallies  []Tally // by seat

	held   [][]byte // by seat, the held part of the last input; empty for an absent seat
	inputs Inputs
}

// New returns the ledger of a match that is about to begin on a tick. Nobody is present yet.
func New(inputs Inputs, start int64, server peer.ID, owners []peer.ID, commandBytes int) *Ledger {
	l := &Ledger{
		Tick:         start,
		Server:       server,
		CommandBytes: commandBytes,
		Owners:       slices.Clone(owners),
		Tallies:      make([]Tally, len(owners)),
		held:         make([][]byte, len(owners)),
		inputs:       inputs,
	}
	// The owners of a saved game go on where they were.
	if start == 0 {
		l.Unplayed = seats.First(len(owners))
	}
	return l
}

// SeatsOf returns the seats that a peer owns.
func (l *Ledger) SeatsOf(id peer.ID) seats.Set { return match.SeatsOf(l.Owners, id) }

// Plays reports whether a peer is present.
func (l *Ledger) Plays(id peer.ID) bool {
	seat := slices.Index(l.Owners, id)
	return id != peer.None && seat >= 0 && l.Present.Has(seat)
}

// Players returns the peers that are present.
func (l *Ledger) Players() []peer.ID {
	var players []peer.ID
	for seat := range l.Present.All() {
		players = append(players, l.Owners[seat])
	}
	slices.Sort(players)
	return slices.Compact(players)
}

// IsBanned reports whether a peer may not return.
func (l *Ledger) IsBanned(id peer.ID) bool {
	_, found := slices.BinarySearch(l.Banned, id)
	return found
}

// Held returns the held part of a present seat's last input. It is read only.
func (l *Ledger) Held(seat int) []byte { return l.held[seat] }

// Fresh returns the seats that are fresh on the next tick. On tick 0 the kernel knows that without being told.
func (l *Ledger) Fresh() seats.Set {
	if l.Tick == 0 {
		return seats.Set{}
	}
	return l.Unplayed.Intersection(l.Present)
}

// Change is a seat's input on one tick, where that is not the held part of its last.
type Change struct {
	Seat  int
	Input []byte
}

// Repeat fills in the row that the next tick has if no seat changes.
func (l *Ledger) Repeat(row *ticklog.Row) {
	row.Reset(l.Present, l.Fresh())
	for _, held := range l.held {
		row.Add(held)
	}
}

// Play fills in the row of the next tick, and moves past that tick. The changes are of present seats, in rising order.
func (l *Ledger) Play(changes []Change, row *ticklog.Row) {
	row.Reset(l.Present, l.Fresh())
	for seat, held := range l.held {
		if len(changes) == 0 || changes[0].Seat != seat {
			row.Add(held)
			continue
		}
		input := changes[0].Input
		changes = changes[1:]
		row.Add(input)
		l.held[seat] = append(held[:0], l.inputs.Held(input)...)
		if isCommand := !bytes.Equal(input, l.held[seat]); isCommand {
			l.Tallies[seat].add(false)
		}
	}
	l.Unplayed = l.Unplayed.Difference(l.Present)
	l.Tick++
}

var errSeats = errors.New("an entry names seats that it cannot")

// Apply carries out an entry that is no tick. The tempo is not the ledger's, so those entries change nothing here.
func (l *Ledger) Apply(e *Entry) error {
	switch e.Kind {
	case Begin:
		l.Begun = true
	case Join:
		return l.join(e.Peer, e.Seats)
	case Drop:
		l.drop(e.Peer)
	case Release:
		l.release(e.Peer)
	case Ban:
		if at, found := slices.BinarySearch(l.Banned, e.Peer); !found {
			l.Banned = slices.Insert(l.Banned, at, e.Peer)
		}
	case Expire:
		if e.Seat >= len(l.Tallies) {
			return errSeats
		}
		for range e.Count {
			l.Tallies[e.Seat].add(true)
		}
	case Succeed:
		l.Successors = slices.Clone(e.Peers)
	case Takeover:
		l.Server = e.Peer
		l.Epoch++
		l.Successors = slices.DeleteFunc(l.Successors, func(id peer.ID) bool { return id == e.Peer })
	case Tempo, Unpause, Tick, LastTick:
	}
	return nil
}

func (l *Ledger) join(id peer.ID, taken seats.Set) error {
	if id == peer.None || !taken.Within(seats.First(len(l.Owners))) || taken.Overlaps(l.Present) {
		return errSeats
	}
	for seat := range taken.All() {
		if l.Owners[seat] != id {
			l.Owners[seat] = id
			l.Unplayed = l.Unplayed.With(seat)
		}
		l.held[seat] = append(l.held[seat][:0], l.inputs.Format().Idle...)
	}
	l.Present = l.Present.Union(taken)
	return nil
}

func (l *Ledger) drop(id peer.ID) {
	owned := l.SeatsOf(id)
	for seat := range owned.All() {
		l.held[seat] = l.held[seat][:0]
	}
	l.Present = l.Present.Difference(owned)
}

func (l *Ledger) release(id peer.ID) {
	l.drop(id)
	for seat := range l.SeatsOf(id).All() {
		l.Owners[seat] = peer.None
	}
}
