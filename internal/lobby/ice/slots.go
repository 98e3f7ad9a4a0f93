//go:build !js

package ice

import (
	"context"
	"time"
)

const (
	// idleAfter is how long nothing must have been sent to a spectator before its path gives way to another's.
	idleAfter = 2 * time.Second
	// reclaimEvery spaces the paths that one waiting attempt ends, since a slot comes free only after releaseWait.
	reclaimEvery = releaseWait + 100*time.Millisecond
)

// claimSlot waits for the right to make allocations for a spectator. It returns false if ctx ends first.
func (m *Mesh) claimSlot(ctx context.Context) bool {
	if trySend(m.slots, struct{}{}) {
		return true
	}
	for {
		m.endIdlestPath()
		select {
		case m.slots <- struct{}{}:
			return true
		case <-time.After(reclaimEvery):
		case <-ctx.Done():
			return false
		}
	}
}

func (m *Mesh) freeSlot() { <-m.slots }

// endIdlestPath ends a path that holds a slot and is not in use. Either end finds a new one when it has something to send.
func (m *Mesh) endIdlestPath() {
	m.mu.Lock()
	defer m.mu.Unlock()
	var idlest *attempt
	since := m.now() - idleAfter
	for _, p := range m.pairs {
		a := p.route.Load()
		if a == nil || !a.hasSlot.Load() || a.ctx.Err() != nil {
			continue
		}
		if usedAt := max(p.wantedAt.get(), p.promotedAt.get()); usedAt < since {
			idlest = a
			since = usedAt
		}
	}
	if idlest != nil {
		idlest.cancel()
	}
}
