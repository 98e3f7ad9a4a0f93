package vet

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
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

func (c *checker) sortKind(call *ast.CallExpr) sortKind {
	kind := sorts[fullName(c.callee(call))]
	if kind > plainSort && len(call.Args) == 1 {
		if t := c.info.TypeOf(c.unreversed(call.Args[0])); isNamed(t, "sort", "IntSlice") || isNamed(t, "sort", "StringSlice") {
			return plainSort
		}
	}
	return kind
}

func (c *checker) unreversed(e ast.Expr) ast.Expr {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && fullName(c.callee(call)) == "sort.Reverse" {
		return call.Args[0]
	}
	return e
}

// sorted returns the slice or sequence that a sort is given.
func (c *checker) sorted(call *ast.CallExpr) ast.Expr {
	e := ast.Unparen(c.unreversed(call.Args[0]))
	if conversion, ok := e.(*ast.CallExpr); ok && c.isConversion(conversion) {
		return ast.Unparen(conversion.Args[0])
	}
	return e
}

func (c *checker) elementType(call *ast.CallExpr) types.Type {
	for _, e := range []ast.Expr{c.sorted(call), call} {
		if s, ok := core(c.info.TypeOf(e)).(*types.Slice); ok {
			return s.Elem()
		}
	}
	return nil
}

// leavesTies reports whether the sort at cur may find two different elements equal.
func (c *checker) leavesTies(cur inspector.Cursor) bool {
	call := cur.Node().(*ast.CallExpr)
	compared, element := c.comparisonOf(call).compared, c.elementType(call)
	if compared.distinguish(element) {
		return false
	}
	from := c.inputOf(cur)
	return !from.once || !c.ordersEntries(from, compared)
}

// erasesOrder reports whether the result of the sort at cur is independent of the order of the maps that filled its
// input. A comparison whose source is not available is assumed to compare everything that it is given.
func (c *checker) erasesOrder(cur inspector.Cursor) bool {
	call := cur.Node().(*ast.CallExpr)
	element := c.elementType(call)
	if kind := c.sortKind(call); kind == plainSort || element == nil {
		return kind != stableSort // an unstable sort is reported separately
	}
	by := c.comparisonOf(call)
	compared := slices.Concat(by.compared, by.hidden)
	return compared.distinguish(element) || c.ordersEntries(c.inputOf(cur), compared)
}
