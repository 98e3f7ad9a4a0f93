package session_test

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

// garble plays a match with a drop in it, in which peer 2's messages are altered and sealed again. Such a peer can end
// the match, but it may cause no panic and no hang.
func garble(t *testing.T, alter func(message []byte) []byte) {
	a := arena.NewTally(t, 1, plain, near, 1, 2, 3)
	a.Config.Timeout = 500 * ms
	two, three := a.JoinAll()[1], a.Peers[2]
	a.Reach(5, time.Second)
	var sent [][]byte
	a.Net.Filter(func(from, to peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
		if from == 2 && to == 1 && packet.KindOf(data) != packet.KindHello {
			sent = append(sent, bytes.Clone(data[:max(len(data)-4, 0)]))
		}
		return netsim.Deliver
	})
	two.After = func() {
		for _, message := range sent {
			message = alter(message)
			if message != nil {
				_ = a.Net.Endpoint(2).Send(1, peer.Reliable, two.Seal(1, message))
			}
		}
		sent = nil
	}
	a.Run(200 * ms)
	three.Stopped = true
	a.Run(time.Second)
	if p := a.Peers[0]; p.Tick() > 100 || p.Confirmed() > p.Tick() {
		t.Errorf("tick %d, confirmed %d", p.Tick(), p.Confirmed())
	}
}

func TestSealedNonsenseCausesNoPanic(t *testing.T) {
	t.Parallel()
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 0))
		garble(t, func(m []byte) []byte { return mutate(r, m) })
	}
}

// mutate alters one message in six, and returns nil for the others.
func mutate(r *rand.Rand, m []byte) []byte {
	at := r.IntN(len(m))
	switch r.IntN(30) {
	case 0:
		return m[:at]
	case 1:
		m[at] = byte(r.Uint32())
	case 2:
		m[at] += byte(r.IntN(9) - 4)
	case 3:
		m[0] = byte(r.IntN(16))
	case 4:
		return append(append(m[:at:at], 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x3f)[:at+1+r.IntN(7)], m[at:]...)
	default:
		return nil
	}
	return m
}

func TestAbsurdTicksAreCountedAndDropped(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	one, two := a.Join(1), a.Join(2)
	a.Reach(50, 2*time.Second)
	messages := [][]byte{
		(&packet.Sync{Ack: 50, From: 50, End: 50, Confirmed: 900}).AppendHead(nil),
		(&packet.Sync{Ack: 50, From: 50, End: 30_000, Confirmed: 50}).AppendHead(nil),
		(&packet.Sync{Ack: 50, From: 0, End: 1 << 40, Confirmed: 50}).AppendHead(nil),
		{0x7f},
	}
	for _, m := range messages {
		_ = a.Net.Endpoint(2).Send(1, peer.Reliable, two.Seal(1, m))
	}
	absurdRecords := []packet.Records{{Peer: 2, From: 50, End: 1 << 40}, {Peer: 1, From: 50, End: 70}}
	for _, records := range absurdRecords {
		two.LinkTo(1).Records.Post(records.AppendHead(nil))
		a.Run(100 * ms)
	}
	a.Reach(1000, 17*time.Second)
	if n, want := one.Stats().Rejected, len(messages)+len(absurdRecords); n != int64(want) {
		t.Errorf("%d of %d messages were rejected", n, want)
	}
	a.CheckWhole()
}

func FuzzMessage(f *testing.F) {
	for kind := range byte(16) {
		f.Add(kind, []byte{kind, 2, 0, 0, 9, 3, 0, 1, 2})
	}
	f.Fuzz(func(t *testing.T, after byte, message []byte) {
		garble(t, func([]byte) []byte {
			after--
			if after != 255 {
				return nil
			}
			return bytes.Clone(message)
		})
	})
}

func TestSealedNonsenseInOrdersAndChannelsIsRejected(t *testing.T) {
	inBothModes(t, 30, near, 2, func(t *testing.T, a *field) {
		r := rand.New(rand.NewPCG(a.Config.Match.Seed, 0))
		one, two := a.Join(1), a.Join(2)
		a.Reach(5, time.Second)
		junk := func(first byte) []byte {
			b := []byte{first}
			for range r.IntN(8) {
				b = append(b, []byte{0, 1, 2, 0x7f, 0xff, byte(r.Uint32())}[r.IntN(6)])
			}
			return b
		}
		two.After = func() {
			kind := []packet.Kind{packet.KindUnpause, packet.KindFragment, packet.KindAck}[r.IntN(3)]
			_ = a.Net.Endpoint(2).Send(1, peer.Reliable, two.Seal(1, junk(byte(kind))))
			_ = one.Send(2, nil)
			two.Order(junk(byte(r.IntN(3))))
		}
		a.Run(time.Second)
		two.After, one.After = nil, one.Unpause
		a.Reach(one.Tick()+20, 10*time.Second)
		if one.Stats().Rejected == 0 {
			t.Error("nothing was rejected")
		}
		a.Check(one)
	})
}
