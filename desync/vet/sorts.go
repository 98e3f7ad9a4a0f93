package vet

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

type sortKind int

const (
	noSort    sortKind = iota
	plainSort          // of ordered values, whose ties cannot be told apart
	stableSort
	unstableSort
)

var sorts = map[string]sortKind{
	"slices.Sort": plainSort, "slices.Sorted": plainSort, "sort.Ints": plainSort, "sort.Strings": plainSort,
	"slices.SortStableFunc": stableSort, "slices.SortedStableFunc": stableSort, "sort.SliceStable": stableSort, "sort.Stable": stableSort,
	"slices.SortFunc": unstableSort, "slices.SortedFunc": unstableSort, "sort.Slice": unstableSort, "sort.Sort": unstableSort,
}

func (w walker) sortKind(call *ast.CallExpr) sortKind {
	kind := sorts[fullName(w.callee(call))]
	if kind > plainSort && w.isTotal(call) {
		return plainSort
	}
	return kind
}

func (w walker) elementType(call *ast.CallExpr) types.Type {
	for _, e := range []ast.Expr{call.Args[0], call} {
		if s, ok := core(w.info.TypeOf(e)).(*types.Slice); ok {
			return s.Elem()
		}
	}
	return nil
}

// isTotal reports whether a sort's comparison looks at the whole of each element, so that ties are equal.
func (w walker) isTotal(call *ast.CallExpr) bool {
	if len(call.Args) == 1 {
		arg := call.Args[0]
		if inner, ok := arg.(*ast.CallExpr); ok && fullName(w.callee(inner)) == "sort.Reverse" {
			arg = inner.Args[0]
		}
		if t := w.info.TypeOf(arg); isNamed(t, "sort", "IntSlice") || isNamed(t, "sort", "StringSlice") {
			return true
		}
	}
	element, compare := w.elementType(call), call.Args[len(call.Args)-1]
	if element == nil {
		return false
	}
	var code ast.Node = compare
	fn, _ := w.object(compare).(*types.Func)
	if len(call.Args) == 1 {
		fn = method(w.info.TypeOf(compare), nil, "Less")
	}
	if body, ok := w.bodies[fn]; ok {
		code = body.Node()
	} else if fn != nil {
		return isBasic(element, types.IsOrdered) && isComparison(fn)
	}
	compared := w.comparedParts(code, element)
	if s, ok := core(element).(*types.Struct); ok {
		for field := range s.Fields() {
			if !compared[field.Name()] {
				return false
			}
		}
		return true
	}
	return compared[""]
}

func isComparison(fn *types.Func) bool {
	return fn != nil && (strings.HasSuffix(fn.Name(), "Compare") || fn.Name() == "Cmp" || fn.Name() == "Less")
}

// comparedParts returns the fields of element that code compares, with "" for the element itself.
func (w walker) comparedParts(code ast.Node, element types.Type) map[string]bool {
	part := func(e ast.Expr) (string, bool) {
		if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && w.isConversion(call) {
			e = call.Args[0]
		}
		name := ""
		if sel, ok := ast.Unparen(e).(*ast.SelectorExpr); ok {
			e, name = sel.X, sel.Sel.Name
		}
		whole := e
		if index, ok := ast.Unparen(e).(*ast.IndexExpr); ok {
			// In sort.Slice, s[i] is an element, and cost[s[i]] is not.
			if e = index.Index; is[*ast.FuncLit](code) && types.Identical(w.info.TypeOf(code.(*ast.FuncLit).Type.Results.List[0].Type), types.Typ[types.Int]) {
				return "", false
			}
		}
		v, ok := w.object(e).(*types.Var)
		return name, ok && v.Kind() != types.LocalVar && contains(code, v.Pos()) && types.Identical(w.info.TypeOf(whole), element)
	}
	parts := map[string]bool{}
	ast.Inspect(code, func(n ast.Node) bool {
		var pair []ast.Expr
		switch n := n.(type) {
		case *ast.BinaryExpr:
			pair = []ast.Expr{n.X, n.Y}
		case *ast.CallExpr:
			if isComparison(w.callee(n)) {
				pair = slices.DeleteFunc(slices.Clone(w.arguments(n)), func(e ast.Expr) bool { return e == nil })
			}
		}
		if len(pair) == 2 {
			a, okA := part(pair[0])
			b, okB := part(pair[1])
			parts[a] = parts[a] || okA && okB && a == b
		}
		return true
	})
	return parts
}
