package timeline

import (
	"github.com/isotick/isotick/internal/record"
	"github.com/isotick/isotick/internal/step"
	"github.com/isotick/isotick/kernel"
)

// confirming is what a timeline needs to pass on final ticks.
type confirming[S, I any] struct {
	recorder  *record.Recorder[S, I]
	escrow    *record.Escrow // nil unless the replay began held back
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
func (t *Timeline[S, I]) Confirm(tick int64) Confirmation {
	if t.head.Running = true; t.final != nil {
		t.settle(tick)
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
	t.head.Running = false
	if tick < t.roster.digested.from || tick >= t.roster.digested.end {
		t.roster.digest(tick)
	}
	c.Inputs, c.Orders = t.roster.hash, t.roster.orders
	if c.Ended {
		t.journal.Finish(tick + 1)
	} else {
		t.journal.Confirm(tick + 1)
	}
	return c
}

// Announce calls OnConfirm for the tick that Confirm has just been given.
func (t *Timeline[S, I]) Announce(tick int64) {
	t.config.OnConfirm(t.frame(tick, t.roster.split(tick, t.parts)), t.Final().State())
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
			mustDecode(t.inputType.Decode(input, &f.Inputs[seat]))
		}
	}
	return f
}
