package schema

import "unsafe"

// Adopt says that v owns the self-saving values that it points to from outside its slices, maps and pointers. Copy and
// DecodeInto then load into those, and not into new zero values, which would lack what their constructors set up. They
// also keep the pointers in such values, and the memory that v has been set up to share.
func (t *Type[T]) Adopt(v *T) {
	if p := unsafe.Pointer(v); t.selfSaving && t.root.size > 0 {
		a := adopter{t.ledgers.begin(p), extentOf(p, t.root.size), map[unsafe.Pointer]*part{}}
		a.adopt(t.root, p, 1)
	}
}

type adopter struct {
	*ledger
	root    extent
	holders map[unsafe.Pointer]*part
}

func (a *adopter) adopt(n *node, p unsafe.Pointer, count int) {
	if !n.holds {
		return
	}
	for i := range count {
		for j := range n.copies {
			o := &n.copies[j]
			switch at := unsafe.Add(n.at(p, i), o.offset); {
			case o.code == opArray:
				a.adopt(o.node, at, o.count)
			case o.code == opOpaque:
				a.adoptParts(o.node, at)
			case o.code == opPointer && o.node.elem.kind == Opaque:
				if target := *(*unsafe.Pointer)(at); target != nil && a.blocks[target] == nil {
					b := &block{at: target, node: o.node, cap: 1}
					a.blocks[target] = b
					a.fresh += b.bytes()
					a.adoptParts(o.node.elem, target)
				}
			}
		}
	}
}

// adoptParts trusts pointers, which a game may compare. A slice or map may be a shared default, so the first load moves
// it, unless it is a view of the state or of another part.
func (a *adopter) adoptParts(n *node, p unsafe.Pointer) {
	for i := range n.parts {
		r := &n.parts[i]
		at := r.address(p)
		switch other := a.holders[at]; {
		case at == nil:
			continue
		case a.root.from <= uintptr(at) && uintptr(at) < a.root.to:
			a.leavePart(r)
		case other != nil && (other != r || r.node.kind == Pointer):
			a.leavePart(r)
			a.leavePart(other)
		case r.node.kind == Pointer && a.blocks[at] == nil:
			a.own(r, p)
		}
		a.holders[at] = r
	}
}
