// Package replayview reads what an open replay holds, without the game's code and in bounded memory.
package replayview

import (
	"errors"
	"fmt"
	"iter"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

// View is one replay. Its methods may be called inside one another's loops, and on any goroutines.
type View struct {
	Header       *replayfile.Header // read only
	State, Input *schema.Description

	replay *replays.Replay
	source *replayfile.File
}

// Of returns a view of r.
func Of(r *replays.Replay) (*View, error) {
	if r == nil || replayfile.Of(r).Src == nil {
		return nil, errors.New("replays: there is no replay; get one from Open")
	}
	source := replayfile.Of(r)
	state, stateErr := schema.ParseDescription(source.Header.StateSchema)
	input, inputErr := schema.ParseDescription(source.Header.InputSchema)
	if err := errors.Join(stateErr, inputErr); err != nil {
		return nil, damaged(replayfile.FirstChunk, r.Start(), "its schema is malformed: "+err.Error())
	}
	return &View{Header: &source.Header, State: state, Input: input, replay: r, source: source}, nil
}

// Keyframe is a saved state.
type Keyframe struct {
	Tick     kernel.Tick // it stands just before this tick
	Present  seats.Set
	Ended    bool
	Snapshot []byte // for kernel.Load
	State    []byte // the part of Snapshot that View.State describes
}

// Keyframes returns the number of whole keyframes, their bytes in the file, and the tick of the last.
func (v *View) Keyframes() (count, bytes int64, last kernel.Tick) {
	return v.source.Keyframes, v.source.KeyframeBytes, v.source.Index.Last.Tick
}

// ErrNoKeyframe means that play up to a tick begins from Init, so that only the game's code gives a state.
var ErrNoKeyframe = errors.New("replays: the replay holds no state up to that tick; only a re-run from Init gives one")

// KeyframeTick returns the tick of the keyframe that Keyframe would read, or ErrNoKeyframe.
func (v *View) KeyframeTick(t kernel.Tick) (kernel.Tick, error) {
	_, k, err := v.find(t)
	if err == nil && v.source.IsInit(k) {
		return 0, ErrNoKeyframe
	}
	return k.Tick, err
}

// NextKeyframeTick returns the tick of the first keyframe after t, which is not before the replay's Start, if there is one.
func (v *View) NextKeyframeTick(t kernel.Tick) (next kernel.Tick, found bool, err error) {
	if t >= v.source.Index.Last.Tick {
		return 0, false, nil
	}
	file := v.source.NewReader()
	k, err := v.source.Index.FindNext(file, t)
	if err != nil {
		return 0, false, failed(err, file, t)
	}
	return k.Tick, true, nil
}

// Keyframe returns the last keyframe that is not after t, or ErrNoKeyframe. t lies from the replay's Start to its End.
func (v *View) Keyframe(t kernel.Tick) (Keyframe, error) {
	file, k, err := v.find(t)
	if err != nil {
		return Keyframe{}, err
	}
	if v.source.IsInit(k) {
		return Keyframe{}, ErrNoKeyframe
	}
	data, err := file.Snapshot(k, nil)
	if err != nil {
		return Keyframe{}, failed(err, file, k.Tick)
	}
	return v.parse(data, k)
}

// Evidence returns the state that the recorder kept from just before t, because the tick before that was a desync's
// first. Its Snapshot is nil if there is none. t lies from the replay's Start to its End.
func (v *View) Evidence(t kernel.Tick) (Keyframe, error) {
	file, k, err := v.find(t)
	if err != nil {
		return Keyframe{}, err
	}
	data, err := file.Evidence(k.Offset, t)
	if err != nil {
		return Keyframe{}, failed(err, file, v.replay.End())
	}
	if data == nil {
		return Keyframe{}, nil
	}
	return v.parse(data, replayfile.Position{Tick: t, Offset: file.Offset()})
}

func (v *View) parse(data []byte, k replayfile.Position) (Keyframe, error) {
	h, state, err := snapshot.Parse(data)
	if err != nil {
		return Keyframe{}, damaged(k.Offset, k.Tick, err.Error())
	}
	if h.Tick != int64(k.Tick) || h.Seats != v.Header.Match.Seats || h.StateSchema != v.State.Hash() {
		return Keyframe{}, damaged(k.Offset, k.Tick, "its keyframe is of another tick or match")
	}
	return Keyframe{Tick: k.Tick, Present: h.Present, Ended: h.Ended, Snapshot: data, State: state}, nil
}

// Tick is one confirmed tick. It is read only, and valid until the next is read.
type Tick struct {
	Tick     kernel.Tick
	Present  seats.Set
	Fresh    seats.Set // the seats that have a new owner; empty on tick 0, when all that are present have
	Inputs   [][]byte  // by seat, encoded, before Sanitize; nil for an absent seat. View.Input.Check has not been run.
	Repaired bool      // its result was replaced by Keyframe(Tick+1)

	// HashBits is the low bits of the hash after the tick.
	HashBits uint16
	// Last says that the tick ends a chunk, as one does at least once a second. Only then are Hash and Chain set.
	Last bool
	// Hash is the whole hash after the tick.
	Hash uint64
	// Chain is the low bits of replayfile.Fold over the hashes after the ticks from First to this one.
	Chain uint32
	// First is the first tick of the chunk. Two recordings of one match may be divided differently.
	First kernel.Tick
}

// Ticks yields the ticks up to the replay's End. from lies from the replay's Start to its End. An error ends the sequence.
func (v *View) Ticks(from kernel.Tick) iter.Seq2[*Tick, error] {
	return func(yield func(*Tick, error) bool) {
		if err := v.check(from); err != nil {
			yield(nil, err)
			return
		}
		if from == v.replay.End() {
			return
		}
		file := v.source.NewReader()
		cursor := v.source.CursorAt(file, from)
		tick := Tick{Inputs: make([][]byte, v.Header.Match.Seats)}
		for t := from; t < v.replay.End(); t++ {
			if err := cursor.Next(); err != nil {
				yield(nil, failed(err, file, t))
				return
			}
			tick.set(t, cursor)
			if !yield(&tick, nil) {
				return
			}
		}
	}
}

func (t *Tick) set(tick kernel.Tick, c *replayfile.Cursor) {
	d := &c.Decoder
	*t = Tick{
		Tick: tick, Present: d.Present, Fresh: c.Fresh, Inputs: t.Inputs, Repaired: c.Chunk.Kind == replayfile.KindRepair,
		HashBits: d.HashBits, First: kernel.Tick(c.Chunk.Tick),
	}
	for seat, in := range d.Inputs {
		if !d.Present.Has(seat) {
			in = nil
		}
		t.Inputs[seat] = in
	}
	if d.Left() == 0 {
		t.Last = true
		t.Hash = d.LastHash
		t.Chain = d.Chain
	}
}

func (v *View) check(t kernel.Tick) error {
	if t < v.replay.Start() || t > v.replay.End() {
		return fmt.Errorf("replays: there is no tick %d; use %d to %d", t, v.replay.Start(), v.replay.End())
	}
	return nil
}

func (v *View) find(t kernel.Tick) (*replayfile.Reader, replayfile.Position, error) {
	if err := v.check(t); err != nil {
		return nil, replayfile.Position{}, err
	}
	file := v.source.NewReader()
	k, err := v.source.Index.Find(file, t)
	if err != nil {
		return nil, k, failed(err, file, k.Tick)
	}
	return file, k, nil
}

func failed(err error, file *replayfile.Reader, whole kernel.Tick) error {
	if cause, ok := errors.AsType[replayfile.Damage](err); ok {
		return damaged(file.Offset(), whole, string(cause))
	}
	return fmt.Errorf("replays: %w", err)
}

func damaged(offset int64, whole kernel.Tick, cause string) error {
	return &replays.DamageError{Offset: offset, Tick: whole, Cause: cause}
}
