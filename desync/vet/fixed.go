package vet

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
)

func (c *checker) isFixed(e ast.Expr) bool { return isFixedType(c.info.TypeOf(e)) }

func isFixedType(t types.Type) bool {
	return isNamed(t, fixedPath, "Q32") || isNamed(t, fixedPath, "Q16")
}

func (w walker) checkFixed(cur inspector.Cursor) {
	switch n := cur.Node().(type) {
	case *ast.BinaryExpr:
		if !w.isWholeQuotient(cur) {
			w.checkProduct(n.X, n.Op, n.Y)
		}
	case *ast.CallExpr:
		w.checkWidth(cur, n)
	case *ast.AssignStmt:
		w.checkProduct(n.Lhs[0], n.Tok, n.Rhs[0])
	case *ast.IncDecStmt:
		if w.isFixed(n.X) {
			w.flag(ruleInteger, n.Pos(), "%s changes a fixed-point number by one raw unit", n.Tok)
		}
	}
	e, ok := cur.Node().(ast.Expr)
	if !ok {
		return
	}
	v := w.info.Types[e].Value
	nonzeroConstant := v != nil && w.isFixed(e) && constant.Sign(v) != 0
	if nonzeroConstant && w.isBare(e) && !w.mayBeRaw(cur) {
		w.flag(ruleInteger, e.Pos(), "the integer %s is used as a fixed-point number, where it counts raw units", types.ExprString(e))
	}
}

func (w walker) checkProduct(x ast.Expr, op token.Token, y ast.Expr) {
	if w.isFixed(x) && w.isFixed(y) && w.isProduct(x, op, y) {
		w.flag(ruleProduct, x.Pos(), "%s between two fixed-point numbers works on their raw units", op)
	}
}

func (c *checker) isProduct(x ast.Expr, op token.Token, y ast.Expr) bool {
	switch op {
	case token.MUL, token.QUO, token.MUL_ASSIGN, token.QUO_ASSIGN:
		return !c.isCount(x, 0) && !c.isCount(y, 0)
	}
	return false
}

// isWholeQuotient reports whether cur is a division whose result is used as a plain integer, as in int(x / cell),
// grid[x/cell] and x / cell * cell. Dividing raw units is correct there.
func (c *checker) isWholeQuotient(cur inspector.Cursor) bool {
	quotient := cur.Node().(*ast.BinaryExpr)
	if quotient.Op != token.QUO {
		return false
	}
	for ; ; cur = cur.Parent() {
		cur = outward(cur)
		switch p := cur.Parent().Node().(type) {
		case *ast.CallExpr:
			t := c.info.TypeOf(p)
			plainInteger := isBasic(t, types.IsInteger) && !isFixedType(t) && !is[*types.TypeParam](t)
			return c.isConversion(p) && plainInteger
		case *ast.IndexExpr:
			return !is[*types.Map](core(c.info.TypeOf(p.X)))
		case *ast.BinaryExpr:
			other := p.X
			if other == cur.Node() {
				other = p.Y
			}
			if p.Op == token.MUL && sameText(ast.Unparen(other), ast.Unparen(quotient.Y)) {
				return true
			}
			if !c.isCount(other, 0) {
				return false
			}
		default:
			return false
		}
	}
}

func (w walker) checkInstance(id *ast.Ident, instance types.Instance) {
	if fn, ok := w.object(id).(*types.Func); ok {
		for _, i := range w.products(fn) {
			if isFixedType(instance.TypeArgs.At(i)) {
				w.flag(ruleProduct, id.Pos(), "%s multiplies or divides two fixed-point numbers as raw units", w.name(fn))
			}
		}
	}
}

// products returns the type parameters whose values fn, or a function that it calls, multiplies or divides by each other.
func (c *checker) products(fn *types.Func) []int {
	if s := c.imported(fn); s != nil {
		return s.Products
	}
	return c.multiplied[fn]
}

func (c *checker) updateProducts(fn *types.Func) (changed bool) {
	params := fn.Signature().TypeParams().Len()
	if params == 0 {
		return false
	}
	add := func(t types.Type) {
		if p, ok := t.(*types.TypeParam); ok && p.Index() < params && !slices.Contains(c.multiplied[fn], p.Index()) {
			c.multiplied[fn] = append(c.multiplied[fn], p.Index())
			changed = true
		}
	}
	for cur := range c.bodies[fn].Preorder() {
		switch n := cur.Node().(type) {
		case *ast.BinaryExpr:
			if c.isProduct(n.X, n.Op, n.Y) && !c.isWholeQuotient(cur) {
				add(c.info.TypeOf(n))
			}
		case *ast.AssignStmt:
			if c.isProduct(n.Lhs[0], n.Tok, n.Rhs[0]) {
				add(c.info.TypeOf(n.Lhs[0]))
			}
		case *ast.Ident:
			if callee, ok := origin(c.info.Uses[n]).(*types.Func); ok {
				for _, i := range c.products(callee) {
					add(c.info.Instances[n].TypeArgs.At(i))
				}
			}
		}
	}
	return changed
}

// isBare reports whether a constant is written with no type and no shift, either of which would show that raw units
// are meant.
func (c *checker) isBare(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit:
		return true
	case *ast.UnaryExpr:
		return c.isBare(e.X)
	case *ast.BinaryExpr:
		return e.Op != token.SHL && e.Op != token.SHR && c.isBare(e.X) && c.isBare(e.Y)
	}
	k, ok := c.object(e).(*types.Const)
	if !ok || !isBasic(k.Type(), types.IsUntyped) || declaredIn(k, "math") {
		return false
	}
	for _, s := range c.sources[k] {
		return c.isBare(s.expr()) || types.ExprString(s.expr()) == "iota"
	}
	return true
}

// mayBeRaw reports whether the integer at cur stands where a plain count or a bit pattern belongs.
func (w walker) mayBeRaw(cur inspector.Cursor) bool {
	cur = outward(cur)
	e := cur.Node().(ast.Expr)
	switch p := cur.Parent().Node().(type) {
	case *ast.UnaryExpr:
		return true // the enclosing expression is checked instead
	case *ast.BinaryExpr:
		other := p.X
		if other == e {
			other = p.Y
		}
		if w.isCount(other, 0) {
			return true
		}
		return takesCount(p.Op) && (p.Op != token.QUO || p.Y == e)
	case *ast.AssignStmt:
		return takesCount(p.Tok)
	case *ast.CallExpr:
		// fixed.Q32(3) is the same mistake as a bare 3, unless it scales another number. A large constant is taken
		// to be a deliberate raw value.
		small := constant.BitLen(constant.ToInt(w.info.Types[e].Value)) <= 12
		return w.isConversion(p) && (!small || w.mayBeRaw(cur.Parent()))
	}
	return false
}

func takesCount(op token.Token) bool {
	switch op {
	case token.MUL, token.QUO, token.SHL, token.SHR, token.AND, token.OR, token.XOR, token.AND_NOT,
		token.MUL_ASSIGN, token.QUO_ASSIGN, token.SHL_ASSIGN, token.SHR_ASSIGN,
		token.AND_ASSIGN, token.OR_ASSIGN, token.XOR_ASSIGN, token.AND_NOT_ASSIGN:
		return true
	}
	return false
}

// isCount reports whether e has a fixed-point type only so that it can scale a number: 2, or fixed.Q32(n).
func (c *checker) isCount(e ast.Expr, depth int) bool {
	const maxDepth = 8 // variables can be defined in terms of each other
	if depth > maxDepth {
		return false
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit:
		return true
	case *ast.UnaryExpr:
		return c.isCount(e.X, depth)
	case *ast.BinaryExpr:
		if e.Op == token.QUO {
			return c.isCount(e.X, depth) == c.isCount(e.Y, depth) // units cancel
		}
		return c.isCount(e.X, depth) && (e.Op == token.SHL || e.Op == token.SHR || c.isCount(e.Y, depth))
	case *ast.CallExpr:
		return c.isConversion(e) && (!c.isFixed(e.Args[0]) || c.isCount(e.Args[0], depth))
	}
	switch obj := c.object(e).(type) {
	case *types.Const:
		return isBasic(obj.Type(), types.IsUntyped)
	case *types.Var:
		for _, s := range c.sources[obj] {
			if c.info.Types[s.expr()].Value != nil || !c.isCount(s.expr(), depth+1) {
				return false
			}
		}
		return obj.Kind() == types.LocalVar && len(c.sources[obj]) > 0
	}
	return false
}
