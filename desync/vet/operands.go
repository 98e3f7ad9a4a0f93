package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// operand is a part of a variable.
type operand struct {
	root *types.Var
	path path
}

// frame says what the parameters of a function stand for in one call.
type frame struct {
	given map[*types.Var]operand
	depth int
}

// maxCallDepth bounds how deep calls are followed, since functions may be recursive.
const maxCallDepth = 4

// enter returns the frame of a call to a function of this package.
func (c *checker) enter(call *ast.CallExpr, outer frame) (inner frame, ok bool) {
	fn := c.callee(call)
	if !c.bodies[fn].Valid() || outer.depth == maxCallDepth {
		return inner, false
	}
	inner = frame{given: map[*types.Var]operand{}, depth: outer.depth + 1}
	params := parameters(fn)
	for i, arg := range c.arguments(call) {
		if o, ok := c.operand(arg, outer); ok && i < len(params) {
			if i == 0 {
				o.path += c.promotion(call)
			}
			inner.given[params[i]] = o
		}
	}
	return inner, true
}

// operand sees through conversions, pointers, local names and getters to the part of a variable that e is.
func (c *checker) operand(e ast.Expr, f frame) (o operand, ok bool) {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, ok := c.object(e).(*types.Var)
		if o, given := f.given[v]; given {
			return o, true
		}
		if o, named := c.operand(c.definition(e), f); named {
			return o, true
		}
		return operand{root: v}, ok
	case *ast.StarExpr:
		return c.operand(e.X, f)
	case *ast.UnaryExpr:
		if e.Op == token.AND || e.Op == token.SUB {
			return c.operand(e.X, f)
		}
	case *ast.SliceExpr:
		if e.Low == nil && e.High == nil {
			return c.operand(e.X, f)
		}
	case *ast.SelectorExpr:
		if sel := c.info.Selections[e]; sel != nil && sel.Kind() == types.FieldVal {
			o, ok = c.operand(e.X, f)
			o.path += selectedPath(sel.Recv(), sel.Index())
		}
	case *ast.IndexExpr:
		if i, fixed := c.integer(e.Index); fixed {
			o, ok = c.operand(e.X, f)
			return operand{o.root, o.path + elementPath(i)}, ok
		}
		o, ok = c.operand(e.Index, f)
		return operand{root: o.root}, ok && o.path == position
	case *ast.CallExpr:
		return c.result(e, f)
	}
	return o, ok
}

func (c *checker) result(call *ast.CallExpr, f frame) (operand, bool) {
	if c.isConversion(call) {
		return c.operand(call.Args[0], f)
	}
	if inner, ok := c.enter(call, f); ok {
		if o, ok := c.operand(c.returned(call), inner); ok {
			return o, true
		}
	}
	if fn := c.callee(call); fn != nil && strings.EqualFold(fn.Name(), "id") && len(call.Args) == 0 {
		o, ok := c.operand(c.arguments(call)[0], f)
		return operand{o.root, o.path + idMethod}, ok
	}
	return operand{}, false
}

// returned gives the result of a call to a function of this package with one return statement, or nil.
func (c *checker) returned(call *ast.CallExpr) ast.Expr {
	if results := c.sources[c.callee(call)]; len(results) == 1 {
		return results[0].expr()
	}
	return nil
}

// promotion returns the path to the embedded field whose method is called.
func (c *checker) promotion(call *ast.CallExpr) path {
	name, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if sel := c.info.Selections[name]; sel != nil {
		return selectedPath(sel.Recv(), sel.Index()[:len(sel.Index())-1])
	}
	return ""
}

// selectedPath spells out the embedded fields on the way to a selected one.
func selectedPath(t types.Type, indexes []int) (p path) {
	for _, i := range indexes {
		field := core(pointee(t)).(*types.Struct).Field(i)
		p += fieldPath(field)
		t = field.Type()
	}
	return p
}
