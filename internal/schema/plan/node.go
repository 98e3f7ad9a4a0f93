package plan

import (
	"encoding/binary"
	"reflect"
	"unsafe"

	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/schema/tags"
)

var littleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

// node is the plan for one Go type.
type node struct {
	typ    reflect.Type
	path   string // the first place where the type occurs, for messages
	id     int
	kind   shape.Kind
	size   uintptr
	stride uintptr // memory for each element of a slice, map or pointer
	length int     // of an array
	key    *node
	elem   *node
	fields []field
	pages  *pageFormat // if the node is a kernel.Paged, whose kind is Slice

	// Of a type that saves itself.
	methods    selfSaver // on a nil pointer, if the type saves itself as bytes
	savedAs    *savedAs  // if it saves itself as plain data
	references []reference

	laidOut       bool
	minSize       int  // bytes in the shortest encoding
	fixed         bool // every encoding is that long
	raw           bool // the memory is the encoding
	plain         bool // assignment is a deep copy
	flat          bool // plain and free of pointers, so that memmove may copy it
	hasReferences bool // it has a slice, map, pointer or self-saving value
	hasPages      bool // it is or has a kernel.Paged
	tagged        bool // it has scratch or const fields
	needsCheck    bool // some bytes of the right length are not an encoding

	// Nested structs are flattened and neighbours merged, so that one op covers as much as its purpose allows.
	copies, encodes, decodes []op
	moves                    []move

	// For many values at once. Each is nil where it does not apply.
	columns   *columns
	gathering *gathering

	entries pool[mapScratch]
}

type field struct {
	name   string
	offset uintptr
	role   role
	typ    reflect.Type
	node   *node // nil unless saved
	tags   tags.Set
}

type opcode uint8

const (
	opBytes   opcode = iota // count bytes, taken as they are
	opBools                 // count bytes, each 0 or 1
	opInteger               // one whose memory is not its encoding on this platform
	opArray                 // count values of node
	opConst
	opString
	opSlice
	opMap
	opPointer
	opOpaque
	opPaged
)

type op struct {
	code   opcode
	offset uintptr
	count  int
	node   *node
	typ    reflect.Type // of a const field
}

// isRun reports whether o covers count consecutive bytes, so that it can merge with a neighbour of the same code.
func (o op) isRun() bool { return o.code == opBytes || o.code == opBools }

// maxUnrolled is the most ops that an array is written out as, in place of a loop.
const maxUnrolled = 32

var variableOps = map[shape.Kind]opcode{shape.String: opString, shape.Slice: opSlice, shape.Map: opMap, shape.Pointer: opPointer, shape.Opaque: opOpaque}

// layOut derives the properties and ops of n. It visits only what n holds by value, so recursive types do not loop.
func (n *node) layOut() {
	if n.laidOut {
		return
	}
	n.laidOut = true
	code, variable := variableOps[n.kind]
	if n.pages != nil {
		code = opPaged
		n.hasPages = true
	}
	switch {
	case variable:
		n.minSize = 1
		n.plain = n.kind == shape.String
		n.hasReferences = n.kind != shape.String
		n.copies = []op{{code: code, node: n}}
		n.encodes = n.copies
		n.decodes = n.copies
		n.tagged = len(n.fields) > 0
		if n.savedAs != nil {
			n.layOutSavedAs()
		}
	case n.kind == shape.Struct:
		n.layOutStruct()
	case n.kind == shape.Array:
		n.layOutArray()
	default:
		n.layOutScalar()
	}
	if n.flat {
		n.copies = join(nil, []op{{code: opBytes, count: int(n.size)}}, 0)
	}
	unpadded := n.fixed && uintptr(n.minSize) == n.size
	oneRun := len(n.encodes) == 1 && n.encodes[0].code == opBytes
	n.raw = unpadded && (n.size == 0 || oneRun)
	n.moves = planMoves(n.encodes)
}

// layOutSavedAs gives n the size of the plain data that it is encoded as.
func (n *node) layOutSavedAs() {
	plain := n.savedAs.plain
	plain.layOut()
	n.minSize = plain.minSize
	n.fixed = plain.fixed
	n.needsCheck = true
}

// encodedAs returns the node whose shape n has in an encoding.
func (n *node) encodedAs() *node {
	for n.savedAs != nil {
		n = n.savedAs.plain
	}
	return n
}

func (n *node) layOutScalar() {
	n.minSize = n.kind.Width()
	n.fixed = true
	n.plain = true
	n.flat = true
	n.encodes = []op{{code: opBytes, count: n.minSize}}
	if uintptr(n.minSize) != n.size || n.size > 1 && !littleEndian {
		n.encodes = []op{{code: opInteger, node: n}}
	}
	n.decodes = n.encodes
	n.needsCheck = uintptr(n.minSize) != n.size
	if n.kind == shape.Bool {
		n.decodes = []op{{code: opBools, count: 1, node: n}}
		n.needsCheck = true
	}
}

func (n *node) layOutStruct() {
	n.fixed = true
	n.plain = true
	n.flat = !hasPointers(n.typ)
	for _, f := range n.fields {
		switch f.role {
		case scratchField:
			n.tagged = true
			n.plain = false
			n.flat = false
		case constField:
			n.tagged = true
			n.copies = append(n.copies, op{code: opConst, offset: f.offset, typ: f.typ})
		default:
			n.inherit(f.node, 1)
			n.inline(f.node, f.offset)
		}
	}
}

func (n *node) layOutArray() {
	n.fixed = true
	n.plain = true
	n.flat = true
	if n.length == 0 {
		return
	}
	n.inherit(n.elem, n.length)
	n.copies = n.repeat(n.elem.copies)
	n.encodes = n.repeat(n.elem.encodes)
	n.decodes = n.repeat(n.elem.decodes)
}

// inherit gives n the properties that follow from holding count values of child.
func (n *node) inherit(child *node, count int) {
	child.layOut()
	n.minSize = shape.AddSize(n.minSize, child.minSize, count)
	n.fixed = n.fixed && child.fixed
	n.plain = n.plain && child.plain
	n.flat = n.flat && child.flat
	n.hasReferences = n.hasReferences || child.hasReferences
	n.hasPages = n.hasPages || child.hasPages
	n.tagged = n.tagged || child.tagged
	n.needsCheck = n.needsCheck || child.needsCheck
}

// inline appends the ops of a field, which lies at offset, to those of n.
func (n *node) inline(child *node, offset uintptr) {
	n.copies = join(n.copies, child.copies, offset)
	n.encodes = join(n.encodes, child.encodes, offset)
	n.decodes = join(n.decodes, child.decodes, offset)
}

// repeat returns the ops for the array n, given those for one element.
func (n *node) repeat(one []op) (all []op) {
	switch {
	case len(one) == 0:
		return nil
	case len(one) == 1 && one[0].isRun() && uintptr(one[0].count) == n.elem.size:
		return []op{{code: one[0].code, count: int(n.size), node: one[0].node}}
	case n.length > maxUnrolled/len(one):
		return []op{{code: opArray, count: n.length, node: n.elem}}
	}
	for i := range n.length {
		all = join(all, one, uintptr(i)*n.elem.size)
	}
	return all
}

// join appends more, moved by offset, to ops, and merges runs of bytes that touch.
func join(ops, more []op, offset uintptr) []op {
	for _, o := range more {
		o.offset += offset
		if o.code == opBytes && o.count == 0 {
			continue
		}
		if len(ops) > 0 && o.isRun() {
			if last := &ops[len(ops)-1]; last.code == o.code && last.offset+uintptr(last.count) == o.offset {
				last.count += o.count
				continue
			}
		}
		ops = append(ops, o)
	}
	return ops
}

func hasPointers(typ reflect.Type) bool {
	switch typ.Kind() {
	case reflect.Array:
		return typ.Len() > 0 && hasPointers(typ.Elem())
	case reflect.Struct:
		for f := range typ.Fields() {
			if hasPointers(f.Type) {
				return true
			}
		}
		return false
	}
	return typ.Kind() > reflect.Complex128 // the kinds up to this one are booleans and numbers
}

// eachTagged calls visit with every field of the value at p that has the given role.
func (n *node) eachTagged(p unsafe.Pointer, r role, visit func(reflect.Value)) {
	if !n.tagged {
		return
	}
	for i := range n.length {
		n.elem.eachTagged(n.elem.at(p, i), r, visit)
	}
	for _, f := range n.fields {
		switch {
		case f.typ.Size() == 0:
		case f.role == r:
			visit(valueAt(f.typ, unsafe.Add(p, f.offset)))
		case f.role == savedField:
			f.node.eachTagged(unsafe.Add(p, f.offset), r, visit)
		}
	}
}
