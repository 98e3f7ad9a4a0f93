// Package recorder writes a replay as a match runs. It starts no goroutine and reads no clock.
package recorder

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// keyframeSeconds is the most play that a seek re-runs.
const keyframeSeconds = 10

var errClosed = errors.New("replays: the recording is closed")

// Meta is what a replay says about the session that recorded it.
type Meta struct {
	MatchID uint64
	Self    peer.ID
	Owners  []peer.ID
	Mode    string

	// Keyframes is session.Config.KeyframeInterval.
	Keyframes time.Duration
	// Origin, if it is not nil, spares New a run of Init.
	Origin *Origin
	// Paced says that the caller calls Work once a frame. Otherwise each Tick does that much work.
	Paced bool
}

// Origin says what Init gives for the match.
type Origin struct {
	Known     bool   // Init succeeded
	StateHash uint64 // of the state alone
}

// OriginOf runs Init.
func OriginOf[S, I any](g kernel.Game[S, I], m kernel.Match) *Origin {
	fresh, err := kernel.New(g, m)
	if err != nil {
		return &Origin{}
	}
	return OriginIn(fresh)
}

// OriginIn is OriginOf for a caller that has just run Init.
func OriginIn[S, I any](fresh *kernel.Sim[S, I]) *Origin {
	state, _ := schema.For[S]() // The kernel has checked it.
	return &Origin{Known: true, StateHash: state.Hash(fresh.State())}
}

// Recorder writes one replay. After a failure it writes no more, and every call returns that failure.
type Recorder[S, I any] struct {
	dst     io.Writer
	file    *replayfile.Writer
	header  replayfile.Header
	ticks   *replayfile.TickEncoder
	payload []byte
	fresh   replayfile.FreshSeats // on the ticks that have yet to be written
	marked  seats.Set             // for the next tick, by SetFresh
	next    int64                 // the first tick that is not confirmed
	faults  int64                 // ticks written past that
	err     error

	snapshot []byte
	keyframe replayfile.Label // the next piece of snapshot to write
}

// New writes the header and the first keyframe. start may be at any tick.
func New[S, I any](w io.Writer, g kernel.Game[S, I], start *kernel.Sim[S, I], meta Meta) (*Recorder[S, I], error) {
	h, err := describe(g, start, meta)
	if err != nil {
		return nil, err
	}
	r := &Recorder[S, I]{
		dst: w, file: replayfile.NewWriter(w), header: h, ticks: replayfile.NewTickEncoder(&h), next: int64(start.Tick()),
	}
	r.write(replayfile.Label{Kind: replayfile.KindHeader, Tick: r.next}, h.Append(nil))
	r.beginKeyframe(start)
	r.writeKeyframe(r.keyframe.Count)
	if err := r.Flush(); err != nil {
		return nil, err
	}
	return r, nil
}

func describe[S, I any](g kernel.Game[S, I], start *kernel.Sim[S, I], meta Meta) (replayfile.Header, error) {
	state, stateErr := schema.For[S]()
	input, inputErr := schema.For[I]()
	if err := errors.Join(stateErr, inputErr); err != nil {
		return replayfile.Header{}, fmt.Errorf("replays: %w", err)
	}
	h := replayfile.Header{
		Game: g.Name, Version: g.Version, Mode: meta.Mode, TickRate: g.TickRate,
		Match: start.Match(), MatchID: meta.MatchID, Self: meta.Self, Owners: meta.Owners,
		StateSchema: state.Description().Append(nil), InputSchema: input.Description().Append(nil),
		InputSize: -1, Hash: start.Hash(), Ended: start.Ended(),
	}
	if len(h.Owners) > h.Match.Seats {
		return h, fmt.Errorf("replays: there are %d owners for %d seats", len(h.Owners), h.Match.Seats)
	}
	if size, fixed := input.FixedSize(); fixed {
		h.InputSize = size
	}
	if start.Tick() == 0 {
		// Verify checks that Init gives the first state, unless the match began from an edited state.
		origin := meta.Origin
		if origin == nil {
			origin = OriginOf(g, h.Match)
		}
		h.Fresh = origin.Known && origin.StateHash == state.Hash(start.State())
	}
	return h, nil
}

// SetFresh says which seats have a new owner on the tick that the next call of Tick, Repair or Fault records. A simulation
// forgets that in its step, so the recorder has to be told.
func (r *Recorder[S, I]) SetFresh(fresh seats.Set) { r.marked = fresh }

// Tick records the next confirmed tick. inputs holds, by seat, the encodings of the inputs before Sanitize, and is
// ignored for absent seats. hash is after.Hash(). No argument is kept.
func (r *Recorder[S, I]) Tick(inputs [][]byte, after *kernel.Sim[S, I], hash uint64) error {
	if err := r.add(inputs, after, hash); err != nil {
		return err
	}
	interval := keyframeSeconds * r.header.TickRate
	keyframeDue := r.next-r.keyframe.Tick >= int64(interval)
	chunkFull := r.ticks.Count() >= r.header.TickRate || r.ticks.Size() >= replayfile.PartSize
	endsChunk := chunkFull || keyframeDue || after.Ended()
	if endsChunk {
		r.writeTicks()
	}
	if keyframeDue {
		r.beginKeyframe(after)
	}
	if r.keyframe.Part < r.keyframe.Count {
		// Compression is the slow part, so do as little on each tick as will finish before the next keyframe.
		r.writeKeyframe(1 + r.keyframe.Count/interval)
	}
	if endsChunk {
		return r.Flush()
	}
	return r.err
}

// Work does one frame's share of writing a keyframe.
func (r *Recorder[S, I]) Work() error {
	r.writeKeyframe(1)
	return r.err
}

// Repair is Tick for a tick whose result was replaced: after need not be what the inputs lead to. It writes a whole
// keyframe at once, since no later tick can be played without it.
func (r *Recorder[S, I]) Repair(inputs [][]byte, after *kernel.Sim[S, I], hash uint64) error {
	r.writeTicks()
	r.writeKeyframe(r.keyframe.Count)
	if err := r.add(inputs, after, hash); err != nil {
		return err
	}
	r.writeFresh(r.next-1, 1)
	r.payload = r.ticks.Finish(r.payload[:0])
	r.write(replayfile.Label{Kind: replayfile.KindRepair, Tick: r.next - 1, Count: 1}, r.payload)
	r.beginKeyframe(after)
	r.writeKeyframe(r.keyframe.Count)
	return r.Flush()
}

func (r *Recorder[S, I]) add(inputs [][]byte, after *kernel.Sim[S, I], hash uint64) error {
	if r.faults > 0 || int64(after.Tick()) != r.next+1 {
		r.fail(fmt.Errorf("tick %d came out of order", after.Tick()-1))
	}
	present := r.checkInputs(control.Of(after).Present, inputs)
	if r.err == nil {
		r.ticks.Add(present, inputs, hash, after.Ended())
		r.addFresh(r.next, present)
		r.next++
	}
	return r.err
}

// Fault records a tick on the way to a panic in Step. It is called for each tick from the first unconfirmed one to the
// one that panicked, and only that one has a message.
func (r *Recorder[S, I]) Fault(tick kernel.Tick, present seats.Set, inputs [][]byte, message string) error {
	if int64(tick) < r.next && message == "" {
		r.marked = seats.Set{}
		return r.err // already recorded as confirmed
	}
	if int64(tick) != r.next+r.faults {
		r.fail(fmt.Errorf("tick %d came out of order", tick))
	}
	f := replayfile.Fault{Present: r.checkInputs(present, inputs), Inputs: inputs, Message: message}
	r.writeTicks()
	r.addFresh(int64(tick), f.Present)
	r.writeFresh(int64(tick), 1)
	r.payload = f.Append(r.payload[:0])
	r.write(replayfile.Label{Kind: replayfile.KindFault, Tick: int64(tick)}, r.payload)
	r.faults++
	return r.Flush()
}

// Evidence records a snapshot from after a tick that is already recorded: the first bad one of a desync. A snapshot
// that it refuses does not stop the recording.
func (r *Recorder[S, I]) Evidence(state []byte) error {
	h, _, err := snapshot.Parse(state)
	if err != nil {
		return fmt.Errorf("replays: the evidence is not a snapshot: %w", err)
	}
	if h.Tick > r.next {
		return fmt.Errorf("replays: the evidence is from after tick %d, which is not recorded yet; record that first", h.Tick-1)
	}
	r.writeTicks()
	l := replayfile.Label{Kind: replayfile.KindEvidence, Tick: h.Tick, Count: parts(state)}
	for piece := range slices.Chunk(state, replayfile.PartSize) {
		r.write(l, piece)
		l.Part++
	}
	return r.Flush()
}

func parts(state []byte) int { return (len(state) + replayfile.PartSize - 1) / replayfile.PartSize }

// Flush writes the pending ticks, and flushes the writer if it has a Flush method.
func (r *Recorder[S, I]) Flush() error {
	r.writeTicks()
	if r.err == nil {
		r.fail(flush(r.dst))
	}
	return r.err
}

func flush(w io.Writer) error {
	if f, ok := w.(interface{ Flush() error }); ok {
		return f.Flush()
	}
	return nil
}

// Close finishes the replay and leaves the writer open. A second call does nothing.
func (r *Recorder[S, I]) Close() error {
	if errors.Is(r.err, errClosed) {
		return nil
	}
	r.writeTicks()
	r.writeKeyframe(r.keyframe.Count)
	r.write(replayfile.Label{Kind: replayfile.KindClose, Tick: r.next}, nil)
	if err := r.Flush(); err != nil {
		return err
	}
	r.err = errClosed
	return nil
}

// checkInputs fails the recording if a present seat has no usable input. It returns the present seats that the match has.
func (r *Recorder[S, I]) checkInputs(present seats.Set, inputs [][]byte) seats.Set {
	h := &r.header
	for seat := range h.Match.Seats {
		usable := seat < len(inputs) && (h.InputSize < 0 || len(inputs[seat]) == h.InputSize)
		if present.Has(seat) && !usable {
			r.fail(fmt.Errorf("the input of seat %d is missing or has the wrong size", seat))
		}
	}
	return present.Intersection(seats.First(h.Match.Seats))
}

func (r *Recorder[S, I]) writeTicks() {
	if n := r.ticks.Count(); n > 0 {
		r.writeFresh(r.next-int64(n), n)
		r.payload = r.ticks.Finish(r.payload[:0])
		r.write(replayfile.Label{Kind: replayfile.KindTicks, Tick: r.next - int64(n), Count: n}, r.payload)
	}
}

// addFresh gives a tick the seats that SetFresh has marked.
func (r *Recorder[S, I]) addFresh(tick int64, present seats.Set) {
	r.fresh.Add(tick, r.marked.Intersection(present))
	r.marked = seats.Set{}
}

// writeFresh writes the fresh seats, if there are any, of the chunk of ticks that is about to be written.
func (r *Recorder[S, I]) writeFresh(first int64, count int) {
	if !r.fresh.Empty() {
		r.payload = r.fresh.Finish(r.payload[:0])
		r.write(replayfile.Label{Kind: replayfile.KindFresh, Tick: first, Count: count}, r.payload)
	}
}

func (r *Recorder[S, I]) beginKeyframe(s *kernel.Sim[S, I]) {
	var err error
	r.snapshot, err = s.AppendBinary(r.snapshot[:0])
	r.fail(err)
	r.keyframe = replayfile.Label{Kind: replayfile.KindKeyframe, Tick: r.next, Count: parts(r.snapshot)}
}

// writeKeyframe writes up to n more pieces.
func (r *Recorder[S, I]) writeKeyframe(n int) {
	for k := &r.keyframe; n > 0 && k.Part < k.Count; n-- {
		rest := r.snapshot[k.Part*replayfile.PartSize:]
		r.write(*k, rest[:min(len(rest), replayfile.PartSize)])
		k.Part++
	}
}

func (r *Recorder[S, I]) write(l replayfile.Label, payload []byte) {
	if r.err == nil {
		r.fail(r.file.Write(l, payload))
	}
}

func (r *Recorder[S, I]) fail(err error) {
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("replays: recording stopped at tick %d: %w", r.next, err)
	}
}
