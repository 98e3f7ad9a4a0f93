package vet

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// comparison lists the parts of its elements that a sort compares.
type comparison struct {
	compared paths
	hidden   paths // structs that are passed to a function whose source is not available
}

func (c *checker) comparisonOf(call *ast.CallExpr) (found comparison) {
	element := c.elementType(call)
	by := c.definitionOr(call.Args[len(call.Args)-1])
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
		code = lit
		signature := c.info.TypeOf(lit).(*types.Signature)
		params = slices.Collect(signature.Params().Variables())
	} else if body, ok := c.bodies[fn]; ok {
		code = body.Node()
		params = parameters(fn)
	}
	if len(params) < 2 {
		found.addUnseen(fn, element, "")
		return found
	}
	sides := [2]*types.Var(params[len(params)-2:])
	whole := path("")
	if c.callee(call).Pkg().Path() == "sort" {
		whole = position
	}
	r := comparisonReader{c, &found, element, sides}
	r.read(code, frame{given: map[*types.Var]operand{sides[0]: {sides[0], whole}, sides[1]: {sides[1], whole}}})
	return found
}

// addUnseen records that the part at p of both elements is passed to fn, whose source is not available. fn may be nil.
func (found *comparison) addUnseen(fn *types.Func, t types.Type, p path) {
	if is[*types.Struct](core(pointee(t))) {
		found.hidden = append(found.hidden, p)
	} else if fn != nil && isComparisonName(fn.Name()) {
		found.compared = append(found.compared, p)
	}
}

func isComparisonName(name string) bool {
	return strings.HasSuffix(name, "Compare") || name == "Cmp" || name == "Less"
}

// comparisonReader fills in a comparison from the code of a comparison function, whose two parameters are the sides.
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

// samePart reports whether x and y are the same part of the two elements, and returns its path.
func (r comparisonReader) samePart(x, y ast.Expr, f frame) (path, bool) {
	a, okA := r.operand(x, f)
	b, okB := r.operand(y, f)
	opposed := r.sides == [2]*types.Var{a.root, b.root} || r.sides == [2]*types.Var{b.root, a.root}
	// In the function given to sort.Slice, cost[i] may index a different slice from the one being sorted.
	otherSlice := a.path == "" && is[*ast.IndexExpr](ast.Unparen(x)) && !types.Identical(r.info.TypeOf(x), r.element)
	samePath := okA && okB && a.path == b.path
	return a.path, samePath && opposed && !otherSlice
}
