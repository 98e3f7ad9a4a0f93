package schema

import (
	"fmt"
	"slices"
	"strconv"
)

// The limits on a value as JSON.
const (
	MaxJSON      = 8 << 20 // bytes of text, and of the encoding that is built from it
	maxJSONDepth = 200
	maxFields    = 128
	// ExactDigits is how many digits of a number survive a spreadsheet, or a JSON parser that uses floats.
	ExactDigits = 15
)

var (
	errJSONSize  = fmt.Errorf("the value takes more than %d MiB", MaxJSON>>20)
	errJSONDepth = fmt.Errorf("the value is nested more than %d deep", maxJSONDepth)
)

// Field is a part of a value that converts to JSON and back without loss.
//
//	a number             a number, in quotes if it has more than ExactDigits digits
//	a string             a string, or an array of bytes if it is not UTF-8
//	a self-saving value  an array of bytes
//	a pointer            null or its target; a target that is a pointer is put in an array
//	a map                an array of [key, element]
//	a struct             an object
type Field struct {
	Path string // such as ".Stick.X" or "[2]"; empty for the root
	Kind Kind

	of    *Description
	shape *shape
}

// Root returns the whole value as one field.
func (d *Description) Root() Field { return Field{"", d.shapes[0].kind, d, &d.shapes[0]} }

// Fields splits structs and arrays into columns, as deep as keeps them few. Their encodings, joined, are the value's.
func (d *Description) Fields() []Field {
	fields := []Field{d.Root()}
	for range maxNesting {
		var finer []Field
		for _, f := range fields {
			finer = append(finer, f.split()...)
		}
		if len(finer) > maxFields {
			break
		}
		fields = finer
	}
	return fields
}

func (f Field) split() (parts []Field) {
	add := func(path string, s *shape) { parts = append(parts, Field{f.Path + path, s.kind, f.of, s}) }
	switch s := f.shape; {
	case s.kind == Array && s.least > 0 && s.length <= maxFields:
		for i := range s.length {
			add("["+strconv.Itoa(i)+"]", f.of.elem(s))
		}
	case s.kind == Struct && s.least > 0 && len(s.names) <= maxFields && !slices.Contains(s.names, "_"):
		for _, i := range s.filled {
			add("."+s.names[i], f.of.part(s, i))
		}
	default:
		return []Field{f}
	}
	return parts
}
