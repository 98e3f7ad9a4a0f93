//go:build !js

package ice

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/stun/v4"
	"github.com/pion/transport/v5"
	"github.com/pion/turn/v5"
)

// releaseWait is how long a relay's socket outlives its use. An allocation that was still being made can then be freed,
// and a request to free one is repeated if it is lost.
const releaseWait = time.Second

// allocation is one address on a TURN server, which an agent uses as a candidate.
//
// pion's agent could make the allocation itself. But it would wait for each permission on the loop that runs all its
// checks, dial TCP with no way to cancel, keep the allocation when another path is chosen, and hide why it was refused.
type allocation struct {
	url     *stun.URI
	version string // of IP, by which the server is reached: "4" or "6"

	ctx     context.Context // ends when the allocation is no longer needed
	release context.CancelFunc

	candidate atomic.Pointer[ice.CandidateRelay]
	failure   atomic.Pointer[error]
}

func isTURN(url *stun.URI) bool {
	return url.Scheme == stun.SchemeTypeTURN || url.Scheme == stun.SchemeTypeTURNS
}

// planAllocations returns an allocation, not yet made, for each TURN server and each version of IP that may reach it.
func planAllocations(ctx context.Context, urls []*stun.URI) []*allocation {
	var planned []*allocation
	for _, url := range urls {
		if !isTURN(url) {
			continue
		}
		for _, version := range ipVersions(url.Host) {
			l := &allocation{url: url, version: version}
			l.ctx, l.release = context.WithCancel(ctx)
			planned = append(planned, l)
		}
	}
	return planned
}

func ipVersions(host string) []string {
	ip, err := netip.ParseAddr(host)
	switch {
	case err != nil:
		return []string{"4", "6"}
	case ip.Unmap().Is4():
		return []string{"4"}
	}
	return []string{"6"}
}

func (l *allocation) server() string { return net.JoinHostPort(l.url.Host, strconv.Itoa(l.url.Port)) }

// hold makes the allocation, passes it to use, and keeps it until it is released. It returns at once when mesh ends.
func (l *allocation) hold(mesh context.Context, network transport.Net, use func(ice.Candidate, net.PacketConn) error) error {
	open, end := context.WithCancel(mesh)
	defer end()
	stop := context.AfterFunc(l.ctx, func() {
		sleep(open, releaseWait)
		end()
	})
	defer stop()

	conn, server, err := l.dial(open, network)
	if err != nil {
		return err
	}
	client, err := turn.NewClient(&turn.ClientConfig{
		Conn: conn, TURNServerAddr: server, Username: l.url.Username, Password: l.url.Password, Net: network, LoggerFactory: noLogs,
	})
	if err != nil {
		_ = conn.Close()
		return err
	}
	// The socket is closed first, so that no request can begin after the client has ended those that wait.
	defer client.Close()
	defer func() { _ = conn.Close() }()
	if err := client.Listen(); err != nil {
		return err
	}
	relayed, err := client.AllocateWithContext(open)
	if err != nil {
		return err
	}
	err = l.offer(relayed, use)
	if err == nil {
		<-l.ctx.Done()
	}
	l.release()
	_ = relayed.Close()
	<-open.Done()
	return err
}

func (l *allocation) offer(relayed net.PacketConn, use func(ice.Candidate, net.PacketConn) error) error {
	if err := l.ctx.Err(); err != nil {
		return err
	}
	addr, err := netip.ParseAddrPort(relayed.LocalAddr().String())
	if err != nil {
		return err
	}
	candidate, err := ice.NewCandidateRelay(&ice.CandidateRelayConfig{
		Network: "udp", Component: ice.ComponentRTP, Address: addr.Addr().String(), Port: int(addr.Port()),
		RelayProtocol: l.protocol(),
		RelAddr:       "0.0.0.0", RelPort: 9, // RFC 8839's way to keep this machine's address private
	})
	if err != nil {
		return err
	}
	l.candidate.Store(candidate)
	return use(candidate, newPermitter(relayed))
}

// protocol returns pion's name for how the server is reached, by which it ranks relays.
func (l *allocation) protocol() string {
	secure := l.url.Scheme == stun.SchemeTypeTURNS
	switch {
	case secure && l.url.Proto == stun.ProtoTypeUDP:
		return "dtls"
	case secure:
		return "tls"
	}
	return l.url.Proto.String()
}

// refusal returns the server's answer, if the server has refused the allocation.
func (l *allocation) refusal() (*stun.TurnError, bool) {
	failure := l.failure.Load()
	if failure == nil {
		return nil, false
	}
	return errors.AsType[*stun.TurnError](*failure)
}

// relayTrouble says why none of the allocations was made, or returns "" if one was.
func (a *attempt) relayTrouble() string {
	allocations := a.allocations
	if len(allocations) == 0 {
		return "the server offers no relay; give it one, and check that UDP is allowed"
	}
	for _, l := range allocations {
		if l.candidate.Load() != nil {
			return ""
		}
	}
	for _, l := range allocations {
		if refusal, refused := l.refusal(); refused {
			return fmt.Sprintf("the relay at %s %s", l.server(), explainRefusal(refusal.ErrorCodeAttr))
		}
	}
	first := allocations[0]
	advice := "check that it runs, and that UDP is allowed"
	if first.url.Proto == stun.ProtoTypeTCP {
		advice = "check that it runs, and that its TCP port is open"
	}
	if failure := first.failure.Load(); failure != nil {
		return fmt.Sprintf("the relay at %s was not reached: %v; %s", first.server(), *failure, advice)
	}
	return fmt.Sprintf("the relay at %s does not answer; %s", first.server(), advice)
}

func explainRefusal(answer stun.ErrorCodeAttribute) string {
	switch answer.Code {
	case stun.CodeUnauthorized, stun.CodeWrongCredentials, stun.CodeBadRequest: // pion's server says the last for a wrong password
		return fmt.Sprintf("refused this machine's credentials (error %d); "+
			"check that the lobby has the relay's TURN secret, and that their clocks agree", answer.Code)
	case stun.CodeAllocQuotaReached, stun.CodeInsufficientCapacity:
		return fmt.Sprintf("has no allocation left for this machine (error %d); raise its quota or widen its range of ports", answer.Code)
	}
	return fmt.Sprintf("refused an allocation (error %d, %.100q)", answer.Code, answer.Reason)
}
