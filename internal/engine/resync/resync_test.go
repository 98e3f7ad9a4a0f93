package resync_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/resync"
	"github.com/isotick/isotick/internal/engine/topology"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/matchtest"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

// player is one peer's Resync. It stands in for the engine and for the topology.
type player struct {
	*matchtest.Node
	resync  *resync.Resync
	peers   []topology.Peer
	capture *capture.Contents
	dead    bool
	relays  bool
}

func (p *player) Peers() []topology.Peer { return slices.Clone(p.peers) }

func (p *player) Needed() bool { return p.relays }

func (p *player) peer(id peer.ID) *topology.Peer {
	return &p.peers[slices.IndexFunc(p.peers, func(other topology.Peer) bool { return other.Link.Peer == id })]
}

func (p *player) frame(now time.Time) {
	p.Pacer.BeginFrame(now)
	for m, ok := p.Port.Transport.Receive(); ok; m, ok = p.Port.Transport.Receive() {
		p.receive(m)
	}
	p.resync.Tend()
	if p.resync.Active() {
		p.capture = p.resync.Step()
	}
	for _, other := range p.peers {
		other.Link.SendChannels(p.Pacer.Now)
	}
}

func (p *player) receive(m peer.Message) {
	from := p.peer(m.From)
	body, _ := from.Link.In.Open(m.Data)
	if packet.KindOf(m.Data) == packet.KindAck {
		from.Link.ReceiveAck(body, p.Pacer.Now)
		return
	}
	from.Link.ReceiveFragment(body, p.resync.MessageLimit(), func(message []byte) bool { return p.resync.Receive(from.Member, message) })
}

// table is three players that have the records of 100 ticks, in a match that survives one desync.
type table struct {
	net             *netsim.Network
	one, two, three *player
}

func newTable(t *testing.T) *table {
	net := netsim.New(1, netsim.Link{Latency: 20 * time.Millisecond})
	seat := func(id peer.ID) *player {
		p := &player{Node: matchtest.NewNode(t, net.Endpoint(id), 1, 2, 3).Start()}
		p.Port.Terms.Repairs = 1
		p.Fill(100)
		for member := range p.Match.Others() {
			l := p.Port.Link(member.Key.Peer)
			l.SetKeys(p.Port.MatchKey, p.Port.Nonce, member.Admission.Nonce)
			p.peers = append(p.peers, topology.Peer{Member: member, Link: l})
		}
		p.resync = resync.New(resync.Config{Network: p, Match: p.Match, Pacer: p.Pacer, Port: p.Port, Status: p.Status, Timeout: 5 * time.Second, CatchUp: p.Run})
		return p
	}
	return &table{net: net, one: seat(1), two: seat(2), three: seat(3)}
}

func (tb *table) all() []*player { return []*player{tb.one, tb.two, tb.three} }

func (tb *table) playTo(tick int64) {
	for _, p := range tb.all() {
		p.Run(tick)
	}
}

func (tb *table) run(span time.Duration) {
	for range span / matchtest.Frame {
		tb.net.Advance(matchtest.Frame)
		for _, p := range tb.all() {
			if !p.dead {
				p.frame(tb.net.Now())
			}
		}
	}
}

func sideOf(c *capture.Contents, id peer.ID) *capture.Side {
	return &c.Sides[slices.IndexFunc(c.Sides, func(s capture.Side) bool { return s.Peer == id })]
}

func TestOnePlayersReportGivesEveryoneTheBadTickAndAllStates(t *testing.T) {
	tb := newTable(t)
	tb.one.WrongOn = 42
	tb.playTo(50)
	tb.two.resync.Open(30, 49)
	tb.run(time.Second)
	for _, p := range tb.all() {
		c := p.capture
		if c == nil {
			t.Fatalf("peer %d has no capture", p.Port.Self)
		}
		if c.Tick != 42 || c.Last != 42 || len(c.Lacks) > 0 {
			t.Errorf("peer %d has ticks %d to %d, and lacks %q", p.Port.Self, c.Tick, c.Last, c.Lacks)
		}
		wrong, right := sideOf(c, 1).State, sideOf(c, 2).State
		if bytes.Equal(wrong, right) || !bytes.Equal(right, sideOf(c, 3).State) {
			t.Errorf("peer %d has other states than the players had", p.Port.Self)
		}
	}
}

func TestEveryoneRepairsFromTheMajorityUntilTheRepairsAreUsedUp(t *testing.T) {
	tb := newTable(t)
	tb.one.WrongOn = 42
	tb.playTo(50)
	tb.one.resync.Open(30, 49)
	tb.run(time.Second)
	for _, p := range tb.all() {
		source, survives := p.resync.DecideRepair(p.capture)
		if !survives || source.Peer != 2 || p.Match.Epoch != 1 {
			t.Errorf("peer %d: survives %v, from %+v, in epoch %d", p.Port.Self, survives, source, p.Match.Epoch)
		}
		if _, survives := p.resync.DecideRepair(p.capture); survives {
			t.Errorf("peer %d repairs a second time", p.Port.Self)
		}
	}
}

func TestPlayerThatIsBehindCatchesUpToHaveASay(t *testing.T) {
	tb := newTable(t)
	tb.one.WrongOn = 42
	tb.one.Run(50)
	tb.two.Run(50)
	tb.three.Run(20)
	tb.one.resync.Open(30, 49)
	tb.run(time.Second)
	if len(sideOf(tb.one.capture, 3).State) == 0 {
		t.Errorf("the capture lacks %q", tb.one.capture.Lacks)
	}
}

func TestSilentPlayerIsAwaitedUntilItIsSuspectedAndTheCaptureSaysSo(t *testing.T) {
	tb := newTable(t)
	tb.one.WrongOn = 42
	tb.playTo(50)
	tb.three.dead = true
	tb.one.resync.Open(30, 49)
	tb.run(4 * time.Second)
	if tb.one.capture != nil {
		t.Fatal("peer 1 did not wait for peer 3")
	}
	for id, want := range map[peer.ID]bool{2: false, 3: true} {
		if awaited, _ := tb.one.resync.Awaits(*tb.one.peer(id)); awaited != want {
			t.Fatalf("peer 1 awaits peer %d: %v", id, awaited)
		}
	}
	tb.one.peer(3).Member.Reason = membership.Silent
	tb.two.peer(3).Member.Reason = membership.Silent
	tb.run(time.Second)
	if lacks := strings.Join(tb.one.capture.Lacks, "\n"); !strings.Contains(lacks, "peer 3 timed out") {
		t.Errorf("the capture lacks %q", lacks)
	}
}

func TestBystanderIsNotAwaited(t *testing.T) {
	tb := newTable(t)
	tb.one.WrongOn = 42
	tb.playTo(50)
	tb.three.dead = true
	tb.one.peer(3).Bystander = true
	tb.two.peer(3).Bystander = true
	tb.one.resync.Open(30, 49)
	tb.run(time.Second)
	if tb.one.capture == nil || !tb.one.peer(3).Member.Trusted() {
		t.Error("peer 1 waits for the bystander, or suspects it")
	}
}

func TestReportForTheNextResyncWaitsForIt(t *testing.T) {
	tb := newTable(t)
	tb.one.WrongOn = 42
	tb.playTo(50)
	tb.one.resync.Open(30, 49)
	tb.run(time.Second)

	// Peer 2 finishes first, and finds the next desync at once.
	tb.two.resync.DecideRepair(tb.two.capture)
	tb.two.resync.Open(45, 49)
	first := tb.three.capture
	tb.one.dead, tb.three.dead = true, true
	tb.run(time.Second / 2)
	for m, ok := tb.three.Port.Transport.Receive(); ok; m, ok = tb.three.Port.Transport.Receive() {
		tb.three.receive(m)
	}
	tb.three.resync.DecideRepair(first)
	tb.three.resync.Tend()
	if !tb.three.resync.Active() {
		t.Error("peer 3 has lost the report")
	}
}

func TestNonsenseIsRefused(t *testing.T) {
	tb := newTable(t)
	from := tb.one.peer(2).Member
	for _, message := range [][]byte{{packet.BulkBatch}, {packet.BulkHashes}, {packet.BulkState, 0, 1, 2, 3}} {
		if tb.one.resync.Receive(from, message) {
			t.Errorf("%v was taken", message)
		}
	}
	tb.one.resync.Tend()
	if tb.one.resync.Active() {
		t.Error("nonsense has opened a resync")
	}
}
