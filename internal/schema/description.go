package schema

import (
	"encoding/binary"
	"errors"
	"fmt"
	"go/token"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/wire"
)

// Description is the shape of an encoding: enough to read it without the Go type. It holds field names and kinds, and
// nothing of type names, packages, scratch or const fields. It never changes once made.
//
//	description  count of shapes, then each shape; the first is the root
//	shape        kind (one byte), then for
//	  an array     length, element
//	  a slice      element
//	  a pointer    target
//	  a map        key, element
//	  a struct     count of fields, then for each: length of name, name, type
//
// Every number is a uvarint, and a type is an index into the shapes.
type Description struct {
	shapes  []shape
	encoded []byte
}

// MaxDescriptionSize is the most bytes that a description takes.
const MaxDescriptionSize = 1 << 20

const (
	maxShapes  = 1 << 14
	maxName    = 255
	maxNesting = 64 // arrays and structs directly inside one another
)

// Append appends the description to buf.
func (d *Description) Append(buf []byte) []byte { return append(buf, d.encoded...) }

// Hash is the same for two types if and only if they have the same description, barring a collision.
func (d *Description) Hash() uint64 { return xxhash.Sum64(d.encoded) }

func appendShapes(buf []byte, shapes []shape) []byte {
	buf = binary.AppendUvarint(buf, uint64(len(shapes)))
	for _, s := range shapes {
		buf = s.append(buf)
	}
	return buf
}

func (s shape) append(buf []byte) []byte {
	buf = append(buf, byte(s.kind))
	switch s.kind {
	case Array:
		buf = binary.AppendUvarint(buf, uint64(s.length))
	case Struct:
		buf = binary.AppendUvarint(buf, uint64(len(s.parts)))
	}
	for i, part := range s.parts {
		if s.kind == Struct {
			buf = wire.AppendBytes(buf, s.names[i])
		}
		buf = binary.AppendUvarint(buf, uint64(part))
	}
	return buf
}

// ParseDescription reads all of data, which Append wrote. It does not keep data.
func ParseDescription(data []byte) (*Description, error) {
	if len(data) > MaxDescriptionSize {
		return nil, fmt.Errorf("the type's description takes %d bytes, and the limit is %d", len(data), MaxDescriptionSize)
	}
	r := wire.NewReader(data)
	d := &Description{shapes: make([]shape, r.Count(min(maxShapes, len(data))))}
	if len(d.shapes) == 0 {
		r.Fail(errors.New("it is empty"))
	}
	for i := range d.shapes {
		d.shapes[i] = readShape(&r, len(d.shapes))
	}
	err := r.Finish()
	for i := 0; i < len(d.shapes) && err == nil; i++ {
		err = d.measure(&d.shapes[i], 1)
	}
	for i := 0; i < len(d.shapes) && err == nil; i++ {
		if s := &d.shapes[i]; s.kind == Map && !d.part(s, 0).keyable {
			err = errors.New("a map's key holds a slice, map or pointer")
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the type's description is not valid: %w", err)
	}
	d.encoded = appendShapes(nil, d.shapes)
	return d, nil
}

func readShape(r *wire.Reader, shapes int) shape {
	s := shape{kind: Kind(r.Byte())}
	parts := 0
	switch s.kind {
	case Array:
		s.length, parts = r.Count(math.MaxInt32), 1
	case Slice, Pointer:
		parts = 1
	case Map:
		parts = 2
	case Struct:
		parts = r.Count(r.Len())
	default:
		if r.Err() == nil && (s.kind < Bool || s.kind > Struct) {
			r.Fail(fmt.Errorf("%v is unknown", s.kind))
		}
	}
	for i := 0; i < parts && r.Err() == nil; i++ {
		if s.kind == Struct {
			// Names end up on terminals and in pages.
			name := r.Text(maxName)
			if !token.IsIdentifier(name) {
				r.Fail(fmt.Errorf("%q is not a field's name", name))
			}
			s.names = append(s.names, name)
		}
		s.parts = append(s.parts, r.Count(shapes-1))
	}
	return s
}

func (d *Description) part(s *shape, i int) *shape { return &d.shapes[s.parts[i]] }

// elem returns the element of an array, slice, pointer or map.
func (d *Description) elem(s *shape) *shape { return d.part(s, len(s.parts)-1) }

var errNesting = fmt.Errorf("arrays and structs are nested more than %d deep", maxNesting)

// measure fills in the second half of s. A shape that holds itself by value fails as nested too deep.
func (d *Description) measure(s *shape, depth int) error {
	if depth > maxNesting {
		return errNesting
	}
	if s.height > 0 {
		return nil
	}
	if s.kind != Array && s.kind != Struct {
		s.height, s.least, s.fixed = 1, max(s.kind.width(), 1), s.kind.width() > 0
		s.keyable, s.free = s.fixed || s.kind == String, s.fixed && s.kind != Bool
		return nil
	}
	height, count := 1, 1
	if s.kind == Array {
		count = s.length
	}
	s.fixed, s.keyable, s.free = true, true, true
	for i := 0; i < len(s.parts) && count > 0; i++ {
		part := d.part(s, i)
		if err := d.measure(part, depth+1); err != nil {
			return err
		}
		height, s.least = max(height, part.height+1), addSize(s.least, part.least, count)
		s.fixed, s.keyable, s.free = s.fixed && part.fixed, s.keyable && part.keyable, s.free && part.free
		if part.least > 0 {
			s.filled = append(s.filled, i)
		}
	}
	s.height = height
	switch {
	case height > maxNesting:
		return errNesting
	case s.least > MaxSize:
		return fmt.Errorf("a value %w", errLarge)
	}
	return nil
}
