package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/isotick/isotick/internal/source/stdlib"
)

// argument is what is passed to a function that is not followed, with the type of its parameter.
type argument struct {
	value
	typ types.Type
}

// external stands in for a function that is not followed. It reads its arguments, calls the functions and the methods
// that it is given, and writes what package stdlib says that it does.
func (m *Machine) external(e event, fn *ssa.Function, values []value) []value {
	var args []argument
	if receiver := fn.Signature.Recv(); receiver != nil {
		args = append(args, argument{typ: receiver.Type()})
	}
	for param := range fn.Signature.Params().Variables() {
		args = append(args, argument{typ: param.Type()})
	}
	for i := range min(len(args), len(values)) {
		args[i].value = values[i]
		m.read(e, values[i].with(m.unboxed(e, values[i])))
		m.callBack(e, args[i], args)
	}
	var written []int
	if declared := declaration(fn); declared != nil {
		written = stdlib.Writes(declared)
	}
	for _, i := range written {
		if fn.Signature.Recv() == nil {
			i-- // the list counts a receiver even where there is none
		}
		m.overwrite(e, args[i], args)
	}
	results := m.unknownResults(e, fn.Signature)
	for i := range results {
		t := fn.Signature.Results().At(i).Type()
		returnsArgument := len(written) > 0 && targetType(t) != nil || is[*types.Signature](t)
		if returnsArgument {
			results[i] = results[i].with(ofType(args, t))
		}
	}
	return results
}

func (m *Machine) unknownResults(e event, signature *types.Signature) (results []value) {
	instr, ok := e.instr.(*ssa.Call)
	if !ok {
		return nil
	}
	for i := range signature.Results().Len() {
		t := signature.Results().At(i).Type()
		if !isAggregate(t) && m.isPlain(t) {
			results = append(results, nil)
			continue
		}
		result := m.unseen(rootKey{e.in, instr, i + 1}, t)
		m.record(e, result)
		results = append(results, m.contents(result))
	}
	return results
}

// unboxed returns the contents of the interface values in v.
func (m *Machine) unboxed(e event, v value) (contents value) {
	for _, b := range v {
		if b.kind == box {
			contents = contents.with(m.load(e, m.refer(b.place)))
		}
	}
	return contents
}

func (m *Machine) overwrite(e event, target argument, args []argument) {
	if iface, ok := target.typ.Underlying().(*types.Interface); ok {
		for _, b := range target.value {
			// A sort or a heap changes a struct only through its methods, whose own writes are more exact.
			if b.kind == box && b.place != nil && (iface.Empty() || is[*types.Slice](b.place.typ)) {
				m.touch(e, m.unboxed(e, value{b}))
			}
		}
		return
	}
	m.touch(e, target.value)
	if is[*types.Map](target.typ) || is[*types.Slice](target.typ) {
		for _, other := range args[1:] {
			if types.Identical(other.typ.Underlying(), target.typ.Underlying()) {
				m.copy(e, target.value, other.value)
			}
		}
	}
}

// callBack calls an argument that is a function, or the methods of one that is an interface value.
func (m *Machine) callBack(e event, callback argument, args []argument) {
	for _, r := range callback.value {
		switch t := callback.typ.Underlying().(type) {
		case *types.Signature:
			if r.kind == function && m.hasBody(r.fn) {
				m.apply(e, r, r.fn, m.callbackArguments(e, t, args))
			}
		case *types.Interface:
			hasOwnMethods := r.kind == box && r.place != nil && m.ownsType(r.place.typ)
			for i := 0; hasOwnMethods && i < t.NumMethods(); i++ {
				m.invoke(e, r, t.Method(i), m.callbackArguments(e, t.Method(i).Signature(), args))
			}
		}
	}
}

// callbackArguments guesses from the types what a callback is given: the caller's arguments, or their elements.
func (m *Machine) callbackArguments(e event, signature *types.Signature, args []argument) (given []value) {
	for param := range signature.Params().Variables() {
		v := ofType(args, param.Type())
		for _, arg := range args {
			if t := targetType(arg.typ); t != nil && types.Identical(t, param.Type()) {
				v = v.with(m.load(e, arg.value))
			}
		}
		given = append(given, v)
	}
	return given
}

func ofType(args []argument, t types.Type) value {
	if i := slices.IndexFunc(args, func(arg argument) bool { return types.Identical(arg.typ, t) }); i >= 0 {
		return args[i].value
	}
	return nil
}
