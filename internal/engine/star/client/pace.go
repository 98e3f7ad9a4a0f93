package client

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/timesync"
)

const (
	// The cursor keeps a margin of one tick plus the jitter. It is left alone while it has from leastSurplus to mostSurplus
	// ticks more than that. The band is over a tick wide, since a caller that is in step can only move by whole ticks.
	leastSurplus, mostSurplus = -0.05, 1.3
	// With less than jumpSurplus it jumps ahead, and with more than holdSurplus and holdFor it stands still. In between the
	// clock is stretched, by up to maxStretch.
	jumpSurplus, holdSurplus = -1.0, 3.0
	holdFor                  = 100 * time.Millisecond
	maxStretch               = 0.1
	// windowSlack is how long, beyond three round trips, a client predicts: one for its lead, and two to fill a gap.
	windowSlack = 250 * time.Millisecond
	// maxReach is the most ticks by which the cursor leads the log, whatever the round trip seems to be.
	maxReach = 2048
	// longestHitch is how much longer than usual a frame may be, and still count as time that has passed on the server too.
	// Past that the clock may have jumped, and only new samples can tell.
	longestHitch = time.Second
)

// pace keeps the cursor ahead of the server.
type pace struct {
	running   bool // the server's clock runs
	arrival   timesync.Arrival
	lossLevel int
	jumpedAt  time.Duration // when the last frame that was past longestHitch ended

	cursor    int64
	hasCursor bool
	// lead is how many ticks early the newest input will probably arrive.
	lead float64
	// frameTicks is how many ticks a frame usually takes.
	frameTicks int
	buffer     buffer
}

func (p *pace) pass(pacer *pacing.Pacer) {
	elapsed := pacer.Elapsed
	if elapsed-pacer.AwakeStep > longestHitch {
		elapsed, p.jumpedAt = pacer.AwakeStep, pacer.Now
	}
	if p.running {
		p.arrival.Pass(float64(elapsed) / float64(pacer.Clock.Period()))
		pacer.Clock.Pass(elapsed, pacer.Speed, pacing.MinDebt)
	}
}

// ageOf returns how long ago the datagram that the server echoes was sent, if the clock can tell.
func (p *pace) ageOf(down *protocol.Down, l *link.Link, now time.Duration) (age time.Duration, known bool) {
	age, known = l.Meter.Age(down.Echo, now)
	return age, known && now-age >= p.jumpedAt
}

// hear takes what the server's newest datagram says about time.
func (p *pace) hear(down *protocol.Down, newEcho bool, l *link.Link, pacer *pacing.Pacer) {
	p.running, p.lossLevel = down.Running, down.LossLevel
	if !down.Running || !down.HasEcho || !newEcho && p.arrival.Known() {
		return
	}
	if age, known := p.ageOf(down, l, pacer.Now); known {
		p.arrival.Observe(float64(down.Arrival) + float64(age)/float64(pacer.Clock.Period()))
	}
}

// forgetServer is for a new link, whose server may be elsewhere and at another tick.
func (p *pace) forgetServer() { p.arrival = timesync.Arrival{} }

func (p *pace) stop() { p.running = false }

// follows reports whether the cursor moves with the server's clock.
func (p *pace) follows() bool { return p.running && p.arrival.Known() && p.hasCursor }

// margin returns how many ticks early an input should arrive. The first tick lets its second copy be in time too.
func (p *pace) margin() float64 { return 1 + p.arrival.Jitter() + float64(p.lossLevel) }

// ideal returns the cursor at which the first input of this frame has just its margin.
func (p *pace) ideal() int64 {
	return int64(math.Ceil(p.arrival.Tick()+p.margin()+leastSurplus)) + int64(p.frameTicks)
}

// overshoots reports whether the cursor is too far ahead for a slower clock to mend.
func (p *pace) overshoots(pacer *pacing.Pacer) bool {
	return p.lead-p.margin() > holdSurplus+float64(pacer.TicksIn(holdFor))
}

// step moves the cursor by the ticks that are due, and steers the clock.
func (p *pace) step(pacer *pacing.Pacer) {
	due := pacer.Clock.Due(pacing.MinDebt)
	if due == 0 {
		return
	}
	p.frameTicks = pacer.TicksPerFrame()
	p.lead = float64(p.cursor+int64(due-p.frameTicks)) - p.arrival.Tick()
	surplus := p.lead - p.margin()
	if p.overshoots(pacer) {
		pacer.Clock.Hold()
		return
	}
	for range due {
		pacer.Clock.Ran()
	}
	p.cursor += int64(due)
	pacer.Speed = 1
	switch {
	case surplus < jumpSurplus:
		p.cursor = max(p.cursor, p.ideal())
	case surplus < leastSurplus:
		pacer.Speed = 1 + min(0.02-0.08*surplus, maxStretch)
	case surplus > mostSurplus:
		pacer.Speed = 1 - min(0.02*(surplus-1), maxStretch)
	}
}

// moveCursor lets the cursor follow the server. It stops when the log does, so that an outage reads no inputs without end.
func (c *uplink) moveCursor() {
	p := &c.pace
	if !p.running || !p.arrival.Known() {
		return
	}
	before := p.cursor
	readsInputs := c.Outbox != nil && c.Outbox.IsOpen()
	if p.hasCursor {
		p.step(c.Pacer)
	}
	// A cursor that has read no inputs need not wait for the server to reach it.
	if !p.hasCursor || !readsInputs && p.overshoots(c.Pacer) {
		p.lead = p.margin()
		p.frameTicks = c.Pacer.TicksPerFrame()
		p.cursor, p.hasCursor = p.ideal(), true
		before = p.cursor
		c.Pacer.Clock.Hold()
		const lossAndPhase = 2
		p.buffer = buffer{ticks: c.Pacer.TicksIn(c.link.RoundTrip()) + int64(p.margin()) + lossAndPhase - c.window()}
	}
	if readsInputs {
		limit := c.fed + max(c.reach(), c.window()) + int64(c.Pacer.Delay)
		p.cursor = min(p.cursor, max(limit, before))
	}
	if c.stage == synced && !c.interrupted {
		p.buffer.observe(p.cursor-c.fed-c.window(), c.Pacer.Now)
	}
}

// reach returns by how many ticks the round trip may need the cursor to lead the log.
func (c *uplink) reach() int64 {
	roundTrip := max(c.link.RoundTrip(), c.search.roundTrip)
	const leastTicks = 4
	ticks := c.Pacer.TicksIn(3*roundTrip+windowSlack) + int64(c.pace.margin()) + int64(c.pace.frameTicks) + leastTicks
	return min(ticks, maxReach)
}

// window returns the most ticks that this client predicts.
func (c *uplink) window() int64 {
	switch {
	case c.options.Lockstep || c.seats.Empty():
		return 0
	case c.options.Window > 0:
		return int64(c.options.Window)
	}
	return min(c.reach(), policy.MaxWindow)
}

// Delay returns by how many ticks the head follows the cursor: the game's delay, or more if the window is too short.
func (c *uplink) Delay() int { return int(max(int64(c.Pacer.Delay), c.pace.buffer.ticks)) }

// target returns the tick that the head should be on. While the server's clock stands, all that has come is run.
func (c *Client) target() int64 {
	switch {
	case !c.pace.hasCursor:
		return c.fed
	case !c.pace.running:
		return max(c.fed, c.Match.Head.Tick)
	}
	return c.pace.cursor - int64(c.Delay())
}

// bufferInterval is how long the need for delay is watched before it counts.
const bufferInterval = time.Second

// buffer is the delay that keeps the head from waiting for the log. It is the median of the last three intervals' greatest
// needs, so that one outage does not raise it.
type buffer struct {
	ticks int64

	peaks     [3]int64 // the present interval's first
	intervals int
	endsAt    time.Duration
}

func (b *buffer) observe(need int64, now time.Duration) {
	if b.intervals > 0 && now < b.endsAt {
		b.peaks[0] = max(b.peaks[0], need)
		return
	}
	if b.intervals >= len(b.peaks) {
		sorted := b.peaks
		slices.Sort(sorted[:])
		// Each change shows as a tick that is held or skipped, so one tick too many is left alone.
		if median := sorted[1]; median > b.ticks || median < b.ticks-1 {
			b.ticks = median
		}
	}
	copy(b.peaks[1:], b.peaks[:])
	b.peaks[0] = need
	b.intervals++
	b.endsAt = now + bufferInterval
}

// pull reads the inputs up to the cursor.
func (c *uplink) pull() {
	o := c.Outbox
	if o == nil || !o.IsOpen() || !c.pace.hasCursor || c.Ledger.Ended {
		return
	}
	for range min(c.pace.cursor-o.End(), maxPulls) {
		if err := o.Pull(); err != nil {
			c.Status.Fail(fmt.Errorf("session: %w", err))
			return
		}
	}
}
