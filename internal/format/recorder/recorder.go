// Package recorder writes a replay as a match runs. It starts no goroutine and reads no clock.
package recorder

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

var errClosed = errors.New("replays: the recording is closed")

// Recorder writes one replay. After a failure it writes no more, and every call returns that failure.
//
// With Meta.Paced, only Close, Fault and Evidence take time in proportion to the state's pages.
type Recorder[S, I any] struct {
	out      output
	schedule schedule
	paced    bool
	pace     int // the pieces that a tick writes of the last keyframe
	header   replayfile.Header
	ticks    *replayfile.TickEncoder
	payload  []byte
	fresh    replayfile.FreshSeats // on the ticks that have yet to be written
	marked   seats.Set             // for the next tick, by SetFresh
	next     int64                 // the first tick that is not confirmed
	faults   int64                 // ticks written past that
	listing  listing
	messages messages
	err      error
}

// New writes the header, and begins the first keyframe if the replay is to have one. start may be at any tick.
func New[S, I any](w io.Writer, g kernel.Game[S, I], start *kernel.Sim[S, I], meta Meta) (*Recorder[S, I], error) {
	h, err := describe(g, start, meta)
	if err != nil {
		return nil, err
	}
	r := &Recorder[S, I]{
		out: newOutput(w), schedule: newSchedule(meta.Keyframes, &h), paced: meta.Paced,
		header: h, ticks: replayfile.NewTickEncoder(&h), next: int64(start.Tick()),
	}
	r.listing.set(meta.Listing)
	r.begin(control.Of(start).Storage)
	if err := r.Flush(); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Recorder[S, I]) begin(start control.Storage) {
	r.schedule.restart(r.next)
	var first *snapshot.Frozen
	switch {
	case !r.header.CanBeBare(r.next):
		first = r.freeze(start)
	case r.schedule.policy != inputsOnly:
		first = r.freezeIfAllowed(start)
	}
	if r.err != nil {
		return
	}
	if first == nil {
		r.header.MakeBare(new(start.Header()))
	}
	r.fail(r.out.file.WriteHeader(&r.header, r.next))
	r.writeOwedListing()
	r.writeWhole(first)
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
	keyframe := r.dueKeyframe(after)
	chunkFull := r.ticks.Count() >= r.header.TickRate || r.ticks.Size() >= replayfile.PartSize
	endsChunk := chunkFull || keyframe != nil || after.Ended()
	if endsChunk {
		r.writeTicks()
	}
	switch {
	case r.err != nil:
	case keyframe != nil:
		r.pace = r.paceFor(keyframe)
		r.fail(r.out.beginSpread(r.next, keyframe, r.pace))
	case !r.paced:
		r.fail(r.out.work(r.pace))
	}
	if endsChunk {
		return r.Flush()
	}
	return r.err
}

// dueKeyframe returns the keyframe to begin before the next tick, or nil. One is left out if the last is still being written.
func (r *Recorder[S, I]) dueKeyframe(s *kernel.Sim[S, I]) *snapshot.Frozen {
	due := r.schedule.falls(r.next) && r.out.ready()
	if !due || !r.schedule.worthTrying(r.out.spent) {
		return nil
	}
	return r.freezeIfAllowed(control.Of(s).Storage)
}

// paceFor returns how many pieces of a keyframe a tick writes. Compression is the slow part, so they are as few as will finish
// before the next keyframe. A paced tick writes only the first piece, which must directly follow the ticks.
func (r *Recorder[S, I]) paceFor(keyframe *snapshot.Frozen) int {
	if r.paced {
		return 1
	}
	return 1 + int(int64(replayfile.Parts(keyframe.Len()))/r.schedule.interval)
}

// Work does one frame's share of the writing that is left over. It is next to free when there is none.
func (r *Recorder[S, I]) Work() error {
	if r.err != nil || r.out.idle() {
		return r.err
	}
	r.fail(r.out.work(piecesPerFrame))
	if r.out.idle() {
		r.flushWriter()
	}
	return r.err
}

// Repair is Tick for a tick whose result was replaced: after need not be what the inputs lead to. No later tick can be played
// without its keyframe, so later ticks wait until that is whole.
func (r *Recorder[S, I]) Repair(inputs [][]byte, after *kernel.Sim[S, I], hash uint64) error {
	r.writeTicks()
	if err := r.add(inputs, after, hash); err != nil {
		return err
	}
	r.out.endSpread()
	r.writeFresh(r.next-1, 1)
	r.payload = r.ticks.Finish(r.payload[:0])
	r.write(replayfile.Label{Kind: replayfile.KindRepair, Tick: r.next - 1, Count: 1}, r.payload)
	r.writeWhole(r.freeze(control.Of(after).Storage))
	r.schedule.restart(r.next)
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
	r.catchUp()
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
	r.catchUp()
	l := replayfile.Label{Kind: replayfile.KindEvidence, Tick: h.Tick, Count: replayfile.Parts(len(state))}
	for piece := range slices.Chunk(state, replayfile.PartSize) {
		r.write(l, piece)
		l.Part++
	}
	return r.Flush()
}

// Flush writes the pending ticks, messages and listing, unless they must wait for a keyframe. It flushes the writer if that has
// a Flush method.
func (r *Recorder[S, I]) Flush() error {
	r.writeTicks()
	r.writeOwedListing()
	r.listing.written = 0
	r.flushWriter()
	return r.err
}

func (r *Recorder[S, I]) flushWriter() {
	if r.err == nil {
		r.fail(flush(r.out.dst))
	}
}

// Close finishes the replay and leaves the writer open. A second call does nothing.
func (r *Recorder[S, I]) Close() error {
	if errors.Is(r.err, errClosed) {
		return nil
	}
	r.writeTicks()
	r.out.endSpread()
	r.writeClose()
	r.catchUp()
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

// writeTicks writes the pending ticks, and before them the messages that came meanwhile.
func (r *Recorder[S, I]) writeTicks() {
	r.writeMessages()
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

// freeze returns a snapshot, or nil after a failure.
func (r *Recorder[S, I]) freeze(s control.Storage) *snapshot.Frozen {
	state := r.out.takeSpare()
	r.fail(s.Freeze(state))
	if r.err != nil {
		r.out.recycle(state)
		return nil
	}
	return state
}

// freezeIfAllowed is freeze for a keyframe that play can do without. It returns nil if the file has no room for it.
func (r *Recorder[S, I]) freezeIfAllowed(s control.Storage) *snapshot.Frozen {
	state := r.freeze(s)
	if state == nil || r.schedule.allows(state, &r.out) {
		return state
	}
	r.out.recycle(state)
	return nil
}

// writeWhole writes a keyframe, if there is one, that later chunks must wait for.
func (r *Recorder[S, I]) writeWhole(state *snapshot.Frozen) {
	if state == nil || r.err != nil {
		return
	}
	r.fail(r.out.addWhole(r.next, state))
	if !r.paced {
		r.catchUp()
	}
}

// catchUp writes every chunk that waits, however long that takes.
func (r *Recorder[S, I]) catchUp() {
	if r.err == nil {
		r.fail(r.out.catchUp())
	}
}

func (r *Recorder[S, I]) write(l replayfile.Label, payload []byte) {
	if r.err == nil {
		r.fail(r.out.add(l, payload))
	}
}

func (r *Recorder[S, I]) fail(err error) {
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("replays: recording stopped at tick %d: %w", r.next, err)
	}
}
