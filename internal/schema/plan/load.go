package plan

import (
	"slices"
	"unsafe"
)

// load runs fill, which calls LoadState or ImportState on the value at p. Either may write to any memory that the value holds, and the game may have
// assigned the value from another value or from a table. So load first moves each reference whose memory the allocator
// does not own, or has already used in this pass. Clearing the reference would be cheaper, but would lose what a
// constructor put there.
func (a *allocator) load(n *node, p unsafe.Pointer, fill func() error) error {
	if a == nil || len(n.references) == 0 || a.maps > 0 {
		return fill()
	}
	a.loading = a.loading[:0]
	canMove := false
	for i := range n.references {
		r := &n.references[i]
		var b *block
		if at := r.address(p); at != nil && !a.isShared(r) {
			b = a.claim(r.node, at)
			if b == nil && !canMove {
				canMove = a.mayMove(n, p)
			}
			if b != nil {
				a.use(b)
			} else if canMove {
				relocate(valueAt(r.node.typ, unsafe.Add(p, r.offset)))
				b = a.own(r, p)
			}
		}
		a.loading = append(a.loading, b)
	}
	err := fill()
	for i, b := range a.loading {
		r := &n.references[i]
		if b == nil || b.at != *(*unsafe.Pointer)(unsafe.Add(p, r.offset)) {
			a.track(r, p, b)
		}
	}
	return err
}

// mayMove reports whether the references in the value at p can be moved. If not, it marks them all as shared.
func (a *allocator) mayMove(n *node, p unsafe.Pointer) bool {
	if !aliased(valueAt(n.typ, p)) {
		return true
	}
	for i := range n.references {
		a.markShared(&n.references[i])
	}
	return false
}

// track records where LoadState has pointed a reference. old is the reference's block before that, or nil.
func (a *allocator) track(r *reference, p unsafe.Pointer, old *block) {
	at := r.address(p)
	if at == nil || a.isShared(r) {
		return
	}
	known := a.blocks[at]
	switch {
	case known == nil && old == nil:
		a.own(r, p)
	case known == nil:
		a.repoint(old, at, r.capacity(p))
	case !slices.Contains(a.loading, known):
		a.markShared(r) // memory that is neither new nor the value's is a table, which LoadState only points at
	}
}

// repoint makes b stand for the memory that LoadState has put in its place. If LoadState allocates every time, updating
// the map of blocks would cost more than the allocation, so the second replacement takes b out of the map. After that
// only the previous block's prediction finds b, and a wrong prediction costs one more move.
func (a *allocator) repoint(b *block, at unsafe.Pointer, capacity int) {
	if b.replaced < 2 {
		delete(a.blocks, b.at)
		b.replaced++
		if b.replaced < 2 {
			a.blocks[at] = b
		}
	}
	b.at = at
	b.cap = capacity
}

// own returns a new block for the memory that a reference holds, in use in this pass.
func (a *allocator) own(r *reference, p unsafe.Pointer) *block {
	b := &block{at: r.address(p), node: r.node, cap: r.capacity(p), pass: a.pass}
	a.blocks[b.at] = b
	a.allocated += b.bytes()
	a.use(b)
	return b
}

// isShared reports whether a reference's memory is shared on purpose, so that its type alone manages it.
func (a *allocator) isShared(r *reference) bool { return r.id < len(a.shared) && a.shared[r.id] }

func (a *allocator) markShared(r *reference) {
	for len(a.shared) <= r.id {
		a.shared = append(a.shared, false)
	}
	a.shared[r.id] = true
}
