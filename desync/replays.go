package desync

import (
	"bytes"
	"errors"
	"fmt"
	"iter"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/replayview"
	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replays"
)

// ErrAgree is what FromReplays wraps when it finds no difference.
var ErrAgree = errors.New("desync: the replays agree")

const (
	// The ticks around the bad one that a capture from replays keeps.
	ticksBefore, ticksAfter = 120, 30
	maxInputBytes           = 64 << 20
)

// FromReplays makes a capture from two recordings of one match, comparing the ticks that both hold.
//
// A replay keeps 16 bits of each tick's hash, and a state every ten seconds. One that a desync ended also keeps the state
// after the bad tick. Otherwise a side's state comes from a re-run that gives the recorded hashes, or else from the next
// keyframe, and Lacks says so. One difference in 65,536 is placed late.
func FromReplays[S, I any](g kernel.Game[S, I], a, b *replays.Replay) (*Capture, error) {
	r, err := newRunner(g)
	if err != nil {
		return nil, err
	}
	capture := new(Capture)
	p := pair[S, I]{runner: r, Case: evidence.Of(capture)}
	for i, replay := range []*replays.Replay{a, b} {
		if p.views[i], err = replayview.Of(replay); err != nil {
			return nil, err
		}
		// A player refuses another game, version, type or const data.
		if _, err := replays.NewPlayer(g, replay); err != nil {
			return nil, err
		}
		p.starts[i] = replay.Start()
	}
	p.from, p.to = max(a.Start(), b.Start()), min(a.End(), b.End())
	if err := sameMatch(a.Info(), b.Info()); err != nil {
		return nil, err
	}
	p.describe()
	for _, stage := range []func() error{p.locate, p.gather, p.recallStart, p.recallResults} {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	return capture, nil
}

func sameMatch(a, b replays.Info) error {
	var what string
	switch {
	case a.MatchID != b.MatchID:
		what = fmt.Sprintf("IDs %d and %d", a.MatchID, b.MatchID)
	case a.Match.Seed != b.Match.Seed:
		what = fmt.Sprintf("seeds %d and %d", a.Match.Seed, b.Match.Seed)
	case a.Match.Seats != b.Match.Seats:
		what = fmt.Sprintf("%d and %d seats", a.Match.Seats, b.Match.Seats)
	case !bytes.Equal(a.Match.Options, b.Match.Options):
		what = "different options"
	case max(a.Start, b.Start) >= min(a.End, b.End):
		return fmt.Errorf("desync: the replays have no tick in common: one runs from %d to %d and the other from %d to %d", a.Start, a.End, b.Start, b.End)
	default:
		return nil
	}
	return fmt.Errorf("desync: the replays are of different matches, with %s; use two recordings of one match", what)
}

// pair builds a case from two replays.
type pair[S, I any] struct {
	runner[S, I]
	*evidence.Case
	views    [2]*replayview.View
	starts   [2]kernel.Tick
	from, to kernel.Tick // what both hold
}

func (p *pair[S, I]) describe() {
	h, other := p.views[0].Header, p.views[1].Header
	*p.Case = evidence.Case{
		Game: h.Game, Version: h.Version, Mode: h.Mode, TickRate: h.TickRate, MatchID: h.MatchID, Owners: h.Owners,
		StateSchema: h.StateSchema, InputSchema: h.InputSchema, Short: true,
		Sides: []evidence.Side{{Peer: h.Self}, {Peer: other.Self}},
	}
	if h.Self == other.Self || h.Self == peer.None || other.Self == peer.None {
		p.Owners, p.Sides[0].Peer, p.Sides[1].Peer = nil, 1, 2
		p.Lack("the replays do not name two peers, so the first stands as peer 1 and the second as peer 2")
	}
}

// hashBefore returns what a replay has of the hash before a tick.
func (p *pair[S, I]) hashBefore(side int, tick kernel.Tick) (uint64, error) {
	if tick > p.starts[side] {
		for t, err := range p.views[side].Ticks(tick - 1) {
			if err != nil {
				return 0, err
			}
			return uint64(t.HashBits), nil
		}
	}
	return p.Cut(p.views[side].Header.Hash), nil
}

func inputsOf(t *replayview.Tick) evidence.Inputs {
	return evidence.Inputs{Tick: int64(t.Tick), Present: t.Present, Seats: t.Inputs}
}

// locate finds the first tick that differs.
func (p *pair[S, I]) locate() error {
	first, errA := p.hashBefore(0, p.from)
	second, errB := p.hashBefore(1, p.from)
	if err := errors.Join(errA, errB); err != nil {
		return err
	}
	if p.Tick, p.Last = int64(p.from), int64(p.from); first != second {
		p.Lack("the states already differ before tick %d, the first that both replays hold", p.from)
		return nil
	}
	next, stop := iter.Pull2(p.views[1].Ticks(p.from))
	defer stop()
	for a, errA := range p.views[0].Ticks(p.from) {
		b, errB, ok := next()
		if err := errors.Join(errA, errB); err != nil {
			return err
		}
		if !ok {
			break
		}
		switch p.Last = int64(a.Tick); {
		case a.HashBits != b.HashBits || !sameInputs(inputsOf(a), inputsOf(b)):
			p.Tick = p.Last
			return nil
		case !a.Last || !b.Last:
		case a.Hash != b.Hash || a.First == b.First && a.Chain != b.Chain:
			p.Lack("the first bad tick is from %d to %d; the replays keep too little of each hash to tell", p.Tick, p.Last)
			return nil
		default:
			p.Tick = p.Last + 1
		}
	}
	return fmt.Errorf("%w on all the ticks that both hold, %d to %d", ErrAgree, p.from, p.to-1)
}

// gather reads the hashes and inputs around the tick.
func (p *pair[S, I]) gather() error {
	first, size := max(p.from, kernel.Tick(p.Tick-ticksBefore)), 0
	for i, v := range p.views {
		hash, err := p.hashBefore(i, first)
		if err != nil {
			return err
		}
		s, point := &p.Sides[i], verify.Point{Hash: hash}
		s.First, s.Points = int64(first), []verify.Point{point}
		for t, err := range v.Ticks(first) {
			if err != nil {
				return err
			}
			in := inputsOf(t)
			if in.Tick > p.Tick+ticksAfter {
				break
			}
			in.Seats, point.Hash = nil, uint64(t.HashBits)
			point.Chains = verify.Chains{State: verify.Link(point.Chains.State, point.Hash), Inputs: verify.Link(point.Chains.Inputs, t.Present)}
			for _, data := range t.Inputs {
				in.Seats, size = append(in.Seats, bytes.Clone(data)), size+len(data)
				point.Chains.Inputs = verify.Link(point.Chains.Inputs, xxhash.Sum64(data))
			}
			if s.Points = append(s.Points, point); in.Tick == p.Tick {
				s.Inputs = in
			}
			if i == 0 && size <= maxInputBytes {
				p.Inputs = append(p.Inputs, in)
			}
		}
	}
	return nil
}

// recall returns a side's snapshot from before a tick, or nil if a re-run from its keyframe differs from the recording.
func (p *pair[S, I]) recall(side int, tick kernel.Tick) (snapshot []byte, err error) {
	k, err := p.views[side].Keyframe(tick)
	if err != nil || k.Tick == tick {
		return k.Snapshot, err
	}
	sim, err := p.load(k.Snapshot)
	if err != nil {
		return nil, err
	}
	for t, err := range p.views[side].Ticks(k.Tick) {
		if err != nil {
			return nil, err
		}
		inputs, err := p.feed(sim, inputsOf(t))
		if err != nil {
			return nil, err
		}
		agrees := false
		guard(func() {
			sim.Step(inputs)
			if agrees = uint16(sim.Hash()) == t.HashBits; agrees && t.Tick+1 == tick {
				snapshot, _ = sim.MarshalBinary() // one that cannot be saved is as good as lacking
			}
		})
		if !agrees || t.Tick+1 == tick {
			break
		}
	}
	return snapshot, nil
}

func (p *pair[S, I]) recallStart() (err error) {
	if first := p.Sides[0].First; first < p.Tick {
		if p.Earliest, err = p.recall(0, kernel.Tick(first)); err != nil {
			return err
		}
	}
	// A step that is not repeatable may come out as recorded on another try.
	for try := 0; try < 8 && len(p.Agreed) == 0 && err == nil; try++ {
		p.Agreed, err = p.recall(try%2, kernel.Tick(p.Tick))
	}
	if len(p.Agreed) == 0 {
		p.Lack("re-runs here from the last keyframes differ from both replays before tick %d", p.Tick)
	}
	return err
}

// recallBoth returns both sides' snapshots from before a tick, and whether neither is lacking.
func (p *pair[S, I]) recallBoth(tick kernel.Tick) (states [2][]byte, both bool, err error) {
	for i := range states {
		if states[i], err = p.recall(i, tick); err != nil {
			return states, false, err
		}
	}
	return states, states[0] != nil && states[1] != nil, nil
}

func (p *pair[S, I]) recallResults() error {
	after := kernel.Tick(p.Tick + 1)
	var rerun []peer.ID
	for i := range p.Sides {
		s := &p.Sides[i]
		kept, err := p.views[i].Evidence(after)
		if s.State = kept.Snapshot; err == nil && s.State == nil {
			s.State, err = p.recall(i, after)
			rerun = append(rerun, s.Peer)
		}
		if err != nil {
			return err
		}
	}
	if p.Sides[0].State != nil && p.Sides[1].State != nil {
		if len(rerun) > 0 {
			p.Lack("the replays hold no state of %s on tick %d, so re-runs that gave the recorded hashes stand in", peers(rerun), p.Tick)
		}
		return nil
	}
	// Keyframes are at most ten seconds apart, so both have had one by the last try.
	for try := 1; try <= 3; try++ {
		at := min(after+kernel.Tick(try*5*p.TickRate), p.to)
		a, errA := p.views[0].Keyframe(at)
		b, errB := p.views[1].Keyframe(at)
		if err := errors.Join(errA, errB); err != nil {
			return err
		}
		if at = max(a.Tick, b.Tick); at <= after {
			continue
		}
		if states, both, err := p.recallBoth(at); err != nil {
			return err
		} else if both {
			p.Sides[0].State, p.Sides[1].State = states[0], states[1]
			p.Lack("a replay holds no state on tick %d, so the states are from the next keyframe, before tick %d", p.Tick, at)
			return nil
		}
	}
	p.Lack("a replay holds no state on tick %d, a re-run here does not give both results, and no later keyframe shows both sides", p.Tick)
	return nil
}
