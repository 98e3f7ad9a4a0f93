package reunite

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// maxSide is more players than any policy takes.
const maxSide = 64

// side is the players that are together, in rising order.
type side []peer.ID

// beats reports whether a side wins against another: it has more players, or as many and the lowest peer ID.
func (s side) beats(other side) bool {
	if len(s) != len(other) {
		return len(s) > len(other)
	}
	return s[0] < other[0]
}

func (s side) overlaps(other side) bool {
	return slices.ContainsFunc(s, func(id peer.ID) bool { return slices.Contains(other, id) })
}

// claim is what a player tells a peer that it does not play with.
//
//	2 uvarint   sentAt, echo, in milliseconds
//	byte        invites
//	uvarint     seats
//	uint16      for each player of side
type claim struct {
	sentAt time.Duration // on the sender's clock, and never 0
	echo   time.Duration // the sentAt of the receiver's newest claim, or 0
	// invites says that the sender's side wins, and that the sender will go on playing for a while.
	invites bool
	seats   seats.Set // the sender's
	side    side
}

// maxMilliseconds keeps a time from overflowing.
const maxMilliseconds = 1 << 42

func (c *claim) append(b []byte) []byte {
	b = binary.AppendUvarint(b, uint64(c.sentAt.Milliseconds()))
	b = binary.AppendUvarint(b, uint64(c.echo.Milliseconds()))
	b = append(b, wire.Flag(c.invites, 1))
	b = c.seats.Append(b)
	for _, id := range c.side {
		b = binary.LittleEndian.AppendUint16(b, uint16(id))
	}
	return b
}

func parseClaim(body []byte) (claim, error) {
	r := wire.NewReader(body)
	c := claim{sentAt: readTime(&r), echo: readTime(&r), invites: r.Count(1) == 1, seats: seats.Read(&r)}
	for r.Len() > 0 && len(c.side) < maxSide {
		c.side = append(c.side, peer.ID(r.Uint16()))
	}
	if len(c.side) == 0 || !slices.IsSorted(c.side) {
		r.Fail(wire.ErrRange)
	}
	return c, r.Finish()
}

func readTime(r *wire.Reader) time.Duration {
	return time.Duration(min(r.Uvarint(), maxMilliseconds)) * time.Millisecond
}
