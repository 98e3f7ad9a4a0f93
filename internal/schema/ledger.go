package schema

import (
	"reflect"
	"runtime"
	"sync"
	"unsafe"
	"weak"
)

// block is a slice's array, a pointer's target or a map that a ledger, or a LoadState that it called, allocated.
type block struct {
	at       unsafe.Pointer // keeps it alive, so that no other allocation can take its address
	node     *node
	cap      int
	pass     uint64 // the last pass that used it
	spare    bool
	replaced uint8  // how often LoadState has replaced its memory, up to 2
	next     *block // what was used after it then: a guess that saves looking in the map
}

// ledger lists the memory that was allocated for one destination, which is the only memory safe to overwrite. Nothing
// in a slice header tells the game's own array from a shared table.
type ledger struct {
	usage
	owner  weak.Pointer[byte] // the destination, which tells it from a later one at the same address
	blocks map[unsafe.Pointer]*block
	spares map[*node][]*block // taken out of the destination by an earlier pass, so nothing else holds them
	pass   uint64
	first  block
	last   *block
	live   int64 // bytes used in this pass
	fresh  int64 // bytes allocated since the last sweep
	slack  int64 // bytes that this pass may still spend on capacity that it does not need

	// For self-saving values.
	saved []byte
	lent  []*block // by part, of the value that is being loaded
	left  []bool   // by the ID of a part
	maps  int      // how many are being filled; beneath one, every value starts from zero
}

const (
	blockOverhead = 96
	passSlack     = 1 << 20
	sweepFloor    = 16 << 10
)

// nothing is the address of every empty slice and every target without size.
var nothing uint64

// ledgers finds a destination's ledger by its address, and forgets it when the destination is collected.
type ledgers struct {
	mu sync.RWMutex
	of map[uintptr]*ledger
}

// begin starts a pass that overwrites the value at dst.
func (ls *ledgers) begin(dst unsafe.Pointer) *ledger {
	ls.mu.RLock()
	l := ls.of[uintptr(dst)]
	ls.mu.RUnlock()
	if l == nil || l.owner.Value() == nil {
		l = &ledger{owner: weak.Make((*byte)(dst)), blocks: map[unsafe.Pointer]*block{}, spares: map[*node][]*block{}}
		ls.mu.Lock()
		if ls.of == nil {
			ls.of = map[uintptr]*ledger{}
		}
		ls.of[uintptr(dst)] = l
		ls.mu.Unlock()
		runtime.AddCleanup((*byte)(dst), ls.forget, uintptr(dst))
	}
	l.restart()
	return l
}

func (l *ledger) restart() {
	l.pass++
	l.usage, l.last, l.live, l.slack, l.maps = usage{}, &l.first, 0, passSlack, 0
}

// forget runs some time after a destination is collected, when another may have taken its address.
func (ls *ledgers) forget(address uintptr) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l := ls.of[address]; l != nil && l.owner.Value() == nil {
		delete(ls.of, address)
	}
}

// end forgets the blocks that the game has dropped, once there may be enough of them to matter. Until then one may
// come back, as half of a double buffer does.
func (l *ledger) end() {
	if l.fresh <= 2*l.live+sweepFloor {
		return
	}
	l.fresh, l.last.next = 0, nil
	for at, b := range l.blocks {
		if b.spare {
			b.next = nil
		} else if b.pass != l.pass {
			delete(l.blocks, at)
		}
	}
}

// claim returns the block at the given address, if it is the ledger's and this pass has not yet used it.
func (l *ledger) claim(n *node, at unsafe.Pointer) *block {
	if at == nil {
		return nil
	}
	b := l.last.next
	if b == nil || b.at != at {
		b = l.blocks[at]
	}
	if b == nil || b.node != n || b.spare || b.pass == l.pass {
		return nil
	}
	b.pass = l.pass
	return b
}

func (b *block) bytes() int64 { return int64(b.cap)*int64(b.node.stride) + blockOverhead }

func (l *ledger) use(b *block) {
	if l.last.next != b {
		l.last.next = b
	}
	l.last = b
	l.live += b.bytes()
}

// obtain returns a spare or new block with room for count elements. What a spare one holds is stale.
func (l *ledger) obtain(n *node, count int) *block {
	if spares := l.spares[n]; len(spares) > 0 {
		b := spares[len(spares)-1]
		spares[len(spares)-1] = nil
		l.spares[n] = spares[:len(spares)-1]
		b.spare, b.pass = false, l.pass
		if b.cap >= count || n.kind == Map {
			return b
		}
		count = max(count, 2*b.cap)
		delete(l.blocks, b.at)
	}
	b := &block{at: n.allocate(count), node: n, cap: count, pass: l.pass}
	l.blocks[b.at] = b
	l.fresh += b.bytes()
	return b
}

func (n *node) allocate(count int) unsafe.Pointer {
	switch {
	case n.kind == Map:
		return reflect.MakeMapWithSize(n.typ, count).UnsafePointer()
	case n.stride == 0 || count == 0:
		return unsafe.Pointer(&nothing)
	case n.kind == Slice:
		return reflect.MakeSlice(n.typ, count, count).UnsafePointer()
	}
	return reflect.New(n.elem.typ).UnsafePointer()
}

// resize gives s count elements that are safe to overwrite. A nil ledger always allocates, here and below.
func (l *ledger) resize(n *node, s *sliceHeader, count int) {
	if l == nil || n.stride == 0 || count == 0 && s.cap == 0 {
		*s = sliceHeader{n.allocate(count), count, count}
		return
	}
	b, kept := l.claim(n, s.data), 0
	if b != nil && s.cap >= count {
		b.cap, kept = s.cap, min(s.len, count)
		l.releaseAll(n.elem, s.data, count, s.len)
	} else {
		want := max(count, s.cap)
		if b != nil {
			l.releaseAll(n.elem, s.data, 0, s.len)
			want = max(count, 2*s.cap)
		}
		// Keep the capacity that the game grew, or it would grow it again after each rollback. But that capacity may
		// be a large table's, seen through thousands of slices.
		if extra := int64(want-2*count) * int64(n.stride); extra > l.slack {
			want = max(2*count, 1)
		} else if extra > 0 {
			l.slack -= extra
		}
		b = l.obtain(n, want)
	}
	l.use(b)
	*s = sliceHeader{b.at, count, b.cap}
	if n.elem.holds {
		// What lies past the old length is left over from removals, and may share memory with anything.
		for i := kept; i < count; i++ {
			n.elem.zero(n.elem.at(b.at, i))
		}
	}
}

// point gives the pointer at p a target that is safe to overwrite.
func (l *ledger) point(n *node, p *unsafe.Pointer) {
	if l == nil || n.stride == 0 {
		*p = n.allocate(1)
		return
	}
	b := l.claim(n, *p)
	if b == nil {
		b = l.obtain(n, 1)
		n.elem.zero(b.at)
		*p = b.at
	}
	l.use(b)
}

// emptyMap makes the map at p empty and safe to fill.
func (l *ledger) emptyMap(n *node, p *unsafe.Pointer, count int) {
	if l == nil {
		*p = n.allocate(count)
		return
	}
	b := l.claim(n, *p)
	if b != nil {
		l.drain(n, p)
	} else {
		b = l.obtain(n, count)
		*p = b.at
	}
	b.cap = max(b.cap, count)
	l.use(b)
}

func (l *ledger) drain(n *node, p *unsafe.Pointer) {
	m := valueAt(n.typ, unsafe.Pointer(p))
	if n.elem.holds {
		e := n.borrow()
		for e.iter.Reset(m); e.next(); {
			l.releaseAll(n.elem, e.valueAt, 0, 1)
		}
		n.giveBack(e)
	}
	m.Clear()
}

// release sets the slice, map or pointer at p to nil, and keeps what was the ledger's in it for later.
func (l *ledger) release(n *node, p unsafe.Pointer) {
	first := (*unsafe.Pointer)(p)
	if *first == nil {
		return
	}
	if l != nil && l.depth < MaxDepth {
		if b := l.claim(n, *first); b != nil {
			l.depth++
			switch n.kind {
			case Slice:
				b.cap = (*sliceHeader)(p).cap
				l.releaseAll(n.elem, b.at, 0, (*sliceHeader)(p).len)
			case Pointer:
				l.releaseAll(n.elem, b.at, 0, 1)
			default:
				l.drain(n, first)
			}
			l.depth--
			b.spare = true
			l.spares[n] = append(l.spares[n], b)
		}
	}
	if n.kind == Slice {
		*(*sliceHeader)(p) = sliceHeader{}
	} else {
		*first = nil
	}
}

// releaseAll releases what the elements from one index up to another hold.
func (l *ledger) releaseAll(n *node, array unsafe.Pointer, from, to int) {
	if !n.holds {
		return
	}
	for i := from; i < to; i++ {
		for j := range n.copies {
			o := &n.copies[j]
			switch p := unsafe.Add(n.at(array, i), o.offset); o.code {
			case opSlice, opMap, opPointer:
				l.release(o.node, p)
			case opArray:
				l.releaseAll(o.node, p, 0, o.count)
			}
		}
	}
}

// zero clears every slice, map, pointer and self-saving value in the value at p, without looking at what they hold.
func (n *node) zero(p unsafe.Pointer) {
	if !n.holds {
		return
	}
	for i := range n.copies {
		o := &n.copies[i]
		switch at := unsafe.Add(p, o.offset); o.code {
		case opSlice:
			*(*sliceHeader)(at) = sliceHeader{}
		case opMap, opPointer:
			*(*unsafe.Pointer)(at) = nil
		case opOpaque:
			valueAt(o.node.typ, at).SetZero()
		case opArray:
			for j := range o.count {
				o.node.zero(o.node.at(at, j))
			}
		}
	}
}
