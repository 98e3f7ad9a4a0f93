package hosted_test

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
)

// endServer lets the server leave or crash, if all play or watch, and after naming one of them as its successor.
func (c *chaos) endServer() {
	server, heir := c.server(), c.client()
	unsettled := func(a *actor) bool { return !a.Stopped && (!a.arrived() || a.Server() != server.ID) }
	if server == nil || heir == nil || len(c.later) > 0 || slices.ContainsFunc(c.actors, unsettled) {
		return
	}
	testkit.OK(c.T, server.SetSuccessors(heir.ID))
	uninformed := func(a *actor) bool { return !a.Stopped && !slices.Equal(a.Successors(), []peer.ID{heir.ID}) }
	c.after(2*time.Second, func() {
		if slices.ContainsFunc(c.actors, uninformed) {
			return // On a bad link the log can lag that long, and a successor that a client has not heard of is not sound.
		}
		leaves := c.chance(0.5)
		c.note("the end of a server", server.ID, leaves)
		if leaves {
			testkit.OK(c.T, server.Close())
		} else if server.Confirmed() == c.length {
			c.serverLost = true // The players that have the ending turn to no successor.
		}
		server.Stopped = true
	})
}

func (c *chaos) anyMishap() {
	server, client := c.server(), c.client()
	if server == nil {
		return
	}
	switch kind := c.rand.IntN(16); {
	case kind < 2:
		c.nextID++
		c.note("a stranger", c.nextID)
		if a := c.startClient(c.nextID, kind == 0); a != nil {
			a.expelled = true
		}
	case kind < 4:
		c.governMatch(server)
	case kind < 6:
		c.troubleServer(server)
	case client == nil:
	case kind < 7:
		c.expel(server, client)
	default:
		c.troubleClient(server, client)
	}
}

func (c *chaos) governMatch(server *actor) {
	switch c.rand.IntN(3) {
	case 0:
		c.note("a pause")
		server.Pause()
		c.after(c.upTo(3*time.Second), server.Unpause)
	case 1:
		c.note("another speed")
		testkit.OK(c.T, server.SetSpeed(pick(c, 0.5, 1, 3)))
	default:
		if heir := c.client(); heir != nil {
			c.note("other successors", heir.ID)
			_ = server.SetSuccessors(heir.ID) // It is refused if that is an earlier session of the server.
		}
	}
}

func (c *chaos) troubleServer(server *actor) {
	switch c.rand.IntN(5) {
	case 0:
		c.note("a hitch of the server")
		server.Sleep(c.upTo(time.Second))
		return
	case 1:
		c.note("a server that is cut off", server.ID)
		span := c.upTo(2 * c.timeout)
		for _, a := range c.actors {
			c.cut(server.ID, a.ID, span)
			c.cut(a.ID, server.ID, span)
		}
	case 2:
		c.note("a crash of the server", server.ID)
		server.Stopped = true
	default:
		c.note("a server that leaves", server.ID)
		_ = server.Close() // Nothing is recorded.
		server.Stopped = true
	}
	c.serverLost = true
}

func (c *chaos) cut(from, to peer.ID, span time.Duration) {
	if from != to {
		c.Net.Cut(from, to)
		c.after(span, func() { c.Net.Heal(from, to) })
	}
}

func (c *chaos) expel(server, client *actor) {
	expel := pick(c, server.Remove, server.Release)
	if expel(client.ID) == nil {
		c.note("an expulsion", client.ID)
		client.expelled = true
	}
}

func (c *chaos) troubleClient(server, a *actor) {
	span := c.upTo(pick(c, 500*time.Millisecond, 2*c.timeout))
	switch kind := c.rand.IntN(8); kind {
	case 0, 1:
		c.note("an outage", a.ID, span)
		if c.chance(0.7) {
			c.cut(server.ID, a.ID, span)
		}
		if c.chance(0.7) {
			c.cut(a.ID, server.ID, span)
		}
		a.troubled = a.troubled || span > c.timeout/4
	case 2:
		c.note("a hitch", a.ID, span)
		a.Sleep(span)
		// A joiner has StartTimeout to come in, whatever keeps it.
		a.troubled = a.troubled || !a.arrived() && span > c.Config.StartTimeout/2
	case 3:
		c.note("another link", a.ID)
		c.Net.SetLink(server.ID, a.ID, c.link())
		c.Net.SetLink(a.ID, server.ID, c.link())
	case 4:
		c.note("a link that is made anew", a.ID)
		c.Net.Reset(a.ID, server.ID)
	case 5:
		a.errOn = a.Tick() + 30
		c.note("a desync", a.ID, a.errOn)
	default:
		c.restart(a, kind == 6, span)
	}
}

func (c *chaos) restart(a *actor, closes bool, wait time.Duration) {
	c.note("a restart", a.ID, closes, wait)
	if closes {
		_ = a.Close() // Nothing is recorded.
	}
	a.Stopped = true
	c.after(wait, func() {
		c.Net.Restart(a.ID)
		if next := c.startClient(a.ID, a.expelled); next != nil {
			next.expelled, next.troubled = a.expelled, a.troubled
		}
	})
}
