// Package handover brings a saved game to the players who lack it, before the first tick of a mesh.
//
//	taker                                       giver
//	  │◄──────────────── hello: resumed, its terms │
//	  │── hello: fetching ────────────────────────►│
//	  │◄═════════════ the seating, and the snapshot│
//	  │ loads it, and takes a new nonce            │
//	  │◄════════════ the usual handshake ═════════►│
//
// A taker is a giver from then on, so the saved game reaches a player that has no link to the one that brought it.
package handover

import (
	"encoding/binary"
	"time"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// Config is what a Giver or a Taker is made from.
type Config struct {
	Match  *match.Match
	Pacer  *pacing.Pacer
	Port   *link.Port
	Status *status.Log
	// StartTimeout is that of the session, and negative for never.
	StartTimeout time.Duration
	// Excuse keeps a player with whom there is no handshake yet from timing out.
	Excuse func(id peer.ID)
}

// slowestRate returns the bytes a second at which a handover must still get through. All takers may share the giver's line.
func (c *Config) slowestRate() int64 {
	return pacing.SlowestLink / 2 / int64(max(len(c.Match.Members)-1, 1))
}

// newLink returns the link of one handover, from either end. nonce is that of the other end.
func newLink(port *link.Port, id peer.ID, nonce uint64) *link.Link {
	const handoverKeys = 1 // A subscription's keys have 0 in this place.
	l := port.Link(id)
	l.SetKeys(port.MatchKey.Link(0, handoverKeys), port.Nonce, nonce)
	return l
}

// Seating is the first message of a handover. The chunks of package transfer follow it.
//
//	byte     packet.BulkStart
//	uint16   for each seat, its owner
//	LEB128   Substituted
type Seating struct {
	Owners []peer.ID
	// Substituted holds the seats that go to another player than the one that held them.
	Substituted seats.Set
}

func (s *Seating) append(b []byte) []byte {
	b = append(b, packet.BulkStart)
	for _, id := range s.Owners {
		b = binary.LittleEndian.AppendUint16(b, uint16(id))
	}
	return s.Substituted.Append(b)
}

func parseSeating(body []byte, seatCount int) (*Seating, error) {
	r := wire.NewReader(body)
	s := &Seating{Owners: make([]peer.ID, seatCount)}
	for seat := range s.Owners {
		s.Owners[seat] = peer.ID(r.Uint16())
	}
	s.Substituted = seats.Read(&r)
	return s, r.Finish()
}
