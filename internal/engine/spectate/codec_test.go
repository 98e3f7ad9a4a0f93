package spectate

import (
	"reflect"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/verify"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

// roundTrip checks that data reads as want, and that no beginning of it shorter than least is taken.
func roundTrip[M any](t *testing.T, want M, data []byte, least int, parse func([]byte) (M, error)) {
	t.Helper()
	if got, err := parse(data); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	for n := range least {
		if _, err := parse(data[:n]); err == nil {
			t.Errorf("%d bytes of %+v were taken", n, want)
		}
	}
}

func TestMessagesReadAsWrittenAndNotWhenCutShort(t *testing.T) {
	parts := []Part{
		{Key: membership.Key{Peer: 1, Start: 9}, Admission: match.Admission{Since: 4, Seats: seats.Of(1, 2), Nonce: 7, Window: 8}, Data: []byte{1}},
		{Key: membership.Key{Peer: 300}, Reason: membership.Left, Dropped: true, End: 12, Data: []byte{2, 3}},
	}
	q := Request{Nonce: 1, Echo: 2, Subscription: 3, HasState: true, Tick: 400, Chains: 5, Seats: seats.Of(63), Window: 7, Ready: true}
	roundTrip(t, q, q.Append(nil), len(q.Append(nil)), ParseRequest)
	f := Refusal{SeatsTaken, []peer.ID{4, 500}}
	roundTrip(t, f, f.Append(nil), len(f.Append(nil)), ParseRefusal)
	b := Batch{From: 10, End: 20, Epoch: 1, Chains: 2, UnpausedBy: 300, Last: true, Upstream: []peer.ID{3}, Parts: parts}
	roundTrip(t, b, b.Append(nil), len(b.Append(nil)), ParseBatch)
	s := Start{Tick: 10, Point: hashchain.Point{Hash: 1}, Owners: []peer.ID{1, 0}, Banned: []peer.ID{2}, Unplayed: seats.Of(1, 700), Tempo: []byte{3}, Parts: parts}
	roundTrip(t, s, s.Append(nil), len(s.Append(nil)), ParseStart)

	for name, p := range map[string]Part{
		"plays before its admission": {Admission: match.Admission{Since: 1, Seats: seats.Of(0)}},
		"dropped before its start":   {Key: membership.Key{Start: 2}, Reason: membership.Left, Dropped: true, End: 1},
		"fresh in another's seat":    {Admission: match.Admission{Seats: seats.Of(0), Fresh: seats.Of(1)}},
		"dropped for no reason":      {Dropped: true},
		"an unknown reason":          {Reason: 60},
	} {
		if _, err := ParseBatch((&Batch{Parts: []Part{p}}).Append(nil)); err == nil {
			t.Errorf("%s: it was taken", name)
		}
	}
}

func TestBufferDelaysAndChecks(t *testing.T) {
	var h verify.History
	h.Reset(0, hashchain.Point{})
	b := NewBuffer(0, 0)
	h.Add(1, 1)
	b.Add(1, h.Last().Chains.Fold(), time.Second)
	h.Add(2, 2)
	b.Add(2, h.Last().Chains.Fold()+1, 2*time.Second)
	for second, want := range []int64{0, 1, 2} {
		allowed := b.Release(time.Duration(second) * time.Second)
		if _, differs := b.Check(&h); allowed != want || differs != (want == 2) || b.Checked() != min(want, 1) {
			t.Errorf("after %d s: %d allowed, %d checked, differs %v", second, allowed, b.Checked(), differs)
		}
	}
}

func TestSourcesRestAndMakeRoom(t *testing.T) {
	var s Sources
	s.Add(9, 1, 9, peer.None, 1)
	s.Fix()
	var now time.Duration
	for _, rest := range []int{1, 2, 4, 8, 8} {
		s.Fail(1, now)
		now += time.Duration(rest) * time.Second
		if s.Open(1, now-1) || !s.Open(1, now) {
			t.Errorf("it does not rest for %d s", rest)
		}
	}
	for id := range peer.ID(100) {
		s.Add(9, 100+id)
	}
	asked := 0
	s.Each(now, func(peer.ID) { asked++ })
	keptTheRightOnes := s.Open(1, now) && !s.Open(100, now) && !s.Open(9, now)
	if asked != maxLearned+1 || !keptTheRightOnes {
		t.Errorf("it knows %+v", s.known)
	}
}
