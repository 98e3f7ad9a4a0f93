package traverse

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/pion/ice/v4"

	"github.com/isotick/isotick/internal/signal"
)

const (
	attemptTimeout = 10 * time.Second
	retryAfter     = time.Second
	// Candidates go in one signal, so that direct and relayed paths start level. Those slower than this follow singly.
	gatherWait    = time.Second
	maxCandidates = 32 // each way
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
	ctx                  context.Context
	cancel               context.CancelFunc
	signals              chan signal.Signal
	state                atomic.Int32
	reported             atomic.Int32 // the agent's latest ice.ConnectionState

	// Both are set before the state is first working.
	agent *ice.Agent
	conn  *ice.Conn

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
	if err := a.connect(); err != nil && a.ctx.Err() == nil {
		a.pair.note(err.Error())
		select {
		case <-time.After(retryAfter):
		case <-a.ctx.Done():
		}
	}
	a.become(broken)
}

// connect returns when the search fails or the path is done with.
func (a *attempt) connect() error {
	config := a.pair.mesh.config
	search, stop := context.WithTimeout(a.ctx, attemptTimeout)
	defer stop()
	servers, err := config.Servers(search)
	if err != nil {
		return fmt.Errorf("the server gave no relay credentials: %w", err)
	}
	if a.agent, err = config.newAgent(servers); err != nil {
		return err
	}
	defer func() { _ = a.agent.GracefulClose() }()

	changed, found := make(chan struct{}, 1), make(chan ice.Candidate, maxCandidates)
	if err := errors.Join(
		a.agent.OnConnectionStateChange(func(s ice.ConnectionState) {
			a.reported.Store(int32(s))
			offer(changed, struct{}{})
		}),
		a.agent.OnCandidate(func(c ice.Candidate) { offer(found, c) }),
		a.agent.GatherCandidates(),
	); err != nil {
		return fmt.Errorf("listing this machine's addresses: %w", err)
	}
	if err := a.tell(search, found); err != nil {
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
			return errors.New(a.obstacle())
		case c := <-found:
			if c != nil && a.is(searching) && a.local < maxCandidates {
				err = a.send(search, []string{c.Marshal()})
			}
		case s := <-a.signals:
			err = a.hear(s)
		case <-changed:
			switch ice.ConnectionState(a.reported.Load()) {
			case ice.ConnectionStateConnected:
				timeout = nil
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
		if a.is(searching) {
			a.pair.note(a.obstacle())
		}
	}
}

// tell sends the candidates that are found within gatherWait.
func (a *attempt) tell(ctx context.Context, found <-chan ice.Candidate) error {
	var list []string
	for late := time.After(gatherWait); len(list) < maxCandidates; {
		select {
		case c := <-found:
			if c == nil {
				return a.send(ctx, list)
			}
			list = append(list, c.Marshal())
		case <-late:
			return a.send(ctx, list)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return a.send(ctx, list)
}

func (a *attempt) send(ctx context.Context, candidates []string) error {
	ufrag, password, err := a.agent.GetLocalUserCredentials()
	if err != nil {
		return err
	}
	a.local += len(candidates)
	a.pair.note(a.obstacle())
	return a.pair.mesh.config.Send(ctx, signal.Signal{
		To: a.pair.id, ToGeneration: a.theirs, FromGeneration: a.mine, Attempt: a.number,
		Ufrag: ufrag, Password: password, Candidates: candidates,
	})
}

// hear skips candidates that it cannot read: a later version may have more kinds.
func (a *attempt) hear(s signal.Signal) error {
	for _, text := range s.Candidates {
		if c, err := ice.UnmarshalCandidate(text); err == nil && a.remote < maxCandidates && a.agent.AddRemoteCandidate(c) == nil {
			a.remote++
		}
	}
	if a.conn != nil {
		return nil
	}
	mesh, start := a.pair.mesh, a.agent.StartAccept
	if mesh.config.Self < a.pair.id {
		start = a.agent.StartDial
	}
	conn, err := start(s.Ufrag, s.Password)
	if err != nil {
		return fmt.Errorf("its signal is unusable: %w", err)
	}
	a.conn = conn
	mesh.workers.Go(func() { mesh.pump(conn, a.pair.id) })
	return nil
}

func (a *attempt) obstacle() string {
	switch {
	case a.local == 0 && a.pair.mesh.config.RelayOnly:
		return "the relay gave this machine no address; check that UDP reaches it, and its credentials"
	case a.local == 0:
		return "this machine has no usable address; check its network"
	case a.conn == nil:
		return "it has sent no addresses; it may have stopped"
	case a.remote == 0:
		return "it found no address of its own; it should check its network and the relay"
	}
	return fmt.Sprintf("no packet passes between its %d addresses and this machine's %d; check that UDP is allowed, and that the server has a relay",
		a.remote, a.local)
}
