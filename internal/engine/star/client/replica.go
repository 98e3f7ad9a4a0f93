package client

import (
	"bytes"
	"errors"
	"time"

	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/pause"
	"github.com/isotick/isotick/internal/engine/star/commands"
	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/mirror"
	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
)

// Stage is what a replica plays on, once it knows its match.
type Stage struct {
	Scene  *scene.Scene
	Player commands.Player
}

// OpenStage makes the stage for the match that the server plays.
type OpenStage func(terms handshake.Terms, matchID uint64, options []byte) (Stage, error)

// Replica is the [engine.Topology] of a client that gets a filtered state. It has no timeline, so the engine runs no tick for
// it: its scene predicts and draws.
type Replica struct {
	uplink
	Stage
	open OpenStage

	rate  int
	speed int
	// pieces is the core that is arriving reliably.
	pieces []byte
	// loaded says that the server has been told, on the present link, that this peer can play.
	loaded bool
	// owesAck says that a packet has been stored since the last datagram.
	owesAck    bool
	drawnToEnd bool

	ack []byte // scratch
}

const (
	// maxCore is more than any core takes, since no encoding of a state is longer than the kernel's limit.
	maxCore = 2 * kernel.MaxStateSize
	// keptInputs is the most ticks of held inputs that are kept while no core comes.
	keptInputs = 1024
)

// NewReplica returns a replica that has yet to hear of its match.
func NewReplica(e *engine.Engine, o Options, open OpenStage) *Replica {
	c := &Replica{open: open, speed: pause.Normal}
	c.uplink = newUplink(e, o, c)
	return c
}

// offer says that the replica has been in the match, so that a successor keeps its seat present.
func (c *Replica) offer(request *protocol.Request) {
	request.Replica = true
	if c.Ledger != nil {
		request.Lineage = c.Lineage
	}
}

func (c *Replica) takePlace(welcome protocol.Welcome) {
	c.Port.SetTerms(c.Port.Terms.Public())
	switch {
	case welcome.Seats.Len() > 1 || welcome.Continues:
		c.failLog("a welcome", errors.New("it is not for a replica"))
	case c.opened:
		c.sayOpened(0)
	}
}

func (c *Replica) hasEnding() bool { return c.Match.Ended }

func (c *Replica) inherit() bool { return false }

func (c *Replica) loseLink() {
	c.pieces, c.loaded = nil, false
	if c.Scene != nil {
		c.Scene.Unlink()
	}
}

func (c *Replica) seat() int {
	for seat := range c.seats.All() {
		return seat
	}
	return layout.Nobody
}

func (c *Replica) onControl(message []byte) (valid bool) {
	r := wire.NewReader(message)
	switch kind := r.Byte(); {
	case kind == protocol.ControlOptions && c.stage == loading:
		c.onOptions(r.Rest())
	case kind == protocol.ControlRoster && c.stage == loading && c.opened:
		c.onRoster(&r)
	case kind == protocol.ControlEntries && c.stage == synced:
		return c.onEntries(&r)
	case kind == protocol.ControlTempo && c.stage == synced:
		return c.onTempo(&r)
	default:
		return false
	}
	return true
}

func (c *Replica) onOptions(options []byte) {
	if c.opened {
		return
	}
	var err error
	c.Stage, err = c.open(c.Port.Terms, c.Config.MatchID, bytes.Clone(options))
	if err != nil {
		c.refuseMatch(err)
		return
	}
	c.opened = true
	c.sayOpened(0)
}

func (c *Replica) onRoster(r *wire.Reader) {
	rate := r.Count(kernel.MaxTickRate)
	roster := ledger.Read(r, c.Player, int(c.Port.Terms.Seats))
	if err := r.Finish(); err != nil {
		c.failLog("a roster", err)
		return
	}
	if c.Ledger != nil && c.Ledger.Server != roster.Server {
		c.Status.Notify(status.Notice{Kind: status.ServerChanged, Tick: roster.Tick, Peer: roster.Server})
	}
	c.Adopt(roster)
	c.rate, c.fed = max(rate, 1), roster.Tick
	c.Scene.Link(c.seat())
	c.setTempo(roster.Tick, false, pause.Normal)
	c.becomeSynced()
	c.sayLoaded()
}

// sayLoaded lets the server seat this peer, once it has the roster and the Paged fields. A peer whose server has been replaced
// goes on with the fields that it has, since its seat is present and cannot wait.
func (c *Replica) sayLoaded() {
	if c.loaded || c.stage != synced {
		return
	}
	goesOn := c.Scene.Downloaded() && c.seats.Within(c.Ledger.Present)
	if goesOn || !c.Scene.Downloading() {
		c.loaded = true
		c.link.Records.Post([]byte{protocol.ControlSynced})
	}
}

func (c *Replica) onEntries(r *wire.Reader) (valid bool) {
	valid = true
	for valid && r.Len() > 0 {
		valid = c.onEntry(r)
	}
	return valid
}

func (c *Replica) onEntry(r *wire.Reader) (valid bool) {
	tick := r.Tick()
	entry, err := ledger.ParseEntry(r.Bytes(r.Len()))
	if err != nil || !entry.Kind.IsPublic() {
		return false
	}
	c.Ledger.Tick = tick
	return c.Apply(&entry) == nil
}

func (c *Replica) onTempo(r *wire.Reader) (valid bool) {
	tick, paused, speed := r.Tick(), r.Count(1) == 1, r.Count(pause.MaxSpeed)
	if r.Finish() != nil || speed < pause.MinSpeed {
		return false
	}
	c.setTempo(tick, paused, speed)
	return true
}

func (c *Replica) setTempo(tick int64, paused bool, speed int) {
	notice := status.Notice{Tick: tick, Peer: c.Server()}
	if paused != c.Pacer.Paused {
		c.Pacer.Paused, notice.Kind = paused, status.Unpaused
		if paused {
			notice.Kind = status.Paused
		}
		c.Status.Notify(notice)
	}
	if speed != c.speed {
		c.speed = speed
		notice.Kind, notice.Speed = status.SpeedChanged, c.Speed()
		c.Status.Notify(notice)
	}
	c.Pacer.Clock.SetRate(float64(c.Port.Terms.TickRate) * c.Speed())
	c.Scene.SetPace(c.Pacer.Clock.Period(), c.rate)
}

// Speed returns the server's speed, as a multiple of the tick rate.
func (c *Replica) Speed() float64 { return float64(c.speed) / pause.Normal }

func (c *Replica) take(piece protocol.Piece) (valid bool) {
	if c.stage != synced || len(piece.Data) == 0 {
		return true
	}
	p, err := c.Scene.Receive(piece.Data, false)
	if p != nil && p.Sequence == c.Scene.Ack().Newest {
		c.Scene.Ack().ArrivedAt = uint16(c.Pacer.Now.Milliseconds())
	}
	return c.onPacket(p) && err == nil
}

func (c *Replica) onBulk(message []byte) (valid bool) {
	r := wire.NewReader(message)
	kind := r.Byte()
	if kind == packet.BulkPages {
		return c.onPages(r.Rest())
	}
	if c.stage != synced || kind != packet.BulkCore && kind != packet.BulkCoreEnd {
		return false
	}
	if len(c.pieces)+r.Len() > maxCore {
		c.failLog("a core", errors.New("it is larger than a state can be"))
		return false
	}
	c.pieces = append(c.pieces, r.Rest()...)
	if kind == packet.BulkCore {
		return true
	}
	p, err := c.Scene.Receive(c.pieces, true)
	c.pieces = nil
	if err != nil {
		c.failLog("a core", err) // The server would wait for its ack for ever.
	}
	return c.onPacket(p) && err == nil
}

// onPages takes a message of the download, which may overtake the roster.
func (c *Replica) onPages(message []byte) (valid bool) {
	if !c.opened || c.Failed() {
		return false
	}
	if err := c.Scene.Download(message); err != nil {
		c.failLog("a download", err)
		return false
	}
	c.sayLoaded()
	return true
}

// onPacket follows a packet that the scene has applied, if there is one.
func (c *Replica) onPacket(p *mirror.Packet) (valid bool) {
	if p == nil {
		return true
	}
	c.owesAck = true
	c.Pacer.RanAt = c.Pacer.Now
	c.noteFed(p.Tick)
	if !p.HasCore {
		return true
	}
	if !c.Match.Started {
		c.Match.Started = true
		c.Status.Notify(status.Notice{Kind: status.Started, Tick: p.Tick})
	}
	if p.Final {
		c.Match.Ended, c.Ledger.Ended, c.hasLastTick = true, true, true
	}
	return c.seats.Empty() || c.Ledger.Tallies[c.seat()].ReadNews(p.Preamble) == nil
}

// roundsOfSilence is how many rounds may pass after a packet before the lack of another says anything about the link.
const roundsOfSilence = 2

// noteFed lets the inputs go on past a tick that the server has reached, until its next packets are due.
func (c *Replica) noteFed(tick int64) {
	round := time.Second / time.Duration(c.rate)
	c.fed = max(c.fed, tick+c.Pacer.TicksIn(roundsOfSilence*round))
}

// awaitsCore reports whether the present link has brought the roster, and no state yet.
func (c *Replica) awaitsCore() bool { return c.stage == synced && !c.Scene.Linked() }

// PassTime lets the frame go by on the drawing clock too.
func (c *Replica) PassTime() {
	c.uplink.PassTime()
	if c.Scene != nil && c.pace.running {
		c.Scene.Pass(c.Pacer.Elapsed)
	}
}

// Simulate reads the inputs that are due, and draws the frame.
func (c *Replica) Simulate(chores bool) {
	if c.Ledger == nil {
		return
	}
	if c.awaitsCore() && c.pace.arrival.Known() {
		c.noteFed(int64(c.pace.arrival.Tick())) // It must play before it is sent anything.
	}
	c.moveCursor()
	c.tendOutbox(chores)
	frame := scene.Frame{Elapsed: c.Pacer.Elapsed, Running: c.pace.running, Alpha: c.Alpha(), Present: c.Ledger.Present}
	if c.pace.running && c.pace.hasCursor {
		frame.Target = c.pace.cursor
	}
	if c.Outbox != nil {
		frame.Inputs = c.Outbox
	}
	c.Scene.Draw(&frame)
	switch {
	case c.Match.Ended:
		c.drawnToEnd = c.Scene.Finish()
	case c.stage == orphaned:
		c.Status.Fail(c.ending)
	}
}

func (c *Replica) tendOutbox(chores bool) {
	opens := !c.seats.Empty() && c.stage == synced && c.loaded && c.pace.follows() && !c.Ledger.Ended
	if opens && c.Outbox == nil {
		c.MakeOutbox(c.Player, c.seats)
	}
	if c.Outbox == nil {
		return
	}
	if opens && !c.Outbox.IsOpen() {
		c.Outbox.Open(c.pace.cursor)
	}
	c.Outbox.Settle(c.Ledger)
	c.pull()
	if c.Match.Ended {
		c.Outbox.Finish()
	}
	if chores {
		c.TrimInputs(max(c.Scene.CoreTick(), c.Outbox.End()-keptInputs))
	}
}

// Send sends the inputs and the ack.
func (c *Replica) Send(bool) {
	var up protocol.Up
	if c.stage == synced {
		if ack := c.Scene.Ack(); ack.Newest > 0 || ack.Downloads > 0 {
			c.ack = ack.Append(c.ack[:0])
			up.Stored = c.ack
		}
		if !c.seats.Empty() {
			up.Received = c.Ledger.Tallies[c.seat()].Expired
		}
	}
	c.send(&up, c.owesAck)
	c.owesAck = false
}

// Done reports whether the end of the match has been drawn, and the server knows that this peer has it or has gone.
func (c *Replica) Done() bool { return c.drawnToEnd && c.uplink.Done() }

// Progress returns how far this peer has come into the match.
func (c *Replica) Progress() status.Progress {
	progress := status.Progress{Source: c.Server(), Phase: status.Playing}
	switch {
	case c.linked() && c.opened && c.Scene.Downloading():
		progress.Phase = status.Loading
		progress.Received, progress.Size = c.Scene.DownloadProgress()
	case c.stage == seeking || c.Ledger != nil && !c.Ledger.Begun:
		progress.Phase = status.Connecting
	case c.stage == loading || c.awaitsCore() || !c.Match.Started:
		progress.Phase, progress.Received = status.Loading, len(c.pieces)
	case c.seats.Empty():
		progress.Phase = status.Watching
	}
	return progress
}

// Alpha returns how much of the newest predicted tick has passed.
func (c *Replica) Alpha() float64 { return c.Pacer.Clock.Alpha() }

// Delay returns 0: a replica predicts all of the round trip.
func (c *Replica) Delay() int { return 0 }

// Trim does nothing. The engine calls it, and the rest of these, only for a timeline.
func (c *Replica) Trim() {}

// BeginTick reports false.
func (c *Replica) BeginTick() bool { return false }

// Known returns 0.
func (c *Replica) Known() int64 { return 0 }

// Obey reports false.
func (c *Replica) Obey(int64, bool) bool { return false }

// Verified returns 0.
func (c *Replica) Verified() int64 { return 0 }
