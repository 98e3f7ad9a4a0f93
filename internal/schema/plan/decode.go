package plan

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/isotick/isotick/internal/schema/shape"
)

var (
	errWide    = errors.New("a number does not fit this platform's 32-bit int; use int64 or uint64")
	errInexact = errors.New("AppendState does not give what LoadState got")
)

// Decode sets v from data, which must be exactly one encoding. On error v is untouched. Its scratch and const fields
// are kept, and nothing else in it shares memory with data or with what v held. Empty slices are nil; maps never are.
func (t *Plan[T]) Decode(data []byte, v *T) error { return t.decodeAfresh(data, unsafe.Pointer(v)) }

func (p *untypedPlan) decodeAfresh(data []byte, v unsafe.Pointer) error {
	n := p.root
	if n.fixed && !n.hasReferences {
		return n.decodeFixed(data, v)
	}
	trial := reflect.New(n.typ).UnsafePointer()
	if err := n.decodeRoot(nil, data, trial); err != nil {
		return err
	}
	if !p.selfSaving {
		n.commit(v, trial)
		return nil
	}
	// A self-saving value may point into itself, so it has to be loaded where it will stay.
	n.zero(v)
	return n.decodeRoot(nil, data, v)
}

// DecodeInto is Decode for every tick: it reuses v's memory as Copy does, and may leave v partly written on error.
func (t *Plan[T]) DecodeInto(data []byte, v *T) error {
	n, p := t.root, unsafe.Pointer(v)
	if n.raw && !n.needsCheck && uintptr(len(data)) == unsafe.Sizeof(*v) {
		copy(memoryOf(v), data[:unsafe.Sizeof(*v)])
		return nil
	}
	if n.fixed && !n.hasReferences {
		return n.decodeFixed(data, p)
	}
	if !n.hasReferences || n.size == 0 {
		return n.decodeRoot(nil, data, p)
	}
	a := t.allocators.begin(p)
	err := n.decodeRoot(a, data, p)
	a.end()
	return err
}

// DecodeExactly is DecodeInto that also fails if a self-saving value, straight after loading, does not append the bytes
// that it was given. So if v then has another encoding, one LoadState has written to another's memory. For a type that
// is saved as plain data it checks the other rules of ImportState too, and the error wraps a [*Breach].
func (t *Plan[T]) DecodeExactly(data []byte, v *T) error {
	if !t.selfSaving || t.root.size == 0 {
		return t.DecodeInto(data, v)
	}
	d := decoder{Cursor: shape.NewCursor(data), allocator: t.allocators.begin(unsafe.Pointer(v)), exact: true}
	defer d.allocator.end()
	return d.run(t.root, unsafe.Pointer(v))
}

// decodeFixed decodes a value of fixed size. A dry run comes first if the data may be refused, so that an error leaves
// the value untouched.
func (n *node) decodeFixed(data []byte, p unsafe.Pointer) error {
	if n.needsCheck || len(data) != n.minSize {
		d := decoder{Cursor: shape.NewCursor(data), dry: true}
		if err := d.run(n, p); err != nil {
			return err
		}
	}
	return n.decodeRoot(nil, data, p)
}

func (n *node) decodeRoot(a *allocator, data []byte, p unsafe.Pointer) error {
	d := decoder{Cursor: shape.NewCursor(data), allocator: a}
	return d.run(n, p)
}

// commit moves the saved fields of a value without self-saving parts from src to dst.
func (n *node) commit(dst, src unsafe.Pointer) {
	if !n.tagged {
		assign(n.typ, dst, src)
		return
	}
	for i := range n.length {
		n.elem.commit(n.elem.at(dst, i), n.elem.at(src, i))
	}
	for _, f := range n.fields {
		if f.role == savedField && f.node.size > 0 {
			f.node.commit(unsafe.Add(dst, f.offset), unsafe.Add(src, f.offset))
		}
	}
}

type decoder struct {
	shape.Cursor
	usage
	allocator *allocator
	dry       bool     // check a value of fixed size without writing it
	exact     bool     // check what each LoadState did
	filling   *Filling // takes the elements of each Paged, if it is not nil
	failed    *node    // the innermost value that could not be read
}

func (d *decoder) run(n *node, p unsafe.Pointer) error {
	d.decode(n, p, 1)
	err := d.Finish()
	if err == nil {
		return nil
	}
	if d.failed != nil {
		n = d.failed
	}
	return fmt.Errorf("%s cannot be decoded: %w", n.path, err)
}

// decode reads count values of n.
func (d *decoder) decode(n *node, p unsafe.Pointer, count int) {
	if n.raw && !n.needsCheck || n.minSize == 0 {
		d.store(p, d.Take(count*n.minSize))
		return
	}
	for i := range count {
		for j := range n.decodes {
			o := &n.decodes[j]
			at := unsafe.Add(n.at(p, i), o.offset)
			switch o.code {
			case opBytes:
				d.store(at, d.Take(o.count))
			case opBools:
				d.store(at, d.Bools(o.count))
			case opInteger:
				d.integer(o.node, at)
			case opArray:
				d.decode(o.node, at, o.count)
			case opString:
				// An unchanged string is kept, which saves an allocation.
				b := d.CountedBytes()
				if *(*string)(at) != string(b) {
					*(*string)(at) = string(b)
				}
			case opSlice, opPointer:
				d.elements(o.node, at)
			case opMap:
				d.entries(o.node, at)
			case opOpaque:
				d.opaque(o.node, at)
			case opPaged:
				d.paged(o.node, (*Pages)(at))
			}
			if d.Err() != nil {
				if d.failed == nil && o.code >= opSlice {
					d.failed = o.node
				}
				return
			}
		}
	}
}

func (d *decoder) store(p unsafe.Pointer, b []byte) {
	if !d.dry {
		copy(bytesAt(p, len(b)), b)
	}
}

func (d *decoder) integer(n *node, p unsafe.Pointer) {
	v := shape.Unsigned(d.Take(n.minSize))
	if n.needsCheck && !fits32Bits(n.kind, v) {
		d.Fail(errWide)
	}
	switch {
	case d.dry:
	case n.size == 2:
		*(*uint16)(p) = uint16(v)
	case n.size == 4:
		*(*uint32)(p) = uint32(v)
	default:
		*(*uint64)(p) = v
	}
}

// fits32Bits reports whether an encoded int or uint fits that type on a 32-bit platform.
func fits32Bits(kind shape.Kind, v uint64) bool {
	if kind == shape.Int64 {
		return int64(v) == int64(int32(v))
	}
	return v <= math.MaxUint32
}

// tryEnter is enter for decoded data. It reports whether decoding may go on.
func (d *decoder) tryEnter(n *node, count int) bool {
	if err := d.enter(n, count); err != nil {
		d.Fail(fmt.Errorf("it %w", err))
	}
	return d.Err() == nil
}

func (d *decoder) elements(n *node, p unsafe.Pointer) {
	count := d.ElementCount(n.kind, n.elem.minSize)
	if count == 0 {
		d.allocator.release(n, p)
		return
	}
	if !d.tryEnter(n, count) {
		return
	}
	if n.kind == shape.Slice {
		d.allocator.resize(n, (*sliceHeader)(p), count)
	} else {
		d.allocator.ensureTarget(n, (*unsafe.Pointer)(p))
	}
	d.decode(n.elem, *(*unsafe.Pointer)(p), count)
	d.leave()
}

func (d *decoder) entries(n *node, p unsafe.Pointer) {
	count := d.ElementCount(shape.Map, n.key.minSize+n.elem.minSize)
	if !d.tryEnter(n, count) {
		return
	}
	d.allocator.emptyMap(n, (*unsafe.Pointer)(p), count)
	m := valueAt(n.typ, p)
	e := n.getScratch()
	if a := d.allocator; a != nil {
		a.maps++
		defer func() { a.maps-- }()
	}
	var key []byte
	for i := 0; i < count && d.Err() == nil; i++ {
		from := d.Offset()
		d.decode(n.key, e.keyAt, 1)
		key = d.KeyAfter(key, from)
		n.elem.zero(e.builtAt)
		d.decode(n.elem, e.builtAt, 1)
		m.SetMapIndex(e.key, e.built)
	}
	n.putScratch(e)
	d.leave()
}

func (d *decoder) opaque(n *node, p unsafe.Pointer) {
	if n.savedAs != nil {
		d.savedAs(n, p)
		return
	}
	saved := d.CountedBytes()
	if d.Err() != nil {
		return
	}
	defer d.failOnPanic("LoadState")
	if d.allocator == nil {
		saved = bytes.Clone(saved)
	}
	err := d.allocator.load(n, p, func() error { return n.saver(p).LoadState(saved) })
	if err != nil {
		d.Fail(fmt.Errorf("LoadState: %w", err))
	} else if d.exact && !bytes.Equal(n.saver(p).AppendState(nil), saved) {
		d.Fail(errInexact)
	}
}

// failOnPanic is deferred around a method of the game's, which was probably not written with untrusted data in mind.
func (d *decoder) failOnPanic(method string) {
	if cause := recover(); cause != nil {
		d.Fail(fmt.Errorf("%s panicked: %v", method, cause))
	}
}
