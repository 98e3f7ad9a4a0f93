package session_test

import (
	"fmt"
	"testing"
	"time"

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
