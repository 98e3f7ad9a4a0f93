package replays

import (
	"sort"

	"github.com/isotick/isotick/internal/replayfile"
	"github.com/isotick/isotick/kernel"
)

// keyframe locates the first piece of a snapshot.
type keyframe struct {
	tick   kernel.Tick
	offset int64
}

const maxIndexed = 1024

// index finds the whole keyframes in bounded memory: each time it fills, it keeps every other one.
type index struct {
	kept  []keyframe
	shift int // kept has every 2^shift-th keyframe
	count int64
	last  keyframe
}

func (x *index) add(k keyframe) {
	if x.count == maxIndexed<<x.shift {
		for i := range maxIndexed / 2 {
			x.kept[i] = x.kept[2*i]
		}
		x.kept = x.kept[:maxIndexed/2]
		x.shift++
	}
	if x.count&(1<<x.shift-1) == 0 {
		x.kept = append(x.kept, k)
	}
	x.count++
	x.last = k
}

// find returns the last keyframe that is not after t, which must not be before the first.
func (x *index) find(file *replayfile.Reader, t kernel.Tick) (keyframe, error) {
	if t >= x.last.tick {
		return x.last, nil
	}
	best := x.kept[sort.Search(len(x.kept), func(i int) bool { return x.kept[i].tick > t })-1]
	// Look among those that were not kept. The last keyframe is after t, so this ends.
	for offset := best.offset; x.shift > 0; {
		c, err := file.Read(offset)
		if err != nil {
			return best, locate(err, offset, best.tick)
		}
		if c.Kind == replayfile.KindKeyframe && c.Part == 0 {
			if kernel.Tick(c.Tick) > t {
				break
			}
			best = keyframe{tick: kernel.Tick(c.Tick), offset: offset}
		}
		offset = c.Next
	}
	return best, nil
}

// read appends the keyframe's snapshot to b.
func (k keyframe) read(file *replayfile.Reader, b []byte) ([]byte, error) {
	offset := k.offset
	for part := 0; ; {
		c, err := file.Read(offset)
		if err != nil {
			return b, locate(err, offset, k.tick)
		}
		if c.Kind == replayfile.KindKeyframe {
			if c.Part != part || part >= maxParts || c.Length > replayfile.PartSize {
				return b, locate(errOrder, offset, k.tick) // the file has changed since Open
			}
			piece, err := file.Payload(c)
			if err != nil {
				return b, locate(err, offset, k.tick)
			}
			b = append(b, piece...)
			if part++; part == c.Count {
				return b, nil
			}
		}
		offset = c.Next
	}
}
