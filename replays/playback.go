package replays

import (
	"fmt"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// playback is a simulation and its place in a file. It runs the recorded ticks, and checks each against its hash.
type playback[S, I any] struct {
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
	err     error  // why play cannot go on

	onKeyframe func(replayfile.Position) error // if set, called for each keyframe that play passes
}

// newPlayback returns a playback that has no simulation yet.
func newPlayback[S, I any](source *replayfile.File, inputType *schema.Type[I]) *playback[S, I] {
	return &playback[S, I]{source: source, file: source.NewReader(), inputType: inputType, inputs: make([]I, source.Header.Match.Seats)}
}

// copyFrom moves p to where o stands.
func (p *playback[S, I]) copyFrom(o *playback[S, I]) {
	p.sim.CopyFrom(o.sim)
	for seat := range p.inputs {
		p.inputType.Copy(&p.inputs[seat], &o.inputs[seat])
	}
	p.fresh = o.fresh
	p.chunk = o.chunk
	p.next = o.next
	p.marks.CopyFrom(&o.marks)
	p.ticks.CopyFrom(&o.ticks)
	o.payload = nil // Both now read that memory, so neither may reuse it.
	p.err = o.err
}

// leadsTo reports whether playing on is the shortest way to tick t, whose last keyframe is k.
func (p *playback[S, I]) leadsTo(t kernel.Tick, k replayfile.Position) bool {
	return p.err == nil && k.Tick <= p.sim.Tick() && p.sim.Tick() <= t
}

// forgetInputs is for a jump, after which no tick has just been run.
func (p *playback[S, I]) forgetInputs() {
	clear(p.inputs)
	p.fresh = seats.Set{}
}

// readFrom goes on in the file from the position that the simulation now has.
func (p *playback[S, I]) readFrom(k replayfile.Position) {
	p.next = k.Offset
	p.ticks = replayfile.TickDecoder{Inputs: p.ticks.Inputs}
}

func (p *playback[S, I]) readKeyframe(k replayfile.Position) (err error) {
	p.stored, err = p.file.Snapshot(k, p.stored)
	if err != nil {
		return locate(err, p.file.Offset(), k.Tick)
	}
	return nil
}

func (p *playback[S, I]) load(k replayfile.Position) error {
	return p.loadWith(k, p.sim.UnmarshalBinary)
}

func (p *playback[S, I]) loadWith(k replayfile.Position, restore func(snapshot []byte) error) error {
	if err := p.readKeyframe(k); err != nil {
		return err
	}
	h, _, err := snapshot.Peek(p.stored)
	if err != nil {
		return notLoaded(k, err)
	}
	if err := p.source.CheckKeyframe(&h, k); err != nil {
		return locate(err, k.Offset, k.Tick)
	}
	if err := restore(p.stored); err != nil {
		return notLoaded(k, err)
	}
	p.readFrom(k)
	return nil
}

func notLoaded(k replayfile.Position, cause error) error {
	return fmt.Errorf("replays: the keyframe of tick %d, at byte %d, does not load: %w", k.Tick, k.Offset, cause)
}

func (p *playback[S, I]) runTo(t kernel.Tick) (err error) {
	defer p.catch(&err)
	for p.err == nil && p.sim.Tick() < t {
		p.err = p.advance()
	}
	return p.err
}

// catch is deferred around all that runs the game's code.
func (p *playback[S, I]) catch(err *error) {
	if v := recover(); v != nil {
		p.err = newPanicError(p.sim.Tick(), v)
		*err = p.err
	}
}

func (p *playback[S, I]) advance() error {
	tick, d := p.sim.Tick(), &p.ticks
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
	if p.wasRepaired() {
		return p.repair(tick)
	}
	tickAgrees, chunkAgrees := d.Agrees(p.sim.Hash())
	endedEarly := p.sim.Tick() == tick
	switch {
	case !tickAgrees || endedEarly:
		return &MismatchError{Tick: tick, Last: tick}
	case !chunkAgrees:
		return &MismatchError{Tick: kernel.Tick(p.chunk.Tick), Last: tick}
	}
	return nil
}

// wasRepaired reports whether the recording replaces the result of the tick just run.
func (p *playback[S, I]) wasRepaired() bool { return p.chunk.Kind == replayfile.KindRepair }

// repair replaces the result of the tick just run with the keyframe that follows it. The tick's events stand.
func (p *playback[S, I]) repair(tick kernel.Tick) error {
	hash := p.ticks.LastHash
	if err := p.load(replayfile.Position{Tick: tick + 1, Offset: p.next}); err != nil {
		return err
	}
	if p.sim.Hash() != hash {
		return &MismatchError{Tick: tick, Last: tick}
	}
	return nil
}

// run decodes the inputs that changed and steps.
func (p *playback[S, I]) run(present, changed seats.Set, encoded [][]byte) error {
	if err := decodeInputs(p.inputType, p.inputs, present, changed, encoded); err != nil {
		return err
	}
	p.fresh = p.marks.At(int64(p.sim.Tick()), present)
	if p.sim.Tick() == 0 {
		p.fresh = present
	}
	c := control.Of(p.sim)
	c.Present, c.Fresh = present, p.fresh
	p.sim.Step(p.inputs)
	return nil
}

// readChunk reads one chunk: ticks to run next or their fresh seats, a keyframe to check, or a fault to run.
func (p *playback[S, I]) readChunk() error {
	tick, offset := p.sim.Tick(), p.next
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
			return p.onKeyframe(replayfile.Position{Tick: tick, Offset: offset})
		}
	}
	if err != nil {
		return locate(err, offset, tick)
	}
	return nil
}

func (p *playback[S, I]) beginTicks(c replayfile.Chunk) error {
	payload, err := p.file.Payload(c)
	if err != nil {
		return err
	}
	p.chunk, p.payload = c, append(p.payload[:0], payload...)
	return p.ticks.Reset(&p.source.Header, c.Count, p.payload)
}

func (p *playback[S, I]) runFault(c replayfile.Chunk) error {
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
