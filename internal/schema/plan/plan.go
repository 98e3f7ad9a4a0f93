package plan

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/isotick/isotick/internal/schema/shape"
)

// Plan copies, hashes, encodes and decodes values of T. Several goroutines may use it at once, each with a destination
// of its own.
type Plan[T any] struct{ untypedPlan }

// untypedPlan is a Plan without its type parameter. Generic code is compiled in the game's package, where little is
// inlined, so the work is done by code that is not generic.
type untypedPlan struct {
	root       *node
	raw        bool // of root, kept here because each tick asks
	name       string
	selfSaving bool
	exports    bool // some type is saved as plain data
	scratch    bool
	constPath  string
	paged      []pagedField
	shortcuts  shortcuts
	allocators *allocators
}

// Compile returns a new plan for T and the shapes of its encoding. The error names the part of T that cannot be saved,
// and the remedy.
func Compile[T any]() (Plan[T], *shape.Graph, error) {
	typ := reflect.TypeFor[T]()
	name := rootName(typ)
	nodes, err := compileNodes(typ, name, false)
	if err != nil {
		return Plan[T]{}, nil, err
	}
	graph, err := shape.Build(shapesOf(nodes))
	if err != nil {
		return Plan[T]{}, nil, fmt.Errorf("%s cannot be saved: %w", name, err)
	}
	return Plan[T]{newUntypedPlan(name, nodes)}, graph, nil
}

func newUntypedPlan(name string, nodes []*node) untypedPlan {
	p := untypedPlan{root: nodes[0], raw: nodes[0].raw, name: name, shortcuts: planShortcuts(nodes[0]), allocators: new(allocators)}
	p.paged = p.root.appendPagedFields(nil, "", 0)
	for _, n := range nodes {
		p.selfSaving = p.selfSaving || n.kind == shape.Opaque
		p.exports = p.exports || n.savedAs != nil
		for _, f := range n.fields {
			p.scratch = p.scratch || f.role == scratchField
			if f.role == constField && p.constPath == "" {
				p.constPath = n.path + "." + f.name
			}
		}
	}
	return p
}

// shapesOf returns the shape of each node, at the index of the node's ID.
func shapesOf(nodes []*node) []shape.Shape {
	shapes := make([]shape.Shape, len(nodes))
	for i := range nodes {
		n := nodes[i].encodedAs()
		s := shape.Shape{Kind: n.kind, Length: n.length, Paged: n.pages != nil}
		for _, child := range []*node{n.key, n.elem} {
			if child != nil {
				s.Parts = append(s.Parts, child.id)
			}
		}
		for _, f := range n.fields {
			if f.role == savedField {
				s.Names = append(s.Names, f.name)
				s.Parts = append(s.Parts, f.node.id)
			}
		}
		shapes[i] = s
	}
	return shapes
}

// FixedSize returns the length of the encoding, if every value has the same.
func (t *Plan[T]) FixedSize() (n int, ok bool) {
	if !t.root.fixed {
		return 0, false
	}
	return t.root.minSize, true
}

// Free reports whether any bytes of the fixed size are an encoding.
func (t *Plan[T]) Free() bool { return t.root.fixed && !t.root.needsCheck }

// Plain reports whether an assignment does all that Copy does.
func (t *Plan[T]) Plain() bool { return t.root.plain }

// SelfSaving reports whether T holds a type that saves itself anywhere, as bytes or as plain data.
func (t *Plan[T]) SelfSaving() bool { return t.selfSaving }

// HasExports reports whether T holds a type that is saved as plain data.
func (t *Plan[T]) HasExports() bool { return t.exports }

// HasScratch reports whether T has a scratch field outside its self-saving values.
func (t *Plan[T]) HasScratch() bool { return t.scratch }

// ConstPath returns the path of one of T's const fields, or "" if it has none.
func (t *Plan[T]) ConstPath() string { return t.constPath }

// ZeroScratch sets every scratch field of v to its zero value.
func (t *Plan[T]) ZeroScratch(v *T) {
	t.root.eachTagged(unsafe.Pointer(v), scratchField, reflect.Value.SetZero)
}
