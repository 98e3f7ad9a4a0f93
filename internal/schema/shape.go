package schema

import (
	"fmt"
	"slices"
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
	if k < Bool || k > Struct {
		return fmt.Sprintf("kind %d", k)
	}
	return kinds[k].name
}

// width returns the bytes in a boolean or a number, and 0 for any other kind.
func (k Kind) width() int { return kinds[k].width }

// shape is one type in a description.
type shape struct {
	kind   Kind
	length int      // of an array
	names  []string // of a struct's fields
	parts  []int    // the shapes of a struct's fields, of a map's key and element, or of an element

	height  int // how deep arrays and structs nest in it; 0 until it is measured
	least   int
	fixed   bool
	keyable bool
	free    bool  // any bytes of the right length are an encoding
	filled  []int // the fields that take any bytes, so that work on a struct is bounded by its data
}

// describe returns the description of a compiled type.
func describe(nodes []*node) (*Description, error) {
	shapes := make([]shape, len(nodes))
	for i, n := range nodes {
		s := shape{kind: n.kind, length: n.length}
		for _, part := range []*node{n.key, n.elem} {
			if part != nil {
				s.parts = append(s.parts, part.id)
			}
		}
		for _, f := range n.fields {
			if f.role == savedField {
				s.names, s.parts = append(s.names, f.name), append(s.parts, f.node.id)
			}
		}
		shapes[i] = s
	}
	// Parsing it holds the game's own types to the limits that a reader will apply.
	return ParseDescription(appendShapes(nil, canonical(shapes)))
}

// canonical merges the shapes that no encoding tells apart, so that it does not matter which Go types they came from,
// and numbers the rest in the order that they are met from the root.
func canonical(shapes []shape) (out []shape) {
	class := make([]int, len(shapes))
	for classes := 1; ; {
		ids, refined := map[string]int{}, make([]int, len(shapes))
		for i, s := range shapes {
			signature := string(s.renumbered(func(part int) int { return class[part] }).append(nil))
			if _, ok := ids[signature]; !ok {
				ids[signature] = len(ids)
			}
			refined[i] = ids[signature]
		}
		if len(ids) == classes {
			break
		}
		class, classes = refined, len(ids)
	}
	numbers := map[int]int{}
	var number func(int) int
	number = func(i int) int {
		at, ok := numbers[class[i]]
		if !ok {
			at = len(out)
			numbers[class[i]], out = at, append(out, shape{})
			s := shapes[i].renumbered(number)
			out[at] = s
		}
		return at
	}
	number(0)
	return out
}

func (s shape) renumbered(number func(int) int) shape {
	s.parts = slices.Clone(s.parts)
	for i, part := range s.parts {
		s.parts[i] = number(part)
	}
	return s
}

func withArticle(k Kind) string {
	if k == Array || k >= Int8 && k <= Int64 {
		return "an " + k.String()
	}
	return "a " + k.String()
}
