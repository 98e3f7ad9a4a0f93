package flow

import (
	"go/constant"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// execute applies one instruction.
func (m *Machine) execute(e event) {
	operand := func(v ssa.Value) value { return m.valueOf(e.in, v) }
	switch instr := e.instr.(type) {
	case *ssa.Store:
		m.store(e, operand(instr.Addr), m.storedValue(e.in, instr))
	case *ssa.MapUpdate:
		m.store(e, operand(instr.Map), m.underKey(operand(instr.Value), instr.Key))
	case *ssa.Send:
		m.store(e, operand(instr.Chan), operand(instr.X))
	case *ssa.Select:
		m.choose(e, instr)
	case *ssa.Return:
		for i, result := range instr.Results {
			m.grow(&e.in.results[i], operand(result))
		}
	case *ssa.Next:
		if !instr.IsString {
			entries := operand(instr.Iter.(*ssa.Range).X)
			m.set(e.in, slot{instr, 2}, m.load(e, entries))
		}
	case ssa.CallInstruction:
		m.call(e, instr.Common())
	case ssa.Value:
		m.set(e.in, slot{instr, 0}, m.evaluate(e, instr))
	}
}

// evaluate returns the result of an instruction, or the first member of it.
func (m *Machine) evaluate(e event, instr ssa.Value) value {
	operand := func(v ssa.Value) value { return m.valueOf(e.in, v) }
	switch instr := instr.(type) {
	case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap, *ssa.MakeChan:
		return m.refer(m.root(rootKey{in: e.in, value: instr}, targetType(instr.Type())))
	case *ssa.FieldAddr:
		return m.parts(operand(instr.X), fieldName(targetType(instr.X.Type()), instr.Field))
	case *ssa.Field:
		return m.load(e, m.parts(operand(instr.X), fieldName(instr.X.Type(), instr.Field)))
	case *ssa.IndexAddr:
		return m.elements(e.in, instr.X)
	case *ssa.Slice:
		return m.elements(e.in, instr.X)
	case *ssa.Index:
		return m.load(e, m.elements(e.in, instr.X))
	case *ssa.Lookup:
		return m.load(e, operand(instr.X))
	case *ssa.UnOp:
		if instr.Op == token.MUL || instr.Op == token.ARROW {
			return m.load(e, operand(instr.X))
		}
	case *ssa.BinOp:
		if isAggregate(instr.X.Type()) {
			m.read(e, operand(instr.X).with(operand(instr.Y)))
		} else if isString(instr.Type()) {
			return m.of(meaning{kind: unknownText})
		}
	case *ssa.Phi:
		var merged value
		for _, edge := range instr.Edges {
			merged = merged.with(operand(edge))
		}
		return merged
	case *ssa.Extract:
		return e.in.values[slot{instr.Tuple, instr.Index}]
	case *ssa.ChangeType:
		return operand(instr.X)
	case *ssa.ChangeInterface:
		return operand(instr.X)
	case *ssa.Convert:
		return m.convert(e, instr)
	case *ssa.SliceToArrayPointer:
		return m.arraysAround(operand(instr.X))
	case *ssa.MakeInterface:
		contents := m.root(rootKey{in: e.in, value: instr}, instr.X.Type())
		m.store(e, m.refer(contents), operand(instr.X))
		return m.of(meaning{kind: box, place: contents})
	case *ssa.TypeAssert:
		return m.assert(e, operand(instr.X), instr.AssertedType)
	case *ssa.MakeClosure:
		fn := instr.Fn.(*ssa.Function)
		for i, bound := range instr.Bindings {
			m.grow(m.binding(e.in, fn.FreeVars[i]), operand(bound))
		}
		return m.of(meaning{kind: function, fn: fn, closure: e})
	}
	return nil
}

func fieldName(t types.Type, i int) string { return t.Underlying().(*types.Struct).Field(i).Name() }

// elements returns the address of the elements of a slice, an array, or the array that a pointer refers to.
func (m *Machine) elements(a *activation, list ssa.Value) value {
	switch {
	case isString(list.Type()):
		return nil
	case is[*types.Slice](list.Type()):
		return m.valueOf(a, list)
	}
	return m.parts(m.valueOf(a, list), element)
}

func (m *Machine) arraysAround(elements value) (arrays value) {
	for _, p := range elements.places() {
		if p.step == element {
			arrays = arrays.with(m.refer(p.parent))
		}
	}
	return arrays
}

// storedValue returns what a store puts in memory. A value that is not just moved from elsewhere is tied to its row.
func (m *Machine) storedValue(a *activation, store *ssa.Store) value {
	v := m.valueOf(a, store.Val)
	switch store.Val.(type) {
	case *ssa.UnOp, *ssa.Field:
		return v
	}
	switch address := store.Addr.(type) {
	case *ssa.FieldAddr:
		return m.inRow(v, row{in: a, entry: address.X})
	case *ssa.IndexAddr:
		return m.underKey(v, address.Index)
	}
	return v
}

func (m *Machine) underKey(v value, key ssa.Value) value {
	c, ok := key.(*ssa.Const)
	switch {
	case !ok || c.Value == nil:
		return v
	case c.Value.Kind() == constant.String:
		return m.inRow(v, row{key: constant.StringVal(c.Value)})
	}
	return m.inRow(v, row{key: c.Value.String()})
}

func (m *Machine) convert(e event, instr *ssa.Convert) value {
	switch to := instr.Type(); {
	case is[*types.Pointer](to):
		return m.refer(m.anyOfType(targetType(to))) // from an unsafe.Pointer
	case is[*types.Slice](to):
		bytes := m.refer(m.root(rootKey{in: e.in, value: instr}, targetType(to)))
		m.touch(e, bytes)
		return bytes
	case isString(to):
		m.read(e, m.valueOf(e.in, instr.X))
		return m.of(meaning{kind: unknownText})
	}
	return nil
}

func (m *Machine) assert(e event, boxes value, want types.Type) (result value) {
	if types.IsInterface(want) {
		return boxes
	}
	for _, b := range boxes {
		switch {
		case b.kind != box:
		case b.place != nil && types.Identical(b.place.typ, want):
			result = result.with(m.load(e, m.refer(b.place)))
		case b.place == nil && is[*types.Pointer](want):
			result = result.with(m.refer(m.anyOfType(targetType(want))))
		}
	}
	return result
}

// choose applies a select statement, whose results are an index, a flag, and one for each case that receives.
func (m *Machine) choose(e event, instr *ssa.Select) {
	received := 2
	for _, state := range instr.States {
		channel := m.valueOf(e.in, state.Chan)
		if state.Send != nil {
			m.store(e, channel, m.valueOf(e.in, state.Send))
			continue
		}
		m.set(e.in, slot{instr, received}, m.load(e, channel))
		received++
	}
}
