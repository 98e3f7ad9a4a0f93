package replica_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/netcode/broadcast"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/roster"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

const (
	rogueID peer.ID = 9
	// honestAim is in every input of the honest client, and so in the log.
	honestAim = 0x7a1e7a1e5a1e5a1e
)

// rogue is a modified client. It runs no game, keeps its link alive, and otherwise does what a test tells it to. It fails the
// test if it is sent anything that is not for a replica.
type rogue struct {
	m       *match
	port    *link.Port
	link    *link.Link // nil until the server has accepted it
	request protocol.Request
	born    time.Time
	// lineage is that of the server's log, which any client can work out.
	lineage protocol.Lineage
	// newest is the number of the newest snapshot that has come, and cores how many have come in pieces.
	newest, cores int64
}

// newRogue starts a match with an honest client and a free seat, for which the rogue asks.
func newRogue(t testing.TB, change func(m *match)) *rogue {
	m := newMatch(t, 2, oneWay(10*time.Millisecond, 0)).withGround(300)
	m.config.Owners[1] = peer.None
	m.config.Admit = func(peer.ID, []kernel.Seat) bool { return true }
	change(m)
	m.start()
	m.clients[0].play = func(t kernel.Tick) input { return input{Aim: fixed.Vec2{X: fixed.Q32(t%2) * honestAim}} }
	r := &rogue{m: m, born: m.net.Now(), request: protocol.Request{Replica: true, CanPlay: true, AnySeat: true}}
	r.port = link.NewPort(m.net.Endpoint(rogueID), rogueID, 0, handshake.Terms{Protocol: handshake.Protocol}, 0)
	r.port.Nonce = 1
	m.afterFrame = r.keepAlive
	m.until("the rogue is accepted", func() bool { return r.link != nil })
	return r
}

func (r *rogue) now() time.Duration { return r.m.net.Now().Sub(r.born) }

func (r *rogue) keepAlive() {
	for m, ok := r.port.Transport.Receive(); ok; m, ok = r.port.Transport.Receive() {
		r.searchForSecrets(m.Data)
		r.receive(m.Data)
	}
	if r.link == nil {
		r.request.Hello = handshake.Hello{Nonce: r.port.Nonce, Terms: r.port.Terms}
		testkit.OK(r.m.t, r.port.Transport.Send(serverID, peer.Datagram, protocol.Key.Seal(r.request.Append(r.port.Begin(packet.KindJoin)))))
		return
	}
	r.sendUp(protocol.Up{})
	r.link.SendChannels(r.now())
}

func (r *rogue) searchForSecrets(message []byte) {
	for name, secret := range map[string]uint64{"the seed": secretSeed, "a secret field": r.m.server.State().Key, "an input": honestAim} {
		if bytes.Contains(message, binary.LittleEndian.AppendUint64(nil, secret)) || bytes.Contains(message, binary.AppendUvarint(nil, secret)) {
			r.m.t.Fatalf("the rogue is sent %s", name)
		}
	}
}

func (r *rogue) receive(message []byte) {
	if answer, ok := protocol.ParseAnswer(message); ok {
		r.onAnswer(answer)
		return
	}
	kind := packet.KindOf(message)
	if kind != packet.KindDown && kind != packet.KindFragment && kind != packet.KindAck {
		r.m.t.Fatalf("the rogue is sent a message of kind %d", kind)
	}
	if r.link == nil {
		return
	}
	switch body, ok := r.link.In.Open(message); {
	case !ok:
	case kind == packet.KindDown:
		r.onDown(testkit.Must(protocol.ParseDown(body)))
	case kind == packet.KindAck:
		r.link.ReceiveAck(body, r.now())
	default:
		channel, _ := link.ChannelOf(body)
		r.link.ReceiveFragment(body, peer.MaxMessage, func(m []byte) bool {
			r.onMessage(channel, m)
			return true
		})
	}
}

// onAnswer learns the game's terms from the first refusal.
func (r *rogue) onAnswer(answer protocol.Answer) {
	if terms := answer.Hello.Terms; terms.Seed != 0 || terms.First != 0 || answer.End != 0 || answer.Continues {
		r.m.t.Fatalf("the rogue is answered %+v", answer)
	}
	r.lineage = protocol.LineageOf(serverID, answer.Hello.Nonce)
	switch {
	case answer.Hello.Echo != r.port.Nonce || r.link != nil:
	case answer.Verdict == protocol.OtherGame:
		r.port.SetTerms(answer.Hello.Terms.OfGame())
		r.port.RenewNonce()
	case answer.Verdict == protocol.Accepted:
		r.link, r.newest, r.cores = r.port.Link(serverID), 0, 0
		r.link.SetKeys(protocol.Key, r.port.Nonce, answer.Hello.Nonce)
	}
}

func (r *rogue) onDown(down protocol.Down) {
	down.Note(r.link, r.now(), true)
	if len(down.Data) == 0 {
		return
	}
	reader := delta.NewReader(down.Data)
	header := delta.ReadHeader(&reader)
	if down.Offset != 0 || header.Sequence != r.newest+1 {
		r.m.t.Fatalf("after snapshot %d the rogue is sent %+v", r.newest, down)
	}
	r.newest++
}

func (r *rogue) onMessage(channel link.ChannelID, m []byte) {
	allowed := true
	switch {
	case channel == link.BulkChannel && m[0] == packet.BulkCoreEnd:
		r.cores++
	case channel == link.BulkChannel:
		allowed = m[0] == packet.BulkCore || m[0] == packet.BulkPages
	case channel == link.RecordsChannel && m[0] == protocol.ControlEntries:
		_, size := binary.Uvarint(m[1:])
		allowed = !ledger.KindOf(m[1+size:]).IsTick()
	}
	if !allowed {
		r.m.t.Fatalf("the rogue is sent %x on channel %d", m, channel)
	}
}

func (r *rogue) sendUp(up protocol.Up) {
	up.Stamp = protocol.NewStamp(r.link, r.now())
	r.link.Send(peer.Datagram, append(up.Append(r.port.Begin(packet.KindUp)), up.Inputs...))
}

func (r *rogue) acknowledge(ack delta.Ack) { r.sendUp(protocol.Up{Stored: ack.Append(nil)}) }

func (r *rogue) sayOpened(first uint64) {
	r.link.Records.Post(binary.LittleEndian.AppendUint64([]byte{protocol.ControlOpened}, first))
}

func (r *rogue) saySynced() { r.link.Records.Post([]byte{protocol.ControlSynced}) }

// hold gives an input for one tick soon, which makes the server seat the rogue.
func (r *rogue) hold(in input) {
	encoded := testkit.Must(schema.For[input]()).Append(nil, &in)
	message := append(binary.AppendUvarint(nil, uint64(r.m.server.Tick()+3)), 1, 1)
	r.sendUp(protocol.Up{Inputs: ledger.AppendDelta(message, &roster.Format{Size: len(encoded)}, make([]byte, len(encoded)), encoded)})
}

func (r *rogue) sitDown() {
	r.sayOpened(0)
	r.saySynced()
	r.hold(input{})
	r.m.until("the rogue is sent the state", func() bool { return r.newest > 0 })
}

// mischiefs holds what a rogue with a link may do. Each takes two bytes of a script.
var mischiefs = []func(r *rogue, a, b byte){
	func(r *rogue, a, _ byte) { r.sayOpened(uint64(a%2) * r.m.server.Hash()) },
	func(r *rogue, _, _ byte) { r.saySynced() },
	func(r *rogue, a, _ byte) {
		r.link.Records.Post(binary.AppendUvarint([]byte{protocol.ControlDesync}, uint64(r.m.server.Tick())-uint64(a%8)))
	},
	func(r *rogue, a, b byte) { r.link.Records.Post([]byte{a % 10, b}) },
	func(r *rogue, a, b byte) { r.link.Bulk.Post([]byte{a, b}) },
	func(r *rogue, a, b byte) { r.hold(input{X: int8(a), Lag: kernel.Lag(a)<<8 | kernel.Lag(b)}) },
	func(r *rogue, _, _ byte) { r.acknowledge(delta.Ack{Newest: r.newest, Downloads: r.cores}) },
	func(r *rogue, a, b byte) {
		r.acknowledge(delta.Ack{Newest: r.newest + int64(a%16) - 8, Missing: uint64(b), Downloads: wire.MaxTick >> (a % 64), ArrivedAt: uint16(b) << 8})
	},
	func(r *rogue, a, b byte) {
		gaps := []broadcast.Range{{From: int64(a), End: int64(a) + 1<<(b%40)}}
		r.sendUp(protocol.Up{Gaps: gaps, HasReceived: true, Received: int64(b), Ending: a%2 == 0})
	},
	func(r *rogue, a, b byte) { r.sendUp(protocol.Up{Stored: []byte{a}, Inputs: []byte{b}}) },
}

// askAgain begins another session, perhaps as one that wants the log or claims to have some of it.
func (r *rogue) askAgain(flags, offset byte) {
	r.link = nil
	r.port.RenewNonce()
	r.request = protocol.Request{Replica: flags&3 != 0, CanPlay: flags&12 != 0, AnySeat: flags&16 != 0, Turned: flags&32 != 0}
	if flags&64 != 0 {
		r.request.Lineage, r.request.Offset = r.lineage, int64(offset)
	}
}

// follow plays a script, each step of which is what to do, its two arguments, and how many frames to wait.
func (r *rogue) follow(script []byte) {
	const stepSize, mostSteps = 4, 40
	for step := range min(len(script)/stepSize, mostSteps) {
		kind, a, b, wait := int(script[step*stepSize])%(len(mischiefs)+1), script[step*stepSize+1], script[step*stepSize+2], script[step*stepSize+3]
		if kind == len(mischiefs) || r.link == nil {
			r.askAgain(a, b)
			wait += 16
		} else {
			mischiefs[kind](r, a, b)
		}
		r.m.run(time.Duration(wait%32) * frame)
	}
}

func addScripts(f *testing.F, count, length int) {
	random := rand.New(rand.NewPCG(1, 2))
	for range testkit.SeedCount(uint64(count), 50*uint64(count)) {
		script := make([]byte, length+random.IntN(length))
		for i := range script {
			script[i] = byte(random.IntN(256))
		}
		f.Add(script)
	}
}

// FuzzWhatAReplicaSends checks that a rogue gets no secret, makes the server encode no state, and does not disturb the others.
func FuzzWhatAReplicaSends(f *testing.F) {
	// The link explains a view that is about a third of a second old.
	const mostLag = 24 * kernel.LagPerTick
	addScripts(f, 16, 60)
	f.Fuzz(func(t *testing.T, script []byte) {
		r := newRogue(t, func(m *match) {
			m.script = func(w *world, f *kernel.Frame[input]) {
				if lag := f.Inputs[1].Lag; lag > mostLag {
					t.Errorf("the rogue's view is rewound by %d", lag)
				}
				dig(w, f)
				if f.Tick%40 == 0 {
					w.Board = bytes.Repeat([]byte{byte(f.Tick)}, len(script)%2*2000)
				}
			}
		})
		if len(script)%3 != 0 {
			r.sitDown()
		}
		m := r.m
		late := m.server.Stats().Peers[0].Replaced
		r.follow(script)
		if stats := m.server.Stats(); stats.Server.Reloads > 0 || stats.Peers[0].Replaced > late || m.clients[0].RefusedSnapshots() > 0 {
			t.Errorf("the server has %v", stats)
		}
		testkit.OK(t, m.server.Close())
		m.net.Advance(time.Second)
		r.keepAlive()
	})
}

func TestAClientThatClaimsCoresAndTakesNoneCostsBoundedMemory(t *testing.T) {
	r := newRogue(t, func(m *match) {
		m.config.Timeout, m.rules.Bytes = -1, 1<<20
		m.script = func(w *world, f *kernel.Frame[input]) {
			w.Board = bytes.Repeat([]byte{byte(f.Tick)}, 20_000*int(min(f.Tick/90, 1)))
		}
	})
	r.sitDown()
	r.link.Bulk.HoldAcks = true
	r.m.clients[0].stuck = true
	before := testkit.LiveHeap()
	for range 20 * time.Second / frame {
		r.acknowledge(delta.Ack{Newest: r.newest, Downloads: wire.MaxTick})
		r.m.step()
	}
	if grown := testkit.LiveHeap() - before; grown > 4<<20 {
		t.Errorf("the heap has grown by %d KiB", grown>>10)
	}
	testkit.OK(t, r.m.server.Close())
}
