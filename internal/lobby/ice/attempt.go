package ice

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/pion/ice/v4"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

const (
	attemptTimeout = 10 * time.Second
	retryAfter     = time.Second
)

type state int32

const (
	searching state = iota
	working
	broken // a path that went silent may work again
)

// attempt is one ICE agent: a search for a path, and then that path.
type attempt struct {
	pair                 *pair
	number, mine, theirs uint32
	spectator            bool // the other member is one
	hurried              bool // the pair has lost its path
	ctx                  context.Context
	cancel               context.CancelFunc
	signals              chan protocol.Signal
	state                atomic.Int32
	reported             atomic.Int32 // the agent's latest ice.ConnectionState

	// Both are set before the state is first working.
	agent *ice.Agent
	conn  *ice.Conn

	allocations   []*allocation
	relays        context.Context // ends when none of the allocations is needed
	releaseRelays context.CancelFunc
	hasSlot       atomic.Bool

	local, remote int // candidates
}

func (a *attempt) is(s state) bool { return state(a.state.Load()) == s }

func (a *attempt) become(s state) {
	a.state.Store(int32(s))
	a.pair.wake()
}

func (a *attempt) relayed() bool {
	chosen, err := a.agent.GetSelectedCandidatePair()
	return err == nil && chosen != nil &&
		(chosen.Local.Type() == ice.CandidateTypeRelay || chosen.Remote.Type() == ice.CandidateTypeRelay)
}

func (a *attempt) run() {
	defer a.cancel()
	err := a.connect()
	if err != nil && a.ctx.Err() == nil {
		a.pair.setDiagnosis(err.Error())
		a.pair.failed.Store(true)
		sleep(a.ctx, retryAfter)
	}
	a.become(broken)
}

// connect returns when the search fails or the path is done with.
func (a *attempt) connect() error {
	if err := AwaitToken(a.ctx, a.pair.attempts); err != nil {
		return err
	}
	config := a.pair.mesh.config
	search, stop := context.WithTimeout(a.ctx, attemptTimeout)
	defer stop()
	servers, err := config.Servers(search)
	if err != nil {
		return fmt.Errorf("the server gave no relay credentials: %w", err)
	}
	urls, err := config.parseServers(servers)
	if err != nil {
		return err
	}
	network, err := config.network(search)
	if err != nil {
		return err
	}
	a.agent, err = config.newAgent(network, urls, a.hurried)
	if err != nil {
		return err
	}
	defer func() { _ = a.agent.GracefulClose() }()
	a.relays, a.releaseRelays = context.WithCancel(a.ctx)
	defer a.releaseRelays()
	a.allocations = planAllocations(a.relays, urls)

	changed := make(chan struct{}, 1)
	err = a.agent.OnConnectionStateChange(func(s ice.ConnectionState) {
		a.reported.Store(int32(s))
		trySend(changed, struct{}{})
	})
	if err != nil {
		return err
	}
	found := make(chan ice.Candidate, 2*maxCandidates)
	sources, err := a.gather(network, found)
	if err != nil {
		return fmt.Errorf("listing this machine's addresses: %w", err)
	}
	if err := a.sendFirstCandidates(search, found, sources); err != nil {
		return err
	}
	return a.follow(search, found, changed)
}

// follow trades signals until a path works or search ends, and then watches that path.
func (a *attempt) follow(search context.Context, found <-chan ice.Candidate, changed <-chan struct{}) error {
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
		case <-changed:
			switch ice.ConnectionState(a.reported.Load()) {
			case ice.ConnectionStateConnected:
				timeout = nil
				a.releaseUnusedAllocations()
				a.become(working)
			case ice.ConnectionStateDisconnected:
				a.become(broken)
			case ice.ConnectionStateFailed:
				a.become(broken)
				return errors.New("the path went silent")
			}
		}
		if err != nil {
			return err
		}
		a.noteProgress()
	}
}

func (a *attempt) send(ctx context.Context, candidates []string) error {
	ufrag, password, err := a.agent.GetLocalUserCredentials()
	if err != nil {
		return err
	}
	a.local += len(candidates)
	a.noteProgress()
	return a.pair.mesh.config.Send(ctx, protocol.Signal{
		To: a.pair.id, ToGeneration: a.theirs, FromGeneration: a.mine, Attempt: a.number,
		Ufrag: ufrag, Password: password, Candidates: candidates,
	})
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
	if a.conn != nil {
		return nil
	}
	mesh := a.pair.mesh
	start := a.agent.StartAccept
	if mesh.config.Self < a.pair.id {
		start = a.agent.StartDial
	}
	conn, err := start(s.Ufrag, s.Password)
	if err != nil {
		return fmt.Errorf("its signal is unusable: %w", err)
	}
	a.conn = conn
	mesh.workers.Go(func() { mesh.pump(conn, a.pair) })
	return nil
}

// noteProgress keeps the pair's diagnosis current. What a failed attempt found stays until this one has got as far.
func (a *attempt) noteProgress() {
	knowsLess := a.pair.failed.Load() && a.conn == nil
	if a.is(searching) && !knowsLess {
		a.pair.setDiagnosis(a.diagnose())
	}
}

func (a *attempt) diagnose() string {
	trouble := relayTrouble(a.allocations)
	switch {
	case a.local == 0 && a.pair.mesh.config.RelayOnly:
		return cmp.Or(trouble, "the relay has only just answered")
	case a.local == 0:
		return "this machine has no usable address; check its network"
	case a.conn == nil:
		return "it has sent no addresses; it may have stopped"
	case a.remote == 0:
		return "it found no address of its own; " + cmp.Or(trouble, "it should check its network and the relay")
	}
	return fmt.Sprintf("no packet passes between its %d addresses and this machine's %d; %s",
		a.remote, a.local, cmp.Or(trouble, "check that its network allows UDP, and that the relay's range of ports is open"))
}
