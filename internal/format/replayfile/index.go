package replayfile

import (
	"sort"

	"github.com/isotick/isotick/kernel"
)

// Keyframe locates the first piece of a snapshot.
type Keyframe struct {
	Tick   kernel.Tick
	Offset int64
}

const maxIndexed = 1024

// Index finds the whole keyframes in bounded memory: each time it fills, it keeps every other one.
type Index struct {
	Count int64
	Last  Keyframe

	kept  []Keyframe
	shift int // kept has every 2^shift-th keyframe
}

// Add adds the next keyframe.
func (x *Index) Add(k Keyframe) {
	if x.Count == maxIndexed<<x.shift {
		for i := range maxIndexed / 2 {
			x.kept[i] = x.kept[2*i]
		}
		x.kept = x.kept[:maxIndexed/2]
		x.shift++
	}
	if x.Count&(1<<x.shift-1) == 0 {
		x.kept = append(x.kept, k)
	}
	x.Count++
	x.Last = k
}

// First returns the keyframe that the replay begins with.
func (x *Index) First() Keyframe { return x.kept[0] }

// Find returns the last keyframe that is not after t, which must not be before the first.
func (x *Index) Find(file *Reader, t kernel.Tick) (Keyframe, error) {
	if t >= x.Last.Tick {
		return x.Last, nil
	}
	firstAfter := sort.Search(len(x.kept), func(i int) bool { return x.kept[i].Tick > t })
	best := x.kept[firstAfter-1]
	if x.shift == 0 {
		return best, nil
	}
	// Read on through the keyframes that were not kept. The last keyframe is after t, so the loop ends.
	offset := best.Offset
	for {
		c, err := file.Read(offset)
		if err != nil {
			return best, err
		}
		if c.Kind == KindKeyframe && c.Part == 0 {
			if kernel.Tick(c.Tick) > t {
				return best, nil
			}
			best = Keyframe{Tick: kernel.Tick(c.Tick), Offset: offset}
		}
		offset = c.Next
	}
}
