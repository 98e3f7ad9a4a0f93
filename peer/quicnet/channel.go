package quicnet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/isotick/isotick/peer"
)

const (
	handshakeTimeout = 4 * time.Second
	idleTimeout      = 15 * time.Second
	watchEvery       = 50 * time.Millisecond
	// Dials overlap, because each backs off exponentially and so would miss the end of a blackout.
	redialEvery = 400 * time.Millisecond
	// A peer that stays away is dialed less often.
	patience        = 30 * time.Second
	slowRedialEvery = 3 * time.Second
)

// channel carries one reliable lane of a link, over one connection after another.
//
// The Bulk lane has a connection to itself because datagrams share their connection's congestion window: beside a
// snapshot they would wait whenever it filled the window, and after each of its losses.
type channel struct {
	link *link
	lane peer.Lane
	beat time.Duration // the longest that a live peer stays quiet

	out     outbox
	in      inbox
	current *connection
	life    uint64 // the peer's
	round   uint64 // the highest that either end has put in a rank

	dialing   int  // handshakes under way
	urgent    bool // it carries inputs, was up a short while ago, and is being dialed
	made      int
	left      bool
	err       error
	addr      net.Addr
	roundTrip time.Duration
	past      quic.ConnectionStats // totals of the connections that ended
}

func (ch *channel) healthy() bool {
	return ch.current != nil && !ch.current.deaf && !ch.current.silent()
}

func (ch *channel) hello(rank uint64) hello {
	return hello{From: ch.link.endpoint.config.Self, To: ch.link.id, Lane: ch.lane, Life: ch.link.life, Rank: rank}
}

// maintain dials whenever the channel has no healthy connection. The old one stays until a new one works.
func (ch *channel) maintain() {
	l, e := ch.link, ch.link.endpoint
	var lastDial, lastHealthy time.Time
	for ; l.ctx.Err() == nil; sleep(l.ctx, watchEvery) {
		e.mu.Lock()
		healthy, addr, added := ch.healthy(), l.addr, l.added
		down := min(time.Since(lastHealthy), time.Since(added))
		ch.urgent = ch.lane == peer.Reliable && ch.made > 0 && down <= patience && !healthy && addr != nil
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

// dialGap returns the time between dials, for a channel that has been down this long. Only the inputs of a link that
// was up are worth haste, which such links share. Otherwise each unfinished handshake widens the gap: on a busy machine
// more of them would slow all the rest, until none finished in time.
func (ch *channel) dialGap(down time.Duration) time.Duration {
	switch {
	case down > patience:
		return slowRedialEvery
	case ch.urgent:
		// An unanswered dial costs about 11 kB. At full haste a few links would fill a home's uplink, and so keep
		// one another silent long after the blackout.
		return min(redialEvery*time.Duration(ch.link.endpoint.urgentLinks()), slowRedialEvery)
	}
	return min(redialEvery*time.Duration(1+2*ch.dialing), slowRedialEvery)
}

func (e *Endpoint) urgentLinks() (n int) {
	for _, l := range e.links {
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
	if err != nil && l.ctx.Err() == nil && !ch.healthy() && (!ch.left || !errors.Is(err, context.DeadlineExceeded)) {
		if err = l.explain(err); err != nil {
			ch.err = err
		}
	}
}

// dial makes a connection and runs it. It returns only errors from before the connection was in use.
func (ch *channel) dial(addr net.Addr) error {
	l, e := ch.link, ch.link.endpoint
	ctx, cancel := context.WithTimeout(l.ctx, handshakeTimeout)
	defer cancel()
	ch.countDial(1)
	conn, err := e.transport.Dial(ctx, addr, tlsConfig(e.cert, func(f Fingerprint) error {
		if f != l.fingerprint {
			return &wrongKeyError{addr, f, l.fingerprint}
		}
		return nil
	}), quicConfig())
	ch.countDial(-1)
	if wrong, ok := errors.AsType[*wrongKeyError](err); ok {
		return wrong
	} else if err != nil {
		return err
	}
	defer l.own(conn)()

	e.mu.Lock()
	if ch.healthy() {
		e.mu.Unlock()
		return nil
	}
	// The dialer's ID settles a tie between simultaneous dials.
	ch.round++
	rank := ch.round<<16 | uint64(e.config.Self)
	e.mu.Unlock()

	// Dial succeeds before the listener has judged our key. Only its hello says that it accepted.
	control, err := conn.OpenStream()
	if err != nil {
		return err
	}
	_ = control.SetReadDeadline(time.Now().Add(handshakeTimeout))
	if err := write(control, ch.hello(rank)); err != nil {
		return err
	}
	theirs, err := read[hello](control)
	if err != nil {
		return err
	}
	_ = control.SetReadDeadline(time.Time{})
	ch.serve(conn, control, theirs.Life, rank)
	return nil
}

type wrongKeyError struct {
	addr      net.Addr
	got, want Fingerprint
}

func (w *wrongKeyError) Error() string {
	return fmt.Sprintf("%v: %v has fingerprint %v and not %v; check the address and the fingerprint", ErrWrongKey, w.addr, w.got, w.want)
}

func (w *wrongKeyError) Unwrap() error { return ErrWrongKey }

// serve makes conn the channel's connection, unless a better one is in use, and returns when it ends.
func (ch *channel) serve(conn *quic.Conn, control *quic.Stream, life, rank uint64) {
	e := ch.link.endpoint
	c := newConnection(ch, conn, control, rank)

	e.mu.Lock()
	old, reborn := ch.current, life != ch.life
	ch.round = max(ch.round, rank>>16)
	if old != nil && !reborn && old.rank >= rank {
		e.mu.Unlock()
		return
	}
	ch.retire()
	if reborn {
		ch.in.forget()
	}
	ch.out.rewind(reborn)
	start := ch.out.next
	ch.current, ch.life, ch.addr, ch.left, ch.err = c, life, conn.RemoteAddr(), false, nil
	ch.made++
	e.mu.Unlock()

	if old != nil {
		_ = old.quic.CloseWithError(codeSpare, "")
	}
	err := c.run(start)

	e.mu.Lock()
	defer e.mu.Unlock()
	if ch.current == c {
		ch.retire()
		ch.left, ch.err = hasLeft(err), ch.link.explain(err)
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
	ch.roundTrip, ch.addr, ch.current = stats.SmoothedRTT, ch.current.quic.RemoteAddr(), nil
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
