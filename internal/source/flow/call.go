package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/isotick/isotick/internal/source/saved"
)

const (
	// maxClones is how many chains of calls to one function are kept apart. Later ones are told apart by their last call
	// alone, so the work does not grow with the number of paths through the call graph.
	maxClones = 128
	// cloneBudget is how many activations one phase may have before that happens to every function. The calls nearest to
	// Step come first, and they are the ones that carry the marks.
	cloneBudget = 10_000
	// maxAbroad is how deep the setup is followed into other modules. It is enough for a scheduler that takes a list of
	// systems, and keeps a main function from bringing in a whole renderer.
	maxAbroad = 4
)

func (m *Machine) call(e event, common *ssa.CallCommon) {
	var args []value
	for _, arg := range common.Args {
		args = append(args, m.valueOf(e.in, arg))
	}
	if builtin, ok := common.Value.(*ssa.Builtin); ok {
		m.setResults(e, []value{m.builtin(e, builtin.Name(), args)})
		return
	}
	for _, callee := range m.valueOf(e.in, common.Value) {
		switch {
		case callee.kind == function:
			m.setResults(e, m.apply(e, callee, callee.fn, args))
		case callee.kind == box && common.IsInvoke():
			m.setResults(e, m.invoke(e, callee, common.Method, args))
		}
	}
}

func (m *Machine) setResults(e event, results []value) {
	if instr, ok := e.instr.(*ssa.Call); ok {
		for i, result := range results {
			m.set(e.in, slot{instr, i}, result)
		}
	}
}

// invoke calls a method of an interface value.
func (m *Machine) invoke(e event, b *referent, method *types.Func, args []value) []value {
	if b.place == nil {
		return m.unknownResults(e, method.Signature())
	}
	selection := m.ssa.MethodSets.MethodSet(b.place.typ).Lookup(method.Pkg(), method.Name())
	if selection == nil || !types.Identical(selection.Type(), method.Type()) {
		return nil // an assertion to an interface let this value through
	}
	fn := m.ssa.MethodValue(selection)
	if fn == nil {
		return nil
	}
	receiver := m.load(e, m.refer(b.place))
	results := m.apply(e, b, fn, append([]value{receiver}, args...))
	for i, result := range results {
		isOwnName := len(result) == 1 && result[0].kind == text && result[0].row == row{}
		if isOwnName {
			results[i] = m.inRow(result, row{box: b.place})
		}
	}
	return results
}

// apply calls a function, whose receiver is the first of args.
func (m *Machine) apply(e event, via *referent, fn *ssa.Function, args []value) (results []value) {
	switch declared := declaration(fn); {
	case saved.IsKernel(declared, "(*Frame).Mark"):
		m.marks[e] = m.marks[e].with(args[1])
		return nil
	case saved.IsKernel(declared, "(*Frame).End"):
		m.record(e, m.ended)
		return nil
	case saved.IsKernel(declared, "Copy"):
		m.copyEach(e, args[0], args[1])
		return nil
	case saved.PagedMethodOf(declared) != "":
		return m.applyPaged(e, saved.PagedMethodOf(declared), args)
	case saved.IsKernel(declared, "Emit"), fn.Synthetic == "package initializer":
		return nil
	}
	tooFar := e.in.phase == setup && e.in.abroad >= maxAbroad
	if tooFar || !m.hasBody(fn) {
		return m.external(e, fn, args)
	}
	callee := m.activationFor(e, fn, via.closure)
	edge := call{e, callee, via}
	if !slices.Contains(e.in.calls[e.instr], edge) {
		e.in.calls[e.instr] = append(e.in.calls[e.instr], edge)
		callee.callers = append(callee.callers, edge)
	}
	for i, param := range fn.Params[:min(len(fn.Params), len(args))] {
		m.set(callee, slot{param, 0}, args[i])
	}
	for i := range callee.results {
		results = append(results, m.watch(&callee.results[i]))
	}
	return results
}

// declaration returns the function or method that fn is, or is an instance of. It is nil for a closure or a wrapper.
func declaration(fn *ssa.Function) *types.Func {
	if fn.Origin() != nil {
		fn = fn.Origin()
	}
	if fn.Pkg == nil {
		return nil
	}
	declared, _ := fn.Object().(*types.Func)
	return declared
}

func (m *Machine) activationFor(site event, fn *ssa.Function, closure event) *activation {
	key := activationKey{fn, closure, site, site.in.phase}
	if a := m.activations[key]; a != nil {
		return a
	}
	for outer := site.in; outer != nil; outer = outer.parent {
		isRecursion := outer.fn == fn && outer.closure == closure && outer.site.instr == site.instr
		if isRecursion {
			return outer
		}
	}
	if m.clones[fn] >= maxClones || m.spent[key.phase] >= cloneBudget {
		key.site.in = nil
	}
	return m.activate(key, site.in)
}

func (m *Machine) builtin(e event, name string, args []value) value {
	switch name {
	case "append":
		result, ok := e.instr.(*ssa.Call)
		if !ok {
			return nil
		}
		grown := m.refer(m.root(rootKey{in: e.in, value: result}, targetType(result.Type())))
		m.copy(e, grown, args[0])
		if isClipped(result.Call.Args[0]) {
			m.copy(e, grown, args[1])
			return grown
		}
		m.copy(e, grown.with(args[0]), args[1])
		return grown.with(args[0])
	case "copy":
		m.copy(e, args[0], args[1])
	case "delete", "clear":
		m.touch(e, args[0])
	case "len":
		if !is[*types.Slice](e.instr.(ssa.CallInstruction).Common().Args[0].Type()) {
			m.read(e, args[0])
		}
	case "ssa:wrapnilchk":
		return args[0]
	case "Slice": // of package unsafe
		return args[0]
	}
	return nil
}

// isClipped reports whether v is like s[:0:0], to which an append cannot write in place.
func isClipped(v ssa.Value) bool {
	slice, ok := v.(*ssa.Slice)
	return ok && slice.Max != nil
}
