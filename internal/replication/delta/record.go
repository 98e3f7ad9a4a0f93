package delta

import (
	"math"

	"github.com/isotick/isotick/internal/replication/layout"
)

// The values of a record are coded against a base, which is zero if there is none:
//
//	signed   for each smooth lane, by how much a straight line through the base misses
//	bit      whether any other lane or blob has changed, if there are any; and then for each of those:
//	  small    how many it skips
//	  ...      a lane's difference, signed, or a blob's patch
//	  bit      whether another follows
//
// Differences are small numbers, except those from no base and those of exact smooth lanes, which are wide.

// slopeFraction is the bits after the point in a slope.
const slopeFraction = 8

// Sample is a record on one tick, as it goes on the wire.
type Sample struct {
	layout.Values
	Tick int64
	// Rest says that the smooth lanes have stopped changing.
	Rest bool
	// Slopes is, for each smooth lane, its change in one tick since the base that the sample was coded against. Both ends
	// work that out, so it is not sent.
	Slopes []int64
}

// NewSample returns a zero sample of a record.
func NewSample(r *layout.Record) Sample {
	return Sample{Values: r.NewValues(), Slopes: make([]int64, r.Smooth)}
}

// Codec codes the samples of one record, either exact or rounded.
type Codec struct {
	record *layout.Record
	exact  bool
	zero   Sample
	spare  []uint8 // for each smooth lane, the high bits that a rounded angle does not use
	patch  []byte  // scratch
}

// NewCodec returns a codec for a record.
func NewCodec(r *layout.Record, exact bool) *Codec {
	c := &Codec{record: r, exact: exact, zero: NewSample(r), spare: make([]uint8, r.Smooth)}
	for i := range c.spare {
		if angle := r.Lanes[i].Angle; angle != 0 && !exact {
			c.spare[i] = uint8(64 - angle)
		}
	}
	return c
}

// Codecs has both codecs of a record.
type Codecs struct{ rounded, exact *Codec }

// NewCodecs returns the codecs for a record.
func NewCodecs(r *layout.Record) Codecs { return Codecs{NewCodec(r, false), NewCodec(r, true)} }

// For returns the codec for a mode.
func (c Codecs) For(mode Mode) *Codec {
	if mode&Exact != 0 {
		return c.exact
	}
	return c.rounded
}

// wrap makes the spare high bits of a number repeat its sign.
func wrap(value int64, spare uint8) int64 { return value << (spare % 64) >> (spare % 64) }

func guess(word, slope, ticks int64) int64 {
	return word + (slope*ticks+1<<(slopeFraction-1))>>slopeFraction
}

// setSlopes gives a sample the slopes that follow from its base.
func (c *Codec) setSlopes(base, next *Sample) {
	ticks := next.Tick - base.Tick
	if next.Rest || ticks <= 0 || base == &c.zero {
		clear(next.Slopes)
		return
	}
	perTick := reciprocal(ticks)
	for i, spare := range c.spare {
		next.Slopes[i] = wrap(next.Words[i]-base.Words[i], spare) * perTick >> reciprocalBits
	}
}

// reciprocalBits is how many more bits after the point a reciprocal has than a slope.
const reciprocalBits = 16

// reciprocal returns what turns a change in so many ticks into a slope, so that one division serves all the lanes.
func reciprocal(ticks int64) int64 {
	return int64((1 << (slopeFraction + reciprocalBits)) / uint32(min(ticks, math.MaxUint32)))
}

// Write codes a sample against a base, which may be nil, and sets the sample's slopes.
func (c *Codec) Write(w *Writer, base, next *Sample) {
	whole := base == nil
	if whole {
		base = &c.zero
	}
	for i, spare := range c.spare {
		w.Signed(wrap(next.Words[i]-guess(base.Words[i], base.Slopes[i], next.Tick-base.Tick), spare), whole || c.exact)
	}
	c.setSlopes(base, next)
	unwritten := len(c.spare)
	lanes := len(next.Words)
	if unwritten == lanes && len(next.Blobs) == 0 {
		return
	}
	for i := unwritten; i < lanes; i++ {
		if difference := next.Words[i] - base.Words[i]; difference != 0 {
			w.Flag(true)
			w.Small(uint64(i - unwritten))
			w.Signed(difference, whole)
			unwritten = i + 1
		}
	}
	for i, blob := range next.Blobs {
		if blob != base.Blobs[i] {
			w.Flag(true)
			w.Small(uint64(lanes + i - unwritten))
			writePatch(w, base.Blobs[i], blob)
			unwritten = lanes + i + 1
		}
	}
	w.Flag(false)
}

// Read undoes Write, for a sample whose Tick and Rest are set. It adds the bits of each field to spent.
func (c *Codec) Read(r *Reader, base, next *Sample, spent []int64) {
	whole := base == nil
	if whole {
		base = &c.zero
	}
	copy(next.Words, base.Words)
	copy(next.Blobs, base.Blobs)
	record := c.record
	for i, spare := range c.spare {
		left := r.Left()
		next.Words[i] = wrap(guess(base.Words[i], base.Slopes[i], next.Tick-base.Tick)+r.Signed(whole || c.exact), spare)
		spent[record.Lanes[i].Field] += left - r.Left()
	}
	c.setSlopes(base, next)
	unread := len(c.spare)
	lanes, end := len(next.Words), len(next.Words)+len(next.Blobs)
	if unread == end {
		return
	}
	for r.Flag() {
		left := r.Left()
		i := unread + r.Count(end-unread-1)
		switch {
		case r.Err() != nil:
			return
		case i < lanes:
			next.Words[i] += r.Signed(whole)
			spent[record.Lanes[i].Field] += left - r.Left()
		default:
			next.Blobs[i-lanes] = c.readBlob(r, &record.Blobs[i-lanes], base.Blobs[i-lanes])
			spent[record.Blobs[i-lanes].Field] += left - r.Left()
		}
		unread = i + 1
	}
}

func (c *Codec) readBlob(r *Reader, blob *layout.Blob, base string) string {
	c.patch = readPatch(c.patch[:0], r, base)
	if r.Err() != nil {
		return ""
	}
	if err := blob.Check(c.patch); err != nil {
		r.Fail(err)
		return ""
	}
	return string(c.patch)
}
