package schema

import (
	"slices"
	"unsafe"
)

// load calls LoadState on the value at p. LoadState may write to whatever that holds, and the game may have assigned
// it from another value or from a table. So each part that is not the ledger's, or that this pass has used, is moved
// first. Clearing it would be cheaper, but would lose what a constructor put there.
func (l *ledger) load(n *node, p unsafe.Pointer, data []byte) error {
	if l == nil || len(n.parts) == 0 || l.maps > 0 {
		return n.saver(p).LoadState(data)
	}
	l.lent = l.lent[:0]
	checked := false
	for i := range n.parts {
		r := &n.parts[i]
		var b *block
		if at := r.address(p); at != nil && !l.leaves(r) {
			if b = l.claim(r.node, at); b != nil {
				l.use(b)
			} else if checked = checked || l.mayMove(n, p); checked {
				relocate(valueAt(r.node.typ, unsafe.Add(p, r.offset)))
				b = l.own(r, p)
			}
		}
		l.lent = append(l.lent, b)
	}
	err := n.saver(p).LoadState(data)
	for i, b := range l.lent {
		if r := &n.parts[i]; b == nil || b.at != *(*unsafe.Pointer)(unsafe.Add(p, r.offset)) {
			l.follow(r, p, b)
		}
	}
	return err
}

// mayMove reports whether the parts of the value at p can be moved. If not, it leaves the type's parts from now on.
func (l *ledger) mayMove(n *node, p unsafe.Pointer) bool {
	if !tangled(valueAt(n.typ, p)) {
		return true
	}
	for i := range n.parts {
		l.leavePart(&n.parts[i])
	}
	return false
}

// follow notes where LoadState has pointed a part, which had the block old or none.
func (l *ledger) follow(r *part, p unsafe.Pointer, old *block) {
	at := r.address(p)
	if at == nil || l.leaves(r) {
		return
	}
	switch known := l.blocks[at]; {
	case known == nil && old == nil:
		l.own(r, p)
	case known == nil:
		l.repoint(old, at, r.capacity(p))
	case !slices.Contains(l.lent, known):
		l.leavePart(r) // memory that is neither new nor the value's is a table, which LoadState only points at
	}
}

// repoint makes b stand for the memory that LoadState has put in its place. A LoadState that allocates every time would
// pay more for the map than for that, so the second time b leaves the map. It is then found by its turn alone, and at
// worst is moved once more.
func (l *ledger) repoint(b *block, at unsafe.Pointer, capacity int) {
	if b.replaced < 2 {
		delete(l.blocks, b.at)
		if b.replaced++; b.replaced < 2 {
			l.blocks[at] = b
		}
	}
	b.at, b.cap = at, capacity
}

// own returns a new block for the memory that a part holds, in use in this pass.
func (l *ledger) own(r *part, p unsafe.Pointer) *block {
	b := &block{at: r.address(p), node: r.node, cap: r.capacity(p), pass: l.pass}
	l.blocks[b.at] = b
	l.fresh += b.bytes()
	l.use(b)
	return b
}

// leaves reports whether a part is shared on purpose, and so is left to its type.
func (l *ledger) leaves(r *part) bool { return r.id < len(l.left) && l.left[r.id] }

func (l *ledger) leavePart(r *part) {
	l.left = append(l.left, make([]bool, max(r.id+1-len(l.left), 0))...)
	l.left[r.id] = true
}
