package replays

import (
	"fmt"
	"io"
	"time"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// StripKeyframes writes a copy of a replay that has only the keyframes which play depends on: those of repairs, and the first
// unless [Info.FromInit] is set. All else stays, and a replay that was cut stays cut. It needs no game code.
//
// A copy without a first keyframe plays only while Init gives what it gave the recorder, which [Verify] checks.
func StripKeyframes(w io.Writer, r *Replay) error {
	c, err := newCopier(w, r)
	if err != nil {
		return err
	}
	h := c.source.Header
	if !h.Bare && h.CanBeBare(int64(r.Start())) {
		first, err := c.source.FirstHeader(c.in)
		if err != nil {
			return locate(err, c.source.Index.First().Offset, r.Start())
		}
		h.MakeBare(&first)
	}
	if err := c.writeHeader(&h); err != nil {
		return err
	}
	return c.copyChunks(!h.Bare, func(replayfile.Label) error { return nil })
}

// AddKeyframes writes a copy of a replay that has a first keyframe, and then one whenever an interval of play has passed. They
// replace those that [StripKeyframes] would remove. A keyframe lies between two chunks of ticks, so it may come up to a
// second late. The game is run up to the last one, and an error is as from a [Player].
func AddKeyframes[S, I any](w io.Writer, g kernel.Game[S, I], r *Replay, interval time.Duration) (err error) {
	if interval <= 0 {
		return fmt.Errorf("replays: the interval between keyframes is %v; use a positive one", interval)
	}
	c, err := newCopier(w, r)
	if err != nil {
		return err
	}
	p, err := begin(g, r, false)
	if err != nil {
		return err
	}
	defer p.catch(&err)
	if err := p.checkFirstHash(); err != nil {
		return err
	}
	sim := control.Of(p.sim)
	sim.Journal = nil // nobody watches

	h := c.source.Header
	h.Bare = false
	if err := c.writeHeader(&h); err != nil {
		return err
	}
	if c.source.Header.Bare {
		if err := c.writeKeyframe(sim.Storage); err != nil {
			return err
		}
	}
	last := r.Start()
	return c.copyChunks(true, func(ticks replayfile.Label) error {
		end := kernel.Tick(ticks.Tick) + kernel.Tick(ticks.Count)
		if ticks.Kind == replayfile.KindRepair {
			last = end // It has a keyframe of its own.
		}
		if int64(end-last) < h.TicksIn(interval) {
			return nil
		}
		last = end
		if err := p.runTo(end); err != nil {
			return err
		}
		return c.writeKeyframe(sim.Storage)
	})
}

// copier copies a replay's chunks, apart from the keyframes that play can do without.
type copier struct {
	source *replayfile.File
	start  int64
	in     *replayfile.Reader
	out    *replayfile.Writer

	state snapshot.Frozen
	piece []byte
}

func newCopier(w io.Writer, r *Replay) (*copier, error) {
	source, err := r.file()
	if err != nil {
		return nil, err
	}
	return &copier{source: source, start: int64(r.Start()), in: source.NewReader(), out: replayfile.NewWriter(w)}, nil
}

func (c *copier) writeHeader(h *replayfile.Header) error {
	return notWritten(c.out.WriteHeader(h, c.start))
}

// copyChunks copies what follows the header, and calls afterTicks after each chunk of confirmed ticks.
func (c *copier) copyChunks(keepFirst bool, afterTicks func(replayfile.Label) error) error {
	needed := int64(-1) // the tick of the keyframe to keep
	if keepFirst {
		needed = c.start
	}
	whole := kernel.Tick(c.start)
	for offset := replayfile.FirstChunk; offset < c.source.Size; {
		chunk, err := c.in.Read(offset)
		if err != nil {
			return locate(err, offset, whole)
		}
		offset = chunk.Next
		optional := chunk.Kind == replayfile.KindKeyframe && chunk.Tick != needed
		if optional || chunk.Kind == replayfile.KindHeader {
			continue
		}
		if err := c.out.Copy(chunk); err != nil {
			return notWritten(err)
		}
		if chunk.Kind == replayfile.KindRepair {
			needed = chunk.Tick + 1
		}
		if chunk.Kind == replayfile.KindTicks || chunk.Kind == replayfile.KindRepair {
			whole += kernel.Tick(chunk.Count)
			if err := afterTicks(chunk.Label); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *copier) writeKeyframe(sim control.Storage) error {
	if err := sim.Freeze(&c.state); err != nil {
		return fmt.Errorf("replays: %w", err)
	}
	defer c.state.Release()
	l := replayfile.Label{Kind: replayfile.KindKeyframe, Tick: sim.Header().Tick, Count: replayfile.Parts(c.state.Len())}
	for ; l.Part < l.Count; l.Part++ {
		c.piece = replayfile.AppendPiece(c.piece[:0], &c.state, l.Part)
		if err := c.out.Write(l, c.piece); err != nil {
			return notWritten(err)
		}
	}
	return nil
}

// notWritten describes a failure of the writer, if there is one.
func notWritten(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("replays: the copy is incomplete: %w", err)
}
