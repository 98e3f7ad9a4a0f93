package schema

import (
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/schema/text"
)

// Rehashed is what an encoding's hash is, when nothing is cached.
type Rehashed struct {
	Hash  uint64
	Paged []string // the paths of the first Paged fields that have elements
}

// maxPagedPaths bounds the memory that a description from a file can make Rehash take.
const maxPagedPaths = 1024

// Rehash computes the hash that package shape defines from an encoding, without its Go type.
func Rehash(d *Description, data []byte) (Rehashed, error) {
	if err := d.Check(data); err != nil {
		return Rehashed{}, err
	}
	r := rehasher{Walker: d.Walker(data), digest: xxhash.New()}
	r.walk(d.Root())
	r.write(r.Since(r.hashed))
	return Rehashed{r.digest.Sum64(), r.paged}, nil
}

// rehasher reads a checked encoding.
type rehasher struct {
	shape.Walker
	digest *xxhash.Digest
	hashed int // the offset up to which the digest has the encoding
	path   text.Path
	paged  []string
}

func (r *rehasher) write(data []byte) { _, _ = r.digest.Write(data) } // A digest does not fail.

// walk enters only structs and arrays, since a Paged lies beneath nothing else.
func (r *rehasher) walk(s *shape.Shape) {
	outer := len(r.path)
	switch {
	case s.Fixed:
		r.Take(s.MinSize)
	case s.Paged && r.Elem(s).Fixed && r.Elem(s).MinSize > 0:
		r.elements(s)
	case s.Kind == shape.Struct:
		for _, i := range s.NonEmpty {
			r.path.Field(s.Names[i])
			r.walk(r.Part(s, i))
			r.path = r.path[:outer]
		}
	case s.Kind == shape.Array:
		for i := range s.Length {
			r.path.Index(i)
			r.walk(r.Elem(s))
			r.path = r.path[:outer]
		}
	default:
		r.Skip(s)
	}
}

// elements hashes the root of a Paged's tree in place of its elements.
func (r *rehasher) elements(s *shape.Shape) {
	count := r.Open(s)
	if count == 0 {
		return
	}
	r.write(r.Since(r.hashed))
	size := r.Elem(s).MinSize
	pageSize := size
	for 2*pageSize <= shape.PageSize {
		pageSize *= 2
	}
	const sumSize = 8
	leaves := hashEach(r.Take(count*size), pageSize)
	level := hashEach(leaves, shape.FanOut*sumSize)
	for len(level) > sumSize {
		level = hashEach(level, shape.FanOut*sumSize)
	}
	r.write(level)
	r.hashed = r.Offset()
	if len(r.paged) < maxPagedPaths {
		r.paged = append(r.paged, r.path.String())
	}
}

// hashEach returns the hash of each piece of data, as a u64.
func hashEach(data []byte, pieceSize int) (sums []byte) {
	for piece := range slices.Chunk(data, pieceSize) {
		sums = binary.LittleEndian.AppendUint64(sums, xxhash.Sum64(piece))
	}
	return sums
}
