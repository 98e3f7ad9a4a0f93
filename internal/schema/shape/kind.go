package shape

import (
	"fmt"
)

// Kind is what a value is in an encoding. The numbers are stored in files.
type Kind uint8

// The kinds. Int64 and Uint64 include Go's int and uint. Opaque is a type that saves itself.
const (
	Bool Kind = iota + 1
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Q16
	Q32
	String
	Opaque
	Array
	Slice
	Pointer
	Map
	Struct

	pagedKind // stands in files for a Slice that is a kernel.Paged
)

var kinds = [...]struct {
	name  string
	width int
}{
	Bool: {"bool", 1}, Int8: {"int8", 1}, Int16: {"int16", 2}, Int32: {"int32", 4}, Int64: {"int64", 8},
	Uint8: {"uint8", 1}, Uint16: {"uint16", 2}, Uint32: {"uint32", 4}, Uint64: {"uint64", 8},
	Q16: {"fixed.Q16", 4}, Q32: {"fixed.Q32", 8}, String: {name: "string"}, Opaque: {name: "self-saving type"},
	Array: {name: "array"}, Slice: {name: "slice"}, Pointer: {name: "pointer"}, Map: {name: "map"},
	Struct: {name: "struct"},
}

func (k Kind) String() string {
	if !k.known() {
		return fmt.Sprintf("kind %d", k)
	}
	return kinds[k].name
}

// WithArticle returns the kind's name after "a" or "an".
func (k Kind) WithArticle() string {
	if k == Array || k >= Int8 && k <= Int64 {
		return "an " + k.String()
	}
	return "a " + k.String()
}

// Width returns the bytes in a boolean or a number, and 0 for any other kind.
func (k Kind) Width() int { return kinds[k].width }

// IsScalar reports whether a value of the kind has no parts: a boolean, a number, a string or a self-saving value.
func (k Kind) IsScalar() bool { return k < Array }

// IsInteger reports whether the kind is a signed or unsigned integer.
func (k Kind) IsInteger() bool { return k >= Int8 && k <= Uint64 }

// IsReference reports whether the kind is a slice, a pointer or a map.
func (k Kind) IsReference() bool { return k == Slice || k == Pointer || k == Map }

func (k Kind) known() bool { return k >= Bool && k <= Struct }
