package recorder

import (
	"bytes"
	"io"
	"math"

	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/format/snapshot"
)

const (
	// piecesPerFrame is one frame's share of the writing. A piece takes up to half a millisecond to compress.
	piecesPerFrame = 4
	// chunkCost is what a chunk weighs beyond its payload, in memory and in the time to write it.
	chunkCost = 1 << 10

	// Past either of these, the queue is written at once, since a slow frame is better than memory without bound.
	maxQueuedBytes     = 32 << 20
	maxQueuedKeyframes = 4
)

// output puts chunks and keyframes into a file in an order that a reader accepts, and spreads the keyframes over frames.
type output struct {
	dst   io.Writer
	held  *HeldWriter // dst, if it is one
	file  *replayfile.Writer
	spent spending

	// queue is what has yet to be written. It is empty, or begins with a keyframe or with what has waited for one.
	queue           deque.Deque[entry]
	queuedBytes     int
	queuedKeyframes int
	// spread says that the queue is one keyframe, which later chunks may pass.
	spread bool

	spare *snapshot.Frozen
	piece []byte
}

// spending is the bytes in the file, by what they hold.
type spending struct{ keyframes, ticks int64 }

// entry is a chunk, or the rest of a keyframe.
type entry struct {
	label   replayfile.Label // for a keyframe, that of its next piece
	payload []byte
	state   *snapshot.Frozen // nil for a chunk
}

func newOutput(dst io.Writer) output {
	held, _ := dst.(*HeldWriter)
	return output{dst: dst, held: held, file: replayfile.NewWriter(dst)}
}

// ready reports whether every chunk and keyframe so far has been written.
func (o *output) ready() bool { return o.queue.Len() == 0 }

// idle reports whether work has nothing to do.
func (o *output) idle() bool { return o.ready() && !o.held.owes() }

// blocked reports whether a new chunk would have to wait.
func (o *output) blocked() bool { return !o.ready() && !o.spread }

// add writes a chunk, or queues a copy of it.
func (o *output) add(l replayfile.Label, payload []byte) error {
	if !o.blocked() {
		return o.write(l, payload)
	}
	*o.queue.Push() = entry{label: l, payload: bytes.Clone(payload)}
	o.queuedBytes += len(payload) + chunkCost
	return o.limitQueue()
}

// addWhole adds a keyframe that later chunks must wait for. A small one is written at once.
func (o *output) addWhole(tick int64, state *snapshot.Frozen) error {
	atOnce := o.ready() && replayfile.Parts(state.Len()) <= piecesPerFrame
	o.enqueue(tick, state)
	if atOnce {
		return o.writeQueued(piecesPerFrame)
	}
	return o.limitQueue()
}

// beginSpread writes the first pieces of a keyframe whose others may come between later chunks. The output must be ready.
func (o *output) beginSpread(tick int64, state *snapshot.Frozen, pieces int) error {
	o.enqueue(tick, state)
	o.spread = true
	return o.writeQueued(pieces)
}

// endSpread makes later chunks wait for the rest of a keyframe that is being spread.
func (o *output) endSpread() { o.spread = false }

func (o *output) enqueue(tick int64, state *snapshot.Frozen) {
	l := replayfile.Label{Kind: replayfile.KindKeyframe, Tick: tick, Count: replayfile.Parts(state.Len())}
	*o.queue.Push() = entry{label: l, state: state}
	o.queuedKeyframes++
}

func (o *output) limitQueue() error {
	for o.queuedBytes > maxQueuedBytes || o.queuedKeyframes > maxQueuedKeyframes {
		if err := o.writeQueued(1); err != nil {
			return err
		}
	}
	return nil
}

// work writes about so many pieces' worth of the queue, and passes on a share of what a released HeldWriter still has.
func (o *output) work(pieces int) error {
	if err := o.writeQueued(pieces); err != nil {
		return err
	}
	return o.held.pass(heldShare)
}

// catchUp writes all that waits. It leaves the rest of a keyframe that is being spread.
func (o *output) catchUp() error {
	for o.blocked() {
		if err := o.writeQueued(1); err != nil {
			return err
		}
	}
	return o.held.pass(math.MaxInt)
}

func (o *output) writeQueued(pieces int) error {
	for budget := pieces * replayfile.PartSize; budget > 0 && !o.ready(); {
		cost, err := o.writeFront()
		if err != nil {
			return err
		}
		budget -= cost
	}
	return nil
}

// writeFront writes the first chunk or piece in the queue, and returns what that cost.
func (o *output) writeFront() (cost int, err error) {
	e := *o.queue.At(0)
	if e.state == nil {
		cost = len(e.payload) + chunkCost
		o.queuedBytes -= cost
		o.queue.PopFront()
		return cost, o.write(e.label, e.payload)
	}
	o.piece = replayfile.AppendPiece(o.piece[:0], e.state, e.label.Part)
	o.queue.At(0).label.Part++
	if e.label.Part+1 == e.label.Count {
		o.recycle(e.state)
		o.queuedKeyframes--
		o.spread = false
		o.queue.PopFront()
	}
	return replayfile.PartSize, o.write(e.label, o.piece)
}

func (o *output) write(l replayfile.Label, payload []byte) error {
	before := o.file.Size()
	err := o.file.Write(l, payload)
	switch size := o.file.Size() - before; l.Kind {
	case replayfile.KindKeyframe:
		o.spent.keyframes += size
	case replayfile.KindTicks:
		o.spent.ticks += size
	}
	return err
}

// takeSpare returns a snapshot to freeze into.
func (o *output) takeSpare() *snapshot.Frozen {
	state := o.spare
	o.spare = nil
	if state == nil {
		state = new(snapshot.Frozen)
	}
	return state
}

// recycle lets go of a snapshot's pages, and keeps its other memory for the next.
func (o *output) recycle(state *snapshot.Frozen) {
	state.Release()
	o.spare = state
}

func flush(w io.Writer) error {
	if f, ok := w.(interface{ Flush() error }); ok {
		return f.Flush()
	}
	return nil
}
