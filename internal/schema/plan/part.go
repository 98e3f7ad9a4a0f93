package plan

import "reflect"

// Part encodes one field of a state for a client. It leaves out the secret fields beneath it.
type Part struct{ plan untypedPlan }

// CompilePart returns the plan for a type that stands at a path.
func CompilePart(typ reflect.Type, path string) (*Part, error) {
	nodes, err := compileNodes(typ, path, true)
	if err != nil {
		return nil, err
	}
	return &Part{untypedPlan{root: nodes[0], name: path}}, nil
}

// Append appends the encoding of the value at an address.
func (p *Part) Append(buf []byte, at Address) []byte { return p.plan.appendEncoded(buf, at.p) }

// Decode sets the value at an address, in new memory. It writes to none that the value has referred to.
func (p *Part) Decode(data []byte, at Address) error { return p.plan.root.decodeRoot(nil, data, at.p) }

// Check returns the error that Decode would.
func (p *Part) Check(data []byte) error {
	return p.plan.root.decodeRoot(nil, data, reflect.New(p.plan.root.typ).UnsafePointer())
}
