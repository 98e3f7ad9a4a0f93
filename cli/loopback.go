package cli

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/isotick/isotick/internal/lossy"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

const connectTimeout = 20 * time.Second

// loopback is a set of QUIC endpoints on this machine, each connected to all the others. Endpoint i is peer i+1.
type loopback []*quicnet.Endpoint

// connectLoopback gives each endpoint a socket that sends as link says.
func connectLoopback(ctx context.Context, peers int, link lossy.Config, timeout time.Duration) (_ loopback, err error) {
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
		for _, earlier := range l[:i] {
			caller := e.Peer()
			caller.Addr = nil // only the later one dials
			if err := earlier.AddPeer(caller); err != nil {
				return nil, err
			}
			if err := e.AddPeer(earlier.Peer()); err != nil {
				return nil, err
			}
		}
	}

	return l, l.await(ctx, timeout)
}

// await gives up only when no further link has come up for a while, since one slow machine makes all the handshakes.
func (l loopback) await(ctx context.Context, timeout time.Duration) error {
	for most, since := 0, time.Now(); most < len(l)*(len(l)-1); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
		if made := l.linksMade(); made > most {
			most, since = made, time.Now()
		} else if time.Since(since) > timeout {
			return fmt.Errorf("the peers did not connect in %v; lower --loss, --latency or --jitter", timeout)
		}
	}
	return nil
}

// linksMade counts each link that has been up, at both of its ends.
func (l loopback) linksMade() (made int) {
	for _, e := range l {
		for _, other := range l {
			if status, _ := e.Status(other.Self()); status.Connections > 0 {
				made++
			}
		}
	}
	return made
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
