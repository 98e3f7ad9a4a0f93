package client

import (
	"maps"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/star/server"
	"github.com/isotick/isotick/peer"
)

// voteLasts is how long a client counts as turned to this peer after its last request. It outlasts a few that are lost.
const voteLasts = 600 * time.Millisecond

// ballot holds the players that have turned to this peer, and when each last said so.
type ballot struct {
	votes map[peer.ID]time.Duration
	// bequeathed says that the server has named this peer in its goodbye.
	bequeathed bool
}

// canServe reports whether this peer has a match that it could go on with.
func (c *Client) canServe() bool {
	return c.Ledger != nil && c.desync == nil && c.stage != loading && c.stage != orphaned
}

// onRequest counts another client's turning to this peer.
func (c *Client) onRequest(m *peer.Message) (valid bool) {
	if !c.canServe() || !slices.Contains(c.Ledger.Successors, c.Port.Self) {
		return true
	}
	request, ok := protocol.ParseRequest(m.Data)
	if !ok || !request.Turned || request.MatchID != c.Config.MatchID {
		return ok
	}
	if c.Ledger.Plays(m.From) {
		if c.ballot.votes == nil {
			c.ballot.votes = map[peer.ID]time.Duration{}
		}
		c.ballot.votes[m.From] = c.Pacer.Now
	}
	c.SendAnswer(m.From, peer.Datagram, request.Hello.Nonce, protocol.Answer{Verdict: protocol.Waiting})
	return true
}

// countVotes promotes this peer if most of the living clients have turned to it.
//
// Nobody can tell a dead client from one that is cut off, so the living are those that the log has present, and this peer.
// The successors that it has itself turned to in vain are left out.
func (c *Client) countVotes() {
	turned := c.turnedTo() == c.Port.Self
	if !turned && len(c.ballot.votes) == 0 {
		return
	}
	maps.DeleteFunc(c.ballot.votes, func(_ peer.ID, at time.Duration) bool { return c.Pacer.Now-at > voteLasts })
	if !c.canServe() || c.stage == promoted || c.hasLastTick {
		return
	}
	var passedOver []peer.ID
	living, votes := 1, 0
	if turned {
		passedOver = c.Ledger.Successors[:slices.Index(c.Ledger.Successors, c.Port.Self)]
		votes++
	}
	for _, id := range c.Ledger.Players() {
		_, voted := c.ballot.votes[id]
		if id == c.Port.Self || id == c.Ledger.Server || !voted && slices.Contains(passedOver, id) {
			continue
		}
		living++
		if voted {
			votes++
		}
	}
	if 2*votes > living {
		c.promote(false)
	}
}

func (c *Client) inherit() bool {
	can := c.canServe()
	if can {
		c.promote(true)
	}
	return can
}

// promote stops listening to any server. This peer becomes one as soon as it has run its whole log.
func (c *Client) promote(bequeathed bool) {
	c.stage = promoted
	c.ballot = ballot{bequeathed: bequeathed}
	c.download = nil
	c.pace.stop()
}

func (c *Client) takeOver() {
	if confirmed := c.Match.Confirmed(); c.Match.Head.Tick > confirmed {
		c.RollBack(confirmed, confirmed)
	}
	c.Pacer.ClearStall()
	c.Topology = server.TakeOver(c.Log, c.options.AsServer, server.Inheritance{
		Offset:     c.read,
		Seats:      c.seats,
		Bequeathed: c.ballot.bequeathed,
		RoundTrip:  max(c.link.RoundTrip(), c.search.roundTrip),
	})
}
