package vet

import (
	"go/ast"
	"go/types"

	"github.com/isotick/isotick/internal/source/saved"
)

// pagedEffects is what each method of kernel.Paged does with references. Edit counts as a write, since it moves a page.
var pagedEffects = map[saved.PagedMethod]memory{
	saved.Peek:     {Returns: []int{0}},
	saved.Edit:     {Writes: []int{0}, Returns: []int{0}},
	saved.Resize:   {Writes: []int{0}},
	saved.CopyFrom: {Writes: []int{0}},
	saved.Swap:     {Writes: []int{0, 1}},
}

func isPagedMethod(obj types.Object) bool {
	fn, _ := obj.(*types.Func)
	return saved.PagedMethodOf(fn) != ""
}

// pagedLoans is pagedEffects in the terms of [loans].
func pagedLoans(m saved.PagedMethod) loans {
	l := loans{Writes: pagedEffects[m].Writes}
	for _, i := range pagedEffects[m].Returns {
		l.Results = append(l.Results, loan{From: lender{Param: i}})
	}
	return l
}

// elementLender returns the lender of what a call of Peek or Edit gives. Any other call has none.
func (c *checker) elementLender(call *ast.CallExpr) []lender {
	found := c.pagedCall(call)
	if found.method != saved.Peek && found.method != saved.Edit {
		return nil
	}
	return []lender{{Field: c.targetText(found.paged), Method: found.method}}
}

// pagedCall is a call of a method of kernel.Paged. The zero value stands for any other expression.
type pagedCall struct {
	method saved.PagedMethod
	paged  ast.Expr // the receiver
	index  ast.Expr // nil unless the method gives an element
}

func (c *checker) pagedCall(e ast.Expr) pagedCall {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok || !isPagedMethod(c.callee(call)) {
		return pagedCall{}
	}
	args := c.arguments(call)
	found := pagedCall{method: saved.PagedMethodOf(c.callee(call)), paged: args[0]}
	if found.method == saved.At || found.method == saved.Peek || found.method == saved.Edit {
		found.index = args[len(args)-1]
	}
	return found
}

func (c *checker) elementText(call pagedCall) string {
	return c.placeText(call.paged) + "[" + types.ExprString(call.index) + "]"
}

// placeText spells a place. An element of a Paged has one spelling, whether it is reached by At, Peek or Edit.
func (c *checker) placeText(e ast.Expr) string {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		return c.placeText(e.X) + "." + e.Sel.Name
	case *ast.IndexExpr:
		return c.placeText(e.X) + "[" + types.ExprString(e.Index) + "]"
	case *ast.StarExpr:
		if c.pagedCall(e.X).index != nil {
			return c.placeText(e.X)
		}
	case *ast.CallExpr:
		if call := c.pagedCall(e); call.index != nil {
			return c.elementText(call)
		}
	}
	return types.ExprString(e)
}
