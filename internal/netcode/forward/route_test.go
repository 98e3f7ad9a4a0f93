package forward

import (
	"reflect"
	"testing"
	"time"

	"github.com/isotick/isotick/peer"
)

const ms = time.Millisecond

func TestSearchBeginsAndEnds(t *testing.T) {
	var s Route
	judge := func(unanswered, now time.Duration, via peer.ID, searching bool) {
		t.Helper()
		s.Judge(unanswered, 100*ms, now)
		direct := via == peer.None && !searching
		if v, is := s.Via(); v != via || is != searching || s.Direct() != direct {
			t.Errorf("at %v: via %d, searching %v", now, v, is)
		}
	}
	judge(400*ms, 1000*ms, peer.None, false)
	judge(401*ms, 1001*ms, peer.None, true)
	s.Advised(3, 1100*ms)
	judge(900*ms, 1500*ms, 3, false) // the new way gets its own time
	judge(901*ms, 1501*ms, 3, true)
	judge(0, 3101*ms, 3, true)
	judge(0, 3102*ms, peer.None, false)
}

func TestAdviceKeepsToAWayThatWorks(t *testing.T) {
	var s Route
	for _, c := range []struct {
		at          time.Duration
		heard, want peer.ID
		due         bool
	}{{0, 2, 2, true}, {299 * ms, 3, 2, true}, {300 * ms, 3, 3, true}, {310 * ms, peer.None, peer.None, false}, {320 * ms, 3, peer.None, true}} {
		s.Heard(c.heard, c.at)
		if via, due := s.Advice(c.at); via != c.want || due != c.due {
			t.Errorf("at %v: %d, %v", c.at, via, due)
		}
	}
}

func TestEnvelope(t *testing.T) {
	e := Envelope{Origin: 1, Target: 300, First: 2, Passed: Hops, Message: []byte("sync")}
	if got, err := ParseEnvelope(e.Append(nil)); err != nil || !reflect.DeepEqual(got, e) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, bad := range [][]byte{e.Append(nil)[:6], (&Envelope{First: 2, Passed: Hops + 1}).Append(nil), new(Envelope).Append(nil)} {
		if _, err := ParseEnvelope(bad); err == nil {
			t.Errorf("%x was taken", bad)
		}
	}
}
