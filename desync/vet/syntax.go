package vet

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// object returns what e names, as it was declared, or nil.
func (c *checker) object(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return origin(c.info.ObjectOf(e))
	case *ast.SelectorExpr:
		return c.object(e.Sel)
	case *ast.IndexExpr:
		if fn, ok := c.object(e.X).(*types.Func); ok {
			return fn
		}
	case *ast.IndexListExpr:
		return c.object(e.X)
	}
	return nil
}

// declName returns the name of the function that is declared at decl.
func (c *checker) declName(decl inspector.Cursor) string {
	return c.name(c.info.Defs[decl.Node().(*ast.FuncDecl).Name])
}

func sameText(a, b ast.Expr) bool { return types.ExprString(a) == types.ExprString(b) }

func (c *checker) callee(call *ast.CallExpr) *types.Func {
	fn, _ := c.object(call.Fun).(*types.Func)
	return fn
}

func (c *checker) builtin(call *ast.CallExpr) string {
	if b, ok := c.object(call.Fun).(*types.Builtin); ok {
		return b.Name()
	}
	return ""
}

func (c *checker) isConversion(call *ast.CallExpr) bool {
	return c.info.Types[call.Fun].IsType() && len(call.Args) == 1
}

// integer returns the value of a constant.
func (c *checker) integer(e ast.Expr) (n int64, ok bool) {
	if v := c.info.Types[e].Value; v != nil && constant.ToInt(v).Kind() == constant.Int {
		return constant.Int64Val(constant.ToInt(v))
	}
	return 0, false
}

// arguments returns a call's receiver, which may be nil, and then its arguments.
func (c *checker) arguments(call *ast.CallExpr) []ast.Expr {
	var receiver ast.Expr
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && c.info.Selections[sel] != nil {
		switch c.info.Selections[sel].Kind() {
		case types.MethodExpr:
			return call.Args
		case types.MethodVal:
			receiver = sel.X
		}
	}
	return append([]ast.Expr{receiver}, call.Args...)
}

// outward returns the outermost parentheses around cur, or cur.
func outward(cur inspector.Cursor) inspector.Cursor {
	for is[*ast.ParenExpr](cur.Parent().Node()) {
		cur = cur.Parent()
	}
	return cur
}

func contains(n ast.Node, pos token.Pos) bool { return n != nil && n.Pos() <= pos && pos < n.End() }

func find(cur inspector.Cursor, n ast.Node) inspector.Cursor {
	found, _ := cur.FindNode(n)
	return found
}

// function returns the innermost function around cur that is not called on the spot, or else the file.
func function(cur inspector.Cursor) inspector.Cursor {
	for around := range cur.Enclosing((*ast.FuncLit)(nil), (*ast.FuncDecl)(nil), (*ast.File)(nil)) {
		if !isCalled(around) {
			return around
		}
	}
	return cur
}

func isCalled(cur inspector.Cursor) bool {
	kind, _ := outward(cur).ParentEdge()
	return kind == edge.CallExpr_Fun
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
	spread := sig.Variadic() && i >= last && !call.Ellipsis.IsValid()
	if s, ok := t.(*types.Slice); ok && spread {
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

// fieldOf returns the field that element i of lit sets, or nil if lit is not a struct.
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
