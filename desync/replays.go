package desync

import (
	"bytes"
	"errors"
	"fmt"
	"iter"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/format/replayview"
	"github.com/isotick/isotick/internal/hashchain"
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
// A replay keeps 16 bits of each tick's hash, and a state now and then. One that a desync ended also keeps the state
// after the bad tick. Otherwise a side's state comes from a re-run that gives the recorded hashes, or else from the next
// keyframe, and Lacks says so. One difference in 65,536 is placed late.
func FromReplays[S, I any](g kernel.Game[S, I], a, b *replays.Replay) (*Capture, error) {
	r, err := newRunner(g)
	if err != nil {
		return nil, err
	}
	evidence := new(Capture)
	p := replayPair[S, I]{runner: r, Contents: capture.Of(evidence)}
	for i, replay := range []*replays.Replay{a, b} {
		p.views[i], err = replayview.Of(replay)
		if err != nil {
			return nil, err
		}
		if err := p.checkPlayable(g, i, replay); err != nil {
			return nil, err
		}
		p.starts[i] = replay.Start()
	}
	p.from = max(a.Start(), b.Start())
	p.to = min(a.End(), b.End())
	if err := sameMatch(a.Info(), b.Info()); err != nil {
		return nil, err
	}
	p.describe()
	for _, stage := range []func() error{p.locate, p.gather, p.approach, p.rebuildStart, p.rebuildResults} {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	return evidence, nil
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

// replayPair builds a case from two replays.
type replayPair[S, I any] struct {
	runner[S, I]
	*capture.Contents
	views    [2]*replayview.View
	starts   [2]kernel.Tick
	from, to kernel.Tick // what both hold

	// standIns are states that re-runs begin from in place of a keyframe: that of Init for a replay without a first keyframe,
	// and then one shortly before the bad tick if the keyframe is long before. A Snapshot is nil if there is none.
	standIns [2]replayview.Keyframe
}

// checkPlayable refuses another game, version, type or const data, as a player does.
func (p *replayPair[S, I]) checkPlayable(g kernel.Game[S, I], side int, replay *replays.Replay) error {
	player, err := replays.NewPlayer(g, replay)
	if _, otherInit := errors.AsType[*replays.MismatchError](err); otherInit {
		return nil // That may be the very desync, which the hashes still locate.
	}
	if err == nil && p.views[side].Header.Bare {
		p.standIns[side].Snapshot, err = player.Snapshot()
	}
	return err
}

func (p *replayPair[S, I]) describe() {
	h, other := p.views[0].Header, p.views[1].Header
	*p.Contents = capture.Contents{
		Game: h.Game, Version: h.Version, Mode: h.Mode, TickRate: h.TickRate, MatchID: h.MatchID, Owners: h.Owners,
		StateSchema: h.StateSchema, InputSchema: h.InputSchema, Short: true,
		Sides: []capture.Side{{Peer: h.Self}, {Peer: other.Self}},
	}
	if h.Self == other.Self || h.Self == peer.None || other.Self == peer.None {
		p.Owners = nil
		p.Sides[0].Peer = 1
		p.Sides[1].Peer = 2
		p.Lack("the replays do not name two peers, so the first stands as peer 1 and the second as peer 2")
	}
}

// hashBefore returns what a replay has of the hash before a tick.
func (p *replayPair[S, I]) hashBefore(side int, tick kernel.Tick) (uint64, error) {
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

func inputsOf(t *replayview.Tick) capture.Inputs {
	return capture.Inputs{Tick: int64(t.Tick), Present: t.Present, Fresh: t.Fresh, Seats: t.Inputs}
}

// locate finds the first tick that differs.
func (p *replayPair[S, I]) locate() error {
	first, errA := p.hashBefore(0, p.from)
	second, errB := p.hashBefore(1, p.from)
	if err := errors.Join(errA, errB); err != nil {
		return err
	}
	p.Tick = int64(p.from)
	p.Last = p.Tick
	if first != second {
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
		p.Last = int64(a.Tick)
		switch {
		case a.HashBits != b.HashBits || !sameInputs(inputsOf(a), inputsOf(b)):
			p.Tick = p.Last
			return nil
		case !a.Last || !b.Last: // only the last tick of a chunk has a full hash to compare
		case a.Hash != b.Hash, a.First == b.First && a.Chain != b.Chain:
			p.Lack("the first bad tick is from %d to %d; the replays keep too little of each hash to tell", p.Tick, p.Last)
			return nil
		default:
			p.Tick = p.Last + 1
		}
	}
	return fmt.Errorf("%w on all the ticks that both hold, %d to %d", ErrAgree, p.from, p.to-1)
}

// gather reads the hashes and inputs around the tick.
func (p *replayPair[S, I]) gather() error {
	first := max(p.from, kernel.Tick(p.Tick-ticksBefore))
	size := 0
	for i, v := range p.views {
		hash, err := p.hashBefore(i, first)
		if err != nil {
			return err
		}
		point := hashchain.Point{Hash: hash}
		s := &p.Sides[i]
		s.First = int64(first)
		s.Points = []hashchain.Point{point}
		for t, err := range v.Ticks(first) {
			if err != nil {
				return err
			}
			in := inputsOf(t)
			if in.Tick > p.Tick+ticksAfter {
				break
			}
			in.Seats = nil
			point.Hash = uint64(t.HashBits)
			point.Chains.State = hashchain.Link(point.Chains.State, point.Hash)
			point.Chains.Inputs = hashchain.Link(point.Chains.Inputs, t.Present.Digest())
			if !t.Fresh.Empty() {
				point.Chains.Inputs = hashchain.Link(point.Chains.Inputs, t.Fresh.Digest())
			}
			for _, data := range t.Inputs {
				in.Seats = append(in.Seats, bytes.Clone(data))
				size += len(data)
				point.Chains.Inputs = hashchain.Link(point.Chains.Inputs, xxhash.Sum64(data))
			}
			s.Points = append(s.Points, point)
			if in.Tick == p.Tick {
				s.Inputs = in
			}
			if i == 0 && size <= maxInputBytes {
				p.Inputs = append(p.Inputs, in)
			}
		}
	}
	return nil
}

// nearSeconds is about how much play the re-runs cover, however far apart the keyframes are.
const nearSeconds = 10

// approach runs each side once to shortly before the bad tick, so that the several re-runs that follow are short.
func (p *replayPair[S, I]) approach() error {
	near := kernel.Tick(nearSeconds * p.TickRate)
	tick := min(kernel.Tick(p.Sides[0].First), kernel.Tick(p.Tick)-near)
	for side, view := range p.views {
		if tick < p.starts[side] {
			continue
		}
		keyframe, err := view.KeyframeTick(tick)
		if err != nil && !errors.Is(err, replayview.ErrNoKeyframe) {
			return err
		}
		if tick-keyframe <= near {
			continue
		}
		state, err := p.rebuild(side, tick)
		if err != nil {
			return err
		}
		if state != nil {
			p.standIns[side] = replayview.Keyframe{Tick: tick, Snapshot: state}
		}
	}
	return nil
}

// lastState returns the last state of a side that is at hand and not after a tick. Its Snapshot is nil if there is none.
func (p *replayPair[S, I]) lastState(side int, tick kernel.Tick) (replayview.Keyframe, error) {
	standIn := p.standIns[side]
	usable := standIn.Snapshot != nil && standIn.Tick <= tick
	keyframe, err := p.views[side].KeyframeTick(tick)
	none := errors.Is(err, replayview.ErrNoKeyframe)
	switch {
	case err != nil && !none:
		return replayview.Keyframe{}, err
	case usable && (none || keyframe < standIn.Tick):
		return standIn, nil
	case none:
		return replayview.Keyframe{}, nil
	}
	return p.views[side].Keyframe(tick)
}

// rebuild returns a side's snapshot from before a tick, or nil if a re-run from its keyframe differs from the recording.
func (p *replayPair[S, I]) rebuild(side int, tick kernel.Tick) (snapshot []byte, err error) {
	k, err := p.lastState(side, tick)
	if err != nil || k.Tick == tick || k.Snapshot == nil {
		return k.Snapshot, err
	}
	sim, err := p.load(k.Snapshot)
	if err != nil {
		return nil, err
	}
	kept := p.keepConst(sim)
	defer func() {
		if len(p.ConstWrites) == 0 {
			p.AddConstWrites(peer.None, kept.Writes(capture.MaxConstWrites))
		}
		kept.Restore()
	}()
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
			agrees = uint16(sim.Hash()) == t.HashBits
			if agrees && t.Tick+1 == tick {
				snapshot, _ = sim.MarshalBinary() // a state that cannot be saved counts as missing
			}
		})
		if !agrees || t.Tick+1 == tick {
			break
		}
	}
	return snapshot, nil
}

func (p *replayPair[S, I]) rebuildStart() (err error) {
	if first := p.Sides[0].First; first < p.Tick {
		p.Earliest, err = p.rebuild(0, kernel.Tick(first))
		if err != nil {
			return err
		}
	}
	// A step that is not repeatable may come out as recorded on another try.
	for try := 0; try < 8 && len(p.Agreed) == 0 && err == nil; try++ {
		p.Agreed, err = p.rebuild(try%2, kernel.Tick(p.Tick))
	}
	if len(p.Agreed) == 0 {
		p.Lack("re-runs here from the last keyframes differ from both replays before tick %d", p.Tick)
	}
	return err
}

// rebuildBoth returns both sides' snapshots from before a tick, and whether neither is lacking.
func (p *replayPair[S, I]) rebuildBoth(tick kernel.Tick) (states [2][]byte, both bool, err error) {
	for i := range states {
		states[i], err = p.rebuild(i, tick)
		if err != nil {
			return states, false, err
		}
	}
	return states, states[0] != nil && states[1] != nil, nil
}

func (p *replayPair[S, I]) rebuildResults() error {
	after := kernel.Tick(p.Tick + 1)
	var rerun []peer.ID
	for i := range p.Sides {
		s := &p.Sides[i]
		kept, err := p.views[i].Evidence(after)
		s.State = kept.Snapshot
		if err == nil && s.State == nil {
			s.State, err = p.rebuild(i, after)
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
	// A keyframe on one side is enough if the other side's re-run gives its hashes up to there.
	const tries = 3
	at := after
	for range tries {
		var err error
		at, err = p.nextKeyframe(at)
		if err != nil {
			return err
		}
		if at > p.to {
			break
		}
		states, both, err := p.rebuildBoth(at)
		if err != nil {
			return err
		}
		if both {
			p.Sides[0].State, p.Sides[1].State = states[0], states[1]
			p.Lack("a replay holds no state on tick %d, so the states are from the next keyframe, before tick %d", p.Tick, at)
			return nil
		}
	}
	p.Lack("a replay holds no state on tick %d, a re-run here does not give both results, and no later keyframe shows both sides", p.Tick)
	return nil
}

// nextKeyframe returns the first tick after another on which either replay has a keyframe, or one past what both hold.
func (p *replayPair[S, I]) nextKeyframe(after kernel.Tick) (kernel.Tick, error) {
	first := p.to + 1
	for _, view := range p.views {
		next, found, err := view.NextKeyframeTick(after)
		if err != nil {
			return 0, err
		}
		if found {
			first = min(first, next)
		}
	}
	return first, nil
}
