package replays

import (
	"fmt"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// begin returns a playback that stands before the replay's first tick. Its state is that of Init if fromInit is set or the file has
// no first keyframe, and the caller then checks it against the first hash. Either way Init runs once.
func begin[S, I any](g kernel.Game[S, I], r *Replay, fromInit bool) (*playback[S, I], error) {
	source, err := r.file()
	if err != nil {
		return nil, err
	}
	h := &source.Header
	if h.Game != g.Name || h.Version != g.Version {
		return nil, fmt.Errorf("replays: the replay is of %q version %q and this is %q version %q; play it with the version that recorded it",
			h.Game, h.Version, g.Name, g.Version)
	}
	if _, err := sameType[S]("state", h.StateSchema); err != nil {
		return nil, err
	}
	inputType, err := sameType[I]("input", h.InputSchema)
	if err != nil {
		return nil, err
	}
	p := newPlayback[S](source, inputType)
	if fromInit || h.Bare {
		return p, p.beginFromInit(g)
	}
	return p, p.loadWith(source.Index.First(), func(data []byte) (err error) {
		p.sim, err = kernel.Load(g, data)
		return err
	})
}

func sameType[T any](what string, recorded []byte) (*schema.Type[T], error) {
	t, err := schema.For[T]()
	if err != nil {
		return nil, fmt.Errorf("replays: %w", err)
	}
	d, err := schema.ParseDescription(recorded)
	if err != nil {
		return nil, locate(replayfile.Damage(fmt.Sprintf("its %s schema is malformed: %v", what, err)), replayfile.FirstChunk, 0)
	}
	if diff := t.Description().Mismatch(d); diff != "" {
		return nil, fmt.Errorf("replays: the %s type differs between this build and the replay: %s; play it with the build that recorded it, and change Game.Version when a type changes",
			what, diff)
	}
	return t, nil
}

func (p *playback[S, I]) beginFromInit(g kernel.Game[S, I]) error {
	constHash, present, err := p.recordedStart()
	if err != nil {
		return err
	}
	p.sim, err = runInit(g, p.source.Header.Match)
	if err != nil {
		return err
	}
	c := control.Of(p.sim)
	if own := c.Storage.Header().ConstHash; own != constHash {
		return fmt.Errorf("replays: the replay was recorded with const data %016x and this build has %016x; load the same game data, and never write to it",
			constHash, own)
	}
	c.Present = present
	p.readFrom(p.source.Index.First())
	return nil
}

// recordedStart returns what the file says of the first state, apart from its hash.
func (p *playback[S, I]) recordedStart() (constHash uint64, present seats.Set, err error) {
	if h := &p.source.Header; h.Bare {
		return h.ConstHash, h.Present, nil
	}
	first, err := p.source.FirstHeader(p.file)
	if err != nil {
		return 0, seats.Set{}, locate(err, p.source.Index.First().Offset, 0)
	}
	return first.ConstHash, first.Present, nil
}

// runInit is kernel.New for a match that comes from a file, whose options Init may not expect.
func runInit[S, I any](g kernel.Game[S, I], m kernel.Match) (sim *kernel.Sim[S, I], err error) {
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("replays: Init of %s panicked on the replay's match: %v", g.Name, v)
		}
	}()
	sim, err = kernel.New(g, m)
	if err != nil {
		return nil, fmt.Errorf("replays: %w (in the replay's match)", err)
	}
	return sim, nil
}

// checkFirstHash is for a playback that has just begun.
func (p *playback[S, I]) checkFirstHash() error {
	if p.sim.Hash() == p.source.Header.Hash {
		return nil
	}
	mismatch := &MismatchError{Tick: p.sim.Tick(), Last: p.sim.Tick(), Before: true}
	if p.source.Header.Bare {
		return fmt.Errorf("%w (the replay has no first keyframe, and Init gives another state than it gave the recorder)", mismatch)
	}
	return mismatch
}
