package replayfile

import (
	"errors"
	"slices"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/kernel"
)

// MaxParts is the most pieces of a keyframe. It leaves room for a snapshot's header beside the largest state.
const MaxParts = (kernel.MaxStateSize+kernel.MaxOptionsSize)/PartSize + 1

// Parts returns the number of pieces in a snapshot of some size.
func Parts(size int) int { return (size + PartSize - 1) / PartSize }

// AppendPiece appends one piece of a snapshot.
func AppendPiece(b []byte, state *snapshot.Frozen, part int) []byte {
	from := part * PartSize
	return state.AppendRange(b, from, min(from+PartSize, state.Len()))
}

// Snapshot joins the pieces of a keyframe, in b's memory if they fit.
func (r *Reader) Snapshot(k Position, b []byte) ([]byte, error) {
	return r.join(PiecesOf(k), b[:0])
}

// Evidence looks, from an offset on, for the evidence from before a tick. It returns nil if that is absent or cut.
func (r *Reader) Evidence(offset int64, t kernel.Tick) ([]byte, error) {
	for offset < r.size {
		c, err := r.Read(offset)
		if err != nil {
			return nil, err
		}
		if c.Kind == KindEvidence && kernel.Tick(c.Tick) == t {
			b, err := r.join(Pieces{kind: KindEvidence, next: offset}, nil)
			if errors.Is(err, ErrCut) {
				return nil, nil
			}
			return b, err
		}
		offset = c.Next
	}
	return nil, nil
}

func (r *Reader) join(pieces Pieces, b []byte) ([]byte, error) {
	for !pieces.Done() {
		piece, err := pieces.Next(r)
		if err != nil {
			return b, err
		}
		// Make room for all the pieces at once, since growing step by step would hold a large state twice.
		b = slices.Grow(b, (pieces.Count-pieces.Read+1)*len(piece))
		b = append(b, piece...)
	}
	return b, nil
}

// Pieces walks the pieces of one snapshot.
type Pieces struct {
	Read  int
	Count int // 0 until the first is read

	kind Kind
	next int64
}

// PiecesOf returns the walk through a keyframe.
func PiecesOf(k Position) Pieces { return Pieces{kind: KindKeyframe, next: k.Offset} }

// Done reports whether the last piece has been read.
func (p *Pieces) Done() bool { return p.Read > 0 && p.Read == p.Count }

// Next reads one chunk, and returns nothing if that lies between two pieces. A piece is valid until r reads again.
func (p *Pieces) Next(r *Reader) ([]byte, error) {
	c, err := r.Read(p.next)
	if err != nil {
		return nil, err
	}
	p.next = c.Next
	if c.Kind != p.kind {
		return nil, nil
	}
	inOrder := c.Part == p.Read && c.Part < c.Count
	withinLimits := c.Count <= MaxParts && c.Length <= PartSize
	if !inOrder || !withinLimits {
		return nil, ErrOrder
	}
	p.Read++
	p.Count = c.Count
	return r.Payload(c)
}
