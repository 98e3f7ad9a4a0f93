package session_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

func TestStatsPrintForPeople(t *testing.T) {
	late := session.Setbacks{Rollbacks: 3, RollbackDepths: []int64{0, 2, 1}, Stalls: 1, StallTime: time.Second / 60}
	known := func(d time.Duration) session.Measured[time.Duration] {
		return session.Measured[time.Duration]{Value: d, Known: true}
	}
	got := fmt.Sprint(session.Stats{Setbacks: late, Delay: 2, Step: known(1500), Peers: []session.PeerStats{
		{
			Peer: 2, Via: 4, Setbacks: late, RoundTrip: known(27503896), Jitter: known(9685481),
			Loss: session.Measured[float64]{Value: 1.0 / 30, Known: true}, Delay: session.Measured[int]{Value: 1, Known: true},
			Sent: session.Traffic{Bytes: 70}, Received: session.Traffic{Bytes: 80},
		},
		{Peer: 3, Dropped: true, Interrupted: true},
	}})
	const want = `delay 2, rollbacks 3 (deepest 2), stalls 1 (17ms), rejected 0
step 1.5µs, save not measured, restore not measured, hash not measured
peer 2 (via 4): round trip 28ms, jitter 10ms, loss 3.3%, delay 1, rollbacks 3 (deepest 2), stalls 1 (17ms), bytes 70 sent and 80 received
peer 3 (dropped): round trip not measured, jitter not measured, loss not measured, delay not measured, ` +
		`rollbacks 0 (deepest 0), stalls 0 (0s), bytes 0 sent and 0 received`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestStatsSayWhatIsNotMeasured(t *testing.T) {
	a := arena.NewTally(t, 5, plain, netsim.Link{Latency: 50 * ms, Jitter: 10 * ms, Loss: 0.1}, 1, 2)
	one := a.Join(1, func(s *setup) { s.Clock = microsecondClock() })
	two := a.Join(2)
	text, err := json.Marshal(one.Stats())
	for _, name := range []string{"Step", "Save", "Hash", "RoundTrip", "Jitter", "Loss"} {
		if !strings.Contains(string(text), `"`+name+`":null`) || one.Stats().Peers[0].RoundTrip.String() != "not measured" {
			t.Errorf("%s seems measured before the start: %s %v", name, text, err)
		}
	}
	_ = two.SetDelay(1)
	a.Run(30 * time.Second)
	s := one.Stats()
	p := s.Peers[0]
	if outside(p.RoundTrip.Value, 100*ms, 135*ms) || outside(p.Jitter.Value, 2*ms, 20*ms) || math.Abs(p.Loss.Value-0.1) > 0.04 {
		t.Errorf("the link is measured as %+v", p)
	}
	if p.Delay.Value != 1 || p.Rollbacks == 0 || p.Rollbacks != s.Rollbacks {
		t.Errorf("the delay is %v, and %d of %d rollbacks are put down to the peer", p.Delay, p.Rollbacks, s.Rollbacks)
	}
	if sent := a.Net.Traffic(1, 2); p.Sent.Bytes != sent.Bytes || p.Sent.Messages != sent.Messages {
		t.Errorf("counted %+v, and the network took %+v", p.Sent, sent)
	}
	timedByTheClock := s.Step.Value == time.Microsecond && s.Save.Value == time.Microsecond && s.Hash.Value == time.Microsecond
	if !timedByTheClock || two.Stats().Step.Known {
		t.Errorf("step %v, save %v, hash %v; with no clock, step %v", s.Step, s.Save, s.Hash, two.Stats().Step)
	}
}
