package protocol

import (
	"math"
	"reflect"
	"testing"

	"github.com/isotick/isotick/internal/netcode/broadcast"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

var (
	hello = handshake.Hello{Nonce: 7, Echo: 9, Terms: handshake.Terms{Protocol: handshake.Protocol, Game: "chess", TickRate: 60}}
	stamp = Stamp{Seq: 65535, Echo: 3, HasEcho: true, held: 12}
)

// unlinked returns the whole message that has this body.
func unlinked(body []byte) []byte { return Key.Seal(append([]byte{byte(packet.KindJoin)}, body...)) }

// wantRoundTrip checks that a body reads as want, and that it does not read when it is cut short by more than its open end.
func wantRoundTrip[T any](t *testing.T, want T, body []byte, openEnd int, parse func([]byte) (T, bool)) {
	t.Helper()
	if got, ok := parse(body); !ok || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v (%v), want %+v", got, ok, want)
	}
	for size := range len(body) - openEnd {
		if _, ok := parse(body[:size]); ok {
			t.Errorf("%d of the %d bytes of a %T are taken for the whole", size, len(body), want)
		}
	}
}

func TestHandshakeReadsAsItWasWritten(t *testing.T) {
	request := Request{Hello: hello, MatchID: 5, Lineage: 11, Offset: 1 << 40, Turned: true, AnySeat: true, Claim: seats.Of(3, 1000), Token: "sesame"}
	wantRoundTrip(t, request, request.Append(nil), 0, func(b []byte) (Request, bool) { return ParseRequest(unlinked(b)) })
	welcome := Welcome{Seats: seats.Of(0, 700), Continues: true}
	answer := Answer{Hello: hello, MatchID: 5, Verdict: Closed, Successor: math.MaxUint16, End: 300, Welcome: welcome}
	wantRoundTrip(t, answer, answer.Append(nil), 0, func(b []byte) (Answer, bool) { return ParseAnswer(unlinked(b)) })
	wantRoundTrip(t, 7, AppendWithdrawal(nil, 7), 0, func(b []byte) (uint64, bool) { return ParseWithdrawal(unlinked(b)) })
}

func parseUp(body []byte) (up Up, ok bool) {
	err := up.Parse(body)
	return up, err == nil
}

func parseDown(body []byte) (Down, bool) {
	down, err := ParseDown(body)
	return down, err == nil
}

func TestDatagramsReadAsTheyWereWritten(t *testing.T) {
	up := Up{Stamp: stamp, Received: 900, HasReceived: true, Gaps: []broadcast.Range{{From: 900, End: 950}}, Ending: true, Inputs: []byte("in")}
	wantRoundTrip(t, up, append(up.Append(nil), up.Inputs...), len(up.Inputs), parseUp)
	down := Down{Stamp: stamp, Running: true, Arrival: -4, LossLevel: MaxLossLevel, Ack: []byte{0, 9}, Farewell: true, Piece: Piece{500, []byte("log")}}
	wantRoundTrip(t, down, down.Append(nil), len(down.Data), parseDown)
}

func TestLargestDownFitsInADatagram(t *testing.T) {
	const largestAck = 64
	down := Down{Stamp: stamp, Running: true, Arrival: wire.MaxTick, Ack: make([]byte, largestAck), Piece: Piece{maxOffset, make([]byte, MaxPiece)}}
	if size := len(down.Append(nil)) + packet.Overhead; size > peer.MaxDatagram {
		t.Errorf("it takes %d bytes", size)
	}
}

func TestNumbersThatCouldOverflowAreRefused(t *testing.T) {
	for _, up := range []Up{
		{HasReceived: true, Received: maxOffset + 1},
		{Gaps: []broadcast.Range{{From: 5, End: 4}}},
		{Gaps: make([]broadcast.Range, MaxGaps+1)},
	} {
		if _, ok := parseUp(up.Append(nil)); ok {
			t.Errorf("%+v is taken", up)
		}
	}
	for _, down := range []Down{{Running: true, Arrival: math.MinInt64}, {Piece: Piece{Offset: -1}}} {
		if _, ok := parseDown(down.Append(nil)); ok {
			t.Errorf("%+v is taken", down)
		}
	}
}

func TestAnswerInAnotherProtocolReadsAsAnotherGame(t *testing.T) {
	answer := Answer{Hello: handshake.Hello{Terms: handshake.Terms{Protocol: handshake.Protocol + 1}}, Verdict: Accepted}
	if got, ok := ParseAnswer(unlinked(answer.Append(nil))); !ok || got.Verdict != OtherGame || got.Hello.Terms.Protocol != handshake.Protocol+1 {
		t.Errorf("it reads as %+v (%v)", got, ok)
	}
}
