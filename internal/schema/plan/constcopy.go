package plan

import (
	"bytes"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/isotick/isotick/internal/schema/text"
)

// constBlockCost is about how many bytes it takes to keep track of one block, or of one entry of a map.
const constBlockCost = 128

// ConstCopy is a copy of the const data that one value reaches. It finds writes to that data, and undoes them. It covers
// what ConstHash covers.
type ConstCopy struct {
	name    string
	blocks  []constBlock
	partial bool
}

// CopyConst copies the const data of v, which must stay where it is. It leaves out the blocks that would take the copy
// past about limit bytes.
func (t *Plan[T]) CopyConst(v *T, limit int) *ConstCopy {
	c := constCopier{ConstCopy: &ConstCopy{name: t.name}, room: limit, seen: map[target]bool{}, types: map[reflect.Type]constType{}}
	t.root.eachConst(unsafe.Pointer(v), nil, c.value)
	// A queue keeps the stack flat for a long list, and finds the shortest path to a shared target.
	for i := 0; i < len(c.queue); i++ {
		c.target(c.queue[i].value, text.Path(c.queue[i].path))
	}
	return c.ConstCopy
}

// eachConst visits the const fields of the value at p, with their paths.
func (n *node) eachConst(p unsafe.Pointer, path text.Path, visit func(reflect.Value, text.Path)) {
	if !n.tagged {
		return
	}
	for i := range n.length {
		n.elem.eachConst(n.elem.at(p, i), withIndex(path, i), visit)
	}
	for _, f := range n.fields {
		switch {
		case f.typ.Size() == 0:
		case f.role == constField:
			visit(valueAt(f.typ, unsafe.Add(p, f.offset)), withField(path, f.name))
		case f.role == savedField:
			f.node.eachConst(unsafe.Add(p, f.offset), withField(path, f.name), visit)
		}
	}
}

// Partial reports whether the limit kept some data out of the copy.
func (c *ConstCopy) Partial() bool { return c.partial }

// Writes returns the first places where the data is no longer what it was, at most limit of them.
func (c *ConstCopy) Writes(limit int) []ConstWrite {
	d := constDiffer{name: c.name, limit: limit}
	for _, block := range c.blocks {
		block.compare(&d)
	}
	return d.writes
}

// Restore undoes the writes. It does not touch a block that is as it was, so other goroutines may read such data meanwhile.
func (c *ConstCopy) Restore() {
	for _, block := range c.blocks {
		d := constDiffer{name: c.name, limit: 1}
		block.compare(&d)
		if d.full() {
			block.restore()
		}
	}
}

// constType is what a copier needs to know of a type. None of it looks behind a reference.
type constType struct {
	converter  converter // nil unless it is saved as plain data
	savesBytes bool
	whole      bool // it holds no scratch field and no self-saving value, so its memory can be copied in one piece
	refers     bool // it holds a slice, map, pointer or interface
}

// constReference is a slice, map or pointer whose target has yet to be copied.
type constReference struct {
	value reflect.Value
	path  string
}

// constCopier builds a ConstCopy.
type constCopier struct {
	*ConstCopy
	room  int
	queue []constReference
	seen  map[target]bool
	types map[reflect.Type]constType
}

func (c *constCopier) describe(typ reflect.Type) constType {
	if known, ok := c.types[typ]; ok {
		return known
	}
	t := constType{whole: true}
	t.converter, t.savesBytes = savingOf(typ)
	include := func(part constType) {
		t.whole = t.whole && part.whole
		t.refers = t.refers || part.refers
	}
	switch kind := typ.Kind(); {
	case t.converter != nil || t.savesBytes:
		t.whole = false
	case kind == reflect.Array:
		include(c.describe(typ.Elem()))
	case kind == reflect.Struct:
		for f := range typ.Fields() {
			if isHashed(f) {
				include(c.describe(f.Type))
			} else if f.Name != "_" && !IsHook(f) {
				t.whole = false
			}
		}
	case kind == reflect.Slice, kind == reflect.Map, kind == reflect.Pointer, kind == reflect.Interface:
		t.refers = true
	}
	c.types[typ] = t
	return t
}

// reserve takes room for a block, and reports whether there was enough.
func (c *constCopier) reserve(size int, path text.Path) bool {
	cost := size + constBlockCost + len(path)
	if cost > c.room {
		c.partial = true
		return false
	}
	c.room -= cost
	return true
}

// value copies v, which has an address.
func (c *constCopier) value(v reflect.Value, path text.Path) {
	switch t := c.describe(v.Type()); {
	case t.converter != nil:
		block := &exportedBlock{path: path.String(), value: v.Addr().UnsafePointer(), converter: t.converter}
		block.was = block.export()
		if c.reserve(int(block.was.Type().Size()), path) {
			c.blocks = append(c.blocks, block)
		}
	case t.savesBytes:
		saver := v.Addr().Interface().(selfSaver)
		saved := saver.AppendState(nil)
		if c.reserve(len(saved), path) {
			c.blocks = append(c.blocks, &savedBlock{path: path.String(), value: saver, was: bytes.Clone(saved)})
		}
	case t.whole:
		if c.memory(reflect.SliceAt(v.Type(), v.Addr().UnsafePointer(), 1), path, false) {
			c.follow(v, path)
		}
	default:
		eachPart(v, path, c.value)
	}
}

// memory copies the elements of a slice in one piece, and reports whether there was room.
func (c *constCopier) memory(now reflect.Value, path text.Path, indexed bool) bool {
	if !c.reserve(len(elementBytes(now)), path) {
		return false
	}
	was := reflect.MakeSlice(now.Type(), now.Len(), now.Len())
	reflect.Copy(was, now)
	c.blocks = append(c.blocks, &memoryBlock{path: path.String(), indexed: indexed, was: was, now: now})
	return true
}

// follow queues the references in v, which has an address.
func (c *constCopier) follow(v reflect.Value, path text.Path) {
	switch kind := v.Kind(); {
	case !c.describe(v.Type()).refers:
	case kind == reflect.Struct, kind == reflect.Array:
		eachPart(v, path, c.follow)
	case v.IsNil():
	case kind == reflect.Interface:
		c.follow(addressable(v.Elem()), path)
	default:
		id := target{typ: v.Type(), at: v.UnsafePointer()}
		if kind == reflect.Slice {
			id.len = v.Len()
		}
		if !c.seen[id] && c.reserve(0, path) {
			c.seen[id] = true
			c.queue = append(c.queue, constReference{addressable(v), path.String()})
		}
	}
}

// target copies what a slice, map or pointer refers to.
func (c *constCopier) target(v reflect.Value, path text.Path) {
	elem := c.describe(v.Type().Elem())
	switch {
	case v.Kind() == reflect.Pointer:
		c.value(v.Elem(), path)
	case v.Kind() == reflect.Map:
		c.entries(v, path)
	case !elem.whole:
		eachPart(v, path, c.value)
	default:
		if c.memory(v, path, true) && elem.refers {
			eachPart(v, path, c.follow)
		}
	}
}

func (c *constCopier) entries(now reflect.Value, path text.Path) {
	entrySize := int(now.Type().Key().Size()+now.Type().Elem().Size()) + constBlockCost
	if !c.reserve(now.Len()*entrySize, path) {
		return
	}
	was := reflect.MakeMapWithSize(now.Type(), now.Len())
	for key, value := range now.Seq2() {
		was.SetMapIndex(key, value)
		c.follow(addressable(value), withKey(path, key))
	}
	c.blocks = append(c.blocks, &mapBlock{path: path.String(), was: was, now: now})
}

// eachPart visits the elements of an array or slice, or the hashed fields of a struct that has an address.
func eachPart(v reflect.Value, path text.Path, visit func(reflect.Value, text.Path)) {
	if v.Kind() != reflect.Struct {
		for i := range v.Len() {
			visit(v.Index(i), withIndex(path, i))
		}
		return
	}
	for i := range v.NumField() {
		if f := v.Type().Field(i); isHashed(f) {
			visit(fieldOf(v, i), withField(path, f.Name))
		}
	}
}

// isHashed reports whether a field inside const data is a part of that data.
func isHashed(f reflect.StructField) bool {
	return f.Name != "_" && f.Tag.Get("isotick") != "-" && !IsHook(f)
}

// fieldOf returns a field of a struct that has an address, in a form that can be read even if the field is unexported.
func fieldOf(v reflect.Value, i int) reflect.Value {
	return valueAt(v.Field(i).Type(), v.Field(i).Addr().UnsafePointer())
}

// savingOf tells how a type inside const data saves itself: as plain data, as bytes, or not at all. A faulty type, which
// only an interface can hide, counts as one that does not.
func savingOf(typ reflect.Type) (asPlainData converter, asBytes bool) {
	if typ.Kind() == reflect.Struct {
		asPlainData, _ = converterOf(typ, "")
	}
	if asPlainData == nil {
		asBytes, _ = savesBytes(typ, "")
	}
	return asPlainData, asBytes
}

func withField(path text.Path, name string) text.Path {
	path.Field(name)
	return path
}

func withIndex(path text.Path, i int) text.Path {
	path.Index(i)
	return path
}

func withKey(path text.Path, key reflect.Value) text.Path {
	if key.Kind() == reflect.String {
		path.Key(fmt.Sprintf("%q", key))
	} else {
		path.Key(fmt.Sprint(key))
	}
	return path
}
