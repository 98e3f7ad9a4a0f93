package quicnet

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/isotick/isotick/internal/udpsocket"
	"github.com/isotick/isotick/peer"
)

const (
	handshakeTimeout = 4 * time.Second
	idleTimeout      = 15 * time.Second
	watchEvery       = 50 * time.Millisecond
	// Dials overlap, because each backs off exponentially and so would miss the end of a blackout.
	redialEvery = 400 * time.Millisecond
	// A peer that stays away is dialed less often.
	slowRedialAfter = 30 * time.Second
	slowRedialEvery = 3 * time.Second
)

// channel carries one reliable lane of a link, over one connection after another.
//
// The Bulk lane has a connection to itself because datagrams share their connection's congestion window: beside a
// snapshot they would wait whenever it filled the window, and after each of its losses.
type channel struct {
	link      *link
	lane      peer.Lane
	keepAlive time.Duration // for its connections, unless they agree on another

	out         outbox
	in          inbox
	current     *connection
	incarnation uint64 // the peer's, as of its last hello
	round       uint64 // the highest that either end has used; a rank is a round and then the dialer's ID

	dialing     int  // handshakes under way
	urgent      bool // the channel carries inputs, was up a short while ago, and is being dialed
	connections int  // connections so far
	left        bool // the peer closed the link
	err         error
	addr        net.Addr
	roundTrip   time.Duration
	past        quic.ConnectionStats // totals of the connections that ended
}

func (ch *channel) healthy() bool {
	return ch.current != nil && !ch.current.unheard && !ch.current.silent()
}

func (ch *channel) hello(rank uint64) hello {
	return hello{From: ch.link.endpoint.config.Self, To: ch.link.id, Lane: ch.lane, Incarnation: ch.link.incarnation, Rank: rank}
}

// maintain dials whenever the channel has no healthy connection. The old one stays until a new one works.
func (ch *channel) maintain() {
	l, e := ch.link, ch.link.endpoint
	var lastDial, lastHealthy time.Time
	for ; l.ctx.Err() == nil; sleep(l.ctx, watchEvery) {
		e.mu.Lock()
		healthy := ch.healthy()
		addr := l.addr
		down := min(time.Since(lastHealthy), time.Since(l.added))
		lostLately := !healthy && ch.connections > 0 && down <= slowRedialAfter
		ch.urgent = ch.lane == peer.Reliable && lostLately && addr != nil
		every := ch.dialGap(down)
		// Bulk waits its turn, so that the inputs' handshake has the link and the processor to itself.
		turn := ch.lane == peer.Reliable || l.reliable.healthy()
		e.mu.Unlock()
		if healthy {
			lastHealthy = time.Now()
		} else if turn && addr != nil && time.Since(lastDial) >= every {
			lastDial = time.Now()
			e.workers.Go(func() { ch.attempt(addr) })
		}
	}
}

// dialGap returns the time between dials, for a channel that has been down this long. Urgent channels share one
// fast rate of dials. For any other channel, each unfinished handshake widens the gap, because on a busy machine more
// handshakes would slow each other until none finished in time.
func (ch *channel) dialGap(down time.Duration) time.Duration {
	switch {
	case down > slowRedialAfter:
		return slowRedialEvery
	case ch.urgent:
		// An unanswered dial costs about 11 kB. At the full rate each, a few links would fill a home's uplink, and so keep
		// one another silent long after the blackout.
		return min(redialEvery*time.Duration(ch.link.endpoint.urgentLinks()), slowRedialEvery)
	}
	return min(redialEvery*time.Duration(1+2*ch.dialing), slowRedialEvery)
}

func (e *Endpoint) urgentLinks() (n int) {
	for _, l := range e.byID {
		if l.reliable.urgent {
			n++
		}
	}
	return n
}

func (ch *channel) countDial(change int) {
	ch.link.endpoint.mu.Lock()
	defer ch.link.endpoint.mu.Unlock()
	ch.dialing += change
}

func (ch *channel) attempt(addr net.Addr) {
	l, e := ch.link, ch.link.endpoint
	err := ch.dial(addr)
	e.mu.Lock()
	defer e.mu.Unlock()
	if err == nil || l.ctx.Err() != nil || ch.healthy() {
		return
	}
	if ch.left && errors.Is(err, context.DeadlineExceeded) {
		return // That the peer has left says more than that it does not answer.
	}
	if explained := l.explain(err); explained != nil {
		ch.err = explained
	}
}

// dial makes a connection and runs it. It returns only errors from before the connection was in use.
func (ch *channel) dial(addr net.Addr) error {
	l, e := ch.link, ch.link.endpoint
	ch.countDial(1)
	conn, err := e.connect(l.ctx, addr, l.fingerprint)
	ch.countDial(-1)
	if err != nil {
		return err
	}
	defer closeWhenDone(l.ctx, conn)()

	e.mu.Lock()
	if ch.healthy() {
		e.mu.Unlock()
		return nil
	}
	// The dialer's ID settles a tie between simultaneous dials.
	ch.round++
	rank := ch.round<<16 | uint64(e.config.Self)
	e.mu.Unlock()

	control, theirs, err := greet(conn, ch.hello(rank))
	if err != nil {
		return err
	}
	ch.serve(conn, control, theirs.Incarnation, rank)
	return nil
}

// serve makes conn the channel's connection, unless a better one is in use, and returns when it ends.
func (ch *channel) serve(conn *quic.Conn, control *quic.Stream, incarnation, rank uint64) {
	e := ch.link.endpoint
	c := newConnection(ch, conn, control, rank)

	e.mu.Lock()
	old := ch.current
	restarted := incarnation != ch.incarnation
	ch.round = max(ch.round, rank>>16)
	if old != nil && !restarted && old.rank >= rank {
		e.mu.Unlock()
		return
	}
	ch.retire()
	if restarted {
		ch.in.forget()
	}
	ch.out.rewind(restarted)
	start := ch.out.next
	ch.current = c
	ch.incarnation = incarnation
	ch.addr = udpsocket.PlainAddr(conn.RemoteAddr())
	ch.left = false
	ch.err = nil
	ch.connections++
	e.mu.Unlock()

	if old != nil {
		_ = old.quic.CloseWithError(codeUnneeded, "")
	}
	err := c.run(start)

	e.mu.Lock()
	defer e.mu.Unlock()
	if ch.current == c {
		ch.retire()
		ch.left = hasLeft(err)
		ch.err = ch.link.explain(err)
		if ch.link.ctx.Err() != nil {
			ch.err = ErrClosed
		}
	}
}

// retire takes the current connection out of use, and keeps its figures.
func (ch *channel) retire() {
	if ch.current == nil {
		return
	}
	stats := ch.current.quic.ConnectionStats()
	ch.past.BytesSent += stats.BytesSent
	ch.past.PacketsSent += stats.PacketsSent
	ch.past.BytesReceived += stats.BytesReceived
	ch.past.PacketsReceived += stats.PacketsReceived
	ch.roundTrip = stats.SmoothedRTT
	ch.addr = udpsocket.PlainAddr(ch.current.quic.RemoteAddr())
	ch.current = nil
}

func sleep(ctx context.Context, d time.Duration) {
	if d <= 0 {
		return
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
}
