package handover

import (
	"errors"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/engine/transfer"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/peer"
)

const (
	// patience is how long a giver may send nothing before another is asked.
	patience = 3 * time.Second
	// maxHops is more than any mesh has players. It ends a rumour that two players only have from each other.
	maxHops = 32
	// rumourTime is how long word of a saved game counts as fresh.
	rumourTime = 500 * time.Millisecond
	// maxChunk is more than any message of package transfer has.
	maxChunk = 4 << 20
)

// Taker downloads the saved game that another player has brought.
type Taker struct {
	Config
	source   *source // nil until a player says that it has a saved game
	rumour   rumour  // of one that has yet to reach any player that this peer hears
	deadline pacing.Deadline
	moved    int64 // bytes, from all sources
}

// rumour is the nearest word that another player waits for a saved game.
type rumour struct {
	from peer.ID
	hops uint8
	at   time.Duration // on the clock of Pacer.Awake
}

// source is the giver that is being asked.
type source struct {
	link    *link.Link
	nonce   uint64
	terms   handshake.Terms
	movedAt time.Duration // when it was chosen or last sent something new, on the clock of Pacer.Awake
	askAt   time.Duration

	seating  *Seating
	download transfer.Download
	broken   bool // it has sent nonsense
}

// Save is a saved game that has been loaded.
type Save struct {
	Seating
	From  peer.ID
	Terms handshake.Terms
}

// NewTaker returns a taker that knows of no saved game.
func NewTaker(c Config) *Taker { return &Taker{Config: c} }

// Hops is as in a hello. If it is not 0 there is a saved game, which this peer must not begin without.
func (t *Taker) Hops() uint8 {
	switch {
	case t.source != nil:
		return 1
	case t.rumour.hops > 0:
		return t.rumour.hops + 1
	}
	return 0
}

// Rumour takes the word of a player that waits for a saved game itself. This peer then waits for as long as that one does.
func (t *Taker) Rumour(from peer.ID, hops uint8) {
	nearer := t.rumour.hops == 0 || hops <= t.rumour.hops || t.Pacer.Awake-t.rumour.at >= rumourTime
	if t.source == nil && nearer && hops < maxHops {
		t.rumour = rumour{from: from, hops: hops, at: t.Pacer.Awake}
		t.deadline.Restart(0)
	}
}

// Hello takes the hello of a player whose terms differ only in that it has a saved game.
func (t *Taker) Hello(from peer.ID, h *handshake.Hello) {
	if s := t.source; s != nil {
		sameGiver := s.link.Peer == from
		restarted := sameGiver && int64(h.Nonce-s.nonce) > 0
		stalled := !sameGiver && t.Pacer.Awake-s.movedAt >= patience && !s.download.Complete()
		if !restarted && !stalled {
			return
		}
		t.Port.RenewNonce() // A giver that was asked before must begin again under new keys.
	}
	t.source = &source{link: newLink(t.Port, from, h.Nonce), nonce: h.Nonce, terms: h.Terms, movedAt: t.Pacer.Awake}
}

// Receive handles a message if it is the giver's, and reports whether it was valid.
func (t *Taker) Receive(message *peer.Message) (handled, valid bool) {
	s := t.source
	if s == nil || message.From != s.link.Peer {
		return false, false
	}
	body, ok := s.link.In.Open(message.Data)
	if !ok {
		return false, false
	}
	channel, _ := link.ChannelOf(body)
	if s.broken || packet.KindOf(message.Data) != packet.KindFragment || channel != link.BulkChannel {
		return true, false
	}
	before := s.link.Moved()
	s.broken = !s.link.ReceiveFragment(body, maxChunk, t.deliver)
	if fresh := s.link.Moved() - before; fresh > 0 {
		t.moved += fresh
		s.movedAt = t.Pacer.Awake
	}
	return true, !s.broken
}

func (t *Taker) deliver(message []byte) (valid bool) {
	s := t.source
	switch {
	case len(message) == 0 || s.download.Complete():
		return false
	case s.seating != nil:
		return message[0] == packet.BulkSnapshot && s.download.Add(message[1:])
	}
	seating, err := parseSeating(message[1:], len(t.Match.Owners))
	if message[0] != packet.BulkStart || err != nil || !sameOwners(seating.Owners, t.Match.Owners) {
		return false
	}
	s.seating = seating
	return true
}

// sameOwners reports whether each peer has as many seats in one list as in the other.
func sameOwners(a, b []peer.ID) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

var errEnded = errors.New("the saved match has ended")

// Tend asks for the saved game, and once that has come loads it and returns it. An error says that it has come, and does not load.
func (t *Taker) Tend() (*Save, error) {
	if t.Hops() == 0 {
		return nil, nil
	}
	// The others may be downloading too, and this peer's own deadline bounds the wait.
	for member := range t.Match.Others() {
		t.Excuse(member.Key.Peer)
	}
	s := t.source
	if s == nil {
		t.await(t.rumour.from, "waited for a saved game, which has not come")
		return nil, nil
	}
	s.link.SendChannels(t.Pacer.Now)
	if s.broken || !s.download.Complete() {
		t.ask()
		t.await(s.link.Peer, "resumes a saved game, and has stopped sending it")
		return nil, nil
	}
	game := t.Match.Game
	if ready := game.Preload(s.download.Value()); !ready {
		return nil, nil
	}
	save := &Save{Seating: *s.seating, From: s.link.Peer, Terms: s.terms}
	if err := game.Load(s.download.Value(), int64(s.terms.Start), s.terms.First); err != nil {
		return save, err
	}
	if t.Match.Head.Ended {
		return save, errEnded
	}
	return save, nil
}

// ask repeats the request until the download has begun.
func (t *Taker) ask() {
	s := t.source
	if t.Pacer.Now >= s.askAt && s.seating == nil {
		s.askAt = t.Pacer.Now + pacing.SlowRepeat
		s.link.SendHello(peer.Datagram, handshake.Hello{Echo: s.nonce, Fetching: true, SaveHops: 1}, t.Pacer.Now)
	}
}

// await gives up if nothing has come for too long.
func (t *Taker) await(from peer.ID, what string) {
	t.deadline.Pass(t.Pacer.AwakeStep)
	t.deadline.Credit(t.moved, transfer.MaxSize, t.slowestRate())
	if t.deadline.Passed(t.StartTimeout) {
		t.Status.Fail(status.Errorf(status.ErrUnreachable, "peer %d %s", from, what))
	}
}

// Progress returns how far the download has come.
func (t *Taker) Progress() status.Progress {
	s := t.source
	if s == nil {
		return status.Progress{Phase: status.Loading}
	}
	p := status.Progress{Phase: status.Loading, Source: s.link.Peer}
	if s.seating != nil {
		p.Received, p.Size = s.download.Progress(s.link.Bulk.Partial())
	}
	return p
}
