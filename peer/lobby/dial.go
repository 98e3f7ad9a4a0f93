package lobby

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"
)

// nextNodeAfter is how long one node of a lobby has to answer before the next is dialed as well.
const nextNodeAfter = 500 * time.Millisecond

type dialResult struct {
	socket *socket
	err    error
}

// dial connects to one of the lobby's nodes, and waits for its challenge. ctx bounds only that.
func dial(ctx context.Context, config Config) (*socket, error) {
	var dials sync.WaitGroup
	defer dials.Wait()
	bounded, cancel := context.WithTimeout(ctx, config.Timeout)
	defer cancel()
	nodes := config.nodes()
	rand.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] }) // so that the clients spread over them

	results, done := make(chan dialResult), make(chan struct{})
	defer close(done)
	next := time.NewTimer(0)
	defer next.Stop()
	var errs []error
	for begun := 0; len(errs) < len(nodes); {
		select {
		case <-next.C:
			if begun < len(nodes) {
				node := nodes[begun]
				begun++
				dials.Go(func() {
					s, err := handshake(bounded, config, node)
					deliver(dialResult{s, err}, results, done)
				})
				next.Reset(nextNodeAfter)
			}
		case result := <-results:
			if result.err == nil {
				return result.socket, nil
			}
			errs = append(errs, result.err)
			next.Reset(0)
		}
	}
	if ctx.Err() != nil {
		return nil, stopped(ctx, Progress{Stage: Dialing})
	}
	if len(errs) == 1 {
		return nil, errs[0]
	}
	return nil, errors.Join(errs...)
}

// deliver hands a result over, or closes its socket if nobody waits for it any longer.
func deliver(result dialResult, to chan<- dialResult, unwanted <-chan struct{}) {
	select {
	case to <- result:
	case <-unwanted:
		if result.err == nil {
			result.socket.close()
		}
	}
}
