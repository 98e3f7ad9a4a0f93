package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/isotick/isotick/internal/source/saved"
)

// checkSecret reports a read of a field that never leaves the server. Only Step's findings of this rule are kept.
func (w walker) checkSecret(cur inspector.Cursor) {
	selector, ok := cur.Node().(*ast.SelectorExpr)
	// A SecretRand is reported where the game uses it, and not again inside its methods.
	if !ok || w.pass.Pkg.Path() == kernelPath {
		return
	}
	for _, field := range w.passedFields(selector) {
		isSecret := saved.IsSecret(field.tag) || isSecretRand(field.Type())
		if isSecret && !w.isOnlyWritten(cur) {
			w.flag(ruleSecret, selector.Sel.Pos(), "reads secret field %s, which is zero in a replica client's prediction", field.fullName())
		}
	}
}

// isSecretRand reports whether t is a kernel.SecretRand, or an array, slice, map or pointer that holds only those.
func isSecretRand(t types.Type) bool {
	var outer []types.Type // a type may be its own element
	for !isNamed(t, kernelPath, "SecretRand") {
		container, ok := t.Underlying().(interface{ Elem() types.Type })
		if !ok || slices.Contains(outer, t) {
			return false
		}
		outer = append(outer, t)
		t = container.Elem()
	}
	return true
}

// isOnlyWritten reports whether the code around the variable or field at cur does the same, whatever that holds. An
// update in place, such as n++, counts as a write: the old value goes nowhere else.
func (c *checker) isOnlyWritten(cur inspector.Cursor) bool {
	cur = outward(cur)
	if selector, ok := cur.Node().(*ast.SelectorExpr); ok {
		if c.passesPointer(selector) {
			return false
		}
		if m, ok := c.object(selector).(*types.Func); ok {
			return c.leavesUnread(m, 0)
		}
	}
	t := core(c.info.TypeOf(cur.Node().(ast.Expr)))
	parent := cur.Parent()
	switch kind, _ := cur.ParentEdge(); kind {
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
		return true
	case edge.SelectorExpr_X:
		return !is[*types.Pointer](t) && c.isOnlyWritten(parent)
	case edge.IndexExpr_X:
		// A write to an element of a slice or map needs the slice or map, and panics if that is zero.
		return is[*types.Array](t) && c.isOnlyWritten(parent)
	case edge.RangeStmt_X:
		return is[*types.Array](t) && parent.Node().(*ast.RangeStmt).Value == nil
	case edge.UnaryExpr_X:
		return parent.Node().(*ast.UnaryExpr).Op == token.AND && c.isTargetOnlyWritten(parent)
	case edge.SliceExpr_X:
		return c.neverPanics(parent.Node().(*ast.SliceExpr)) && c.isOnlyWritten(parent)
	case edge.CallExpr_Args:
		return c.isOnlyWrittenByBuiltin(cur)
	case edge.AssignStmt_Rhs:
		return isAssignedBack(cur, cur.Node().(ast.Expr))
	default:
		return false
	}
}

// passesPointer reports whether a selector goes on through an embedded pointer, and so reads it.
func (c *checker) passesPointer(selector *ast.SelectorExpr) bool {
	return slices.ContainsFunc(c.passedFields(selector), func(f passedField) bool {
		return is[*types.Pointer](core(f.Type())) && origin(f.Var) != c.object(selector)
	})
}

// neverPanics reports whether a slice expression is x[:] or x[:0].
func (c *checker) neverPanics(e *ast.SliceExpr) bool {
	high, isConstant := c.integer(e.High)
	return e.Low == nil && e.Max == nil && (e.High == nil || isConstant && high == 0)
}

// isOnlyWrittenByBuiltin is isOnlyWritten for an argument of a call.
func (c *checker) isOnlyWrittenByBuiltin(arg inspector.Cursor) bool {
	call := arg.Parent().Node().(*ast.CallExpr)
	if call.Args[0] != arg.Node() {
		return false
	}
	switch c.builtin(call) {
	case "clear", "delete", "copy":
		return is[*ast.ExprStmt](arg.Parent().Parent().Node())
	case "len", "cap":
		return is[*types.Array](core(c.info.TypeOf(call.Args[0])))
	case "append":
		return isAssignedBack(arg.Parent(), call.Args[0])
	}
	return false
}

// isAssignedBack reports whether the value at cur is assigned to source, or to what source is a slice of.
func isAssignedBack(cur inspector.Cursor, source ast.Expr) bool {
	if slice, ok := ast.Unparen(source).(*ast.SliceExpr); ok {
		source = slice.X
	}
	kind, i := cur.ParentEdge()
	return kind == edge.AssignStmt_Rhs && sameText(cur.Parent().Node().(*ast.AssignStmt).Lhs[i], source)
}

// isTargetOnlyWritten is isOnlyWritten for what the pointer at cur points to.
func (c *checker) isTargetOnlyWritten(cur inspector.Cursor) bool {
	cur = outward(cur)
	parent := cur.Parent()
	switch kind, i := cur.ParentEdge(); kind {
	case edge.StarExpr_X, edge.SelectorExpr_X, edge.IndexExpr_X:
		return c.isOnlyWritten(parent)
	case edge.CallExpr_Args:
		call := parent.Node().(*ast.CallExpr)
		fn := c.callee(call)
		return fn != nil && c.leavesUnread(fn, slices.Index(c.arguments(call), call.Args[i]))
	case edge.AssignStmt_Rhs:
		v, ok := c.object(parent.Node().(*ast.AssignStmt).Lhs[i]).(*types.Var)
		return ok && v.Kind() == types.LocalVar && c.onlyWritesThrough(v, outermostFunction(cur))
	default:
		return false
	}
}

func outermostFunction(cur inspector.Cursor) (outermost inspector.Cursor) {
	for around := range cur.Enclosing((*ast.FuncLit)(nil), (*ast.FuncDecl)(nil)) {
		outermost = around
	}
	return outermost
}

// onlyWritesThrough reports whether a function reads nothing through one of its pointer variables.
func (c *checker) onlyWritesThrough(v *types.Var, function inspector.Cursor) bool {
	if unread, known := c.unread[v]; known {
		return unread
	}
	c.unread[v] = false // also the answer for a recursion
	for use := range function.Preorder((*ast.Ident)(nil)) {
		if c.info.Uses[use.Node().(*ast.Ident)] == v && !c.isTargetOnlyWritten(use) {
			return false
		}
	}
	c.unread[v] = true
	return true
}

// leavesUnread reports whether a parameter, numbered as in [param], is a pointer through which a function only writes.
func (c *checker) leavesUnread(fn *types.Func, index int) bool {
	// Record looks at the history only to decide what it stores there.
	if index == 0 && saved.IsKernel(fn, "(*History).Record") {
		return true
	}
	if m := saved.PagedMethodOf(fn); m != "" {
		return index == 0 && (m == saved.Resize || m == saved.CopyFrom)
	}
	if s := c.imported(fn); s != nil {
		return slices.Contains(s.Unread, index)
	}
	body, hasBody := c.bodies[fn]
	params := parameters(fn)
	if !hasBody || index >= len(params) || params[index] == nil {
		return false
	}
	return is[*types.Pointer](core(params[index].Type())) && c.onlyWritesThrough(params[index], body)
}

func (c *checker) unreadParameters(fn *types.Func) (unread []int) {
	for i := range parameters(fn) {
		if c.leavesUnread(fn, i) {
			unread = append(unread, i)
		}
	}
	return unread
}
