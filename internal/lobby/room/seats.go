package room

import (
	"cmp"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

// holders returns who holds each seat, or nil.
func (r *Room) holders() []*member {
	holders := make([]*member, r.Settings.Seats)
	for _, m := range r.Members {
		for _, seat := range m.Seats {
			holders[seat] = m
		}
	}
	return holders
}

// vacant returns the seats of a kind that nobody holds.
func (r *Room) vacant(kind protocol.SeatKind) (seats []int) {
	for seat, holder := range r.holders() {
		if holder == nil && r.Settings.Kinds[seat] == kind {
			seats = append(seats, seat)
		}
	}
	return seats
}

func (r *Room) checkSeats(seats ...int) *protocol.Error {
	for _, seat := range seats {
		if seat < 0 || seat >= r.Settings.Seats {
			return protocol.NotAllowedf("the room has seats 0 to %d, and no seat %d", r.Settings.Seats-1, seat)
		}
	}
	return nil
}

// checkSeating refuses a change of seats while they are fixed.
func (r *Room) checkSeating(by *member) *protocol.Error {
	if r.running() || !isWaiting(by) {
		return protocol.NotAllowedError("the seats are fixed until every player has left the match")
	}
	return nil
}

// checkTakeable refuses a seat that nobody holds, if it is not for a player.
func (r *Room) checkTakeable(seat int) *protocol.Error {
	if kind := r.Settings.Kinds[seat]; kind == protocol.Bot || kind == protocol.Closed {
		return protocol.NotAllowedf("seat %d is closed, or a bot's", seat)
	}
	return nil
}

// sit gives a member other seats, more of them, or none.
func (r *Room) sit(now time.Time, m *member, seats []int) *protocol.Error {
	if err := cmp.Or(r.checkSeating(m), r.checkSeats(seats...)); err != nil || slices.Equal(seats, m.Seats) {
		return err
	}
	if err := r.Settings.Netcode.CheckPlayers(len(seats)); err != nil {
		return protocol.NotAllowedError(err.Message)
	}
	holders := r.holders()
	for _, seat := range seats {
		if holder := holders[seat]; holder != nil && holder != m {
			return protocol.NotAllowedf("seat %d is taken; ask its holder for a swap", seat)
		}
		if err := r.checkTakeable(seat); err != nil {
			return err
		}
	}
	switch watches := len(seats) == 0; {
	case r.Opened.Quick && len(seats) != len(m.Seats):
		return protocol.NotAllowedError("in a quick match each member keeps its number of seats")
	case watches && r.count(isPlayer) == 1:
		return protocol.NotAllowedError("the room's only player cannot become a spectator")
	case watches && r.count(isSpectator) >= r.Opened.MaxSpectators:
		return protocol.NotAllowedf("the room is at its limit of %d spectators", r.Opened.MaxSpectators)
	}
	m.sit(seats)
	m.Ready = false
	r.forgetSwaps()
	r.changed(now)
	return nil
}

// swap is the owner's to order. Another member may move to a vacant seat, and to a held one if its holder asks for the same.
func (r *Room) swap(now time.Time, by *member, s protocol.Swap) *protocol.Error {
	if err := cmp.Or(r.checkSeating(by), r.checkSeats(s.From, s.To)); err != nil {
		return err
	}
	holders := r.holders()
	other := holders[s.To]
	switch {
	case s.From == s.To:
		by.Swap = protocol.Swap{}
	case by.Peer == r.Owner && !r.Opened.Quick:
		r.exchange(s)
		r.Settings.Kinds = slices.Clone(r.Settings.Kinds)
		kinds := r.Settings.Kinds
		kinds[s.From], kinds[s.To] = kinds[s.To], kinds[s.From]
		r.unreadyOthers(by)
		r.stopCountdown()
	case holders[s.From] != by:
		return protocol.NotAllowedf("seat %d is not this member's, and only the room's owner can move others", s.From)
	case other == nil:
		if err := r.checkTakeable(s.To); err != nil {
			return err
		}
		r.exchange(s)
		by.Ready = false
	case other == by || other.Swap == protocol.Swap{From: s.To, To: s.From}:
		r.exchange(s)
		by.Ready, other.Ready = false, false
	default:
		by.Swap = s
	}
	r.changed(now)
	return nil
}

// exchange gives the holder of each of two seats the other.
func (r *Room) exchange(s protocol.Swap) {
	r.moveSeats(map[int]int{s.From: s.To, s.To: s.From})
}

// moveSeats puts the holder of each key into the seat of its value.
func (r *Room) moveSeats(moves map[int]int) {
	for _, m := range r.Members {
		seats := slices.Clone(m.Seats)
		for i, seat := range seats {
			if to, moved := moves[seat]; moved {
				seats[i] = to
			}
		}
		m.sit(seats)
	}
	r.forgetSwaps()
}

// forgetSwaps withdraws the swaps that are waited for, since they were asked of those who sat there before.
func (r *Room) forgetSwaps() {
	for _, m := range r.Members {
		m.Swap = protocol.Swap{}
	}
}

func (r *Room) mark(mark protocol.Mark) *protocol.Error {
	if err := r.checkSeats(mark.Seat); err != nil {
		return err
	}
	if mark.Kind == protocol.Bot && r.Settings.Dedicated && r.Settings.Netcode == protocol.Replica {
		return protocol.NotAllowedError("a dedicated replica room has no seats for the owner's bots, since the owner is sent what one seat may see")
	}
	if r.holders()[mark.Seat] != nil {
		return protocol.NotAllowedf("seat %d is taken; move or kick its holder first", mark.Seat)
	}
	r.Settings.Kinds = slices.Clone(r.Settings.Kinds)
	r.Settings.Kinds[mark.Seat] = mark.Kind
	r.Enough = 0
	return nil
}

// resize moves the players whose seats go into the vacant ones that stay.
func (r *Room) resize(size int) *protocol.Error {
	if err := r.Settings.Netcode.CheckSeats(size); err != nil {
		return protocol.NotAllowedError(err.Message)
	}
	spare := slices.DeleteFunc(r.seatsForNewcomer(), func(seat int) bool { return seat >= size })
	moves := map[int]int{}
	for seat, holder := range r.holders() {
		if holder == nil || seat < size {
			continue
		}
		if len(moves) == len(spare) {
			return protocol.NotAllowedf("the players do not fit in %d seats; free a seat, or kick one of them", size)
		}
		moves[seat] = spare[len(moves)]
	}
	r.moveSeats(moves)
	kinds := make([]protocol.SeatKind, size)
	copy(kinds, r.Settings.Kinds)
	r.Settings.Seats, r.Settings.Kinds = size, kinds
	r.Enough = 0
	return nil
}
