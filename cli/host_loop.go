package cli

import (
	"context"
	"time"
)

// runSession is a server's game loop. It plays until the match is over, ctx ends or afterFrame says to stop.
func runSession(ctx context.Context, match hostSession, tickRate int, afterFrame func(now time.Time) (goOn bool)) error {
	// Several frames to a tick keep the ticks evenly spaced.
	tick := time.Second / time.Duration(tickRate)
	frames := time.NewTicker(min(max(tick/4, time.Millisecond), 5*time.Millisecond))
	defer frames.Stop()
	for !match.Done() {
		now := time.Now()
		if err := match.Update(now); err != nil {
			return withInputsQuoted(err)
		}
		if !afterFrame(now) {
			return nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-frames.C:
		}
	}
	return nil
}
