package timeline

import "github.com/isotick/isotick/kernel"

// A timeline keeps the moment before each tick, from the last that all have verified up to the present. The confirmed
// ones are only evidence, so at the memory cap they are used again, which leaves holes. The two oldest always stay: one
// to re-run from, and one to take its place.

// measureEvery is how many ticks the size of the state is trusted for.
const measureEvery = 512

// Before returns the snapshot of the moment before a tick, or the oldest one that is kept. It is nil for a hole.
func (t *Timeline[S, I]) Before(tick int64) *kernel.Sim[S, I] {
	return *t.snapshots.At(int(max(tick-t.oldest, 0)))
}

// Oldest returns the first tick that can be run again.
func (t *Timeline[S, I]) Oldest() int64 { return t.oldest }

// save fills a slot that is empty, or holds a snapshot that was rolled back.
func (t *Timeline[S, I]) save(slot **kernel.Sim[S, I], from *kernel.Sim[S, I]) {
	if *slot != nil {
		(*slot).CopyFrom(from)
		return
	}
	*slot = from // stands in, should the copy panic
	if t.head.Tick >= t.measureAt {
		t.measure()
	}
	if len(t.spare) == 0 && t.made >= t.most {
		t.makeHole()
	}
	if n := len(t.spare) - 1; n >= 0 {
		*slot, t.spare = t.spare[n], t.spare[:n]
		(*slot).CopyFrom(from)
	} else {
		*slot = from.Clone()
		t.made++
	}
}

// measure turns the memory cap into a number of snapshots, and lets go of any beyond it.
func (t *Timeline[S, I]) measure() {
	t.measureAt, t.size = t.head.Tick+measureEvery, t.stateType.Size(t.sim.State())
	t.most = t.config.MaxMemory / max(t.size, 1)
	for ; t.made > t.most && (len(t.spare) > 0 || t.makeHole()); t.made-- {
		n := len(t.spare) - 1
		t.spare[n], t.spare = nil, t.spare[:n]
	}
}

// StateSize returns the recent size of the state's encoding.
func (t *Timeline[S, I]) StateSize() int { return t.size }

func (t *Timeline[S, I]) makeHole() bool {
	held, end := 0, min(t.confirmed, t.head.Tick-1)
	if t.recorder != nil && t.final == nil {
		end = min(end, t.written)
	}
	for i := range int(end - t.oldest) {
		if slot := t.snapshots.At(i); *slot != nil {
			if held++; held > 2 {
				t.recycle(slot)
				return true
			}
		}
	}
	return false
}

func (t *Timeline[S, I]) recycle(slot **kernel.Sim[S, I]) {
	if *slot != nil {
		t.spare, *slot = append(t.spare, *slot), nil
	}
}

// Release frees the snapshots that only ticks before this one need. The one for Previous always stays.
func (t *Timeline[S, I]) Release(tick int64) {
	for tick = t.held(min(tick, t.Tick()-1)); t.oldest < tick; t.oldest++ {
		t.recycle(t.snapshots.At(0))
		t.snapshots.DropFront(1)
	}
}
