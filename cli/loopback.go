package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/isotick/isotick/internal/lossy"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

const connectTimeout = 20 * time.Second

// loopback is a set of QUIC endpoints on this machine. Endpoint i is peer i+1.
type loopback []*quicnet.Endpoint

// connectLoopback gives each endpoint a socket that sends as link says, and makes the links that shape returns.
func connectLoopback(ctx context.Context, peers int, shape func(loopback) []pair, link lossy.Config, timeout time.Duration,
) (_ loopback, err error) {
	var l loopback
	defer func() {
		if err != nil {
			l.close()
		}
	}()
	for i := range peers {
		own := link
		own.Seed = link.Seed*uint64(peers) + uint64(i) // or every peer would lose the same packets
		e, err := listenLoopback(peer.ID(i+1), own)
		if err != nil {
			return nil, fmt.Errorf("cannot open a UDP socket on loopback: %w", err)
		}
		l = append(l, e)
	}
	return l, connectPairs(ctx, shape(l), handshakesAtOnce(link), timeout)
}

// handshakesAtOnce bounds the handshakes in progress. One machine runs both ends of each. If a slow machine began all
// 120 of a full match together, each would time out behind the others and be dialed again for ever. On a slow or lossy
// link a handshake mostly waits, so more can run at once.
func handshakesAtOnce(link lossy.Config) int {
	forDelay := int((link.Latency + link.Jitter) / (5 * time.Millisecond))
	forLoss := int(80 * link.Loss)
	return 4 + forDelay + forLoss
}

// pair is the two ends of a link.
type pair struct{ caller, callee *quicnet.Endpoint }

func (p pair) dial() error {
	caller := p.caller.Peer()
	caller.Addr = nil // so that only one end dials
	return errors.Join(p.callee.AddPeer(caller), p.caller.AddPeer(p.callee.Peer()))
}

// made reports whether the link has been up at both of its ends.
func (p pair) made() bool {
	there, _ := p.caller.Status(p.callee.Self())
	back, _ := p.callee.Status(p.caller.Self())
	return there.Connections > 0 && back.Connections > 0
}

// mesh links each endpoint to all the others.
func (l loopback) mesh() (pairs []pair) {
	for i, caller := range l {
		for _, callee := range l[:i] {
			pairs = append(pairs, pair{caller, callee})
		}
	}
	return pairs
}

// star links each endpoint to the last one.
func (l loopback) star() (pairs []pair) {
	hub := len(l) - 1
	for _, caller := range l[:hub] {
		pairs = append(pairs, pair{caller, l[hub]})
	}
	return pairs
}

// connectPairs makes every link, and gives up only when no further one has come up within the timeout.
func connectPairs(ctx context.Context, waiting []pair, atOnce int, timeout time.Duration) error {
	var begun []pair
	lastProgress := time.Now()
	for len(waiting)+len(begun) > 0 {
		for len(waiting) > 0 && len(begun) < atOnce {
			next := waiting[0]
			waiting = waiting[1:]
			if err := next.dial(); err != nil {
				return err
			}
			begun = append(begun, next)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
		before := len(begun)
		begun = slices.DeleteFunc(begun, pair.made)
		if len(begun) < before {
			lastProgress = time.Now()
		} else if time.Since(lastProgress) > timeout {
			return fmt.Errorf("the peers did not connect in %v; lower --loss, --latency or --jitter, or use --network virtual", timeout)
		}
	}
	return nil
}

func listenLoopback(id peer.ID, link lossy.Config) (*quicnet.Endpoint, error) {
	socket, err := net.ListenPacket("udp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	conn := lossy.Wrap(socket, link)
	// Every peer stops together, so nobody is left to linger for.
	e, err := quicnet.Listen(quicnet.Config{Self: id, Conn: conn, Linger: -1})
	if err != nil {
		_ = conn.Close()
	}
	return e, err
}

func (l loopback) close() {
	var closing sync.WaitGroup
	for _, e := range l {
		closing.Go(func() { _ = e.Close() }) // the match is over, so a failure here loses nothing
	}
	closing.Wait()
}
