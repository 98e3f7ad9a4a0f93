package client

import (
	"bytes"
	"encoding/binary"
	"errors"
	"time"

	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/engine/transfer"
)

// longestLead is how far the inputs that were read may lie past a snapshot before their ticks are given up, and read again.
const longestLead = 2 * time.Second

// download is a snapshot that is arriving.
type download struct {
	transfer.Download
	start *protocol.Start
	later transfer.Backlog
}

func (c *Client) takePlace(welcome protocol.Welcome) {
	switch {
	case welcome.Continues:
		c.becomeSynced()
	case c.opened:
		c.sayOpened(0)
	}
}

// open makes the game of the match that the server plays, unless this client has it already.
func (c *Client) open(options []byte) {
	if c.opened {
		return
	}
	options = bytes.Clone(options)
	game, first, err := c.options.Open(c.Port.Terms, c.Config.MatchID, options)
	if err != nil {
		c.refuseMatch(err)
		return
	}
	c.opened = true
	c.options.AsServer.MatchOptions = options
	c.Attach(game, first)
	game.Log().Guess = c.guess
	c.sayOpened(first)
}

func (c *uplink) sayOpened(first uint64) {
	c.link.Records.Post(binary.LittleEndian.AppendUint64([]byte{protocol.ControlOpened}, first))
}

func (c *uplink) becomeSynced() {
	c.stage, c.Lineage = synced, c.offered
	if c.Outbox != nil {
		c.Outbox.Settle(c.Ledger)
		c.Outbox.Resend()
	}
}

func (c *Client) onStart(body []byte) (valid bool) {
	start, err := protocol.ParseStart(body, c.Match.Game, int(c.Port.Terms.Seats))
	if err != nil {
		c.failLog("a start", err)
		return false
	}
	c.download = nil
	if start.HasSnapshot {
		c.download = &download{start: &start}
	} else {
		c.load(&start, nil)
	}
	return true
}

func (c *Client) onChunk(body []byte) (valid bool) {
	d := c.download
	if d == nil {
		return false
	}
	valid = d.Add(body)
	if !valid {
		c.failLog("a snapshot", errors.New("a chunk of it does not unpack"))
	}
	if !valid || !d.Complete() {
		return valid
	}
	c.preload()
	return true
}

// decoding reports whether a snapshot has all come, and is not loaded yet.
func (c *Client) decoding() bool { return c.download != nil && c.download.Complete() }

// preload does one frame's share of loading the snapshot.
func (c *Client) preload() {
	if ready := c.Match.Game.Preload(c.download.Value()); ready {
		c.finishLoad()
	}
}

// finishLoad loads the snapshot, and takes the messages that have waited for that.
func (c *Client) finishLoad() {
	d := c.download
	c.download = nil
	c.load(d.start, d.Value())
	for _, message := range d.later.Messages {
		c.onBulk(message)
	}
}

var errFirstState = errors.New("it is not of this peer's first state")

// load replaces the match with the server's, as that stood at a Start.
func (c *Client) load(start *protocol.Start, snapshot []byte) {
	m := c.Match
	tick := start.Ledger.Tick
	repaired := c.giveUpTicks()
	if c.Failed() {
		return
	}
	var err error
	switch {
	case start.HasSnapshot:
		err = m.Game.Load(snapshot, tick, start.Point.Hash)
	case m.Head.Tick != tick || m.History.Last() != start.Point:
		err = errFirstState
	}
	if err != nil {
		c.failLog("a snapshot", err)
		return
	}
	m.History.Reset(tick, start.Point)
	m.Tempo, m.Ended, m.Fed = start.Tempo, m.Head.Ended, tick
	c.ApplySpeed()
	// The game has seen some of the coming ticks, if this peer was further on. Their callbacks and events are not repeated.
	if m.Started {
		m.FirstAnnounced = max(m.FirstAnnounced, c.Obeyed)
	}
	c.Obeyed = tick
	m.Game.Reopen(max(tick, m.FirstAnnounced))
	c.restartLog(start)
	c.becomeSynced()
	c.link.Records.Post([]byte{protocol.ControlSynced})
	if c.Ledger.Begun {
		c.Begin(false)
	}
	if repaired >= 0 {
		c.Status.Notify(status.Notice{Kind: status.Repaired, Tick: repaired, Peer: c.link.Peer})
	}
}

// giveUpTicks ends the replay, and the capture if there is one, before this peer skips to a snapshot. It returns the tick on
// which this peer's own history went wrong, or -1 if it was only behind.
func (c *Client) giveUpTicks() (wrongOn int64) {
	switch {
	case c.desync != nil:
		wrongOn = c.desync.tick
		c.abandonRepair()
	case c.Match.Started && c.Lineage != c.offered:
		wrongOn = max(c.Match.Confirmed()-1, 0)
		c.Recording.End()
	default:
		wrongOn = -1
	}
	c.Recording.Skipped()
	return wrongOn
}

func (c *Client) restartLog(start *protocol.Start) {
	if c.Ledger != nil && c.Ledger.Server != start.Ledger.Server {
		c.Status.Notify(status.Notice{Kind: status.ServerChanged, Tick: start.Ledger.Tick, Peer: start.Ledger.Server})
	}
	c.Adopt(start.Ledger)
	tick := c.Ledger.Tick
	c.Match.Game.Log().Reset(tick)
	c.Stream.Reset(start.Offset)
	c.read, c.scanned, c.released = start.Offset, start.Offset, start.Offset
	c.fed, c.hasLastTick = tick, c.Ledger.Ended
	c.arrivals.Truncate(0)
	c.checks.Truncate(0)
	c.repeatedStale = true
	if c.Outbox != nil && c.Outbox.End() > tick+c.reach()+c.Pacer.TicksIn(longestLead) {
		c.Outbox.Rewind(tick)
		c.pace.hasCursor = false
	}
}
