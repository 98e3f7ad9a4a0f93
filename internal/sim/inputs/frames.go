package inputs

import (
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// framesPerBlock is how many frames are allocated at once.
const framesPerBlock = 64

// Frames decodes ticks into frames that the game may keep. Each is cut from a block, and its memory is never reused.
type Frames[I any] struct {
	source    Source
	inputType *schema.Type[I]

	frames []kernel.Frame[I] // what is left of the block
	inputs []I               // for those frames
}

// NewFrames returns a decoder of the ticks of a source.
func NewFrames[I any](source Source, inputType *schema.Type[I]) *Frames[I] {
	return &Frames[I]{source: source, inputType: inputType}
}

// At returns a new frame with the inputs and presence of a tick.
func (f *Frames[I]) At(tick int64) *kernel.Frame[I] {
	present, encoded := f.source.Split(tick)
	frame := f.allocate(len(encoded))
	frame.Tick = kernel.Tick(tick)
	control.Of(frame).Present = present
	control.Of(frame).Fresh = f.source.Fresh(tick)
	for seat, input := range encoded {
		if !present.Has(seat) {
			continue
		}
		if err := f.inputType.Decode(input, &frame.Inputs[seat]); err != nil {
			panic(undecodable(err))
		}
	}
	return frame
}

func (f *Frames[I]) allocate(seats int) *kernel.Frame[I] {
	if len(f.frames) == 0 {
		f.frames = make([]kernel.Frame[I], framesPerBlock)
		f.inputs = make([]I, framesPerBlock*seats)
	}
	frame := &f.frames[0]
	frame.Inputs = f.inputs[:seats:seats]
	f.frames = f.frames[1:]
	f.inputs = f.inputs[seats:]
	return frame
}
