package vet

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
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
	return ok && n.Obj().Name() == name && n.Obj().Pkg() != nil && n.Obj().Pkg().Path() == path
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
		switch t := t.Underlying().(type) {
		case *types.Struct:
			for f := range t.Fields() {
				if walk(f.Type()) {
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

// wanted returns the type that the expression at cur is assigned to, or nil.
func (c *checker) wanted(cur inspector.Cursor) types.Type {
	kind, i := cur.ParentEdge()
	switch p := cur.Parent().Node().(type) {
	case *ast.AssignStmt:
		if kind == edge.AssignStmt_Rhs && len(p.Lhs) == len(p.Rhs) {
			return c.info.TypeOf(p.Lhs[i])
		}
	case *ast.ValueSpec:
		if kind == edge.ValueSpec_Values {
			return c.info.TypeOf(p.Names[i])
		}
	case *ast.CallExpr:
		if kind == edge.CallExpr_Args {
			return c.parameterType(p, i)
		}
	case *ast.ReturnStmt:
		if sig := c.signatureAround(cur); sig != nil && sig.Results().Len() == len(p.Results) {
			return sig.Results().At(i).Type()
		}
	case *ast.KeyValueExpr:
		if kind == edge.KeyValueExpr_Value {
			return c.wanted(cur.Parent())
		}
	case *ast.CompositeLit:
		if kind != edge.CompositeLit_Elts {
			return nil
		}
		if field := c.fieldOf(p, i); field != nil {
			return field.Type()
		}
		if t, ok := core(pointee(c.info.TypeOf(p))).(interface{ Elem() types.Type }); ok {
			return t.Elem()
		}
	}
	return nil
}

func (c *checker) parameterType(call *ast.CallExpr, i int) types.Type {
	if c.isConversion(call) {
		return c.info.TypeOf(call.Fun)
	}
	sig, ok := core(c.info.TypeOf(call.Fun)).(*types.Signature)
	if !ok || sig.Params().Len() == 0 {
		return nil
	}
	last := sig.Params().Len() - 1
	t := sig.Params().At(min(i, last)).Type()
	if s, ok := t.(*types.Slice); ok && sig.Variadic() && i >= last && !call.Ellipsis.IsValid() {
		return s.Elem()
	}
	return t
}

func (c *checker) signatureAround(cur inspector.Cursor) *types.Signature {
	for fn := range cur.Enclosing((*ast.FuncLit)(nil), (*ast.FuncDecl)(nil)) {
		e, _ := fn.Node().(ast.Expr)
		if decl, ok := fn.Node().(*ast.FuncDecl); ok {
			e = decl.Name
		}
		sig, _ := c.info.TypeOf(e).(*types.Signature)
		return sig
	}
	return nil
}

// fieldOf returns the field that element i of lit sets, or nil if lit is no struct.
func (c *checker) fieldOf(lit *ast.CompositeLit, i int) *types.Var {
	s, ok := core(pointee(c.info.TypeOf(lit))).(*types.Struct)
	if !ok {
		return nil
	}
	if pair, ok := lit.Elts[i].(*ast.KeyValueExpr); ok {
		field, _ := c.info.ObjectOf(pair.Key.(*ast.Ident)).(*types.Var)
		return field
	}
	return s.Field(i)
}
