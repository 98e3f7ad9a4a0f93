package packet_test

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/isotick/isotick/internal/netcode/packet"
)

func TestOnlyAWholeMessageOpensAndOnlyUnderItsKey(t *testing.T) {
	match := packet.MatchKey(7)
	key := match.Link(1, 2)
	data := key.Seal(append([]byte{byte(packet.KindVote)}, "body"...))
	if body, ok := key.Open(data); !ok || string(body) != "body" || len(data) != len(body)+packet.Overhead {
		t.Fatalf("Open = %q, %v", body, ok)
	}
	if packet.KindOf(data) != packet.KindVote || packet.KindOf(nil) != 0 {
		t.Error("KindOf is wrong")
	}
	for i, other := range []packet.Key{match, match.Link(2, 1), match.Link(1, 3), match.Link(3, 2), packet.MatchKey(8).Link(1, 2)} {
		if _, ok := other.Open(data); ok {
			t.Errorf("wrong key %d opens it", i)
		}
	}
	for bit := range 8 * len(data) {
		damaged := bytes.Clone(data)
		damaged[bit/8] ^= 1 << (bit % 8)
		_, flipped := key.Open(damaged)
		if _, cut := key.Open(data[:bit/8]); flipped || cut {
			t.Errorf("bit %d: opens when flipped: %v; when cut: %v", bit, flipped, cut)
		}
	}
}

func syncAt(ack int64) packet.Sync {
	return packet.Sync{
		Seq: 65535, Ack: ack, From: ack + 1, End: ack + 300, Confirmed: ack, Chains: 0xdeadbeef, Ask: true, HasTiming: true,
		Timing: packet.Timing{HasEcho: true, Echo: 513, Held: 999, Position: 16*ack + 3, HasLead: true, Lead: -70, Delay: 2, Load: 9},
		Span:   []byte("span"),
	}
}

func encode(p packet.Sync) []byte { return append(p.AppendHead(nil), p.Span...) }

func TestSyncRoundTripsAcrossTheWrapOfAck(t *testing.T) {
	var got packet.Sync // reused: nothing of one packet may show in the next
	for _, ack := range []int64{0, 65530, 65535, 65536, 1<<32 - 1, 1 << 39} {
		for i, unacked := range []int64{0, 1, 10, 2048} {
			want := syncAt(ack)
			if i%2 == 1 {
				want.Ask, want.Bye = false, true
				want.HasTiming, want.Timing = false, packet.Timing{}
			}
			data := encode(want)
			if err := got.Parse(data[0], data[1:], ack+unacked); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %+v, %v\nwant %+v", got, err, want)
			}
			if packet.KindOf(data) != packet.KindSync {
				t.Fatal("it is not of KindSync")
			}
			for n := 1; n < len(data)-len(want.Span); n++ {
				if new(packet.Sync).Parse(data[0], data[1:n], ack) == nil {
					t.Fatalf("the first %d bytes parse", n)
				}
			}
		}
	}
}

func TestImpossibleTicksAreRefused(t *testing.T) {
	for name, spoil := range map[string]func(*packet.Sync){
		"Ack of the unsent":  func(p *packet.Sync) { p.Ack = 101 },
		"negative Ack":       func(p *packet.Sync) { p.Ack = -1 },
		"negative From":      func(p *packet.Sync) { p.From = -1 },
		"negative Confirmed": func(p *packet.Sync) { p.Confirmed = -1 },
		"From after End":     func(p *packet.Sync) { p.From = p.End + 1 },
		"distant End":        func(p *packet.Sync) { p.End = 1 << 50 },
		"distant Position":   func(p *packet.Sync) { p.Timing.Position = 1 << 50 },
	} {
		p := syncAt(100)
		spoil(&p)
		if data := encode(p); p.Parse(data[0], data[1:], 100) == nil {
			t.Errorf("%s parses", name)
		}
	}
}

func TestRecordsRoundTrip(t *testing.T) {
	want := packet.Records{Peer: 300, Start: 200, From: 1 << 33, End: 1<<33 + 500, Span: []byte("span")}
	head := want.AppendHead(nil)
	if got, err := packet.ParseRecords(append(head, want.Span...)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for n := range head {
		if _, err := packet.ParseRecords(head[:n]); err == nil {
			t.Errorf("the first %d bytes parse", n)
		}
	}
}

func FuzzParse(f *testing.F) {
	data := encode(syncAt(70000))
	f.Add(data[0], data[1:], uint32(70003))
	f.Fuzz(func(t *testing.T, first byte, body []byte, sent uint32) {
		if m, err := packet.ParseRecords(body); err == nil && (m.From < 0 || m.End < m.From) {
			t.Fatalf("accepted %+v", m)
		}
		var p, again packet.Sync
		if p.Parse(first, body, int64(sent)) != nil {
			return
		}
		if p.Ack > int64(sent) || p.From > p.End || min(p.Ack, p.From, p.Confirmed) < 0 {
			t.Fatalf("accepted %+v", p)
		}
		data := encode(p)
		if err := again.Parse(data[0], data[1:], int64(sent)); err != nil || !reflect.DeepEqual(p, again) {
			t.Fatalf("%+v became %+v, %v", p, again, err)
		}
	})
}
