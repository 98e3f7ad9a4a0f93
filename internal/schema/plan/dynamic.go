package plan

import (
	"fmt"
	"reflect"

	"github.com/isotick/isotick/internal/schema/shape"
)

// Dynamic is the plan for a type that is known only at run time. Each shape of its graph stands for one Go type, so a
// migration can ask about that type by the shape's index.
type Dynamic struct {
	Graph *shape.Graph
	plan  untypedPlan
	nodes []*node
}

// CompileDynamic is [Compile] for a reflect.Type.
func CompileDynamic(typ reflect.Type) (*Dynamic, error) {
	name := rootName(typ)
	nodes, err := compileNodes(typ, name, false)
	if err != nil {
		return nil, err
	}
	graph, err := shape.BuildUnmerged(shapesOf(nodes))
	if err != nil {
		return nil, fmt.Errorf("%s cannot be saved: %w", name, err)
	}
	return &Dynamic{Graph: graph, plan: newUntypedPlan(name, nodes), nodes: nodes}, nil
}

// Type returns the Go type of a shape. One type may have several shapes, if it stands both in the root and behind a reference.
func (d *Dynamic) Type(index int) reflect.Type { return d.nodes[index].typ }

// Zero returns the encoding of the zero value of a shape's type. Its bytes are all zero, unless a part of the type saves itself.
func (d *Dynamic) Zero(index int) []byte {
	n := d.nodes[index]
	e := encoder{name: n.path}
	e.encode(n, reflect.New(n.typ).UnsafePointer(), 1)
	return e.buf
}

// UnsavedTag returns "const" or "-" if the struct with a shape has a field of this name that is tagged so, and otherwise "".
func (d *Dynamic) UnsavedTag(index int, name string) string {
	for _, f := range d.nodes[index].fields {
		switch {
		case f.name != name:
		case f.role == constField:
			return "const"
		case f.role == scratchField:
			return "-"
		}
	}
	return ""
}

// Decode is [Plan.Decode] for a pointer to a value of the type.
func (d *Dynamic) Decode(data []byte, pointer reflect.Value) error {
	return d.plan.decodeAfresh(data, pointer.UnsafePointer())
}
