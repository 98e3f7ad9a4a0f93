package quicnet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/isotick/isotick/internal/udpsocket"
	"github.com/isotick/isotick/peer"
)

// Why two ends would not connect. Test [Status.Err] and [Refusal.Err] with [errors.Is].
var (
	ErrWrongKey = errors.New("wrong key") // this end refused the other's key
	ErrRefused  = errors.New("refused")   // the other end refused this one's key, ID or version
)

// State is how a link stands. The endpoint keeps trying in every state.
type State uint8

// The states.
const (
	Connecting  State = iota // it has never been up
	Up                       // the peer was heard within the last second or so
	Interrupted              // it was up, and has gone silent or broken
	Left                     // the peer closed its endpoint, or removed this one
)

// String returns the state's name in lower case.
func (s State) String() string {
	if s > Left {
		return fmt.Sprintf("state %d", s)
	}
	return [...]string{"connecting", "up", "interrupted", "left"}[s]
}

// Status describes the link to one peer.
type Status struct {
	State       State
	Err         error         // why the link is not up, when that is known
	Addr        net.Addr      // where the peer was last connected; nil before
	RoundTrip   time.Duration // smoothed; meaningless while Connecting
	Connections int           // how often the link has been made
	Dropped     uint64        // datagrams dropped here as stale, in either direction

	Sent, Received Traffic // over all the connections that the link has used
}

// Traffic counts packets on the wire.
type Traffic struct {
	Packets uint64
	Bytes   uint64 // UDP payload, with all that QUIC adds; a packet's headers take 28 more in IPv4 and 48 in IPv6
}

func (s *Status) add(stats quic.ConnectionStats) {
	s.Sent.Packets += stats.PacketsSent
	s.Sent.Bytes += stats.BytesSent
	s.Received.Packets += stats.PacketsReceived
	s.Received.Bytes += stats.BytesReceived
}

// Status returns the state of the link to a peer, or false if the peer was neither added nor admitted.
func (e *Endpoint) Status(id peer.ID) (Status, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if l := e.byID[id]; l != nil {
		return l.status(), true
	}
	if e.strangers.has(id) {
		return Status{State: Left, Err: fmt.Errorf("quicnet: peer %d has gone", id)}, true
	}
	return Status{}, false
}

func (l *link) status() Status {
	main := &l.reliable
	s := Status{Err: main.err, Addr: main.addr, RoundTrip: main.roundTrip, Connections: main.connections, Dropped: l.dropped}
	for _, ch := range [...]*channel{main, &l.bulk} {
		s.add(ch.past)
		if ch.current != nil {
			s.add(ch.current.quic.ConnectionStats())
		}
	}
	if main.current != nil {
		s.RoundTrip = main.current.quic.ConnectionStats().SmoothedRTT
	}
	switch {
	case main.healthy():
		s.State, s.Err = Up, nil
	case main.left:
		s.State = Left
	case main.connections > 0:
		s.State = Interrupted
	}
	return s
}

// Wait returns once the link to every added peer is up. If ctx ends first, the error says what is wrong with each link,
// and adds the latest of [Endpoint.Refusals]. A refusal does not end the wait, because the other end may not have
// called AddPeer yet.
//
// A game need not wait, since Send queues reliable messages.
func (e *Endpoint) Wait(ctx context.Context) error {
	for {
		var problems []error
		e.mu.Lock()
		closed := e.closed
		for _, id := range slices.Sorted(maps.Keys(e.byID)) {
			l := e.byID[id]
			switch s := l.status(); {
			case s.State == Up || l.stranger != nil:
			case s.Err != nil:
				problems = append(problems, s.Err)
			case l.addr == nil:
				problems = append(problems, fmt.Errorf("quicnet: peer %d has no address and has not dialed in", l.id))
			default:
				problems = append(problems, l.explain(context.DeadlineExceeded))
			}
		}
		if n := len(e.refusals); n > 0 && len(problems) > 0 {
			problems = append(problems, e.refusals[n-1].Err) // often the missing peer, with a wrong key
		}
		e.mu.Unlock()
		switch {
		case closed:
			return ErrClosed
		case len(problems) == 0:
			return nil
		case ctx.Err() != nil:
			return errors.Join(append(problems, ctx.Err())...)
		}
		sleep(ctx, 5*time.Millisecond)
	}
}

func (l *link) explain(err error) error {
	return explain(Peer{ID: l.id, Addr: l.addr}, l.endpoint.config, err)
}

// explain puts the end of a connection or a dial in words. It returns nil for one that was merely not needed. The IDs
// are zero while [Dial] asks for them.
func explain(other Peer, own Config, err error) error {
	who := fmt.Sprintf("peer %d", other.ID)
	remedy := fmt.Sprintf("it must add peer %d with fingerprint %v", own.Self, own.Identity)
	if other.ID == peer.None {
		who = "the server"
		remedy = fmt.Sprintf("it must be open to strangers, or add fingerprint %v", own.Identity)
	}
	closed, _ := errors.AsType[*quic.ApplicationError](err)
	timeout, _ := errors.AsType[net.Error](err)
	failure, _ := errors.AsType[*quic.TransportError](err)
	switch {
	case alerted(err, alertBadCertificate):
		return fmt.Errorf("quicnet: %s %w our key; %s", who, ErrRefused, remedy)
	case alerted(err, alertNoProtocol):
		return fmt.Errorf("quicnet: %s %w protocol %s; run the same version on both", who, ErrRefused, protocol)
	case alerted(err, quic.ConnectionRefused):
		return fmt.Errorf("quicnet: %s is busy with too many handshakes; try later", who)
	case closed != nil && closed.ErrorCode == codeUnneeded:
		return nil
	case closed != nil && closed.ErrorCode == codeRefused:
		return fmt.Errorf("quicnet: %s %w the connection: %.200q", who, ErrRefused, closed.ErrorMessage)
	case hasLeft(err):
		return fmt.Errorf("quicnet: %s closed the link", who)
	case failure != nil && !failure.Remote && failure.ErrorCode == quic.InternalError: // quic-go keeps only the text of a failed write
		return fmt.Errorf("quicnet: cannot send to %s: %s; check the network, and Config.Address: "+
			`the default reaches only this machine over IPv4, and ":0" any`, who, failure.ErrorMessage)
	case timeout != nil && timeout.Timeout() && other.Addr != nil:
		return fmt.Errorf("quicnet: %s does not answer at %v; check that it runs and that UDP reaches it", who, other.Addr)
	}
	return fmt.Errorf("quicnet: %s: %w", who, err)
}

func hasLeft(err error) bool {
	closed, ok := errors.AsType[*quic.ApplicationError](err)
	return ok && closed.Remote && closed.ErrorCode == codeLeft
}

const maxRefusals = 16

// Refusal is an incoming connection that one end or the other turned down.
type Refusal struct {
	Time        time.Time
	Addr        net.Addr
	Fingerprint Fingerprint // what the caller claimed, unproven; zero if it did not get that far
	Err         error
}

// Refusals returns the latest refusal for each of the last 16 callers, oldest first.
// The end that dialed finds the reason in [Status.Err].
func (e *Endpoint) Refusals() []Refusal {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.refusals)
}

func (e *Endpoint) noteRefusal(addr net.Addr, f Fingerprint, err error) {
	e.refusals = slices.DeleteFunc(e.refusals, func(r Refusal) bool { return r.Addr.String() == addr.String() })
	if len(e.refusals) == maxRefusals {
		e.refusals = slices.Delete(e.refusals, 0, 1)
	}
	e.refusals = append(e.refusals, Refusal{time.Now(), udpsocket.PlainAddr(addr), f, err})
}
