package simtest

import (
	"errors"
	"fmt"
	"time"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

const (
	maxPeers     = 3
	networkTicks = 200
	// crowdInput is the least Config.MaxInput of a match with very many seats, where a peer has no room for the default.
	crowdInput = 1 << 10
)

var badLinks = []netsim.Link{
	{Latency: 40 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.1, Duplicate: 0.05, Reorder: 0.1},
	{Latency: 90 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.2, Burst: 4},
}

// opener starts one peer's session.
type opener[S, I any] func(session.Config[S, I]) (*session.Session[S, I], error)

// network plays a stretch of the script between real sessions.
func (t *testCase[S, I]) network() {
	if !t.networked && !t.shrinking {
		return
	}
	stretch := t.networkStretch()
	if stretch.end == 0 {
		t.tally.skip(Network, "a match had no tick on which a seat was present")
		return
	}
	config := t.networkConfig(stretch)
	if t.hasLags(stretch) {
		t.playMeshWithoutLags(stretch, config)
		return
	}
	t.playMesh(stretch, config)
}

// playMesh compares a match in rollback, and one in lockstep, with the forward run.
func (t *testCase[S, I]) playMesh(stretch span, config session.Config[S, I]) {
	confirmed := t.play("rollback", stretch, config, func(c session.Config[S, I]) (*session.Session[S, I], error) {
		return rollback.New(t.game, c, rollback.Options{Delay: t.rand.IntN(3)})
	})
	lockstepped := t.play("lockstep", stretch, config, func(c session.Config[S, I]) (*session.Session[S, I], error) {
		return lockstep.New(t.game, c, lockstep.Options{})
	})
	confirmed = min(confirmed, lockstepped)
	t.tally.checked(Network, t.first+confirmed-1, confirmed-stretch.first)
}

// networkStretch chooses ticks on which the same owners are present, since a session cannot be told on which tick a peer
// comes or goes. It takes the longest stretch that has several players, and the latest where the late game is the point.
func (t *testCase[S, I]) networkStretch() (best span) {
	most := max(networkTicks/crowding(t.match.Seats), networkTicks/10)
	if t.sampled {
		most = min(most, t.samples()/4)
	}
	if t.shortOfTime() && !t.shrinking {
		most = min(most, networkTicks/10)
	}
	prefersLate := t.long || t.recorded || t.sampled
	bestWorth := 0
	var steady span
	for i, k := range t.ticks {
		if !k.fresh.Empty() {
			steady.first = i + 1
			continue
		}
		if k.present != t.ticks[steady.first].present {
			steady.first = i
		}
		steady = span{max(steady.first, i+1-most), i + 1}
		if k.present.Empty() {
			continue
		}
		worth := steady.end - steady.first
		if k.present.Len() > 1 {
			worth += most
		}
		if t.shrinking || worth > bestWorth || worth == bestWorth && prefersLate {
			best, bestWorth = steady, worth
		}
	}
	return best
}

// savedTick is a snapshot from just before a tick of the script.
type savedTick struct {
	tick     int
	snapshot []byte
}

// sessionConfig returns what the peers of any topology need to play a stretch.
func (t *testCase[S, I]) sessionConfig(stretch span) session.Config[S, I] {
	c := session.Config[S, I]{Match: t.match, MatchID: 1, Timeout: -1, StartTimeout: -1, Resume: t.saved}
	if stretch.first > 0 {
		if t.resumed.tick != stretch.first {
			t.resumed = savedTick{stretch.first, t.snapshotOf(t.reach(stretch.first))}
		}
		c.Resume = t.resumed.snapshot
	}
	if t.sampled {
		c.MaxEvidence = 1 // the forward run is the evidence
	}
	c.MaxInput = session.DefaultMaxInput
	if t.match.Seats > kernel.MaxSeats {
		c.MaxInput = crowdInput
	}
	var encoded []byte
	for _, k := range t.ticks[stretch.first:stretch.end] {
		for seat := range k.inputs {
			encoded = t.inputType.Append(encoded[:0], &k.inputs[seat])
			c.MaxInput = max(c.MaxInput, len(encoded))
		}
	}
	return c
}

// networkConfig shares the seats that are present among the peers of a mesh, and leaves the others empty.
func (t *testCase[S, I]) networkConfig(stretch span) session.Config[S, I] {
	c := t.sessionConfig(stretch)
	c.Owners = make([]peer.ID, t.match.Seats)
	players := 0
	for seat := range t.ticks[stretch.first].present.All() {
		c.Owners[seat] = peer.ID(1 + players%maxPeers)
		players++
	}
	c.Input = func(seat kernel.Seat, tick kernel.Tick) (in I) {
		if i := int(tick) - t.first; stretch.has(i) {
			in = t.ticks[i].inputs[seat]
		}
		return in
	}
	return c
}

// disagreement is a confirmed state that is not the forward run's.
type disagreement struct {
	tick  int
	state []byte
}

// play returns the first tick that not every peer has confirmed. Without a single confirmed tick it fails.
func (t *testCase[S, I]) play(mode string, stretch span, c session.Config[S, I], open opener[S, I]) (confirmed int) {
	var wrong *disagreement
	c.OnConfirm = func(f *kernel.Frame[I], after *S) {
		tick := int(f.Tick) - t.first
		compared := wrong == nil && stretch.has(tick) && (t.hashesEachTick() || t.nearFault(tick))
		if compared && !t.sameState(after, tick+1) {
			wrong = &disagreement{tick, t.stateType.Append(nil, after)}
		}
	}
	net := netsim.New(t.rand.Uint64(), badLinks[t.index%len(badLinks)])
	peers := make([]*session.Session[S, I], min(t.ticks[stretch.first].present.Len(), maxPeers))
	for i := range peers {
		c.Transport = net.Endpoint(peer.ID(i + 1))
		var err error
		peers[i], err = open(c)
		if err != nil {
			panic(stop{fmt.Errorf("simtest: a %s session cannot start: %w", mode, err)})
		}
	}
	frame := time.Second / time.Duration(min(t.game.TickRate, 60))
	frames := 20*(stretch.end-stretch.first) + 600
	confirmed = stretch.first
	for ; confirmed < stretch.end && frames > 0; frames-- {
		net.Advance(frame)
		confirmed = stretch.end
		for i, p := range peers {
			t.charge(6)
			t.tick = max(int(p.Confirmed())-t.first, stretch.first)
			t.system = ""
			err := p.Update(net.Now())
			if wrong != nil || err != nil {
				t.failPeer(fmt.Sprintf("on peer %d, in %s", i+1, mode), wrong, err)
			}
			confirmed = min(confirmed, int(p.Confirmed())-t.first)
		}
	}
	t.requireProgress(mode, stretch, confirmed)
	return confirmed
}

// requireProgress fails a network match that tested nothing. The game does not control how fast the peers advance, so
// running out of frames later is only reported.
func (t *testCase[S, I]) requireProgress(mode string, stretch span, confirmed int) {
	if confirmed <= stretch.first {
		t.tick = stretch.first
		t.fail(Network, "", fmt.Sprintf("in %s the peers confirmed no tick, so nothing was tested", mode))
	}
	if confirmed < stretch.end {
		t.tally.skip(Network, fmt.Sprintf("in %s the peers confirmed %d of %d ticks", mode, confirmed-stretch.first, stretch.end-stretch.first))
	}
}

func (t *testCase[S, I]) failPeer(who string, wrong *disagreement, err error) {
	if wrong != nil {
		t.tick = wrong.tick
		t.got = outcome{state: wrong.state}
		f := t.diagnose()
		f.Detail += "\n" + who
		panic(stop{t.unlessInit(f)})
	}
	if e, ok := errors.AsType[*session.PanicError](err); ok {
		t.tick = int(e.Tick) - t.first
	}
	panic(stop{t.unlessInit(t.failure(Network, "", fmt.Sprintf("%s: %v", who, err)))})
}

// unlessInit returns a failure of Init if Init turns out to vary, and otherwise f. Each session runs Init unchecked, so
// a session may be the first to meet another map order there.
func (t *testCase[S, I]) unlessInit(f *Failure) *Failure {
	if t.shrinking || f.Property != Network {
		return f
	}
	t.property = SecondMatch
	err := t.guard(func() { t.restart(t.rebuilds(2 * manyRepeats)) })
	if ofInit, ok := errors.AsType[*Failure](err); ok {
		return ofInit
	}
	return f
}
