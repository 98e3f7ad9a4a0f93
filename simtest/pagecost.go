package simtest

import (
	"bytes"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/sim/events"
	"github.com/isotick/isotick/kernel"
)

// Copying or hashing a kernel.Paged costs what has changed, but encoding it, loading it and filling it in Init cost what it
// holds. So a state with many pages is compared by its hash, and its loads and runs of Init are rationed.
const (
	manyPageBytes = 64 << 10
	// rebuiltBytes is how many bytes of pages a pass may build anew, by loads or by Init, unless leastRebuilds take more.
	rebuiltBytes  = 128 << 20
	leastRebuilds = 4
	rebuildWork   = 3    // for each byte
	tableShare    = 1024 // a copy of a Paged touches about one byte in so many, besides its edited pages
)

// pageCost is what the Paged fields of the match's state amount to.
type pageCost struct {
	pagedBytes int // in the latest encoding
	edited     int // bytes of pages that a tick replaces, as a moving average

	sampledForPages bool // the match would not be sampled yet, but for the number of its pages
}

func (t *testCase[S, I]) hasManyPages(state *S) bool {
	return t.stateType.PageUse(state).Encoded > manyPageBytes
}

// copySize is about how many bytes a copy or a hash of the state touches.
func (t *testCase[S, I]) copySize() int {
	if t.pagedBytes <= manyPageBytes {
		return t.size
	}
	return t.size - t.pagedBytes + t.pagedBytes/tableShare + t.edited
}

// chargeRebuild counts the work of filling the pages, which a step does not have.
func (t *testCase[S, I]) chargeRebuild() {
	if t.pagedBytes > manyPageBytes {
		t.work += rebuildWork * int64(t.pagedBytes)
	}
}

// rebuilds returns how many of the wanted loads or runs of Init a pass can afford.
func (t *testCase[S, I]) rebuilds(wanted int) int {
	return min(wanted, max(rebuiltBytes/max(t.pagedBytes, 1), leastRebuilds))
}

// encodeExcerpt is encode for a state with many pages. It leaves out all but the start of each Paged, whose elements would
// otherwise crowd the rest of the state out of the hints for inputs.
func (t *testCase[S, I]) encodeExcerpt(state *S) {
	t.checkExports(state)
	var frozen schema.Frozen
	t.stateType.Freeze(&frozen, nil, state)
	defer frozen.Release()
	t.got.state = frozen.AppendExcerpt(t.got.state[:0])
	t.size, t.pagedBytes = frozen.Len(), t.stateType.PageUse(state).Encoded
}

// stateBefore is a state as it was before code that may only read it ran.
type stateBefore struct {
	encoded []byte
	// A state with many pages has these in place of its encoding.
	frozen schema.Frozen
	hash   uint64
}

func (t *testCase[S, I]) keepBefore(b *stateBefore, state *S) {
	b.frozen.Release()
	if !t.hasManyPages(state) {
		b.encoded = append(b.encoded[:0], t.encode(state)...)
		return
	}
	t.stateType.Freeze(&b.frozen, nil, state)
	b.hash = t.stateType.Hash(state)
}

// changeSince names the first field that has changed. The detail is empty if none has.
func (t *testCase[S, I]) changeSince(b *stateBefore, state *S) (field, detail string) {
	before := b.encoded
	if b.frozen.Len() > 0 {
		if t.stateType.Hash(state) == b.hash {
			return "", ""
		}
		before = b.frozen.AppendRange(nil, 0, b.frozen.Len())
	}
	if after := t.encode(state); !bytes.Equal(after, before) {
		return t.difference(before, after)
	}
	return "", ""
}

// loadedTick is a simulation that was loaded just before a tick, and is never stepped.
type loadedTick[S, I any] struct {
	tick int
	sim  *kernel.Sim[S, I]
}

// clone returns a copy that keeps its events, as a loaded simulation does.
func (l loadedTick[S, I]) clone() *kernel.Sim[S, I] {
	sim := l.sim.Clone()
	control.Of(sim).Journal = new(events.Journal)
	return sim
}
