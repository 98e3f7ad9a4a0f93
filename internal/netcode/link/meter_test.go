package link_test

import (
	"math"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/netcode/link"
)

const ms = time.Millisecond

func TestRoundTripLeavesOutTheTimeHeldAndSurvivesTheWrap(t *testing.T) {
	var a, b link.Meter
	_, rttKnown := a.RoundTrip()
	_, jitterKnown := a.Jitter()
	_, lossKnown := a.Loss()
	_, _, heard := a.Echo(0)
	measured := rttKnown || jitterKnown || lossKnown
	if measured || heard || a.Echoed(0, 0, 0, true) {
		t.Fatal("a new meter knows something")
	}
	for i := range 70000 {
		now := time.Duration(i) * 100 * ms
		fresh := b.Receive(a.Send(now), now+20*ms)
		seq, held, _ := b.Echo(now + 35*ms)
		back := now + 60*ms + time.Duration(i%2)*10*ms
		if !fresh || !a.Echoed(seq, held, back, true) || a.Echoed(seq, held, back, true) {
			t.Fatalf("packet %d was not news exactly once", i)
		}
	}
	a.Echoed(a.Send(0), 0, time.Hour, false) // no sample
	rtt, _ := a.RoundTrip()
	if jitter, _ := a.Jitter(); (rtt-50*ms).Abs() > ms || (jitter-10*ms).Abs() > ms {
		t.Errorf("round trip %v and jitter %v, want 50ms and 10ms", rtt, jitter)
	}
}

func TestLossIgnoresRepeatsAndOrderAndFollowsTheLink(t *testing.T) {
	var m link.Meter
	var seq uint16 = 65000
	for _, phase := range []struct {
		arrivals []uint16 // of each four packets
		want     float64
	}{{[]uint16{0, 3, 1, 1, 3}, 0.25}, {[]uint16{1, 0, 3, 2}, 0}} {
		for range 1500 {
			for _, i := range phase.arrivals {
				m.Receive(seq+i, 0)
			}
			seq += 4
		}
		if loss, ok := m.Loss(); !ok || math.Abs(loss-phase.want) > 0.01 {
			t.Errorf("loss %v, %v, want %v", loss, ok, phase.want)
		}
	}
}

func TestPacketsOlderThanTheFirstHideNoLoss(t *testing.T) {
	var m link.Meter
	for _, seq := range []uint16{10, 9, 8, 7, 29} {
		m.Receive(seq, 0)
	}
	if loss, _ := m.Loss(); math.Abs(loss-0.9) > 1e-9 {
		t.Errorf("loss %v, want 18 of 20", loss)
	}
}

func TestNumbersThatWrappedInASilenceAreNew(t *testing.T) {
	var m link.Meter
	m.Receive(0, 0)
	if m.Receive(40000, ms) || !m.Receive(40000, time.Hour) {
		t.Error("a number far behind must be old at once, and new after a silence")
	}
}

func TestWatchRemembersASilenceForAsLongAgain(t *testing.T) {
	var w link.Watch
	expect := func(quiet, unanswered, longest time.Duration) {
		t.Helper()
		if w.Quiet() != quiet || w.Unanswered() != unanswered || w.Longest() != longest {
			t.Errorf("quiet %v, unanswered %v, longest %v", w.Quiet(), w.Unanswered(), w.Longest())
		}
	}
	w.Pass(300 * ms)
	w.Ask()
	w.Pass(200 * ms)
	expect(500*ms, 200*ms, 500*ms)
	w.Answer()
	w.Pass(100 * ms)
	expect(100*ms, 0, 400*ms)
}
