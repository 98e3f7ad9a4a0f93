package hosted_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

// forger changes what one peer sends to another, and seals it again, so that the receiver believes it.
//
// Its script is a series of edits of four bytes each: how many messages to let pass, how to change the next, where, and with
// which value.
type forger struct {
	from, to peer.ID
	script   []byte
	key      packet.Key // of the link, once an answer has shown it
	passed   int
}

const editSize = 4

// forgedPeer is the client whose link is tampered with.
const forgedPeer peer.ID = 2

func (f *forger) filter(from, to peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
	if answer, ok := protocol.ParseAnswer(data); ok && to == forgedPeer {
		f.key = protocol.Key.Link(answer.Hello.Nonce, answer.Hello.Echo)
		if f.from == forgedPeer {
			f.key = protocol.Key.Link(answer.Hello.Echo, answer.Hello.Nonce)
		}
	}
	if from != f.from || to != f.to || len(f.script) < editSize {
		return netsim.Deliver
	}
	f.passed++
	if f.passed > int(f.script[0]) {
		f.edit(data)
		f.script, f.passed = f.script[editSize:], 0
	}
	return netsim.Deliver
}

func (f *forger) edit(data []byte) {
	key := f.key
	if _, unlinked := protocol.Key.Open(data); unlinked {
		key = protocol.Key
	}
	message := data[:len(data)-packet.Overhead+1]
	at, value := int(f.script[2])%len(message), f.script[3]
	switch f.script[1] % 4 {
	case 0:
		message[at] = value
	case 1:
		message[at] ^= 1 << (value % 8)
	case 2:
		message[len(message)-1-at] = value % 16
	default:
		copy(message[at:], binary.AppendUvarint(nil, 1<<(value%64)))
	}
	key.Seal(message)
}

// forgedMatch plays a short match that has every kind of message, with one direction of one link forged.
func forgedMatch(t *testing.T, from, to peer.ID, script, extra []byte) (server, victim *machine) {
	v := newVenue(t, 1, oneWay(10*time.Millisecond, 0), 1, peer.None, peer.None)
	v.Game = newGame(100)
	v.Game.TickRate, v.Config.Timeout = 30, time.Second
	f := &forger{from: from, to: to, script: script}
	v.Net.Filter(f.filter)
	server = v.serve(hosted.ServerOptions{Sparse: len(script)%2 == 1})
	honest := v.join(1, hosted.Options{})
	server.Frame, honest.Frame, honest.Shoot = time.Second/30, time.Second/30, every(5, 3)
	// A joiner that comes after two seconds needs a snapshot.
	v.Run(time.Duration(len(script)%3) * 1100 * time.Millisecond)
	victim = v.join(forgedPeer, hosted.Options{}, claim(1, 2), errOn(func(t kernel.Tick) bool { return t == 85 }), func(s *setup) { s.Record = io.Discard })
	victim.Frame, victim.Shoot = time.Second/30, func(t kernel.Tick) (int, bool) { return int(t%3) * 600, t%7 == 0 }
	v.Run(400 * time.Millisecond)
	_ = victim.Send(session.Everyone, []byte("hello")) // Its session may have ended.
	server.Pause()
	testkit.OK(t, errors.Join(server.SetSpeed(1.5), server.Send(session.Everyone, []byte("hello")), server.SetSuccessors(1)))
	v.Run(100 * time.Millisecond)
	server.Unpause()
	for _, key := range []packet.Key{f.key, protocol.Key} {
		_ = v.Net.Endpoint(from).Send(to, peer.Reliable, key.Seal(bytes.Clone(extra))) // It may be too large.
	}
	v.until(10*time.Second, "the match is over", allDone(server, honest))
	// The forger's commands may be in any order, so only the ticks are compared.
	testkit.OK(t, errors.Join(server.Err, honest.Err, v.verifyForward(server.Played), verifyTicks(server.Played, honest.Played)))
	return server, victim
}

func addForgeries(f *testing.F) {
	count := 20
	if testkit.Soak() {
		count = 1500
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range count {
		script, extra := make([]byte, editSize+random.IntN(24)), make([]byte, 1+random.IntN(12))
		for i := range script {
			script[i] = byte(random.IntN(256))
			if i%editSize == 0 {
				script[i] >>= 2 + random.IntN(6)
			}
		}
		for i := range extra {
			extra[i] = byte(random.IntN(int(packet.KindWithdraw) + 1))
		}
		f.Add(script, extra)
	}
}

func FuzzWhatAServerReceives(f *testing.F) {
	addForgeries(f)
	f.Fuzz(func(t *testing.T, script, extra []byte) {
		server, _ := forgedMatch(t, forgedPeer, serverID, script, extra)
		if stats := serverStats(server); stats.LostTicks > 0 {
			t.Errorf("the server has %v", stats)
		}
	})
}

func FuzzWhatAClientReceives(f *testing.F) {
	addForgeries(f)
	f.Fuzz(func(t *testing.T, script, extra []byte) {
		_, victim := forgedMatch(t, serverID, forgedPeer, script, extra)
		if _, panicked := errors.AsType[*session.PanicError](victim.Err); panicked {
			t.Fatal(victim.Err)
		}
		_, _ = victim.Progress(), victim.Stats()
		_ = victim.Close() // Its replay may end early.
	})
}

func TestForgedMatchIsSoundWithNoForgery(t *testing.T) {
	server, victim := forgedMatch(t, serverID, forgedPeer, nil, nil)
	if victim.Err != nil || len(victim.Captures) != 1 || len(victim.Mail) != 1 || victim.Hash() != server.Hash() {
		t.Errorf("the client has %d captures, the mail %v and the error %v", len(victim.Captures), victim.Mail, victim.Err)
	}
}
