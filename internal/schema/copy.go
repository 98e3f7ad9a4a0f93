package schema

import (
	"fmt"
	"reflect"
	"unsafe"
)

// Copy makes dst a deep copy of src, down to which slices and maps are nil. It leaves dst's scratch alone and shares
// src's const data. It reuses dst's memory as the package comment describes, and panics on a value past the limits.
func (t *Type[T]) Copy(dst, src *T) {
	if t.root.plain {
		*dst = *src
	} else {
		t.copyRoot(nil, unsafe.Pointer(dst), unsafe.Pointer(src))
	}
}

// copyRoot returns the destination's ledger, if it needs one. l is that ledger, or nil to look for it.
func (p *plan) copyRoot(l *ledger, dst, src unsafe.Pointer) *ledger {
	switch n := p.root; {
	case dst == src:
	case !n.holds || n.size == 0:
		new(ledger).copy(n, dst, src, 1)
	default:
		if l == nil {
			l = p.ledgers.begin(dst)
		} else {
			l.restart()
		}
		l.copy(n, dst, src, 1)
		l.end()
	}
	return l
}

// copy copies count values of n.
func (l *ledger) copy(n *node, dst, src unsafe.Pointer, count int) {
	if n.flat {
		size := count * int(n.size)
		copy(bytesAt(dst, size), bytesAt(src, size))
		return
	}
	for i := range count {
		base := uintptr(i) * n.size
		for j := range n.copies {
			o := &n.copies[j]
			d, s := unsafe.Add(dst, base+o.offset), unsafe.Add(src, base+o.offset)
			switch o.code {
			case opBytes:
				copy(bytesAt(d, o.count), bytesAt(s, o.count))
			case opString:
				*(*string)(d) = *(*string)(s)
			case opArray:
				l.copy(o.node, d, s, o.count)
			case opConst:
				share(o.typ, d, s)
			case opOpaque:
				l.copyOpaque(o.node, d, s)
			case opSlice:
				if !l.refill(o.node, (*sliceHeader)(d), (*sliceHeader)(s)) {
					l.copyReference(o.node, d, s)
				}
			default:
				l.copyReference(o.node, d, s)
			}
		}
	}
}

func share(typ reflect.Type, dst, src unsafe.Pointer) {
	switch typ.Kind() {
	case reflect.Pointer, reflect.Map:
		*(*unsafe.Pointer)(dst) = *(*unsafe.Pointer)(src)
	case reflect.Slice:
		*(*sliceHeader)(dst) = *(*sliceHeader)(src)
	default:
		valueAt(typ, dst).Set(valueAt(typ, src))
	}
}

func (l *ledger) copyOpaque(n *node, dst, src unsafe.Pointer) {
	l.saved = n.saver(src).AppendState(l.saved[:0])
	if err := l.load(n, dst, l.saved); err != nil {
		panic(fmt.Errorf("%s: LoadState refused what AppendState wrote: %w", n.path, err))
	}
}

// refill is the usual case of a slice: flat elements, as many as on the last pass, in the block that was next then.
func (l *ledger) refill(n *node, dst, src *sliceHeader) bool {
	b := l.last.next
	if !n.elem.flat || dst.len != src.len || src.len == 0 || dst.data == src.data ||
		b == nil || b.at != dst.data || b.node != n || b.spare || b.pass == l.pass {
		return false
	}
	size := src.len * int(n.stride)
	if l.memory += int64(size); l.memory > MaxMemory || l.depth >= MaxDepth {
		return false // the general way reports it
	}
	b.pass, b.cap, l.last = l.pass, dst.cap, b
	l.live += b.bytes()
	copy(bytesAt(dst.data, size), bytesAt(src.data, size))
	return true
}

// copyReference copies a slice, map or pointer. Each begins with the address of what it holds.
func (l *ledger) copyReference(n *node, dst, src unsafe.Pointer) {
	to, from := (*unsafe.Pointer)(dst), *(*unsafe.Pointer)(src)
	if from == nil {
		l.release(n, dst)
		return
	}
	if *to == from {
		n.zero(dst) // one is a shallow copy of the other, and they must part
	}
	switch n.kind {
	case Slice:
		count := (*sliceHeader)(src).len
		l.mustEnter(n, count)
		l.resize(n, (*sliceHeader)(dst), count)
		l.copy(n.elem, *to, from, count)
	case Pointer:
		l.mustEnter(n, 1)
		l.point(n, to)
		l.copy(n.elem, *to, from, 1)
	default:
		source := valueAt(n.typ, src)
		l.mustEnter(n, source.Len())
		l.emptyMap(n, to, source.Len())
		l.copyEntries(n, valueAt(n.typ, dst), source)
	}
	l.leave()
}

func (l *ledger) copyEntries(n *node, dst, src reflect.Value) {
	e := n.borrow()
	l.maps++
	for e.iter.Reset(src); e.next(); {
		if n.elem.plain {
			dst.SetMapIndex(e.key, e.value)
			continue
		}
		n.elem.zero(e.out)
		l.copy(n.elem, e.out, e.valueAt, 1)
		dst.SetMapIndex(e.key, e.built)
	}
	l.maps--
	n.giveBack(e)
}
