package pacing_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/policy"
)

func TestAwakeLeavesOutAHitchAndFollowsASlowCaller(t *testing.T) {
	p := pacing.New(policy.Policy{Turn: 1}, 60)
	now := time.Unix(0, 0)
	awakeIn := func(frames int, length time.Duration) time.Duration {
		before := p.Awake
		for range frames {
			now = now.Add(length)
			p.BeginFrame(now)
		}
		return p.Awake - before
	}
	awakeIn(1, 0)
	if got := awakeIn(100, 10*time.Millisecond); got != time.Second {
		t.Errorf("a second of frames counts for %v", got)
	}
	if got := awakeIn(2, time.Hour); got > time.Second {
		t.Errorf("two jumps of the clock count for %v", got)
	}
	if got := awakeIn(20, time.Second); got < 19*time.Second {
		t.Errorf("20 s at one frame a second count for %v", got)
	}
}

func TestTransferBuysTimeOnlyAtTheRateAndUpToTheAllowance(t *testing.T) {
	// secondsUntilPassed plays a transfer at some rate against a limit of 5 s, a rate of 1,000 and an allowance of 60,000.
	secondsUntilPassed := func(bytesPerSecond int64) int {
		var d pacing.Deadline
		seconds := 0
		for !d.Passed(5 * time.Second) {
			seconds++
			d.Pass(time.Second)
			d.Credit(int64(seconds)*bytesPerSecond, 60_000, 1000)
		}
		return seconds
	}
	for rate, want := range map[int64]int{0: 5, 1: 6, 500: 10, 1000: 65, 60_000: 6} {
		if got := secondsUntilPassed(rate); got != want {
			t.Errorf("at %d bytes a second the deadline passes after %d s, want %d", rate, got, want)
		}
	}
}
