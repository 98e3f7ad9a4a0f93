package replays

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

type handle = control.Handle

// Player re-runs a replay, and checks each tick against the recording. After Step, [kernel.Events] reads its events.
type Player[S, I any] struct {
	handle
	replay    *Replay
	source    *replayfile.File
	file      *replayfile.Reader
	sim       *kernel.Sim[S, I]
	inputType *schema.Type[I]
	inputs    []I
	fresh     seats.Set // on the last tick

	chunk   replayfile.Chunk // the last that held ticks
	next    int64            // the offset of the first unread chunk
	ticks   replayfile.TickDecoder
	marks   replayfile.FreshSeats
	payload []byte // what ticks reads; a copy, since keyframes are read meanwhile
	stored  []byte // the last keyframe read
	err     error  // why Step cannot go on

	onKeyframe func(replayfile.Keyframe) error // if set, called for each keyframe that play passes
}

// NewPlayer returns a player that stands before the replay's first tick. It refuses a replay of another game or
// version, or with other types or const data.
func NewPlayer[S, I any](g kernel.Game[S, I], r *Replay) (*Player[S, I], error) {
	if r == nil || replayfile.Of(r).Src == nil {
		return nil, errors.New("replays: there is no replay; get one from Open")
	}
	source := replayfile.Of(r)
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
	p := &Player[S, I]{
		replay: r, source: source, file: replayfile.NewReader(source.Src, source.Size),
		inputType: inputType, inputs: make([]I, h.Match.Seats),
	}
	err = p.load(source.Index.First(), func(data []byte) (err error) {
		p.sim, err = kernel.Load(g, data)
		return err
	})
	if err != nil {
		return nil, err
	}
	control.In(&p.handle).Journal = control.Of(p.sim).Journal
	return p, nil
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

// State returns the state before tick [Player.Tick]. It is read only, and changes with each Step or Seek.
func (p *Player[S, I]) State() *S { return p.sim.State() }

// Tick returns the next tick to run.
func (p *Player[S, I]) Tick() kernel.Tick { return p.sim.Tick() }

// Hash returns [kernel.Sim.Hash] at this point.
func (p *Player[S, I]) Hash() uint64 { return p.sim.Hash() }

// Present reports whether a player held seat on the last tick.
func (p *Player[S, I]) Present(seat kernel.Seat) bool { return p.sim.Present(seat) }

// Fresh reports what [kernel.Frame.Fresh] said of seat on the tick that Step last ran.
func (p *Player[S, I]) Fresh(seat kernel.Seat) bool { return p.fresh.Has(int(seat)) }

// Inputs returns, by seat, what the players gave for the tick that Step last ran, before Sanitize. It is read only.
func (p *Player[S, I]) Inputs() []I { return p.inputs }

// Info describes the replay.
func (p *Player[S, I]) Info() Info { return p.replay.Info() }

// Snapshot saves this point, for a session to resume from as a live match.
func (p *Player[S, I]) Snapshot() ([]byte, error) { return p.sim.MarshalBinary() }

// Step runs one tick. At the end of the replay it returns [io.EOF]. After any other error, such as a [MismatchError] or
// a [PanicError], the state shows what the re-run came to, and Step returns the same error until a Seek succeeds.
func (p *Player[S, I]) Step() error {
	control.In(&p.handle).Journal.Clear()
	if p.err == nil && p.Tick() >= p.replay.End() {
		return io.EOF
	}
	return p.runTo(p.Tick() + 1)
}

// Seek moves, either way, to just before tick t, from Start to End. It re-runs at most ten seconds of play, whose events
// are not reported.
func (p *Player[S, I]) Seek(t kernel.Tick) error {
	if t < p.replay.Start() || t > p.replay.End() {
		return fmt.Errorf("replays: cannot seek to tick %d; use %d to %d", t, p.replay.Start(), p.replay.End())
	}
	k, err := p.source.Index.Find(p.file, t)
	if err != nil {
		return locate(err, p.file.Offset(), k.Tick)
	}
	defer control.In(&p.handle).Journal.Clear()
	if p.err != nil || p.Tick() > t || p.Tick() < k.Tick {
		clear(p.inputs)
		p.fresh = seats.Set{}
		p.err = p.load(k, p.sim.UnmarshalBinary)
		if p.err != nil {
			return p.err
		}
	}
	return p.runTo(t)
}

func (p *Player[S, I]) readKeyframe(k replayfile.Keyframe) (err error) {
	p.stored, err = p.file.Snapshot(k, p.stored)
	if err != nil {
		return locate(err, p.file.Offset(), k.Tick)
	}
	return nil
}

func (p *Player[S, I]) load(k replayfile.Keyframe, restore func(snapshot []byte) error) error {
	if err := p.readKeyframe(k); err != nil {
		return err
	}
	if err := restore(p.stored); err != nil {
		return fmt.Errorf("replays: the keyframe of tick %d, at byte %d, does not load: %w", k.Tick, k.Offset, err)
	}
	loaded, stated := p.sim.Match(), p.source.Header.Match
	sameMatch := loaded.Seats == stated.Seats && loaded.Seed == stated.Seed && bytes.Equal(loaded.Options, stated.Options)
	if p.sim.Tick() != k.Tick || !sameMatch {
		return locate(replayfile.Damage("its keyframe is of another tick or match"), k.Offset, k.Tick)
	}
	p.next, p.ticks = k.Offset, replayfile.TickDecoder{Inputs: p.ticks.Inputs}
	return nil
}

func (p *Player[S, I]) runTo(t kernel.Tick) (err error) {
	defer p.catch(&err)
	for p.err == nil && p.Tick() < t {
		p.err = p.advance()
	}
	return p.err
}

// catch is deferred around all that runs the game's code.
func (p *Player[S, I]) catch(err *error) {
	if v := recover(); v != nil {
		p.err = &PanicError{Tick: p.Tick(), Value: v, Stack: string(debug.Stack())}
		*err = p.err
	}
}

func (p *Player[S, I]) advance() error {
	tick, d := p.Tick(), &p.ticks
	for d.Left() == 0 {
		if err := p.readChunk(); err != nil {
			return err
		}
	}
	before := d.Present
	if err := d.Next(); err != nil {
		return locate(err, p.chunk.Offset, tick)
	}
	// A seat that returns may repeat the input that it left with.
	returned := d.Present.Difference(before)
	if err := p.run(d.Present, d.Changed.Union(returned), d.Inputs); err != nil {
		return locate(err, p.chunk.Offset, tick)
	}
	if p.chunk.Kind == replayfile.KindRepair {
		return p.repair(tick)
	}
	tickAgrees, chunkAgrees := d.Agrees(p.sim.Hash())
	endedEarly := p.Tick() == tick
	switch {
	case !tickAgrees || endedEarly:
		return &MismatchError{Tick: tick, Last: tick}
	case !chunkAgrees:
		return &MismatchError{Tick: kernel.Tick(p.chunk.Tick), Last: tick}
	}
	return nil
}

// repair replaces the result of the tick just run with the keyframe that follows it. The tick's events stand.
func (p *Player[S, I]) repair(tick kernel.Tick) error {
	hash := p.ticks.LastHash
	if err := p.load(replayfile.Keyframe{Tick: tick + 1, Offset: p.next}, p.sim.UnmarshalBinary); err != nil {
		return err
	}
	if p.sim.Hash() != hash {
		return &MismatchError{Tick: tick, Last: tick}
	}
	return nil
}

// run decodes the inputs that changed and steps.
func (p *Player[S, I]) run(present, changed seats.Set, encoded [][]byte) error {
	for seat := range p.inputs {
		switch {
		case !present.Has(seat):
			var zero I
			p.inputs[seat] = zero
		case changed.Has(seat):
			if err := p.inputType.DecodeInto(encoded[seat], &p.inputs[seat]); err != nil {
				return replayfile.Damage(fmt.Sprintf("the input of seat %d is malformed: %v", seat, err))
			}
		}
	}
	p.fresh = p.marks.At(int64(p.Tick()), present)
	if p.Tick() == 0 {
		p.fresh = present
	}
	c := control.Of(p.sim)
	c.Present, c.Fresh = present, p.fresh
	p.sim.Step(p.inputs)
	return nil
}

// readChunk reads one chunk: ticks to run next or their fresh seats, a keyframe to check, or a fault to run.
func (p *Player[S, I]) readChunk() error {
	tick, offset := p.Tick(), p.next
	c, err := p.file.Read(offset)
	if err != nil {
		return locate(err, offset, tick)
	}
	p.next = c.Next
	switch c.Kind {
	case replayfile.KindTicks, replayfile.KindRepair:
		err = p.beginTicks(c)
	case replayfile.KindFresh:
		err = p.marks.Read(&p.source.Header, p.file, c)
	case replayfile.KindFault:
		err = p.runFault(c)
	case replayfile.KindKeyframe:
		if p.onKeyframe != nil && c.Part == 0 && tick <= p.source.Index.Last.Tick {
			return p.onKeyframe(replayfile.Keyframe{Tick: tick, Offset: offset})
		}
	}
	if err != nil {
		return locate(err, offset, tick)
	}
	return nil
}

func (p *Player[S, I]) beginTicks(c replayfile.Chunk) error {
	payload, err := p.file.Payload(c)
	if err != nil {
		return err
	}
	p.chunk, p.payload = c, append(p.payload[:0], payload...)
	return p.ticks.Reset(&p.source.Header, c.Count, p.payload)
}

func (p *Player[S, I]) runFault(c replayfile.Chunk) error {
	payload, err := p.file.Payload(c)
	if err != nil {
		return err
	}
	f, err := replayfile.ParseFault(&p.source.Header, payload)
	if err != nil {
		return err
	}
	return p.run(f.Present, f.Present, f.Inputs)
}
