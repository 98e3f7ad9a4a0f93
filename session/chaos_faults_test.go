package session_test

import (
	"time"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

// A fault strikes a running process. Some faults involve a second peer, which is never a spectator.
type fault func(c *chaos, victim *process, other peer.ID)

// faults are equally likely. Healing is listed three times, so that cuts do not pile up.
var faults = []fault{
	changeAllLinks,
	changeLink,
	cutOneWay,
	cutBothWays,
	partition,
	healAllLinks, healAllLinks, healAllLinks,
	crash,
	crashUnheardByOne,
	quit,
	crashAndRestart,
	hitch,
	longHitch,
	jumpClock,
	refuseSends,
	resetConnection,
	pauseBriefly,
	changeSpeedAndDelay,
	removeOther,
}

// injectFault strikes a random peer with a random fault. If that peer is not running, it is started instead.
func (c *chaos) injectFault() {
	victim := pick(c.random, c.ids...)
	other := pick(c.random, c.ids[:c.latecomer]...)
	if c.running(victim) {
		strike := pick(c.random, faults...)
		strike(c, c.latest[victim], other)
		return
	}
	if c.oneIn(2) {
		c.Net.Restart(victim)
	}
	c.start(victim)
}

func changeAllLinks(c *chaos, _ *process, _ peer.ID) { c.Net.SetAll(c.randomLink()) }

func changeLink(c *chaos, victim *process, other peer.ID) {
	c.Net.SetLink(victim.ID, other, c.randomLink())
}

func cutOneWay(c *chaos, victim *process, other peer.ID) { c.Net.Cut(victim.ID, other) }

func cutBothWays(c *chaos, victim *process, other peer.ID) { cut(c.field, victim.ID, other) }

func partition(c *chaos, _ *process, _ peer.ID) {
	sides := c.random.Uint32()
	sideOf := func(id peer.ID) uint32 { return sides >> id & 1 }
	c.eachLink(func(from, to peer.ID) {
		if sideOf(from) != sideOf(to) {
			c.Net.Cut(from, to)
		}
	})
}

func healAllLinks(c *chaos, _ *process, _ peer.ID) { c.eachLink(c.Net.Heal) }

func crash(_ *chaos, victim *process, _ peer.ID) { victim.Stopped = true }

// crashUnheardByOne leaves the survivors with copies of the victim's inputs that end on different ticks.
func crashUnheardByOne(c *chaos, victim *process, other peer.ID) {
	c.Net.Cut(victim.ID, other)
	c.Run(c.upTo(200 * ms))
	victim.Stopped = true
}

func quit(_ *chaos, victim *process, _ peer.ID) { leave(victim.player) }

func crashAndRestart(c *chaos, victim *process, _ peer.ID) { c.start(victim.ID) }

func hitch(c *chaos, victim *process, _ peer.ID) { victim.Sleep(c.mostlyShort(4 * time.Second)) }

// longHitch outlasts every timeout. It acts on one call in ten, because the others play on meanwhile, which is costly.
func longHitch(c *chaos, victim *process, _ peer.ID) {
	if !c.oneIn(10) {
		return
	}
	length := 4*time.Second + c.mostlyShort(22*time.Second)
	victim.Sleep(length)
	c.Run(length - c.upTo(time.Second))
	c.note("a long hitch")
}

func jumpClock(c *chaos, victim *process, _ peer.ID) {
	jump := c.upTo(pick(c.random, time.Second, time.Minute, 24*time.Hour))
	if c.oneIn(3) {
		jump = -jump
	}
	victim.Offset += jump
	c.note("a jump of a clock")
}

func refuseSends(c *chaos, victim *process, _ peer.ID) {
	victim.line.busyUntil = c.Net.Now().Add(c.upTo(2 * time.Second))
	c.note("a burst of ErrBusy")
}

// line is a process's transport. It can be busy for a while, and can pass what is sent through a liar.
type line struct {
	peer.Transport
	net       *netsim.Network
	busyUntil time.Time
	liar      *liar
}

func (l *line) Send(to peer.ID, lane peer.Lane, data []byte) error {
	if lane != peer.Datagram && l.net.Now().Before(l.busyUntil) {
		return peer.ErrBusy
	}
	if l.liar != nil {
		data = l.liar.alter(to, data)
	}
	if data == nil {
		return nil
	}
	return l.Transport.Send(to, lane, data)
}

func resetConnection(c *chaos, victim *process, other peer.ID) { c.Net.Reset(victim.ID, other) }

func pauseBriefly(c *chaos, victim *process, _ peer.ID) {
	victim.Pause()
	c.Run(c.upTo(time.Second))
	victim.Unpause()
}

func changeSpeedAndDelay(c *chaos, victim *process, _ peer.ID) {
	_ = victim.SetSpeed(0.5 + c.random.Float64())
	_ = victim.SetDelay(c.random.IntN(12))
}

// removeOther acts on one call in three, because a removed peer is out for the rest of the match.
func removeOther(c *chaos, victim *process, other peer.ID) {
	if !c.oneIn(3) {
		return
	}
	if err := victim.Remove(other); err == nil {
		c.removed[other] = true
	}
}

func (c *chaos) randomLink() netsim.Link {
	link := netsim.Link{
		Latency: c.upTo(120 * ms),
		Jitter:  c.upTo(40 * ms),
		Loss:    c.random.Float64() * c.random.Float64() * 0.3,
		Burst:   float64(c.random.IntN(4)),
	}
	if c.oneIn(2) {
		link.Duplicate, link.Reorder = 0.1, 0.1
	}
	if c.oneIn(4) {
		link.Queue = 100
	}
	link.Bandwidth = c.bandwidth
	return link
}

// mendNetwork ends the faults: every link becomes a good one, though a thin link stays thin.
func (c *chaos) mendNetwork() {
	c.eachLink(func(from, to peer.ID) {
		c.Net.Heal(from, to)
		c.Net.SetLink(from, to, netsim.Link{Latency: 30 * ms, Jitter: 5 * ms, Bandwidth: c.bandwidth})
	})
}

func (c *chaos) eachLink(visit func(from, to peer.ID)) {
	for _, from := range c.ids {
		for _, to := range c.ids {
			visit(from, to)
		}
	}
}
