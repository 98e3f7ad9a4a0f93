// Package rematch follows who of a match's players wants another.
package rematch

import (
	"slices"

	"github.com/isotick/isotick/examples/play/internal/seating"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/quicnet"
)

// Answer is what a player has said to a rematch.
type Answer uint8

// The answers.
const (
	Undecided Answer = iota
	Wants
	Left
)

// Player is one who had a seat in the match.
type Player struct {
	Name   string
	Self   bool
	Answer Answer
	key    quicnet.Fingerprint
}

// Poll remembers the players of one match, because the room forgets those who leave. The zero value is ready to use.
type Poll struct{ Players []Player }

// Observe takes the state of the room. Call it from the start of the match on, so that it sees the latecomers too.
func (p *Poll) Observe(room lobby.State) {
	unlisted := make(map[quicnet.Fingerprint]lobby.Member, len(room.Members))
	for _, m := range room.Members {
		unlisted[m.Fingerprint] = m
	}
	for i := range p.Players {
		player := &p.Players[i]
		switch m, present := unlisted[player.key]; {
		case !present || m.Left:
			player.Answer = Left
		case m.InMatch:
			player.Answer = Undecided
		default:
			player.Answer = Wants
		}
		delete(unlisted, player.key)
	}
	for _, m := range room.Members {
		_, isNew := unlisted[m.Fingerprint]
		if isNew && m.InMatch && !m.Spectator {
			p.Players = append(p.Players, Player{Name: seating.Name(m), Self: m.ID == room.Self, key: m.Fingerprint})
		}
	}
}

// Count returns how many have given an answer.
func (p *Poll) Count(answer Answer) (n int) {
	for _, player := range p.Players {
		if player.Answer == answer {
			n++
		}
	}
	return n
}

// Played reports whether this member is one of the players.
func (p *Poll) Played() bool {
	return slices.ContainsFunc(p.Players, func(p Player) bool { return p.Self })
}

// Unanimous reports whether every player wants a rematch.
func (p *Poll) Unanimous() bool { return p.Count(Wants) == len(p.Players) }
