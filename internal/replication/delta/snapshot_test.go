package delta

import (
	"math/rand/v2"
	"testing"

	"github.com/isotick/isotick/internal/wire"
)

func TestAnAckKnowsWhichOfTheLastPacketsHaveCome(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var ack Ack
	stored := map[int64]bool{}
	for range 5000 {
		reach := 1 + random.Int64N(70)
		sequence := max(ack.Newest+random.Int64N(2*reach+1)-reach, 1)
		ack.Add(sequence)
		stored[sequence] = true
		for asked := max(ack.Newest-70, 1); asked < ack.Newest+3; asked++ {
			if want := stored[asked] && ack.Newest-asked <= 64; ack.Has(asked) != want {
				t.Fatalf("%+v has packet %d: %v", ack, asked, !want)
			}
		}
	}
}

func TestAnAckReadsAsItWasWrittenOrNotAtAll(t *testing.T) {
	want := Ack{Newest: wire.MaxTick, Missing: 1<<63 | 5, Downloads: 300, ArrivedAt: 65535}
	data := want.Append(nil)
	if got, err := ParseAck(data); got != want || err != nil {
		t.Errorf("got %+v and the error %v", got, err)
	}
	tooNew := Ack{Newest: wire.MaxTick + 1}
	for _, bad := range [][]byte{nil, data[:len(data)-1], append(data, 0), tooNew.Append(nil)} {
		if _, err := ParseAck(bad); err == nil {
			t.Errorf("%x is taken", bad)
		}
	}
}

func TestAHeaderReadsAsItWasWritten(t *testing.T) {
	for _, want := range []Header{{}, {Sequence: wire.MaxTick, Round: 1 << 32, Tick: 7, Age: 70, HasCore: true}} {
		var w Writer
		want.Write(&w)
		r := NewReader(w.Append(nil))
		if got := ReadHeader(&r); got != want || r.Err() != nil {
			t.Errorf("got %+v and the error %v, want %+v", got, r.Err(), want)
		}
	}
}
