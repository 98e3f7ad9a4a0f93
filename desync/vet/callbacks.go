package vet

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// checkCallback reports a function that is called for each entry of a map, and plainly depends on their order.
func (w walker) checkCallback(cur inspector.Cursor, call *ast.CallExpr) {
	lit, ok := w.definitionOr(call.Args[len(call.Args)-1]).(*ast.FuncLit)
	if !ok {
		return
	}
	for statement := range cur.Enclosing((*ast.ExprStmt)(nil)) {
		for step := range find(w.top, lit).Preorder() {
			if carried := w.carried(step, lit, statement); carried != nil {
				w.flag(ruleMap, call.Pos(), "%s %s, and its function carries %s from one entry to the next",
					w.name(w.callee(call)), mapOrder, types.ExprString(carried))
			}
		}
		return
	}
}

// carried returns the expression, if any, through which the code at cur carries state from one call of lit to the next
// in a way that depends on their order. A sum does not count unless lit also reads it.
func (w walker) carried(cur inspector.Cursor, lit *ast.FuncLit, statement inspector.Cursor) ast.Expr {
	var total ast.Expr
	switch n := cur.Node().(type) {
	case *ast.IncDecStmt:
		total = n.X
	case *ast.AssignStmt:
		if call, ok := n.Rhs[0].(*ast.CallExpr); ok && w.builtin(call) == "append" && w.isShared(n.Lhs[0], lit) {
			if w.sortsAfter(statement, n.Lhs[0]) == nil {
				return n.Lhs[0]
			}
		} else if n.Tok != token.ASSIGN && n.Tok != token.DEFINE {
			total = n.Lhs[0]
		}
	case *ast.CallExpr:
		if from := w.arguments(n)[0]; from != nil && isGenerator(w.info.TypeOf(from)) && w.isShared(from, lit) {
			return from
		}
	}
	if total == nil || !w.isShared(total, lit) {
		return nil
	}
	places := []ast.Node{(*ast.Ident)(nil), (*ast.SelectorExpr)(nil), (*ast.IndexExpr)(nil), (*ast.StarExpr)(nil), (*ast.CallExpr)(nil)}
	for use := range find(w.top, lit).Preorder(places...) {
		e := use.Node().(ast.Expr)
		kind, _ := use.ParentEdge()
		isAddress := kind == edge.StarExpr_X && w.pagedCall(e).index != nil
		read := kind != edge.IncDecStmt_X && kind != edge.AssignStmt_Lhs && kind != edge.SelectorExpr_Sel && !isAddress
		if read && w.placeText(e) == w.placeText(total) {
			return total
		}
	}
	return nil
}

func isGenerator(t types.Type) bool {
	t = pointee(t)
	ofKernel := isNamed(t, kernelPath, "Rand") || isNamed(t, kernelPath, "SecretRand")
	return ofKernel || isNamed(t, "math/rand", "Rand") || isNamed(t, "math/rand/v2", "Rand")
}

// isShared reports whether e denotes the same memory in every call of lit, because it names nothing that lit declares.
func (c *checker) isShared(e ast.Expr, lit *ast.FuncLit) bool {
	for n := range ast.Preorder(e) {
		if id, ok := n.(*ast.Ident); ok && c.object(id) != nil && contains(lit, c.object(id).Pos()) {
			return false
		}
	}
	return true
}
