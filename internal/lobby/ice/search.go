//go:build !js

package ice

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/pion/ice/v4"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

// InBrowser says whether this program runs in a browser.
const InBrowser = false

// search is the part of an attempt that a native program has: one of pion's ICE agents.
type search struct {
	// These are set before the state is first working. The channel is nil unless the other member is in a browser.
	agent   *ice.Agent
	conn    *ice.Conn
	channel *dataChannel

	hasSlot  atomic.Bool
	reported atomic.Int32  // the agent's latest ice.ConnectionState
	changed  chan struct{} // that state has changed, or the channel's has

	allocations   []*allocation
	relays        context.Context // ends when none of the allocations is needed
	releaseRelays context.CancelFunc
}

func (a *attempt) write(packet []byte) {
	if a.channel != nil {
		a.channel.write(packet)
		return
	}
	_, _ = a.conn.Write(packet) // A failure is a lost packet.
}

func (a *attempt) relayed() bool {
	chosen, err := a.agent.GetSelectedCandidatePair()
	return err == nil && chosen != nil &&
		(chosen.Local.Type() == ice.CandidateTypeRelay || chosen.Remote.Type() == ice.CandidateTypeRelay)
}

func (a *attempt) connect(searching context.Context, servers []protocol.ICEServer) error {
	config := a.pair.mesh.config
	urls, err := config.parseServers(servers)
	if errors.Is(err, errNoRelay) {
		a.pair.hurryTunnel()
	}
	if err != nil {
		return err
	}
	network, err := config.network(searching)
	if err != nil {
		return err
	}
	a.changed = make(chan struct{}, 1)
	if a.webRTC {
		a.channel, err = newDataChannel(a.changed)
		if err != nil {
			return err
		}
	}
	a.agent, err = config.newAgent(network, urls, a.hurried)
	if err != nil {
		return err
	}
	defer func() { _ = a.agent.GracefulClose() }()
	a.relays, a.releaseRelays = context.WithCancel(a.ctx)
	defer a.releaseRelays()
	a.allocations = planAllocations(a.relays, urls)

	err = a.agent.OnConnectionStateChange(func(s ice.ConnectionState) {
		a.reported.Store(int32(s))
		trySend(a.changed, struct{}{})
	})
	if err != nil {
		return err
	}
	found := make(chan ice.Candidate, 2*maxCandidates)
	sources, err := a.gather(network, found)
	if err != nil {
		return fmt.Errorf("listing this machine's addresses: %w", err)
	}
	if err := a.sendFirstCandidates(searching, found, sources); err != nil {
		return err
	}
	return a.follow(searching, found)
}

// follow trades signals until a path works or the search ends, and then watches that path.
func (a *attempt) follow(search context.Context, found <-chan ice.Candidate) error {
	timeout := search.Done()
	for {
		var err error
		select {
		case <-a.ctx.Done():
			return nil
		case <-timeout:
			return errors.New(a.diagnose())
		case c := <-found:
			if c != nil && a.is(searching) && a.local < maxCandidates {
				err = a.send(search, []string{c.Marshal()})
			}
		case s := <-a.signals:
			err = a.handleSignal(s)
		case <-a.changed:
			err = a.handleChange()
		}
		if err != nil {
			return err
		}
		if a.is(working) {
			timeout = nil
		}
		a.noteProgress()
	}
}

func (a *attempt) handleChange() error {
	reported := ice.ConnectionState(a.reported.Load())
	if reported == ice.ConnectionStateFailed {
		a.become(broken)
		return errSilent
	}
	if reported == ice.ConnectionStateDisconnected {
		a.become(broken)
	}
	if a.channel != nil {
		open, err := a.channel.status(reported == ice.ConnectionStateConnected)
		if err != nil && a.is(working) {
			a.become(broken)
		}
		if !open {
			return err
		}
	}
	if reported == ice.ConnectionStateConnected {
		a.releaseUnusedAllocations()
		a.become(working)
	}
	return nil
}

func (a *attempt) send(ctx context.Context, candidates []string) error {
	ufrag, password, err := a.agent.GetLocalUserCredentials()
	if err != nil {
		return err
	}
	signal := protocol.Signal{Ufrag: ufrag, Password: password, Candidates: candidates}
	if a.channel != nil {
		signal.Certificate = a.channel.fingerprint()
	}
	return a.sendSignal(ctx, signal)
}

// handleSignal skips candidates that it cannot read: a later version may have more kinds.
func (a *attempt) handleSignal(s protocol.Signal) error {
	for _, text := range s.Candidates {
		c, err := ice.UnmarshalCandidate(text)
		if err != nil || a.remote >= maxCandidates {
			continue
		}
		if err := a.agent.AddRemoteCandidate(c); err == nil {
			a.remote++
		}
	}
	if a.answered {
		return nil
	}
	// A browser always takes the controlling role.
	mesh := a.pair.mesh
	start := a.agent.StartAccept
	if mesh.config.Self < a.pair.id && !a.webRTC {
		start = a.agent.StartDial
	}
	conn, err := start(s.Ufrag, s.Password)
	if err != nil {
		return fmt.Errorf("its signal is unusable: %w", err)
	}
	a.conn, a.answered = conn, true
	pump := func(from io.Reader) { mesh.pump(from, a.pair) }
	if a.webRTC {
		mesh.workers.Go(func() { a.channel.run(a.ctx, conn, s.Certificate, pump) })
	} else {
		mesh.workers.Go(func() { pump(conn) })
	}
	return nil
}

// pump moves one path's packets to ReadFrom, until the path is closed.
func (m *Mesh) pump(conn io.Reader, from *pair) {
	for {
		p := packetPool.Get().(*packet)
		n, err := conn.Read(p.data[:])
		if err != nil {
			return
		}
		from.heardAt.set(m.now())
		p.from, p.size = from.addr, n
		if !m.queue(p) {
			return
		}
	}
}
