package replayfile

import (
	"errors"
	"slices"

	"github.com/isotick/isotick/kernel"
)

// MaxParts is the most pieces of a keyframe. It leaves room for a snapshot's header beside the largest state.
const MaxParts = (kernel.MaxStateSize+kernel.MaxOptionsSize)/PartSize + 1

// Snapshot joins the pieces of a keyframe, in b's memory if they fit.
func (r *Reader) Snapshot(k Keyframe, b []byte) ([]byte, error) {
	return r.join(KindKeyframe, k.Offset, b[:0])
}

// Evidence looks, from an offset on, for the evidence from before a tick. It returns nil if that is absent or cut.
func (r *Reader) Evidence(offset int64, t kernel.Tick) ([]byte, error) {
	for offset < r.size {
		c, err := r.Read(offset)
		if err != nil {
			return nil, err
		}
		if c.Kind == KindEvidence && kernel.Tick(c.Tick) == t {
			b, err := r.join(KindEvidence, offset, nil)
			if errors.Is(err, ErrCut) {
				return nil, nil
			}
			return b, err
		}
		offset = c.Next
	}
	return nil, nil
}

func (r *Reader) join(kind Kind, offset int64, b []byte) ([]byte, error) {
	part := 0
	for {
		c, err := r.Read(offset)
		if err != nil {
			return b, err
		}
		if c.Kind == kind {
			inOrder := c.Part == part && part < c.Count
			withinLimits := c.Count <= MaxParts && c.Length <= PartSize
			if !inOrder || !withinLimits {
				return b, ErrOrder
			}
			piece, err := r.Payload(c)
			if err != nil {
				return b, err
			}
			// Make room for all the pieces at once, since growing step by step would hold a large state twice.
			b = slices.Grow(b, (c.Count-part)*len(piece))
			b = append(b, piece...)
			part++
			if part == c.Count {
				return b, nil
			}
		}
		offset = c.Next
	}
}
