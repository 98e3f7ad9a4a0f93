package replays

import (
	"fmt"
	"iter"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
)

// Frame is what a replay holds of one tick. It is read only, and valid until the next is read.
type Frame[I any] struct {
	Tick kernel.Tick
	// Inputs holds, by seat, what the players gave, before Sanitize. That of an absent seat is the zero value.
	Inputs []I

	present, before, fresh seats.Set
}

// Present reports whether a player held seat on the tick.
func (f *Frame[I]) Present(seat kernel.Seat) bool { return f.present.Has(int(seat)) }

// Fresh reports whether seat has a new owner, as [kernel.Frame.Fresh] does. On tick 0 every seat that is present has one.
func (f *Frame[I]) Fresh(seat kernel.Seat) bool { return f.fresh.Has(int(seat)) }

// Dropped reports whether seat is absent, and was present on the tick before. On the replay's first tick it is false.
func (f *Frame[I]) Dropped(seat kernel.Seat) bool { return f.before.Has(int(seat)) && !f.Present(seat) }

// Returned reports whether seat is present with its old owner, and was absent on the tick before. On the replay's first tick
// it is false.
func (f *Frame[I]) Returned(seat kernel.Seat) bool {
	return f.Present(seat) && !f.before.Has(int(seat)) && !f.Fresh(seat)
}

// Frames yields the confirmed ticks from one, which lies from Start to End, to the end of the replay. It runs none of the game's
// code, so it needs only the input type and checks no hash. An error ends the sequence.
func Frames[I any](r *Replay, from kernel.Tick) iter.Seq2[*Frame[I], error] {
	return func(yield func(*Frame[I], error) bool) {
		reader, err := newFrameReader[I](r, from)
		if err != nil {
			yield(nil, err)
			return
		}
		for reader.next < r.End() {
			if err := reader.read(); err != nil {
				yield(nil, err)
				return
			}
			if reader.frame.Tick >= from && !yield(&reader.frame, nil) {
				return
			}
		}
	}
}

type frameReader[I any] struct {
	file        *replayfile.Reader
	cursor      *replayfile.Cursor
	inputType   *schema.Type[I]
	first, next kernel.Tick
	frame       Frame[I]
}

// newFrameReader returns a reader that begins one tick early if it can, since drops and returns depend on the tick before.
func newFrameReader[I any](r *Replay, from kernel.Tick) (*frameReader[I], error) {
	source, err := r.fileFrom(from)
	if err != nil {
		return nil, err
	}
	inputType, err := sameType[I]("input", source.Header.InputSchema)
	if err != nil {
		return nil, err
	}
	first := max(from-1, r.Start())
	f := &frameReader[I]{file: source.NewReader(), inputType: inputType, first: first, next: first}
	f.cursor = source.CursorAt(f.file, first)
	f.frame.Inputs = make([]I, source.Header.Match.Seats)
	return f, nil
}

func (r *frameReader[I]) read() error {
	if err := r.cursor.Next(); err != nil {
		return locate(err, r.file.Offset(), r.next)
	}
	f, d := &r.frame, &r.cursor.Decoder
	changed := d.Changed.Union(d.Present.Difference(f.present))
	if err := decodeInputs(r.inputType, f.Inputs, d.Present, changed, d.Inputs); err != nil {
		return locate(err, r.cursor.Chunk.Offset, r.next)
	}
	f.Tick = r.next
	f.before = f.present
	f.present = d.Present
	f.fresh = r.cursor.Fresh
	if f.Tick == r.first {
		f.before = f.present
	}
	if f.Tick == 0 {
		f.fresh = f.present
	}
	r.next++
	return nil
}

// decodeInputs decodes the inputs that changed, and zeroes those of the absent seats.
func decodeInputs[I any](inputType *schema.Type[I], inputs []I, present, changed seats.Set, encoded [][]byte) error {
	for seat := range inputs {
		switch {
		case !present.Has(seat):
			var zero I
			inputs[seat] = zero
		case changed.Has(seat):
			if err := inputType.DecodeInto(encoded[seat], &inputs[seat]); err != nil {
				return replayfile.Damage(fmt.Sprintf("the input of seat %d is malformed: %v", seat, err))
			}
		}
	}
	return nil
}
