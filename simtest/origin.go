package simtest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/proptest/recording"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

// origin is where a match starts. The zero value is Init.
type origin struct {
	saved   []byte    // a snapshot
	first   int       // its tick, from which a test case counts its own
	present seats.Set // in the snapshot
	from    string    // where the snapshot came from, for a failure
}

// open returns a new simulation at the start of a script.
func (c *checker[S, I]) open(s *script[I]) (*kernel.Sim[S, I], error) {
	if s.saved != nil {
		return kernel.Load(c.game, s.saved)
	}
	return kernel.New(c.game, s.match)
}

// latestStart leaves room to count a match's ticks in an int of 32 bits.
const latestStart = 1 << 30

// originAt returns the origin for the state that a simulation is in.
func originAt[S, I any](sim *kernel.Sim[S, I], from string) (origin, error) {
	if sim.Tick() > latestStart {
		return origin{}, fmt.Errorf("it is at tick %d, and a test starts by tick %d", sim.Tick(), latestStart)
	}
	saved, err := sim.MarshalBinary()
	return origin{saved: saved, first: int(sim.Tick()), present: control.Of(sim).Present, from: from}, err
}

func (c *checker[S, I]) openSnapshot() error {
	sim, err := kernel.Load(c.game, c.Snapshot)
	if err == nil && sim.Ended() {
		err = errors.New("its match has ended, so there is nothing to test; use an earlier one")
	}
	if err == nil {
		c.Match = sim.Match()
		c.snapshot, err = originAt(sim, "Suite.Snapshot")
	}
	if err != nil {
		return fmt.Errorf("simtest: Suite.Snapshot: %w", err)
	}
	return nil
}

// recorded is a replay that the suite follows, and branches off.
type recorded[I any] struct {
	*recording.Recording
	path  string
	ticks []tick[I]
}

func (c *checker[S, I]) openReplays() error {
	paths, err := replayFiles(c.Replay)
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("there is no replay at %s; name a replay, or a folder of .replay files", c.Replay)
	}
	if err != nil {
		return fmt.Errorf("simtest: Suite.Replay: %w", err)
	}
	for _, path := range paths {
		r, err := c.openReplay(path)
		if err != nil {
			return fmt.Errorf("simtest: Suite.Replay: %s: %w", path, err)
		}
		c.recordings = append(c.recordings, r)
	}
	return nil
}

func (c *checker[S, I]) openReplay(path string) (*recorded[I], error) {
	file, err := recording.Open(path)
	if err != nil {
		return nil, err
	}
	// A player has the clearest words for a replay of another game, version or type. If only Init has changed, the inputs
	// are still worth following.
	_, err = replays.NewPlayer(c.game, file.Replay)
	if _, otherInit := errors.AsType[*replays.MismatchError](err); err != nil && !otherInit {
		return nil, err
	}
	if file.Info().Ticks() > 4*longestTicks {
		return nil, fmt.Errorf("it has %d ticks, and a test follows at most %d", file.Info().Ticks(), 4*longestTicks)
	}
	r := &recorded[I]{Recording: file, path: path}
	seatCount := file.Info().Match.Seats
	err = file.Ticks(func(encoded recording.Tick) error {
		k, err := c.decodeTick(seatCount, encoded)
		r.ticks = append(r.ticks, k)
		return err
	})
	return r, err
}

func (c *checker[S, I]) decodeTick(seatCount int, encoded recording.Tick) (tick[I], error) {
	k := tick[I]{inputs: make([]I, seatCount), present: encoded.Present, fresh: encoded.Fresh}
	for seat := range encoded.Present.All() {
		if err := c.inputType.Decode(encoded.Inputs[seat], &k.inputs[seat]); err != nil {
			return k, fmt.Errorf("the input of seat %d is malformed: %w", seat, err)
		}
	}
	return k, nil
}

// startAtKeyframe moves the start of the test case to a replay's last keyframe that is not after a tick.
func (t *testCase[S, I]) startAtKeyframe(r *recorded[I], tick kernel.Tick) (*kernel.Sim[S, I], error) {
	sim, err := t.openKeyframe(r, tick)
	if err == nil {
		t.match = sim.Match()
		t.origin, err = originAt(sim, r.path)
	}
	if err == nil && (sim.Tick() < r.Start() || sim.Tick() > tick) {
		err = errors.New("a keyframe is of another tick than it claims")
	}
	if err != nil {
		return nil, fmt.Errorf("simtest: Suite.Replay: %s: %w", r.path, err)
	}
	return sim, nil
}

// openKeyframe returns a simulation at a replay's last keyframe that is not after a tick, or at Init if there is none.
func (c *checker[S, I]) openKeyframe(r *recorded[I], tick kernel.Tick) (*kernel.Sim[S, I], error) {
	saved, err := r.Keyframe(tick)
	if err != nil {
		return nil, err
	}
	if saved != nil {
		return kernel.Load(c.game, saved)
	}
	sim, err := kernel.New(c.game, r.Info().Match)
	if err == nil {
		control.Of(sim).Present = r.PresentAtInit()
	}
	return sim, err
}

// followReplay checks every property on the inputs of a replay.
func (c *checker[S, I]) followReplay(r *recorded[I], stopAt time.Time) (*testCase[S, I], error) {
	p := plan{length: len(r.ticks), repeats: 8, allowed: totalWork / 8, networked: true, recorded: true, stopAt: stopAt}
	t := c.newTestCase(script[I]{seed: hashchain.Link(c.Seed, r.Info().Hash), ticks: slices.Clip(r.ticks)}, p)
	sim, err := t.startAtKeyframe(r, r.Start())
	if err != nil {
		return t, err
	}
	// A load would hide what only Init leaves behind, such as shared memory.
	if c.startsFromInit(sim) {
		t.origin = origin{from: r.path}
	}
	err = t.run(t.passes()...)
	playedWhole := err == nil && !t.cut && len(r.ticks) > 0 && r.Info().Fault == nil
	if playedWhole && t.lastHash != r.Info().Hash {
		c.tally.note(r.path + " does not end as it was recorded, so its inputs may not reach what they did")
	}
	return t, err
}

func (c *checker[S, I]) startsFromInit(sim *kernel.Sim[S, I]) (same bool) {
	attempt(func() {
		fresh, err := kernel.New(c.game, sim.Match())
		same = err == nil && sim.Tick() == 0 &&
			bytes.Equal(c.stateType.Append(nil, fresh.State()), c.stateType.Append(nil, sim.State()))
	})
	return same
}

// branchOff starts the test case at a random tick of a replay. One branch in eight plays on from the replay's end.
func (t *testCase[S, I]) branchOff(r *recorded[I]) error {
	last := r.End()
	if r.Info().Ended {
		last = max(last-1, r.Start())
	}
	fork := last
	if t.rand.IntN(8) > 0 {
		fork = r.Start() + kernel.Tick(t.rand.Int64N(int64(last-r.Start())+1))
	}
	sim, err := t.startAtKeyframe(r, fork)
	if err != nil {
		return err
	}
	// If the way from the keyframe panics, it is the script to report.
	t.ticks = r.ticks[sim.Tick()-r.Start() : min(int(fork-r.Start()), len(r.ticks))]
	t.property = NoPanic
	if err := t.guard(func() { t.skipTo(sim, len(t.ticks)) }); err != nil {
		return err
	}
	t.ticks = nil
	if sim.Ended() { // the rules have changed since the recording, so the keyframe has to do
		return nil
	}
	t.origin, err = originAt(sim, r.path)
	return err
}
