package ice

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// now returns the mesh's age, which is never 0 and does not follow the wall clock.
func (m *Mesh) now() time.Duration { return time.Since(m.began) + 1 }

// moment holds a result of [Mesh.now], or 0 for never. It is safe for concurrent use.
type moment struct{ age atomic.Int64 }

func (m *moment) get() time.Duration { return time.Duration(m.age.Load()) }

func (m *moment) set(now time.Duration) (before time.Duration) {
	return time.Duration(m.age.Swap(int64(now)))
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// AwaitToken takes a token from a limiter, unless ctx ends first. The limiter's own Wait would not do: it does not get
// back all that canceled waits have reserved, so a flood of those would hold up later ones without bound.
func AwaitToken(ctx context.Context, limiter *rate.Limiter) error {
	for ctx.Err() == nil && !limiter.Allow() {
		sleep(ctx, 50*time.Millisecond)
	}
	return ctx.Err()
}
