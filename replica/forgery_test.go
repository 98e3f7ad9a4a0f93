package replica_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replica"
)

const victimID peer.ID = 2

// forger changes what the server sends to the victim, and seals it again, so that the victim believes it.
//
// Its script is a series of edits of four bytes each: which message is next, how to change it, where, and with which value.
type forger struct {
	script []byte
	key    packet.Key // of the link, once an answer has shown it
	passed int
}

func (f *forger) filter(from, to peer.ID, lane peer.Lane, data []byte) netsim.Verdict {
	const editSize = 4
	if from != serverID || to != victimID || len(f.script) < editSize {
		return netsim.Deliver
	}
	if answer, ok := protocol.ParseAnswer(data); ok {
		f.key = protocol.Key.Link(answer.Hello.Nonce, answer.Hello.Echo)
	}
	// Datagrams are so many that an edit says which lanes it counts. The others carry rosters, entries, the tempo and pieces.
	if wantsDatagram := f.script[0]%2 == 0; wantsDatagram != (lane == peer.Datagram) {
		return netsim.Deliver
	}
	f.passed++
	if f.passed > int(f.script[0])/2%8 {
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

// forgedMatch plays a short match that has every kind of message, and returns the client whose link was tampered with. The harness
// checks that its changes alternate.
func forgedMatch(t *testing.T, script []byte) (victim *client, err error) {
	m := newMatch(t, 3, oneWay(10*time.Millisecond, 0)).withGround(40)
	m.config.Timeout, m.config.Owners = time.Second, []peer.ID{1, victimID, peer.None}
	m.config.Admit = func(peer.ID, []kernel.Seat) bool { return true }
	m.script, m.see = turmoil{calmAt: 1000, mostThings: 10, largeBlob: 3000}.run, seeByManner
	m.net.Filter((&forger{script: script}).filter)
	m.serve()
	m.join(1, replica.Options{})
	victim = m.join(victimID, replica.Options{})
	victim.stuck = true // Its errors do not fail the test, so it is updated here.
	victim.play = func(t kernel.Tick) input { return input{X: 1, Fire: t%9 == 0} }
	var told strings.Builder
	m.afterFrame = func() {
		err = victim.Update(m.net.Now())
		victim.note(t)
		_, _ = fmt.Fprint(&told, victim.Notices(), victim.Progress(), victim.Waiting(), victim.Owners(), victim.LocalSeats())
	}
	m.run(500 * time.Millisecond)
	m.join(3, replica.Options{AnySeat: true})
	m.server.Pause()
	testkit.OK(t, m.server.SetSpeed(1.5))
	testkit.OK(t, m.server.SetSuccessors(standbyID))
	m.run(100 * time.Millisecond)
	m.server.Unpause()
	m.run(time.Second)
	m.order(func(_ *world, f *kernel.Frame[input]) { f.End() })
	m.run(time.Second)
	_, _ = fmt.Fprint(&told, victim.Stats())
	return victim, err
}

func FuzzWhatAClientReceives(f *testing.F) {
	addScripts(f, 24, 16)
	f.Fuzz(func(t *testing.T, script []byte) {
		victim, _ := forgedMatch(t, script)
		testkit.OK(t, victim.Close())
	})
}

func TestAForgedMatchIsSoundWithNoForgery(t *testing.T) {
	victim, err := forgedMatch(t, nil)
	if stats := victim.Stats(); err != nil || !victim.Done() || stats.SplitCores == 0 || victim.Speed() != 1.5 || len(victim.Successors()) != 1 {
		t.Errorf("the client has the error %v, and %v", err, stats)
	}
}
