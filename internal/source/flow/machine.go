package flow

import (
	"context"
	"go/constant"
	"go/types"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"
)

// Machine analyzes one game of a program.
type Machine struct {
	*Program

	referents map[meaning]value
	roots     map[rootKey]*place
	variables []*place // the roots, in the order of their making
	byType    typeutil.Map
	plain     map[types.Type]bool
	reads     map[event]value
	writes    map[writeKey]*write

	activations map[activationKey]*activation
	all         []*activation
	clones      map[*ssa.Function]int
	spent       [phases]int // activations
	queue       []*activation
	running     *activation

	state   *place
	ended   *place // what Frame.End writes
	exports map[*place]*place
	// marks holds the names that each call of Frame.Mark may give.
	marks map[event]value
	// controllers caches the branches that decide whether a block runs.
	controllers map[*ssa.BasicBlock][]ssa.Instruction
}

// phase says when code runs.
type phase uint8

const (
	setup     phase = iota // initializers, constructors and Init
	tick                   // Step and Decide
	exporting              // ExportState
	phases
)

// activation is a function as one chain of calls reaches it.
type activation struct {
	activationKey
	values  map[slot]value
	results []cell
	callers []call
	calls   map[ssa.Instruction][]call
	parent  *activation // the first caller
	abroad  int         // how many calls ago the chain left the game's own code
	queued  bool

	// The marks under which it begins and ends, and those before each instruction if it can change them; see marks.go.
	entry, exit value
	marksBefore map[ssa.Instruction]value
}

type activationKey struct {
	fn      *ssa.Function
	closure event
	site    event // its activation is nil once the function has too many clones
	phase   phase
}

// slot is an SSA value, or one member of a tuple.
type slot struct {
	value ssa.Value
	index int
}

// event is an instruction in an activation.
type event struct {
	in    *activation
	instr ssa.Instruction
}

// call is an edge of the call graph.
type call struct {
	site   event
	callee *activation
	via    *referent // the function or interface value that was called
}

// wake queues an activation whose inputs have grown.
func (m *Machine) wake(a *activation) {
	if !a.queued {
		a.queued = true
		m.queue = append(m.queue, a)
	}
}

// settle runs activations until no value grows, or ctx ends.
func (m *Machine) settle(ctx context.Context) {
	for len(m.queue) > 0 && ctx.Err() == nil {
		a := m.queue[0]
		m.queue = m.queue[1:]
		a.queued = false
		m.running = a
		for _, block := range a.fn.DomPreorder() {
			for _, instr := range block.Instrs {
				m.execute(event{a, instr})
			}
		}
	}
	m.running = nil
}

// valueOf returns what an operand may be.
func (m *Machine) valueOf(a *activation, v ssa.Value) value {
	switch v := v.(type) {
	case *ssa.Const:
		if v.Value != nil && v.Value.Kind() == constant.String {
			return m.of(meaning{kind: text, text: constant.StringVal(v.Value)})
		}
		return nil
	case *ssa.Function:
		return m.of(meaning{kind: function, fn: v})
	case *ssa.Global:
		m.initialize(v.Pkg)
		return m.refer(m.root(rootKey{value: v}, targetType(v.Type())))
	case *ssa.FreeVar:
		return m.watch(m.binding(a.closure.in, v))
	}
	return a.values[slot{v, 0}]
}

// binding returns the cell for a free variable of the closures that one activation makes.
func (m *Machine) binding(maker *activation, v *ssa.FreeVar) *cell {
	return &m.root(rootKey{in: maker, value: v}, v.Type()).cell
}

func (m *Machine) set(a *activation, s slot, v value) {
	grown := a.values[s].with(v)
	if len(grown) > len(a.values[s]) {
		a.values[s] = grown
		m.wake(a)
	}
}

// initialize runs a package's initializers, the first time that it is asked to.
func (m *Machine) initialize(pkg *ssa.Package) {
	if initializer := pkg.Func("init"); initializer != nil && m.hasBody(initializer) {
		m.activate(activationKey{fn: initializer}, nil)
	}
}

func (m *Machine) activate(key activationKey, parent *activation) *activation {
	if a := m.activations[key]; a != nil {
		return a
	}
	a := &activation{
		activationKey: key,
		values:        map[slot]value{},
		results:       make([]cell, key.fn.Signature.Results().Len()),
		calls:         map[ssa.Instruction][]call{},
		parent:        parent,
	}
	if parent != nil && !m.owns(key.fn.Pos()) {
		a.abroad = parent.abroad + 1
	}
	m.activations[key] = a
	m.all = append(m.all, a)
	m.clones[key.fn]++
	m.spent[key.phase]++
	m.wake(a)
	return a
}

// start runs a function that the library calls. A parameter past the given ones is unknown.
func (m *Machine) start(fn meaning, when phase, args ...value) *activation {
	a := m.activate(activationKey{fn: fn.fn, closure: fn.closure, phase: when}, nil)
	for i, param := range fn.fn.Params {
		if i < len(args) {
			m.set(a, slot{param, 0}, args[i])
		} else {
			m.set(a, slot{param, 0}, m.contents(m.unseen(rootKey{in: a, value: param}, param.Type())))
		}
	}
	return a
}
