//go:build !js

package ice

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/transport/v5"
)

const (
	// Candidates go in one signal, so that direct and relayed paths start level. Those slower than this follow later.
	gatherWait        = time.Second
	hurriedGatherWait = 300 * time.Millisecond

	// An end that spares the relay makes its allocations only if the search takes this long, as when UDP is blocked.
	spareRelayAfter = 3 * time.Second
)

// gather starts to find this machine's candidates. Each source sends them to found, and then nil. It returns the number
// of sources that the first signal should wait for.
func (a *attempt) gather(network transport.Net, found chan<- ice.Candidate) (sources int, err error) {
	mesh := a.pair.mesh
	spares := a.sparesRelay()
	if !spares {
		sources = len(a.allocations)
	}
	if len(a.allocations) > 0 {
		mesh.workers.Go(func() {
			if spares {
				sleep(a.relays, spareRelayAfter)
			}
			a.allocate(network, found)
		})
	}
	if mesh.config.RelayOnly {
		return sources, nil
	}
	err = a.agent.OnCandidate(func(c ice.Candidate) {
		if c == nil || c.Type() != ice.CandidateTypeRelay { // allocate sends the relays
			trySend(found, c)
		}
	})
	if err != nil {
		return 0, err
	}
	return sources + 1, a.agent.GatherCandidates()
}

// allocate makes the attempt's allocations, and returns when all are released.
func (a *attempt) allocate(network transport.Net, found chan<- ice.Candidate) {
	mesh := a.pair.mesh
	if a.relays.Err() != nil {
		return
	}
	if a.spectator {
		if !mesh.claimSlot(a.relays) {
			return
		}
		a.hasSlot.Store(true)
		defer mesh.freeSlot()
		defer a.hasSlot.Store(false)
	}
	use := func(c ice.Candidate, conn net.PacketConn) error {
		if err := a.agent.AddVirtualCandidate(c, conn); err != nil {
			return err
		}
		trySend(found, c)
		trySend(found, nil)
		return nil
	}
	var holders sync.WaitGroup
	for _, l := range a.allocations {
		holders.Go(func() {
			if err := l.hold(mesh.ctx, network, use); err != nil {
				l.failure.Store(&err)
				trySend(found, nil)
			}
		})
	}
	holders.Wait()
}

// releaseUnusedAllocations keeps only the allocation, if any, that the chosen path goes through. Should that path fail,
// the next attempt makes new ones.
func (a *attempt) releaseUnusedAllocations() {
	chosen, err := a.agent.GetSelectedCandidatePair()
	if err != nil || chosen == nil {
		return
	}
	if chosen.Local.Type() != ice.CandidateTypeRelay {
		a.releaseRelays()
		return
	}
	for _, l := range a.allocations {
		c := l.candidate.Load()
		used := c != nil && c.Address() == chosen.Local.Address() && c.Port() == chosen.Local.Port()
		if !used {
			l.release()
		}
	}
}

// sendFirstCandidates sends the candidates that the sources find within the wait for them.
func (a *attempt) sendFirstCandidates(ctx context.Context, found <-chan ice.Candidate, sources int) error {
	wait := gatherWait
	if a.hurried {
		wait = hurriedGatherWait
	}
	late := time.After(wait)
	var list []string
	for sources > 0 && len(list) < maxCandidates {
		select {
		case c := <-found:
			if c == nil {
				sources--
			} else {
				list = append(list, c.Marshal())
			}
		case <-late:
			return a.send(ctx, list)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return a.send(ctx, list)
}
