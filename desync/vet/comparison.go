package vet

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// comparison is what a sort looks at in its elements.
type comparison struct {
	compared paths
	hidden   paths // records that go to code whose source is not at hand
}

func (c *checker) comparisonOf(call *ast.CallExpr) (found comparison) {
	element, by := c.elementType(call), c.definitionOr(call.Args[len(call.Args)-1])
	if maker, ok := by.(*ast.CallExpr); ok {
		by = c.returned(maker)
	}
	fn, _ := c.object(by).(*types.Func)
	if len(call.Args) == 1 {
		fn = method(c.info.TypeOf(c.unreversed(call.Args[0])), nil, "Less")
	}
	var code ast.Node
	var params []*types.Var
	if lit, ok := by.(*ast.FuncLit); ok {
		code, params = lit, slices.Collect(c.info.TypeOf(lit).(*types.Signature).Params().Variables())
	} else if body, ok := c.bodies[fn]; ok {
		code, params = body.Node(), parameters(fn)
	}
	if len(params) < 2 {
		found.addUnseen(fn, element, "")
		return found
	}
	sides, whole := [2]*types.Var(params[len(params)-2:]), path("")
	if c.callee(call).Pkg().Path() == "sort" {
		whole = position
	}
	r := comparisonReader{c, &found, element, sides}
	r.read(code, frame{given: map[*types.Var]operand{sides[0]: {sides[0], whole}, sides[1]: {sides[1], whole}}})
	return found
}

// addUnseen notes that fn, which may be nil, is given the part at p of both elements.
func (found *comparison) addUnseen(fn *types.Func, t types.Type, p path) {
	if is[*types.Struct](core(pointee(t))) {
		found.hidden = append(found.hidden, p)
	} else if fn != nil && (strings.HasSuffix(fn.Name(), "Compare") || fn.Name() == "Cmp" || fn.Name() == "Less") {
		found.compared = append(found.compared, p)
	}
}

// comparisonReader fills in a comparison from the code of a function of two sides.
type comparisonReader struct {
	*checker
	found   *comparison
	element types.Type
	sides   [2]*types.Var
}

func (r comparisonReader) read(code ast.Node, f frame) {
	ast.Inspect(code, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BinaryExpr:
			if p, ok := r.samePart(n.X, n.Y, f); ok {
				r.found.compared = append(r.found.compared, p)
			}
		case *ast.CallExpr:
			r.readCall(n, f)
		}
		return true
	})
}

func (r comparisonReader) readCall(call *ast.CallExpr, f frame) {
	if inner, ok := r.enter(call, f); ok {
		r.read(r.bodies[r.callee(call)].Node(), inner)
		return
	}
	args := r.arguments(call)
	for i := 1; i < len(args); i++ {
		if p, ok := r.samePart(args[i-1], args[i], f); ok {
			r.found.addUnseen(r.callee(call), r.info.TypeOf(args[i]), p)
		}
	}
}

// samePart reports whether x and y are one part of the two elements.
func (r comparisonReader) samePart(x, y ast.Expr, f frame) (path, bool) {
	a, okA := r.operand(x, f)
	b, okB := r.operand(y, f)
	opposed := r.sides == [2]*types.Var{a.root, b.root} || r.sides == [2]*types.Var{b.root, a.root}
	// In sort.Slice, cost[i] may be of another slice than the one that is sorted.
	other := a.path == "" && is[*ast.IndexExpr](ast.Unparen(x)) && !types.Identical(r.info.TypeOf(x), r.element)
	return a.path, okA && okB && opposed && a.path == b.path && !other
}
