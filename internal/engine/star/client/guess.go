package client

import (
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/ticklog"
)

// guess fills in the row of a tick that has not come. The other seats hold what they held, or what Game.Predict says, and
// give no commands. The local seats play what they have given.
func (c *Client) guess(tick int64, row *ticklog.Row) {
	if c.repeatedStale {
		c.Ledger.Repeat(&c.repeated)
		c.repeatedStale = false
	}
	row.CopyFrom(&c.repeated)
	known := c.Ledger.Tick
	if tick > known {
		row.Fresh = seats.Set{}
	}
	plays := c.Outbox != nil && c.Outbox.IsOpen()
	if game := c.Match.Game; game.Predicts() {
		for seat := range row.Present.All() {
			if !plays || !c.seats.Has(seat) {
				row.Replace(seat, game.Guess(seat, c.Ledger.Held(seat), int(tick-known)+1))
			}
		}
	}
	if plays {
		c.guessOwn(tick, row)
	}
}

func (c *Client) guessOwn(tick int64, row *ticklog.Row) {
	known := c.Ledger.Tick
	first := max(c.Outbox.First(), known)
	n := 0
	for seat := range c.Outbox.Seats.All() {
		input, ok := c.Outbox.Guess(n, tick, known)
		n++
		joins := !c.Ledger.Present.Has(seat)
		if !ok || joins && tick < first {
			continue
		}
		row.Replace(seat, input)
		if !joins {
			continue
		}
		// The server will seat this client on the tick of its first input.
		row.Present = row.Present.With(seat)
		isNew := c.Ledger.Owners[seat] != c.Port.Self || c.Ledger.Unplayed.Has(seat)
		if tick == first && isNew {
			row.Fresh = row.Fresh.With(seat)
		}
	}
}
