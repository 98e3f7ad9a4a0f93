package plan

import (
	"reflect"
	"runtime"
	"sync"
	"unsafe"
	"weak"

	"github.com/isotick/isotick/internal/schema/shape"
)

// block is a slice's array, a pointer's target or a map. An allocator, or a LoadState that it called, allocated it.
type block struct {
	at       unsafe.Pointer // keeps the memory alive, so that no other allocation can take its address
	node     *node
	cap      int
	pass     uint64 // the last pass that used the block
	free     bool   // the block is on a free list
	replaced uint8  // how often LoadState has replaced the block's memory, up to 2
	next     *block // the block that the last pass used next: a prediction that saves a lookup
}

// allocator provides the memory of one destination, and records it. Only that memory is safe to overwrite, because
// nothing in a slice header tells the game's own array from a shared table. A pass is one Copy or DecodeInto.
type allocator struct {
	usage
	owner     weak.Pointer[byte] // the destination, to tell it from a later one at the same address
	blocks    map[unsafe.Pointer]*block
	freeLists map[*node][]*block // blocks that an earlier pass took out of the destination, so nothing else holds them
	arrays    map[arrayID]*arraySlabs
	pass      uint64
	first     block  // a sentinel, whose next is the first block of a pass
	last      *block // the block that this pass used most recently
	live      int64  // bytes used in this pass
	allocated int64  // bytes allocated since the last sweep
	slack     int64  // bytes that this pass may still spend on capacity that it does not need

	// For self-saving values.
	saved   []byte   // the buffer for AppendState
	loading []*block // the block of each reference in the value that is being loaded
	shared  []bool   // by a reference's ID: its memory is shared on purpose
	maps    int      // how many maps are being filled; beneath a map, every value starts from zero
}

const (
	blockOverhead = 96       // about the bytes that recording a block takes
	passSlack     = 1 << 20  // the slack at the start of a pass
	sweepFloor    = 16 << 10 // fewer dropped bytes than this are not worth a sweep
)

// zeroBase gives an address to every empty slice and every target without size.
var zeroBase uint64

func newAllocator() *allocator {
	return &allocator{
		blocks:    map[unsafe.Pointer]*block{},
		freeLists: map[*node][]*block{},
		arrays:    map[arrayID]*arraySlabs{},
	}
}

// allocators finds a destination's allocator by its address, and forgets it when the destination is collected.
type allocators struct {
	mu        sync.RWMutex
	byAddress map[uintptr]*allocator
}

// begin starts a pass that overwrites the value at dst.
func (all *allocators) begin(dst unsafe.Pointer) *allocator {
	all.mu.RLock()
	a := all.byAddress[uintptr(dst)]
	all.mu.RUnlock()
	if a == nil || a.owner.Value() == nil {
		a = newAllocator()
		a.owner = weak.Make((*byte)(dst))
		all.mu.Lock()
		if all.byAddress == nil {
			all.byAddress = map[uintptr]*allocator{}
		}
		all.byAddress[uintptr(dst)] = a
		all.mu.Unlock()
		runtime.AddCleanup((*byte)(dst), all.forget, uintptr(dst))
	}
	a.restart()
	return a
}

func (a *allocator) restart() {
	a.pass++
	a.usage = usage{}
	a.last = &a.first
	a.live = 0
	a.slack = passSlack
	a.maps = 0
}

// forget runs some time after a destination is collected, when another may have taken its address.
func (all *allocators) forget(address uintptr) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if a := all.byAddress[address]; a != nil && a.owner.Value() == nil {
		delete(all.byAddress, address)
	}
}

// end forgets the blocks that the game has dropped, once there may be enough of them to matter. Until then a
// dropped block may come back, as half of a double buffer does.
func (a *allocator) end() {
	if a.allocated <= 2*a.live+sweepFloor {
		return
	}
	a.allocated = 0
	a.last.next = nil
	for at, b := range a.blocks {
		if b.free {
			b.next = nil
		} else if b.pass != a.pass {
			b.next = nil
			delete(a.blocks, at)
		}
	}
	a.sweepArrays()
}

// claim returns the block at the given address, if the allocator owns it and this pass has not yet used it.
func (a *allocator) claim(n *node, at unsafe.Pointer) *block {
	if at == nil {
		return nil
	}
	b := a.last.next
	if b == nil || b.at != at {
		b = a.blocks[at]
	}
	if b == nil || !a.mayUse(b, n) {
		return nil
	}
	b.pass = a.pass
	return b
}

// mayUse reports whether b holds memory of the type n that is not free or already used in this pass.
func (a *allocator) mayUse(b *block, n *node) bool {
	return b.node == n && !b.free && b.pass != a.pass
}

func (b *block) bytes() int64 { return int64(b.cap)*int64(b.node.stride) + blockOverhead }

// use records b as the next block of this pass.
func (a *allocator) use(b *block) {
	if a.last.next != b {
		a.last.next = b
	}
	a.last = b
	a.live += b.bytes()
}

// acquire returns a free or new block with room for count elements. The contents of a free block are stale.
func (a *allocator) acquire(n *node, count int) *block {
	if freeLists := a.freeLists[n]; len(freeLists) > 0 {
		b := freeLists[len(freeLists)-1]
		freeLists[len(freeLists)-1] = nil
		a.freeLists[n] = freeLists[:len(freeLists)-1]
		b.free = false
		b.pass = a.pass
		if b.cap >= count || n.kind == shape.Map {
			return b
		}
		count = max(count, 2*b.cap)
		delete(a.blocks, b.at)
	}
	b := &block{at: n.allocate(count), node: n, cap: count, pass: a.pass}
	a.blocks[b.at] = b
	a.allocated += b.bytes()
	return b
}

func (n *node) allocate(count int) unsafe.Pointer {
	switch {
	case n.kind == shape.Map:
		return reflect.MakeMapWithSize(n.typ, count).UnsafePointer()
	case n.stride == 0 || count == 0:
		return unsafe.Pointer(&zeroBase)
	case n.kind == shape.Slice && n.elem.flat:
		// This is quicker than reflection, which allocates a header as well.
		words := (uintptr(count)*n.stride + wordSize - 1) / wordSize
		return unsafe.Pointer(unsafe.SliceData(make([]uint64, words)))
	case n.kind == shape.Slice:
		return reflect.MakeSlice(n.typ, count, count).UnsafePointer()
	}
	return reflect.New(n.elem.typ).UnsafePointer()
}
