package session

import (
	"slices"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// playersOf returns each owner once, in the order of the seats.
func playersOf(owners []peer.ID) (players []peer.ID) {
	for _, id := range owners {
		if id != peer.None && !slices.Contains(players, id) {
			players = append(players, id)
		}
	}
	return players
}

func seatsOf(owners []peer.ID, id peer.ID) (seats uint64) {
	for seat, owner := range owners {
		if owner == id {
			seats |= 1 << seat
		}
	}
	return seats
}

func seatMask(list []kernel.Seat) (seats uint64) {
	for _, seat := range list {
		seats |= 1 << seat
	}
	return seats
}

func seatList(seats uint64) (list []kernel.Seat) {
	for seat := range kernel.Seat(kernel.MaxSeats) {
		if seats&(1<<seat) != 0 {
			list = append(list, seat)
		}
	}
	return list
}
