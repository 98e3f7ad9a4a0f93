package client

import (
	"errors"
	"time"

	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/star/commands"
	"github.com/isotick/isotick/internal/engine/star/ledger"
)

const (
	// keptSnapshots is how many confirmed ticks can be run again, for a capture.
	keptSnapshots = 4
	// catchUpSpeed is how many times as fast as the match a client that is behind may run, at 60 frames a second.
	catchUpSpeed = 16
	// maxPulls is the most ticks whose inputs are read in one Update.
	maxPulls = 1024
)

// arrival is when the log reached an offset.
type arrival struct {
	end int64
	at  time.Duration
}

// Simulate reads the inputs that are due and the log that has come, corrects the past, and runs to where the match should be.
func (c *Client) Simulate(chores bool) {
	if c.Ledger == nil {
		return
	}
	c.scan()
	c.moveCursor()
	if c.desync != nil {
		c.pull()
		c.tendDesync()
	} else {
		c.play()
	}
	if c.Failed() || c.desync != nil {
		return
	}
	if chores || c.HasLargeState() {
		c.Match.Game.Release(c.Match.Confirmed() - keptSnapshots)
	}
	if c.Match.Ended && c.Outbox != nil {
		c.Outbox.Finish()
	}
	if c.stage == promoted || c.stage == orphaned {
		c.finishLog()
	}
}

func (c *Client) play() {
	head := c.Match.Head
	target := min(c.target(), head.Tick+c.mostTicks())
	c.readLog(max(head.Tick, target))
	if c.Failed() || !c.Match.Started {
		return
	}
	if c.Outbox != nil {
		c.Outbox.Settle(c.Ledger)
	}
	c.openOutbox()
	c.pull()
	c.correct()
	c.Confirm()
	c.Pacer.ClearStall()
	c.Advance(engine.Run{Reason: engine.Live, Due: int(target - head.Tick)})
}

// mostTicks returns how many new ticks one frame may run: its own, and some to catch up. Of a frame only so much counts, or
// costly ticks would make ever longer ones.
func (c *Client) mostTicks() int64 {
	const longestFrame = time.Second
	own := c.Pacer.TicksIn(min(c.Pacer.AwakeStep, longestFrame)) + 1
	return own + catchUpSpeed*max(c.Pacer.TicksIn(time.Second/60), 1)
}

// scan counts the ticks that have come, and are past Config.WatchDelay.
func (c *Client) scan() {
	c.release()
	for !c.hasLastTick {
		entry, after, valid := c.NextEntry(c.scanned, c.released)
		if !valid {
			c.failLog("a log", errors.New("an entry is empty or too long"))
		}
		if entry == nil {
			return
		}
		kind := ledger.KindOf(entry)
		if kind.IsTick() {
			c.fed++
		}
		c.scanned, c.hasLastTick = after, kind == ledger.LastTick
	}
}

func (c *Client) release() {
	end, now := c.Stream.End(), c.Pacer.Now
	if c.Config.WatchDelay == 0 || !c.seats.Empty() || c.stage == promoted {
		c.released = end
		return
	}
	if c.arrivals.Len() == 0 && end > c.released || c.arrivals.Len() > 0 && end > c.arrivals.Back().end {
		*c.arrivals.Push() = arrival{end: end, at: now}
	}
	for c.arrivals.Len() > 0 && c.arrivals.At(0).at <= now-c.Config.WatchDelay {
		c.released = c.arrivals.PopFront().end
	}
}

// readLog applies the entries that have come, up to a tick's own. Reading no further than is run keeps the ledger, and so
// what the game is told, in step with the confirmed state.
func (c *Client) readLog(end int64) {
	for c.read < c.scanned {
		entry, after, _ := c.NextEntry(c.read, c.scanned)
		var err error
		switch {
		case !ledger.KindOf(entry).IsTick():
			err = c.readEntry(entry)
		case c.Ledger.Tick >= end:
			return
		default:
			err = c.readTick(entry)
		}
		if err != nil {
			c.failLog("a log", err)
			return
		}
		c.read, c.repeatedStale = after, true
	}
}

func (c *Client) readEntry(data []byte) error {
	entry, err := ledger.ParseEntry(data)
	if err != nil {
		return err
	}
	return c.Apply(&entry)
}

func (c *Client) readTick(entry []byte) error {
	if !c.Ledger.Begun || c.Match.Tempo.Holds(c.Ledger.Tick) {
		return errors.New("it has a tick before the start, or in a pause")
	}
	changes, check, err := c.reader.Read(c.Ledger, entry)
	if err != nil {
		return err
	}
	rows := c.Match.Game.Log()
	c.Ledger.Play(changes, rows.Next())
	rows.Commit()
	*c.checks.Push() = check
	return nil
}

// openOutbox begins to read inputs, once this client has caught up. Its first input is what asks the server to seat it.
func (c *Client) openOutbox() {
	if c.seats.Empty() || c.Outbox != nil && c.Outbox.IsOpen() || c.Ledger.Ended {
		return
	}
	upToDate := c.stage == synced && c.read >= c.acceptedAt && c.pace.follows()
	if !upToDate || !c.caughtUp() {
		return
	}
	if c.Outbox == nil {
		c.MakeOutbox(c.Match.Game, c.seats)
	}
	if c.Ledger.Plays(c.Port.Self) {
		c.Outbox.Open(c.Ledger.Tick)
	} else {
		c.Outbox.Open(max(c.pace.cursor, c.Ledger.Tick))
	}
}

// caughtUp reports whether the log is as new as it can be, and this frame will run as much of it as it should.
func (c *Client) caughtUp() bool {
	logIsFresh := c.pace.cursor-c.fed <= c.reach()
	return logIsFresh && min(c.target(), c.fed)-c.Match.Head.Tick <= c.mostTicks()
}

// correct rolls back over the ticks that were run on a wrong guess. A pause also takes back the ticks that were predicted
// past it, so that all peers stand on one tick.
func (c *Client) correct() {
	m := c.Match
	end := m.Head.Tick
	if m.Tempo.Holds(end) {
		end = m.Tempo.LastPause().Tick
	}
	if from := min(m.Game.Log().TakeWrong(), end); from < m.Head.Tick {
		c.RollBack(from, end)
	}
}

// BeginTick reports whether the next tick is within the window of the known ones. The cursor has paid for it already.
func (c *Client) BeginTick() bool {
	if c.desync != nil {
		return false
	}
	if c.Match.Head.Tick < c.Known()+c.window() {
		c.Pacer.TickShown()
		return true
	}
	if c.Outbox != nil && c.Outbox.IsOpen() {
		c.Setbacks.AddStall(c.Pacer.CountStall())
	}
	return false
}

// Known returns the first tick whose true inputs have not been read. After a desync no more are confirmed.
func (c *Client) Known() int64 {
	if c.desync != nil {
		return c.Match.Confirmed()
	}
	return c.Ledger.Tick
}

// Obey compares a tick that has been confirmed with the server's hash.
func (c *Client) Obey(tick int64, _ bool) (halts bool) {
	want := c.checks.PopFront()
	isLast := c.Ledger.Ended && tick+1 == c.Ledger.Tick
	if ledger.CheckOf(c.Match.History.Last().Chains, isLast) == want && c.Match.Ended == isLast {
		return false
	}
	c.onDesync(tick)
	return true
}

// Verified returns the first tick that is not known to have the server's hash.
func (c *Client) Verified() int64 {
	if c.desync != nil {
		return c.desync.tick
	}
	return c.Match.Confirmed()
}

// finishLog takes over, or ends the session, once the last of the log has been run.
func (c *Client) finishLog() {
	if c.released < c.Stream.End() || c.read < c.scanned || c.Match.Confirmed() < c.fed {
		return
	}
	switch {
	case c.Match.Ended:
		c.stage = orphaned
	case c.stage == promoted:
		c.takeOver()
	default:
		// Only the whole log shows which commands were never played.
		if c.Outbox != nil && c.read == c.finalEnd {
			c.Outbox.HandBackAll(commands.ErrClosed)
		}
		c.Status.Fail(c.ending)
	}
}
