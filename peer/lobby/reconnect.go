package lobby

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

const (
	// The wait before coming back to the server doubles between these.
	minReconnectWait = 250 * time.Millisecond
	maxReconnectWait = 8 * time.Second
	// While the match stands still, dials follow each other this closely. They overlap, because TCP backs off and so
	// would miss the moment at which the network returns.
	hurriedDialEvery = 400 * time.Millisecond

	watchEvery = 100 * time.Millisecond
	probeEvery = time.Second
)

var errAddressLost = errors.New("this machine's address has changed")

// watch ends a connection that has died with this machine's address, for which the system reports no error. A new path
// needs the server, and must be found before the other players give up. Silent paths are the first sign.
func (r *Room) watch(s *socket) {
	var probed time.Time
	for sleep(s.ctx, watchEvery) {
		if !r.interrupted() {
			continue
		}
		current := r.config.addresses()
		isGone := func(address string) bool { return !slices.Contains(current, address) }
		if slices.ContainsFunc(s.addresses, isGone) {
			s.cancel(errAddressLost)
		} else if time.Since(probed) > probeEvery {
			probed = time.Now()
			s.probe() // The address that changed may be a router's.
		}
	}
}

func (r *Room) interrupted() bool {
	r.mu.Lock()
	links := r.links
	r.mu.Unlock()
	return links != nil && links.mesh.Interrupted()
}

// addresses lists this machine's addresses, or none if the system does not tell.
func (c Config) addresses() []string {
	var addrs []net.Addr
	if c.network == nil {
		addrs, _ = net.InterfaceAddrs()
	} else {
		interfaces, _ := c.network.Interfaces()
		for _, one := range interfaces {
			more, _ := one.Addrs()
			addrs = append(addrs, more...)
		}
	}
	list := make([]string, len(addrs))
	for i, addr := range addrs {
		list[i] = addr.String()
	}
	return list
}

// redialer decides when a member dials the server again.
type redialer struct {
	room      *Room
	wait      time.Duration
	dialedAt  time.Time
	due       time.Time // of the next dial, if nothing hurries it
	refused   bool      // the server has asked for patience
	addresses []string  // as of the latest dial
}

// fail notes why a connection or a dial has ended, and backs off.
func (d *redialer) fail(err error) {
	d.room.change(func() { d.room.lastErr = err })
	r, refused := errors.AsType[*refusal](err)
	d.refused = refused && r.Code != protocol.Moved
	d.wait = min(max(2*d.wait, minReconnectWait), maxReconnectWait)
	d.due = time.Now().Add(d.wait/2 + rand.N(d.wait)) // so that a server's clients do not all return at once
}

func (d *redialer) shouldDial(pending int) bool {
	if pending == 0 && time.Now().After(d.due) {
		return true
	}
	if d.refused || time.Since(d.dialedAt) < hurriedDialEvery {
		return false
	}
	return d.room.interrupted() || !slices.Equal(d.addresses, d.room.config.addresses())
}

// redial returns the first connection that the server greets. It fails only if ctx ends or the server refuses for good.
func (d *redialer) redial(ctx context.Context) (*socket, error) {
	config, closeIdle := withOwnConnections(d.room.config)
	defer closeIdle()
	var dials sync.WaitGroup
	defer dials.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	results := make(chan dialResult)
	tick := time.NewTicker(watchEvery)
	defer tick.Stop()
	d.addresses = config.addresses()
	for pending := 0; ; {
		if d.shouldDial(pending) {
			pending++
			d.dialedAt = time.Now()
			d.addresses = config.addresses()
			dials.Go(func() {
				s, err := dial(ctx, config)
				deliver(dialResult{s, err}, results, ctx.Done())
			})
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-tick.C:
		case result := <-results:
			pending--
			if !isTemporary(result.err) {
				return result.socket, result.err
			}
			d.fail(result.err)
		}
	}
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
