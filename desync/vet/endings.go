package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/isotick/isotick/internal/source/saved"
)

// This file says which calls end a pointer from Edit. A Paged is known by its spelling, such as "s.Cells", because a state may
// hold several in fields of one type. A callee's spelling is put into the terms of its caller.

// marks reports whether a function may call Frame.Mark.
func (c *checker) marks(fn *types.Func) bool {
	if fn == nil {
		return false
	}
	if saved.IsKernel(fn, "(*Frame).Mark") {
		return true
	}
	if s := c.imported(fn); s != nil {
		return s.Marks
	}
	return c.marking[fn]
}

func (c *checker) updateMarks(fn *types.Func) (changed bool) {
	if c.marking[fn] {
		return false
	}
	runsNow(c.bodies[fn].Node(), func(n ast.Node) {
		if call, ok := n.(*ast.CallExpr); ok && c.marks(c.callee(call)) {
			c.marking[fn] = true
		}
	})
	return c.marking[fn]
}

// canEnter reports whether the body of a callee is to be read, given the callees around it.
func (c *checker) canEnter(fn *types.Func, outer []*types.Func) bool {
	return c.bodies[fn].Valid() && len(outer) < maxCallDepth && !slices.Contains(outer, fn)
}

// overwrittenBy returns each Paged that a call resizes or copies to, itself or in functions of this package.
func (c *checker) overwrittenBy(call *ast.CallExpr, outer []*types.Func) (found []string) {
	if direct := c.pagedCall(call); direct.method == saved.Resize || direct.method == saved.CopyFrom {
		return []string{c.targetText(direct.paged)}
	}
	fn := c.callee(call)
	if !c.canEnter(fn, outer) || len(c.memoryOf(fn).Writes) == 0 {
		return nil
	}
	runsNow(c.bodies[fn].Node(), func(n ast.Node) {
		if inner, ok := n.(*ast.CallExpr); ok {
			for _, paged := range c.overwrittenBy(inner, append(outer, fn)) {
				found = addNew(found, c.inCaller(paged, call))
			}
		}
	})
	return found
}

// editedPaged returns the Paged whose Edit gives the pointer e, or "" if that is not plain.
func (c *checker) editedPaged(e ast.Expr, outer []*types.Func) string {
	switch e := c.definitionOr(e).(type) {
	case *ast.UnaryExpr:
		return c.editedPaged(rootOf(e.X), outer)
	case *ast.CallExpr:
		if direct := c.pagedCall(e); direct.method == saved.Edit {
			return c.targetText(direct.paged)
		}
		fn := c.callee(e)
		if !c.canEnter(fn, outer) {
			return ""
		}
		for _, result := range c.sources[fn] {
			if paged := c.editedPaged(result.expr(), append(outer, fn)); paged != "" {
				return c.inCaller(paged, e)
			}
		}
	}
	return ""
}

// targetText spells a place, or the place that a pointer is the address of.
func (c *checker) targetText(e ast.Expr) string {
	if address, ok := c.definitionOr(e).(*ast.UnaryExpr); ok && address.Op == token.AND && !is[*ast.CompositeLit](address.X) {
		e = address.X
	}
	return c.placeText(e)
}

// inCaller turns a callee's spelling of a place into its caller's. It returns "" unless the place is in a parameter's fields.
func (c *checker) inCaller(place string, call *ast.CallExpr) string {
	if strings.Contains(place, "[") {
		return ""
	}
	args := c.arguments(call)
	for i, param := range parameters(c.callee(call)) {
		if param != nil && i < len(args) && isPartOf(place, param.Name()) && place != "" {
			return c.targetText(args[i]) + place[len(param.Name()):]
		}
	}
	return ""
}
