package schema

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unsafe"
)

var (
	errBool    = errors.New("a boolean is neither 0 nor 1")
	errWide    = errors.New("a number does not fit this platform's 32-bit int; use int64 or uint64")
	errCount   = errors.New("a count is larger than the data that remains")
	errPadded  = errors.New("a count is not in its shortest form")
	errKeys    = errors.New("map keys are repeated or out of order")
	errInexact = errors.New("AppendState does not give what LoadState got")
	errPointer = errors.New("a pointer is marked neither 0 nor 1")
)

// Decode sets v from data, which must be exactly one encoding. On error v is untouched. Its scratch and const fields
// are kept, and nothing else in it shares memory with data or with what v held. Empty slices are nil; maps never are.
func (t *Type[T]) Decode(data []byte, v *T) error {
	n, p := t.root, unsafe.Pointer(v)
	if n.fixed {
		return n.decodeFixed(data, p)
	}
	trial := new(T)
	if err := n.decodeRoot(nil, data, unsafe.Pointer(trial)); err != nil {
		return err
	}
	if !t.selfSaving {
		n.commit(p, unsafe.Pointer(trial))
		return nil
	}
	// A self-saving value may point into itself, so it has to be loaded where it will stay.
	n.zero(p)
	return n.decodeRoot(nil, data, p)
}

// DecodeInto is Decode for every tick: it reuses v's memory as Copy does, and may leave v partly written on error.
func (t *Type[T]) DecodeInto(data []byte, v *T) error {
	n, p := t.root, unsafe.Pointer(v)
	if n.raw && !n.checked && uintptr(len(data)) == unsafe.Sizeof(*v) {
		copy(memoryOf(v), data[:unsafe.Sizeof(*v)])
		return nil
	}
	if n.fixed {
		return n.decodeFixed(data, p)
	}
	if !n.holds || n.size == 0 {
		return n.decodeRoot(nil, data, p)
	}
	l := t.ledgers.begin(p)
	err := n.decodeRoot(l, data, p)
	l.end()
	return err
}

// DecodeExactly is DecodeInto that also fails if a self-saving value, straight after loading, does not append the bytes
// that it was given. So if v then has another encoding, one LoadState has written to another's memory.
func (t *Type[T]) DecodeExactly(data []byte, v *T) error {
	if !t.selfSaving || t.root.size == 0 {
		return t.DecodeInto(data, v)
	}
	d := decoder{cursor: newCursor(data), ledger: t.ledgers.begin(unsafe.Pointer(v)), exact: true}
	defer d.ledger.end()
	return d.run(t.root, unsafe.Pointer(v))
}

func (n *node) decodeFixed(data []byte, p unsafe.Pointer) error {
	if n.checked || len(data) != n.least {
		d := decoder{cursor: newCursor(data), dry: true}
		if err := d.run(n, p); err != nil {
			return err
		}
	}
	return n.decodeRoot(nil, data, p)
}

func (n *node) decodeRoot(l *ledger, data []byte, p unsafe.Pointer) error {
	d := decoder{cursor: newCursor(data), ledger: l}
	return d.run(n, p)
}

// commit moves the saved fields of a value without self-saving parts from src to dst.
func (n *node) commit(dst, src unsafe.Pointer) {
	if !n.tagged {
		share(n.typ, dst, src)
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
	cursor
	usage
	ledger *ledger
	dry    bool  // check a value of fixed size without writing it
	exact  bool  // check what each LoadState did
	failed *node // the innermost value that could not be read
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
	if n.raw && !n.checked || n.least == 0 {
		d.store(p, d.Take(count*n.least))
		return
	}
	for i := range count {
		for j := range n.decodes {
			o := &n.decodes[j]
			switch at := unsafe.Add(n.at(p, i), o.offset); o.code {
			case opBytes:
				d.store(at, d.Take(o.count))
			case opBools:
				d.store(at, d.bools(o.count))
			case opInteger:
				d.integer(o.node, at)
			case opArray:
				d.decode(o.node, at, o.count)
			case opString:
				if b := d.counted(); *(*string)(at) != string(b) {
					*(*string)(at) = string(b)
				}
			case opSlice, opPointer:
				d.elements(o.node, at)
			case opMap:
				d.entries(o.node, at)
			case opOpaque:
				d.opaque(o.node, at)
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
	v := littleEndianValue(d.Take(n.least))
	if n.checked && (n.kind == Int64 && int64(v) != int64(int32(v)) || n.kind == Uint64 && v > math.MaxUint32) {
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

func littleEndianValue(b []byte) uint64 {
	var word [8]byte
	copy(word[:], b)
	return binary.LittleEndian.Uint64(word[:])
}

func (d *decoder) within(n *node, count int) bool {
	if err := d.enter(n, count); err != nil {
		d.Fail(fmt.Errorf("it %w", err))
	}
	return d.Err() == nil
}

func (d *decoder) elements(n *node, p unsafe.Pointer) {
	count := d.count(n.kind, n.elem.least)
	if count == 0 {
		d.ledger.release(n, p)
		return
	}
	if !d.within(n, count) {
		return
	}
	if n.kind == Slice {
		d.ledger.resize(n, (*sliceHeader)(p), count)
	} else {
		d.ledger.point(n, (*unsafe.Pointer)(p))
	}
	d.decode(n.elem, *(*unsafe.Pointer)(p), count)
	d.leave()
}

func (d *decoder) entries(n *node, p unsafe.Pointer) {
	count := d.count(Map, n.key.least+n.elem.least)
	if !d.within(n, count) {
		return
	}
	d.ledger.emptyMap(n, (*unsafe.Pointer)(p), count)
	m, e := valueAt(n.typ, p), n.borrow()
	if l := d.ledger; l != nil {
		l.maps++
		defer func() { l.maps-- }()
	}
	var key []byte
	for i := 0; i < count && d.Err() == nil; i++ {
		from := d.offset()
		d.decode(n.key, e.keyAt, 1)
		key = d.keyAfter(key, from)
		n.elem.zero(e.out)
		d.decode(n.elem, e.out, 1)
		m.SetMapIndex(e.key, e.built)
	}
	n.giveBack(e)
	d.leave()
}

func (d *decoder) opaque(n *node, p unsafe.Pointer) {
	saved := d.counted()
	if d.Err() != nil {
		return
	}
	// LoadState is the game's code, and was probably not written with a stranger's bytes in mind.
	defer func() {
		if cause := recover(); cause != nil {
			d.Fail(fmt.Errorf("LoadState panicked: %v", cause))
		}
	}()
	if d.ledger == nil {
		saved = bytes.Clone(saved)
	}
	if err := d.ledger.load(n, p, saved); err != nil {
		d.Fail(fmt.Errorf("LoadState: %w", err))
	} else if d.exact && !bytes.Equal(n.saver(p).AppendState(nil), saved) {
		d.Fail(errInexact)
	}
}
