package simtest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

// role is the part that a peer takes in a hosted match.
type role int

const (
	asServer role = iota
	asPredictor
	inLockstep
)

func (r role) String() string {
	return [...]string{"server", "predicting client", "lockstep client"}[r]
}

// lineup is who takes part in a hosted match.
type lineup struct {
	// starters share the seats. A server among them is a listen host, and a client that gets no seat stays away.
	starters []role
	joiner   role
	// noFreeSeat makes the joiner a spectator, which suits a game that ends when a seat is empty.
	noFreeSeat   bool
	commandBytes int // 1 plays one command on each tick, so that the others wait and may expire
}

// lineups take turns. With two seats each has one starter, unless it leaves no seat free.
var lineups = []lineup{
	{starters: []role{asPredictor, inLockstep}, joiner: inLockstep},
	{starters: []role{asServer, inLockstep, asPredictor}, joiner: asPredictor, commandBytes: 1},
	{starters: []role{inLockstep, asPredictor}, joiner: asPredictor, noFreeSeat: true},
	{starters: []role{inLockstep, asPredictor}, joiner: asPredictor},
}

const (
	listenLineup = 1
	// clientSeats is the most that one client plays. A listen host plays the rest, and otherwise they stay empty.
	clientSeats = kernel.MaxSeats / 2
	// hostedTicks is the most ticks of the script whose inputs a hosted match uses.
	hostedTicks = 200
	// hostedRate replaces the game's tick rate, which Step cannot see, so that the delays take as many ticks in every game.
	hostedRate = 60
)

// nearLink is for a game that cannot afford deep rollbacks.
var nearLink = netsim.Link{Latency: 15 * time.Millisecond, Jitter: 5 * time.Millisecond, Loss: 0.05}

// hosting is all that a hosted match depends on, besides the script.
type hosting struct {
	lineup
	first int // the tick of the script that it begins on
	seed  uint64
	link  netsim.Link
	act   int // ticks from one event of the match to the next: the joiner's arrival, the outage and its end
}

// hostedOpener starts one peer's session of a hosted match.
type hostedOpener[S, I any] func(r role, g kernel.Game[S, I], c session.Config[S, I]) (*session.Session[S, I], error)

// hosted plays the script's inputs under a server. The server plays other inputs in place of late ones, so this match is
// compared with a forward run of the server's log, and not with that of the script.
func (t *testCase[S, I]) hosted() {
	if t.hosting == nil && t.affordsHosting() {
		t.hosting = t.planHosting()
	}
	if t.hosting != nil && len(t.ticks) > 0 {
		t.playHosted(t.openHosted)
	}
}

// affordsHosting leaves a large or slow game one early hosted match and one late one, besides those of its replays.
func (t *testCase[S, I]) affordsHosting() bool {
	if t.sampled || t.shortOfTime() {
		return t.networked && (t.index == 0 || t.index == firstLongIndex || t.full)
	}
	return t.networked
}

func (t *testCase[S, I]) planHosting() *hosting {
	number := t.tally.hosted.Matches
	h := &hosting{lineup: lineups[number%len(lineups)], seed: t.rand.Uint64(), link: badLinks[number%len(badLinks)], act: 20}
	if t.match.Seats > 2*clientSeats && !h.noFreeSeat {
		h.lineup = lineups[listenLineup]
		h.commandBytes = 0
	}
	if t.sampled || t.shortOfTime() || t.match.Seats > kernel.MaxSeats {
		h.link = nearLink
		h.act = 8
		h.commandBytes = 0
	}
	if t.long || t.recorded {
		h.first = t.resumed.tick // where the mesh began
	}
	return h
}

func (t *testCase[S, I]) openHosted(r role, g kernel.Game[S, I], c session.Config[S, I]) (*session.Session[S, I], error) {
	if r == asServer {
		return hosted.Serve(g, c, hosted.ServerOptions{CommandBytes: t.hosting.commandBytes, JoinBytes: 1 << 30})
	}
	return hosted.Join(g, c, hosted.Options{Server: serverID, Lockstep: r == inLockstep})
}

// shareSeats returns the owners of a hosted match, and the seat that it leaves for the joiner, if any. The clients get the
// last seats, which are the likeliest to be past some limit of the game's.
func (l lineup) shareSeats(present seats.Set, seatCount int) (owners []peer.ID, claim []kernel.Seat) {
	taken := seats.List[kernel.Seat](present)
	free := seats.List[kernel.Seat](seats.First(seatCount).Difference(present))
	switch {
	case l.noFreeSeat:
	case len(free) > 0:
		claim = free[len(free)-1:]
	case len(taken) > 1:
		taken, claim = taken[:len(taken)-1], taken[len(taken)-1:]
	}
	slices.Reverse(taken)
	owners = make([]peer.ID, seatCount)
	for i, seat := range taken {
		starter := i % len(l.starters)
		switch {
		case i/len(l.starters) < clientSeats:
			owners[seat] = l.peerOf(starter)
		case slices.Contains(l.starters, asServer):
			owners[seat] = serverID
		}
	}
	return owners, claim
}

func (l lineup) peerOf(starter int) peer.ID {
	if l.starters[starter] == asServer {
		return serverID
	}
	return peer.ID(1 + starter)
}

// playHosted plays the hosted match that is planned. Its work is not counted, so it takes no match from the other checks.
func (t *testCase[S, I]) playHosted(open hostedOpener[S, I]) {
	defer func(work int64) { t.work = work }(t.work)
	m := t.newHostedMatch(open, t.shrinking)
	m.play()
	if m.fault == nil {
		m.count()
		return
	}
	// The network has the same seed, so most faults come again.
	if !m.watched {
		again := t.newHostedMatch(open, true)
		again.play()
		if again.fault != nil {
			m = again
		}
	}
	panic(stop{t.explainHosted(m.playedScript(), m.fault)})
}

// hostedFault is what went wrong in a hosted match.
type hostedFault struct {
	Failure
	states [][]byte // after the tick, of which one is wrong; nil if the fault is in no state
}

// explainHosted makes what was played the test case's script, and names the cause of the fault.
func (t *testCase[S, I]) explainHosted(played script[I], fault *hostedFault) error {
	t.script = played
	again := t.newTestCase(played, t.plan)
	again.stopAt = time.Time{}
	again.shrinking = t.shrinking
	var passes []pass
	if !t.shrinking && fault.Property == Network {
		passes = again.localPasses()
	}
	// A fault that shows without a network is shrunk and reported as it would have been if the script had met it.
	if err := again.run(passes...); err != nil {
		return err
	}
	f := &fault.Failure
	if fault.states != nil && int(f.Tick) < len(again.ticks) {
		err := again.guard(func() { f = again.blameState(fault) })
		if err != nil {
			return err
		}
	}
	f = t.unlessInit(f)
	if f.Property == fault.Property {
		f.hosting = t.hosting
	}
	return f
}

// blameState names the field and the system in which a peer's state differs from the forward run's.
func (t *testCase[S, I]) blameState(fault *hostedFault) *Failure {
	t.position = position{property: Network, tick: int(fault.Tick)}
	want := t.recall(t.tick + 1)
	for _, state := range fault.states {
		if want == nil || !slices.Equal(state, want.state) {
			t.got = outcome{state: state}
			f := t.diagnose()
			f.Detail += "\n" + fault.Detail
			return f
		}
	}
	return &fault.Failure
}

// sessionFault describes the error that a peer's session ended with.
func sessionFault(who fmt.Stringer, err error) *hostedFault {
	fault := &hostedFault{Failure: Failure{Property: Network, Detail: fmt.Sprintf("%v: %v", who, err)}}
	if e, ok := errors.AsType[*session.PanicError](err); ok {
		fault.Detail = fmt.Sprintf("panic: %v\n%v", e.Value, who)
		fault.Stack = gameStack(e.Stack)
	}
	return fault
}
