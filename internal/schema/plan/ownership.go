package plan

import (
	"unsafe"

	"github.com/isotick/isotick/internal/schema/shape"
)

// TakeOwnership declares that v owns the self-saving values that it points to from outside its slices, maps and
// pointers. Copy and DecodeInto then load into those values, and not into new zero values, which would lack what their
// constructors set up. They also keep the pointers in such values, and the memory that v has been set up to share.
func (t *Plan[T]) TakeOwnership(v *T) {
	if !t.selfSaving || t.root.size == 0 {
		return
	}
	p := unsafe.Pointer(v)
	s := ownershipScan{t.allocators.begin(p), extentOf(p, t.root.size), map[unsafe.Pointer]*reference{}}
	s.values(t.root, p, 1)
}

// ownershipScan records, in a destination's allocator, the memory that the game's constructors gave the destination.
type ownershipScan struct {
	*allocator
	root    extent                        // the destination itself
	holders map[unsafe.Pointer]*reference // the last reference seen to each address
}

// values scans count values of n.
func (s *ownershipScan) values(n *node, p unsafe.Pointer, count int) {
	if !n.hasReferences {
		return
	}
	for i := range count {
		for j := range n.copies {
			o := &n.copies[j]
			at := unsafe.Add(n.at(p, i), o.offset)
			switch {
			case o.code == opArray:
				s.values(o.node, at, o.count)
			case o.code == opOpaque:
				s.selfSaving(o.node, at)
			case o.code == opPointer && o.node.elem.kind == shape.Opaque:
				s.target(o.node, *(*unsafe.Pointer)(at))
			}
		}
	}
}

// target scans the self-saving value that a pointer of type n points to.
func (s *ownershipScan) target(n *node, target unsafe.Pointer) {
	if target == nil || s.blocks[target] != nil {
		return
	}
	b := &block{at: target, node: n, cap: 1}
	s.blocks[target] = b
	s.allocated += b.bytes()
	s.selfSaving(n.elem, target)
}

// selfSaving scans the references in one self-saving value. A pointer is kept as it is, because a game may compare
// pointers. A slice or map may be a default that other states share, so the first load moves it, unless it is a view of
// the state or of another reference's memory.
func (s *ownershipScan) selfSaving(n *node, p unsafe.Pointer) {
	for i := range n.references {
		r := &n.references[i]
		at := r.address(p)
		if at == nil {
			continue
		}
		other := s.holders[at]
		isPointer := r.node.kind == shape.Pointer
		switch {
		case s.root.contains(at):
			s.markShared(r)
		case other != nil && (other != r || isPointer):
			s.markShared(r)
			s.markShared(other)
		case isPointer && s.blocks[at] == nil:
			s.own(r, p)
		}
		s.holders[at] = r
	}
}
