package schema

import "unsafe"

// Adopt says that v owns the self-saving values that it points to from outside its slices, maps and pointers. Copy and
// DecodeInto then load into those, and not into new zero values, which would lack what their constructors set up.
func (t *Type[T]) Adopt(v *T) {
	if p := unsafe.Pointer(v); t.selfSaving && t.root.size > 0 {
		t.ledgers.begin(p).adopt(t.root, p, 1)
	}
}

func (l *ledger) adopt(n *node, p unsafe.Pointer, count int) {
	if !n.holds {
		return
	}
	for i := range count {
		for j := range n.copies {
			o := &n.copies[j]
			switch at := unsafe.Add(n.at(p, i), o.offset); {
			case o.code == opArray:
				l.adopt(o.node, at, o.count)
			case o.code == opPointer && o.node.elem.kind == Opaque:
				if target := *(*unsafe.Pointer)(at); target != nil && l.blocks[target] == nil {
					b := &block{at: target, node: o.node, cap: 1}
					l.blocks[target] = b
					l.fresh += b.bytes()
				}
			}
		}
	}
}
