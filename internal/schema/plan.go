package schema

import (
	"encoding/binary"
	"reflect"
	"unsafe"
)

var littleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

// node is the plan for one Go type.
type node struct {
	typ    reflect.Type
	path   string // the first place where the type occurs, for messages
	id     int
	kind   Kind
	size   uintptr
	stride uintptr // memory for each element of a slice, map or pointer
	length int     // of an array
	key    *node
	elem   *node
	fields []field

	// Of a type that saves itself.
	methods selfSaver // on a nil pointer
	parts   []part

	laidOut bool
	least   int  // bytes in the shortest encoding
	fixed   bool // every encoding is that long
	raw     bool // the memory is the encoding
	plain   bool // assignment is a deep copy
	flat    bool // plain and free of pointers, so that memmove may copy it
	holds   bool // it has a slice, map, pointer or self-saving value
	tagged  bool // it has scratch or const fields
	checked bool // some bytes of the right length are not an encoding

	// Nested structs are flattened and neighbours merged, so that one op covers as much as its purpose allows.
	copies, encodes, decodes []op
	moves                    []move

	entries pool[entry]
}

type field struct {
	name   string
	offset uintptr
	role   role
	typ    reflect.Type
	node   *node // nil unless saved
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
)

type op struct {
	code   opcode
	offset uintptr
	count  int
	node   *node
	typ    reflect.Type // of a const field
}

// maxUnrolled is the most ops that an array is written out as, in place of a loop.
const maxUnrolled = 32

var variableOps = map[Kind]opcode{String: opString, Slice: opSlice, Map: opMap, Pointer: opPointer, Opaque: opOpaque}

// layOut fills in the second half of n. It needs only what n holds by value, so recursive types do not loop.
func (n *node) layOut() {
	if n.laidOut {
		return
	}
	n.laidOut = true
	code, variable := variableOps[n.kind]
	switch {
	case variable:
		n.least, n.plain, n.holds = 1, n.kind == String, n.kind != String
		n.copies = []op{{code: code, node: n}}
		n.encodes, n.decodes = n.copies, n.copies
		n.tagged = len(n.fields) > 0
	case n.kind == Struct:
		n.layOutStruct()
	case n.kind == Array:
		n.layOutArray()
	default:
		n.layOutScalar()
	}
	if n.flat {
		n.copies = join(nil, []op{{code: opBytes, count: int(n.size)}}, 0)
	}
	n.raw = n.fixed && uintptr(n.least) == n.size && (n.size == 0 || len(n.encodes) == 1 && n.encodes[0].code == opBytes)
	n.moves = planMoves(n.encodes)
}

func (n *node) layOutScalar() {
	n.least, n.fixed, n.plain, n.flat = n.kind.width(), true, true, true
	n.encodes = []op{{code: opBytes, count: n.least}}
	if uintptr(n.least) != n.size || n.size > 1 && !littleEndian {
		n.encodes = []op{{code: opInteger, node: n}}
	}
	n.decodes, n.checked = n.encodes, uintptr(n.least) != n.size
	if n.kind == Bool {
		n.decodes, n.checked = []op{{code: opBools, count: 1, node: n}}, true
	}
}

func (n *node) layOutStruct() {
	n.fixed, n.plain, n.flat = true, true, !hasPointers(n.typ)
	for _, f := range n.fields {
		switch f.role {
		case scratchField:
			n.tagged, n.plain, n.flat = true, false, false
		case constField:
			n.tagged = true
			n.copies = append(n.copies, op{code: opConst, offset: f.offset, typ: f.typ})
		default:
			n.absorb(f.node, 1)
			n.inline(f.node, f.offset)
		}
	}
}

func (n *node) layOutArray() {
	n.fixed, n.plain, n.flat = true, true, true
	if n.length == 0 {
		return
	}
	n.absorb(n.elem, n.length)
	n.copies, n.encodes, n.decodes = n.repeat(n.elem.copies), n.repeat(n.elem.encodes), n.repeat(n.elem.decodes)
}

// absorb gives n the properties that follow from holding count values of part.
func (n *node) absorb(part *node, count int) {
	part.layOut()
	n.least = addSize(n.least, part.least, count)
	n.fixed, n.plain, n.flat = n.fixed && part.fixed, n.plain && part.plain, n.flat && part.flat
	n.holds, n.tagged, n.checked = n.holds || part.holds, n.tagged || part.tagged, n.checked || part.checked
}

// addSize returns sum + size*count, but stops just past MaxSize so that it cannot overflow.
func addSize(sum, size, count int) int {
	return int(min(int64(sum)+int64(size)*int64(min(count, MaxSize+1)), MaxSize+1))
}

func (n *node) inline(part *node, offset uintptr) {
	n.copies = join(n.copies, part.copies, offset)
	n.encodes = join(n.encodes, part.encodes, offset)
	n.decodes = join(n.decodes, part.decodes, offset)
}

// repeat returns the ops for the array n, given those for one element.
func (n *node) repeat(one []op) (all []op) {
	switch {
	case len(one) == 0:
		return nil
	case len(one) == 1 && one[0].code <= opBools && uintptr(one[0].count) == n.elem.size:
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
		if len(ops) > 0 && o.code <= opBools {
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
	return typ.Kind() > reflect.Complex128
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
