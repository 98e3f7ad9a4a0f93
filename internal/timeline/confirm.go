package timeline

import (
	"math/bits"

	"github.com/isotick/isotick/internal/record"
	"github.com/isotick/isotick/internal/step"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
)

// confirming is what a timeline needs to pass on final ticks.
type confirming[S, I any] struct {
	recorder  *record.Recorder[S, I]
	recordErr error
	written   int64
	parts     [][]byte // by seat: the encoded inputs of one tick

	// OnConfirm may keep its frame, so frames are cut from blocks that are never used again.
	frames      []kernel.Frame[I]
	frameInputs []I
}

// Confirmation describes a tick that has become final.
type Confirmation struct {
	State, Inputs uint64 // hashes
	Ended         bool
	Orders        bool // whether any record holds orders
}

// Confirm hashes a tick that was run on the true records.
func (t *Timeline[S, I]) Confirm(tick int64, streams []*Stream) Confirmation {
	if t.running = true; t.final != nil {
		t.settle(tick, streams)
	}
	t.confirmed = tick + 1
	after := t.Final()
	c := Confirmation{Ended: after.Ended()}
	if clock := t.config.Clock; clock == nil {
		c.State = after.Hash()
	} else {
		at := clock()
		c.State = after.Hash()
		t.timers.Hash.add(at, clock())
	}
	t.running = false
	c.Inputs, c.Orders = digest(streams, tick)
	if c.Ended {
		t.journal.Finish(tick + 1)
	} else {
		t.journal.Confirm(tick + 1)
	}
	return c
}

// split fills t.parts with the encoded inputs of a tick. An absent seat gets nil.
func (t *Timeline[S, I]) split(tick int64, streams []*Stream) (present uint64) {
	clear(t.parts)
	for _, s := range streams {
		if !s.Plays(tick) {
			continue
		}
		record := s.Log.At(tick).Record
		if tick >= s.Log.End() && s.guesses != nil {
			record = *s.guess(tick)
		}
		r := wire.NewReader(record)
		for seats := s.Seats; seats != 0 && r.Len() > 0; seats &= seats - 1 {
			t.parts[bits.TrailingZeros64(seats)] = t.format.next(&r)
			present |= seats & -seats
		}
	}
	return present
}

// Announce calls OnConfirm for the tick that Confirm has just been given.
func (t *Timeline[S, I]) Announce(tick int64, streams []*Stream) {
	t.config.OnConfirm(t.frame(tick, t.split(tick, streams)), t.Final().State())
}

// frame decodes t.parts into fresh memory.
func (t *Timeline[S, I]) frame(tick int64, present uint64) *kernel.Frame[I] {
	seats := len(t.parts)
	if len(t.frames) == 0 {
		const block = 64
		t.frames, t.frameInputs = make([]kernel.Frame[I], block), make([]I, block*seats)
	}
	f := &t.frames[0]
	f.Tick, f.Inputs = kernel.Tick(tick), t.frameInputs[:seats:seats]
	t.frames, t.frameInputs = t.frames[1:], t.frameInputs[seats:]
	step.Of(f).Present = present
	for seat, input := range t.parts {
		if present&(1<<seat) != 0 {
			t.mustDecode(t.inputType.Decode(input, &f.Inputs[seat]))
		}
	}
	return f
}

// Running reports whether a panic that is unwinding came from the game's rules, rather than from a callback.
func (t *Timeline[S, I]) Running() bool { return t.running }
