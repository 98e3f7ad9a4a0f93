package vet

import (
	"go/types"

	"github.com/isotick/isotick/internal/source/saved"
)

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

func origin(obj types.Object) types.Object {
	switch obj := obj.(type) {
	case *types.Func:
		return obj.Origin()
	case *types.Var:
		return obj.Origin()
	}
	return obj
}

func isGlobal(obj types.Object) bool {
	return obj != nil && obj.Pkg() != nil && obj.Parent() == obj.Pkg().Scope()
}

// isLocal reports whether v is declared in a function, as a parameter or otherwise.
func isLocal(v *types.Var) bool { return !v.IsField() && !isGlobal(v) }

func declaredIn(obj types.Object, path string) bool {
	return obj.Pkg() != nil && obj.Pkg().Path() == path
}

// core is the underlying type. For a type parameter, it is that of the constraint's first term.
func core(t types.Type) types.Type {
	if t == nil {
		return nil
	}
	if p, ok := types.Unalias(t).(*types.TypeParam); ok {
		if term := firstTerm(p.Constraint()); term != nil {
			return term
		}
	}
	return t.Underlying()
}

func firstTerm(t types.Type) types.Type {
	switch t := t.Underlying().(type) {
	case *types.Union:
		return firstTerm(t.Term(0).Type())
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			if term := firstTerm(embedded); term != nil {
				return term
			}
		}
		return nil
	default:
		return t
	}
}

func pointee(t types.Type) types.Type {
	if p, ok := core(t).(*types.Pointer); ok {
		return p.Elem()
	}
	return t
}

func isBasic(t types.Type, info types.BasicInfo) bool {
	b, ok := core(t).(*types.Basic)
	return ok && b.Info()&info != 0
}

func isNamed(t types.Type, path, name string) bool {
	n, ok := types.Unalias(t).(*types.Named)
	return ok && n.Obj().Name() == name && declaredIn(n.Obj(), path)
}

// anyPart reports whether match accepts t or a type that a value of t holds.
func anyPart(t types.Type, match func(types.Type) bool) bool {
	seen := map[types.Type]bool{}
	var walk func(types.Type) bool
	walk = func(t types.Type) bool {
		if t == nil || seen[t] {
			return false
		}
		seen[t] = true
		if match(t) {
			return true
		}
		if elem := saved.PagedElement(t); elem != nil {
			return walk(types.NewSlice(elem))
		}
		switch t := t.Underlying().(type) {
		case *types.Struct:
			for f := range t.Fields() {
				if !saved.IsHook(f) && walk(f.Type()) {
					return true
				}
			}
		case *types.Tuple:
			for v := range t.Variables() {
				if walk(v.Type()) {
					return true
				}
			}
		case interface{ Elem() types.Type }:
			return walk(t.Elem())
		}
		return false
	}
	return walk(t)
}

// holdsCode reports whether a value of t can lead to a function.
func holdsCode(t types.Type) bool {
	return anyPart(t, func(t types.Type) bool {
		return is[*types.Signature](t.Underlying()) || types.IsInterface(t) && t != types.Universe.Lookup("error").Type()
	})
}

// holdsReference reports whether a copy of a value of t can share memory with the original.
func holdsReference(t types.Type) bool {
	return anyPart(t, func(t types.Type) bool {
		switch t.Underlying().(type) {
		case *types.Pointer, *types.Slice, *types.Map, *types.Interface:
			return true
		}
		return false
	})
}

func method(t types.Type, pkg *types.Package, name string) *types.Func {
	obj, _, _ := types.LookupFieldOrMethod(t, true, pkg, name)
	if fn, ok := obj.(*types.Func); ok {
		return fn.Origin()
	}
	return nil
}
