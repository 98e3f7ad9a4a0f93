package ice

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

const (
	attemptTimeout = 10 * time.Second
	retryAfter     = time.Second
	// A pair that has the tunnel is in no hurry, and each search costs signals and allocations.
	tunneledRetryAfter = 20 * time.Second

	maxCandidates = 32 // each way

	// A path this silent is negotiated again. It is still tried meanwhile, since the lobby may be gone.
	silentAfter = time.Second
)

var errSilent = errors.New("the path went silent")

type state int32

const (
	searching state = iota
	working
	broken // a path that went silent may work again
)

// attempt is one search for a path, and then that path. The platform supplies its agent, and the methods connect, write, relayed
// and relayTrouble.
type attempt struct {
	pair                 *pair
	number, mine, theirs uint32
	spectator            bool // the other member is one
	hurried              bool // the pair has lost its path
	webRTC               bool // one of the two is in a browser
	ctx                  context.Context
	cancel               context.CancelFunc
	signals              chan protocol.Signal
	state                atomic.Int32

	// Only run touches these.
	local, remote int  // candidates
	answered      bool // a signal has come

	search
}

func (a *attempt) is(s state) bool { return state(a.state.Load()) == s }

func (a *attempt) become(s state) {
	a.state.Store(int32(s))
	a.pair.wake()
}

func (a *attempt) run() {
	defer a.cancel()
	err := a.prepareAndConnect()
	if err != nil && a.ctx.Err() == nil {
		a.pair.setDiagnosis(err.Error())
		a.pair.failed.Store(true)
		sleep(a.ctx, retryAfter)
		if a.pair.tunnel.works() {
			sleep(a.ctx, tunneledRetryAfter)
		}
	}
	a.become(broken)
}

// prepareAndConnect returns when the search fails or the path is done with.
func (a *attempt) prepareAndConnect() error {
	if err := AwaitToken(a.ctx, a.pair.attempts); err != nil {
		return err
	}
	searching, stop := context.WithTimeout(a.ctx, attemptTimeout)
	defer stop()
	servers, err := a.pair.mesh.config.Servers(searching)
	if err != nil {
		return fmt.Errorf("the server gave no relay credentials: %w", err)
	}
	return a.connect(searching, servers)
}

// sparesRelay reports whether this end can do without an allocation at first. One is enough for a path, and a spectator has few
// paths where a player may have many.
func (a *attempt) sparesRelay() bool {
	config := &a.pair.mesh.config
	return a.spectator && !config.RelayOnly && (config.Self < a.pair.id || a.pair.member.Load().Client)
}

// sendSignal addresses a signal to the other end's attempt, and sends it.
func (a *attempt) sendSignal(ctx context.Context, s protocol.Signal) error {
	s.To, s.ToGeneration, s.FromGeneration, s.Attempt = a.pair.id, a.theirs, a.mine, a.number
	a.local += len(s.Candidates)
	a.noteProgress()
	return a.pair.mesh.config.Send(ctx, s)
}

// noteProgress keeps the pair's diagnosis current. What a failed attempt found stays until this one has got as far.
func (a *attempt) noteProgress() {
	knowsLess := a.pair.failed.Load() && !a.answered
	if a.is(searching) && !knowsLess {
		a.pair.setDiagnosis(a.diagnose())
	}
}

func (a *attempt) diagnose() string {
	trouble := a.relayTrouble()
	switch {
	case a.local == 0 && a.pair.mesh.config.RelayOnly:
		return cmp.Or(trouble, "the relay has only just answered")
	case a.local == 0:
		return "this machine has no usable address; check its network"
	case !a.answered:
		return "it has sent no addresses; it may have stopped"
	case a.remote == 0:
		return "it found no address of its own; " + cmp.Or(trouble, "it should check its network and the relay")
	}
	return fmt.Sprintf("no packet passes between its %d addresses and this machine's %d; %s",
		a.remote, a.local, cmp.Or(trouble, "check that its network allows UDP, and that the relay's range of ports is open"))
}

// allows says whether another member may have this machine send checks to an address.
func (c Config) allows(ip net.IP) bool {
	if c.Loopback {
		return ip.IsLoopback()
	}
	return ip.IsGlobalUnicast() // which includes a home network's addresses
}

var errNoRelay = errors.New("only a relay may be used and the server offers none; allow direct paths, or give the server a relay")
