package plan

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/wire"
)

// maxConstDepth lets a large graph through, and still fits the stack of a 32-bit program.
const maxConstDepth = 200_000

// ConstHash hashes the const fields of v, the same on every platform. They may hold floats, interfaces, shared
// pointers and cycles. Scratch fields inside them are skipped.
func (t *Plan[T]) ConstHash(v *T) uint64 {
	h := constHasher{name: t.name, seen: map[target]uint64{}, converters: map[reflect.Type]converter{}}
	t.root.eachTagged(unsafe.Pointer(v), constField, h.value)
	return xxhash.Sum64(h.buf)
}

// target identifies what a slice, map or pointer refers to.
type target struct {
	typ reflect.Type
	at  unsafe.Pointer
	len int
}

// constHasher writes the hash of each target in place of its contents. So a shared target is read once, and hashes as
// a copy of it would.
type constHasher struct {
	name       string
	buf        []byte
	seen       map[target]uint64
	depth      int
	converters map[reflect.Type]converter
}

func (h *constHasher) word(v uint64) { h.buf = binary.LittleEndian.AppendUint64(h.buf, v) }

func (h *constHasher) float(f float64) {
	if math.IsNaN(f) {
		f = math.NaN() // CPUs differ in the bits of the NaN that they make
	}
	h.word(math.Float64bits(f))
}

// fold takes what was written since the offset from out of the buffer, and returns its hash.
func (h *constHasher) fold(from int) uint64 {
	sum := xxhash.Sum64(h.buf[from:])
	h.buf = h.buf[:from]
	return sum
}

// value writes v, which has an address.
func (h *constHasher) value(v reflect.Value) {
	h.depth++
	if h.depth > maxConstDepth {
		panic(fmt.Errorf("the const data of %s is nested more than %d deep; link it by index instead", h.name, maxConstDepth))
	}
	if c := h.converter(v.Type()); c != nil {
		plain := reflect.New(c.plainType())
		c.exportState(v.Addr().UnsafePointer(), plain.UnsafePointer())
		h.value(plain.Elem())
	} else if saver, ok := v.Addr().Interface().(selfSaver); ok && h.saves(v.Type()) {
		h.buf = wire.AppendBytes(h.buf, saver.AppendState(nil))
	} else {
		h.contents(v)
	}
	h.depth--
}

func (h *constHasher) saves(typ reflect.Type) bool {
	saves, _ := savesBytes(typ, h.name)
	return saves
}

// converter returns the methods of a type that is saved as plain data, or nil.
func (h *constHasher) converter(typ reflect.Type) converter {
	if typ.Kind() != reflect.Struct {
		return nil
	}
	c, ok := h.converters[typ]
	if !ok {
		c, _ = converterOf(typ, h.name) // a faulty type, which only an interface can hide, is hashed by its fields
		h.converters[typ] = c
	}
	return c
}

func (h *constHasher) contents(v reflect.Value) {
	kind := v.Kind()
	isCollection := kind == reflect.Slice || kind == reflect.Map
	switch {
	case v.CanInt():
		h.buf = binary.AppendVarint(h.buf, v.Int())
	case v.CanUint():
		h.buf = binary.AppendUvarint(h.buf, v.Uint())
	case v.CanFloat():
		h.float(v.Float())
	case v.CanComplex():
		h.float(real(v.Complex()))
		h.float(imag(v.Complex()))
	case kind == reflect.String:
		h.buf = wire.AppendBytes(h.buf, v.String())
	case kind == reflect.Array:
		h.elements(v)
	case kind == reflect.Struct:
		h.fields(v)
	case v.IsZero() || isCollection && v.Len() == 0:
		h.buf = append(h.buf, 0)
	case kind == reflect.Interface:
		h.buf = append(h.buf, 1)
		h.buf = wire.AppendBytes(h.buf, dynamicName(v.Elem().Type()))
		h.value(addressable(v.Elem()))
	case isCollection || kind == reflect.Pointer:
		h.buf = append(h.buf, 1)
		h.word(h.target(v))
	default: // true, or a function or channel inside an interface, of which only the presence can be known
		h.buf = append(h.buf, 1)
	}
}

// dynamicName tells apart types of one shape in an interface, which differ in what their methods do.
func dynamicName(typ reflect.Type) string {
	if typ.Kind() == reflect.Pointer && typ.Name() == "" {
		return "*" + dynamicName(typ.Elem())
	}
	return rootName(typ)
}

func addressable(v reflect.Value) reflect.Value {
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	return out
}

func (h *constHasher) elements(v reflect.Value) {
	h.word(uint64(v.Len()))
	if v.Type().Elem() == reflect.TypeFor[byte]() {
		h.word(xxhash.Sum64(v.Bytes()))
		return
	}
	write := h.value
	if elem := v.Type().Elem(); elem.Kind() <= reflect.Complex128 && !appendsBytes(elem) {
		write = h.contents // a large table of numbers is spared a search for methods on each
	}
	for i := range v.Len() {
		write(v.Index(i))
	}
}

func (h *constHasher) fields(v reflect.Value) {
	for i := range v.NumField() {
		if f := v.Type().Field(i); isHashed(f) {
			h.value(valueAt(f.Type, v.Field(i).Addr().UnsafePointer()))
		}
	}
}

func (h *constHasher) target(v reflect.Value) uint64 {
	id := target{typ: v.Type(), at: v.UnsafePointer()}
	if v.Kind() == reflect.Slice {
		id.len = v.Len()
	}
	if sum, ok := h.seen[id]; ok {
		return sum
	}
	h.seen[id] = uint64(h.depth) // what a cycle back to here hashes as
	from := len(h.buf)
	switch v.Kind() {
	case reflect.Pointer:
		h.value(v.Elem())
	case reflect.Slice:
		h.elements(v)
	default:
		h.entries(v)
	}
	h.seen[id] = h.fold(from)
	return h.seen[id]
}

// entries visits values in the order of their keys, because a cycle's hash depends on where it is entered.
func (h *constHasher) entries(m reflect.Value) {
	type pair struct {
		key   uint64
		value reflect.Value
	}
	pairs := make([]pair, 0, m.Len())
	for key, value := range m.Seq2() {
		from := len(h.buf)
		h.value(addressable(key))
		pairs = append(pairs, pair{h.fold(from), addressable(value)})
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(a.key, b.key) })
	var sum uint64 // of the entries, so that keys that hash alike need no order
	for _, p := range pairs {
		from := len(h.buf)
		h.word(p.key)
		h.value(p.value)
		sum += h.fold(from)
	}
	h.word(sum)
}
