package hosted_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/netcode/broadcast"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// rogue is a modified client. It runs no game, keeps its link alive, and otherwise does what a test tells it to.
type rogue struct {
	v      *venue
	server *machine
	port   *link.Port
	link   *link.Link // nil until the server has accepted it
	born   time.Time
	// loaded says that it has told the server so. Unless it is deaf, it reports the log as received up to an offset.
	loaded, deaf bool
	received     int64
	// streams holds, by channel, how many bytes pour has sent.
	streams [3]uint64
}

// newRogue lets a rogue take a free seat, and returns once it gets the log.
func newRogue(v *venue, server *machine, id peer.ID) *rogue {
	v.T.Helper()
	r := &rogue{v: v, server: server, born: v.Net.Now()}
	r.port = link.NewPort(v.Net.Endpoint(id), id, 0, handshake.Terms{Protocol: handshake.Protocol}, 0)
	r.port.Nonce = 1
	server.After = r.keepAlive
	v.until(2*time.Second, "the rogue has loaded", func() bool { return r.loaded })
	v.Run(200 * time.Millisecond)
	return r
}

func (r *rogue) now() time.Duration { return r.v.Net.Now().Sub(r.born) }

func (r *rogue) keepAlive() {
	for m, ok := r.port.Transport.Receive(); ok; m, ok = r.port.Transport.Receive() {
		r.receive(m.Data)
	}
	if r.link == nil {
		r.ask()
		return
	}
	r.sendUp(protocol.Up{HasReceived: !r.deaf, Received: r.received})
	r.link.SendChannels(r.now())
}

func (r *rogue) ask() {
	request := protocol.Request{Hello: handshake.Hello{Nonce: r.port.Nonce, Terms: r.port.Terms}, CanPlay: true, AnySeat: true}
	_ = r.port.Transport.Send(serverID, peer.Datagram, protocol.Key.Seal(request.Append(r.port.Begin(packet.KindJoin))))
}

func (r *rogue) receive(message []byte) {
	if answer, ok := protocol.ParseAnswer(message); ok {
		r.onAnswer(answer)
		return
	}
	if r.link == nil {
		return
	}
	body, ok := r.link.In.Open(message)
	switch kind := packet.KindOf(message); {
	case !ok:
	case kind == packet.KindDown:
		down := testkit.Must(protocol.ParseDown(body))
		down.Note(r.link, r.now(), true)
		r.received = max(r.received, down.Offset)
	case kind == packet.KindFragment:
		channel, _ := link.ChannelOf(body)
		r.link.ReceiveFragment(body, peer.MaxMessage, func(m []byte) bool {
			if channel == link.BulkChannel && m[0] == packet.BulkPiece && !r.loaded {
				r.loaded = true
				r.control(protocol.ControlSynced)
			}
			return true
		})
	}
}

// onAnswer learns the game's terms from the first refusal.
func (r *rogue) onAnswer(answer protocol.Answer) {
	switch {
	case answer.Hello.Echo != r.port.Nonce || r.link != nil:
	case answer.Verdict == protocol.OtherGame:
		r.port.SetTerms(answer.Hello.Terms.OfGame())
		r.port.RenewNonce()
	case answer.Verdict == protocol.Accepted:
		r.link = r.port.Link(serverID)
		r.link.SetKeys(protocol.Key, r.port.Nonce, answer.Hello.Nonce)
		r.streams, r.loaded = [3]uint64{}, false
		r.control(binary.LittleEndian.AppendUint64([]byte{protocol.ControlOpened}, 0)...)
	}
}

func (r *rogue) sendUp(up protocol.Up) {
	up.Stamp = protocol.NewStamp(r.link, r.now())
	r.link.Send(peer.Datagram, append(up.Append(r.port.Begin(packet.KindUp)), up.Inputs...))
}

// pour sends so many copies of a message on a reliable channel at once, whatever the server has acknowledged.
func (r *rogue) pour(channel link.ChannelID, message []byte, copies int) {
	for data := range slices.Chunk(bytes.Repeat(wire.AppendBytes(nil, message), copies), 16<<10) {
		fragment := binary.AppendUvarint(append(r.port.Begin(packet.KindFragment), byte(channel), 0), r.streams[channel])
		if sent := r.link.Send(peer.Reliable, append(fragment, data...)); sent {
			r.streams[channel] += uint64(len(data))
		}
	}
}

func (r *rogue) control(message ...byte) { r.pour(link.RecordsChannel, message, 1) }

// inputsUpTo returns a message of package commands that has no held input, and these commands from a number on.
func inputsUpTo(end kernel.Tick, number int, commands ...input) []byte {
	b := append(binary.AppendUvarint(nil, uint64(end)), 0)
	for i, c := range commands {
		b = binary.AppendUvarint(append(b, 0), uint64(number+i))
		b = binary.AppendUvarint(b, uint64(end))
		c.Shot = uint64(number + i + 1)
		b = wire.AppendBytes(b, encodeInput(c))
	}
	return b
}

func encodeInput(in input) []byte { return testkit.Must(schema.For[input]()).Append(nil, &in) }

// sitDown gives the zero input for one tick soon, which makes the server seat the rogue.
func (r *rogue) sitDown() {
	held := append(binary.AppendUvarint(nil, uint64(r.server.Tick()+5)), 1, 1)
	idle := encodeInput(input{})
	r.sendUp(protocol.Up{Inputs: append(binary.AppendUvarint(held, uint64(len(idle))), make([]byte, (len(idle)+7)/8)...)})
	r.v.until(time.Second, "the rogue is seated", func() bool { return len(r.server.Told(session.PeerJoined)) > 0 })
}

// mischiefs holds what a rogue may do on each frame.
var mischiefs = map[string]func(r *rogue, frame int){
	"gives no input": func(*rogue, int) {},
	"floods with datagrams": func(r *rogue, _ int) {
		for range 400 {
			r.sendUp(protocol.Up{Inputs: inputsUpTo(r.server.Tick(), 0)})
		}
	},
	"gives inputs for the far future": func(r *rogue, frame int) {
		r.sendUp(protocol.Up{Inputs: inputsUpTo(wire.MaxTick, frame, input{Cargo: make([]byte, 900)})})
	},
	"gives more commands than play": func(r *rogue, frame int) {
		r.sendUp(protocol.Up{Inputs: inputsUpTo(r.server.Tick(), min(50*frame, 500+frame), slices.Repeat([]input{{}}, 50)...)})
	},
	"keeps its control channel full": func(r *rogue, frame int) {
		message := slices.Concat([]byte{protocol.ControlInputs}, inputsUpTo(0, 1000, input{Cargo: make([]byte, 100)}))
		// The server reads about 980 of these in an Update, so it never comes to their end.
		r.pour(link.RecordsChannel, message, 980+1000*max(1-frame, 0))
	},
	"keeps its messages coming": func(r *rogue, _ int) {
		r.pour(link.ChatChannel, protocol.AppendChatHeader(make([]byte, 0, 1000), peer.None)[:1000], 20)
	},
	"asks for the whole log": func(r *rogue, frame int) {
		r.deaf = true
		for i := range int64(50) {
			r.sendUp(protocol.Up{Gaps: []broadcast.Range{{From: 0, End: 1 << 40}, {From: i, End: i + 1}, {From: int64(frame), End: 2000}}})
		}
	},
	"reports a desync on every tick": func(r *rogue, _ int) {
		r.control(binary.AppendUvarint([]byte{protocol.ControlDesync}, uint64(r.server.Tick()-1))...)
		r.control(protocol.ControlSynced)
	},
	"begins session after session": func(r *rogue, frame int) {
		if frame%20 == 0 {
			r.link = nil
			r.port.RenewNonce()
		}
	},
}

func TestRogueChangesNoTicksTimeAndCostsLittle(t *testing.T) {
	const seconds = 4
	for name, mischief := range mischiefs {
		t.Run(name, func(t *testing.T) {
			v := newVenue(t, 1, oneWay(10*time.Millisecond, 0), 1, peer.None)
			v.Config.Match.Options = []byte("16")
			server, honest := v.underWay(hosted.ServerOptions{JoinBytes: 100 << 10})
			r := newRogue(v, server, 9)
			r.sitDown()
			honest[0].Shoot = every(1, 100)
			firstTick, heap, traffic := server.Tick(), testkit.LiveHeap(), v.Net.Traffic(serverID, 9)
			frame := 0
			server.After = func() {
				if server.Tick() != firstTick+kernel.Tick(frame)+1 {
					t.Fatalf("on frame %d the server has played %d ticks", frame, server.Tick()-firstTick)
				}
				if r.link != nil {
					mischief(r, frame)
				}
				r.keepAlive()
				frame++
			}
			v.Run(seconds * time.Second)
			testkit.OK(t, errors.Join(server.Err, honest[0].Err, verifyTicks(server.Played, honest[0].Played)))
			if stats := server.Stats(); stats.Peers[0].Replaced > 0 || honest[0].Stats().Stalls > 0 || stats.Server.Reloads > seconds {
				t.Errorf("the honest client has %v, and the server %v", honest[0].Stats(), stats)
			}
			grown, sent := testkit.LiveHeap()-heap, v.Net.Traffic(serverID, 9).Bytes-traffic.Bytes
			// The rogue may have JoinBytes, and 64 KiB a second of its own.
			if grown > 6<<20 || sent > (seconds+1)*(164<<10) {
				t.Errorf("the heap has grown by %d KiB, and the rogue was sent %d KiB", grown>>10, sent>>10)
			}
		})
	}
}

func TestServerKeepsToTheBudgetOfAClientThatDoesNot(t *testing.T) {
	v := newVenue(t, 2, usualLink, peer.None)
	v.Config.Budget, v.Config.MaxInput = 1000, 500
	server := v.serve(hosted.ServerOptions{})
	r := newRogue(v, server, 9)
	r.sitDown()
	for number := range 100 {
		r.sendUp(protocol.Up{Inputs: inputsUpTo(server.Tick(), number, input{Cargo: make([]byte, 100)})})
	}
	v.Run(3 * time.Second)
	if stats := serverStats(server); stats.Commands < 20 || stats.Commands > 25 || stats.Commands+stats.Expired != 100 {
		t.Errorf("of 100 commands of 100 bytes, with two seconds of budget, the server has %v", stats)
	}
}

func TestJoinerThatNeverPlaysLosesItsSeat(t *testing.T) {
	v := newVenue(t, 3, usualLink, peer.None)
	v.Config.StartTimeout = 2 * time.Second
	server := v.serve(hosted.ServerOptions{})
	newRogue(v, server, 9)
	v.wantEnd(v.join(1, hosted.Options{AnySeat: true}), time.Second, session.ErrRemoved, "no free seat")
	v.Run(3 * time.Second)
	next := v.join(2, hosted.Options{AnySeat: true})
	v.until(time.Second, "the next stranger plays", next.playing)
}

func TestClientThatTakesNoMessagesIsDroppedAndTheOthersGetTheirs(t *testing.T) {
	v := newVenue(t, 4, usualLink, 1, 2, peer.None)
	server, clients := v.underWay(hosted.ServerOptions{})
	r := newRogue(v, server, 9)
	r.sitDown()
	r.link.Chat.HoldAcks = true
	for range 14 {
		testkit.OK(t, clients[0].Send(session.Everyone, make([]byte, session.MaxMessage)))
		testkit.OK(t, clients[1].Send(session.Everyone, make([]byte, session.MaxMessage)))
	}
	v.until(15*time.Second, "all have come", func() bool { return len(clients[0].Mail) == 14 && len(clients[1].Mail) == 14 })
	if dropped := wantOne(t, server, session.PeerDropped); dropped.Peer != 9 {
		t.Errorf("the server was told %v", dropped)
	}
}
