package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

const mapOrder = "visits a map in an order that differs from run to run"

func (w walker) checkOrder(cur inspector.Cursor, call *ast.CallExpr) {
	switch name := fullName(w.callee(call)); name {
	case "maps.Keys", "maps.Values", "maps.All", "reflect.Value.MapKeys", "golang.org/x/exp/maps.Keys", "golang.org/x/exp/maps.Values":
		into, ok := outward(cur).Parent().Node().(*ast.CallExpr)
		fillsMap := ok && oneOf(fullName(w.callee(into)), "maps.Collect maps.Insert")
		if !fillsMap {
			w.checkSorted(call.Pos(), w.name(w.callee(call)), w.sortsOf(cur))
		}
	case "reflect.Value.Seq", "reflect.Value.Seq2", "reflect.Value.MapRange", "sync.Map.Range":
		w.flag(ruleMap, call.Pos(), "%s %s", name, mapOrder)
	case "maps.DeleteFunc":
		w.checkCallback(cur, call)
	default:
		if w.sortKind(call) == unstableSort && w.leavesTies(cur) {
			w.flag(ruleSort, call.Pos(), "%s leaves ties in an order that may change with the Go version", name)
		}
	}
}

func (w walker) checkMapRange(cur inspector.Cursor, loop *ast.RangeStmt) {
	if !isBlank(loop.Key) || !isBlank(loop.Value) {
		w.checkSorted(loop.Pos(), "range over "+types.ExprString(loop.X), w.sortsAfterLoop(cur, loop))
	}
}

// checkSorted reports a visit to a map, unless the sorts that follow it erase its order.
func (w walker) checkSorted(pos token.Pos, visit string, sorts []inspector.Cursor) {
	if len(sorts) == 0 {
		w.flag(ruleMap, pos, "%s %s", visit, mapOrder)
	}
	for _, sort := range sorts {
		if !w.erasesOrder(sort) {
			line := w.pass.Fset.Position(sort.Node().Pos()).Line
			w.flag(ruleMap, pos, "%s %s, and the sort on line %d leaves ties in that order", visit, mapOrder, line)
		}
	}
}

func isBlank(e ast.Expr) bool { return e == nil || types.ExprString(e) == "_" }

// sortsOf returns the sorts that get the sequence or slice at cur, or nil if anything else sees its order first.
func (w walker) sortsOf(cur inspector.Cursor) []inspector.Cursor {
	cur = outward(cur)
	switch p := cur.Parent().Node().(type) {
	case *ast.CallExpr:
		if oneOf(fullName(w.callee(p)), "slices.Collect slices.AppendSeq") {
			return w.sortsOf(cur.Parent())
		}
		if w.sortKind(p) != noSort {
			return []inspector.Cursor{cur.Parent()}
		}
	case *ast.AssignStmt:
		if len(p.Lhs) == 1 {
			return w.sortsAfter(cur.Parent(), p.Lhs[0])
		}
	case *ast.ValueSpec:
		if len(p.Names) == 1 {
			return w.sortsAfter(cur.Parent().Parent().Parent(), p.Names[0])
		}
	case *ast.RangeStmt:
		return w.sortsAfterLoop(cur.Parent(), p)
	}
	return nil
}

// sortsAfterLoop returns the sorts of the slices that a loop fills. It returns nil if the loop has any other effect, or
// if one of the slices is not sorted.
func (w walker) sortsAfterLoop(cur inspector.Cursor, loop *ast.RangeStmt) (sorts []inspector.Cursor) {
	var filled []ast.Expr
	var counters []string
	ok := true
	ast.Inspect(loop.Body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			if n.Tok == token.DEFINE {
				break
			}
			call, _ := n.Rhs[0].(*ast.CallExpr)
			if index, indexed := n.Lhs[0].(*ast.IndexExpr); indexed && len(n.Lhs) == 1 && n.Tok == token.ASSIGN {
				filled = append(filled, index.X)
				counters = append(counters, types.ExprString(index.Index))
			} else if call != nil && len(n.Lhs) == 1 && w.builtin(call) == "append" {
				filled = append(filled, n.Lhs[0])
			} else {
				ok = false
			}
		case *ast.IncDecStmt:
			ok = ok && slices.Contains(counters, types.ExprString(n.X))
		case *ast.BranchStmt:
			ok = ok && n.Tok == token.CONTINUE && n.Label == nil
		case *ast.ExprStmt, *ast.ReturnStmt, *ast.DeferStmt:
			ok = false
		case *ast.CallExpr:
			// A draw from a generator, or a limit on the slice's length, depends on the order.
			ok = ok && len(w.memoryOf(w.callee(n)).Writes) == 0
		}
		return ok
	})
	for _, slice := range filled {
		for branch := range cur.Preorder((*ast.IfStmt)(nil)) {
			ok = ok && !mentions(branch.Node().(*ast.IfStmt).Cond, slice)
		}
		next := w.sortsAfter(cur, slice)
		if !ok || next == nil {
			return nil
		}
		sorts = append(sorts, next...)
	}
	return sorts
}

func mentions(n ast.Node, e ast.Expr) (found bool) {
	text := types.ExprString(e)
	ast.Inspect(n, func(n ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && is[*ast.Ident](call.Fun) && types.ExprString(call.Fun) == "cap" {
			return false
		}
		if x, ok := n.(ast.Expr); ok && types.ExprString(x) == text {
			found = true
		}
		return !found
	})
	return found
}

// sortsAfter returns the sort of slice, if that is its next use after statement.
func (w walker) sortsAfter(statement inspector.Cursor, slice ast.Expr) []inspector.Cursor {
	for next, ok := statement.NextSibling(); ok; next, ok = next.NextSibling() {
		if !mentions(next.Node(), slice) {
			continue
		}
		switch n := next.Node().(type) {
		case *ast.IfStmt:
			test, ok := n.Cond.(*ast.BinaryExpr)
			testsLength := ok && types.ExprString(test.X) == "len("+types.ExprString(slice)+")"
			if testsLength && n.Else == nil && !mentions(n.Body, slice) {
				continue
			}
		case *ast.RangeStmt:
			if sorts := w.sortsAfterLoop(next, n); sorts != nil && !mentions(n.X, slice) {
				return sorts
			}
		}
		for use := range next.Preorder((*ast.CallExpr)(nil)) {
			call := use.Node().(*ast.CallExpr)
			direct := use.Parent() == next || !is[*ast.IfStmt](next.Node()) && !is[*ast.ExprStmt](use.Parent().Node())
			sortsSlice := direct && w.sortKind(call) != noSort && mentions(call.Args[0], slice)
			if sortsSlice && !w.sortsPart(call, statement) {
				return []inspector.Cursor{use}
			}
		}
		return nil
	}
	if kind, _ := statement.ParentEdge(); kind == edge.BlockStmt_List && is[*ast.IfStmt](statement.Parent().Parent().Node()) {
		return w.sortsAfter(statement.Parent().Parent(), slice)
	}
	return nil
}

// sortsPart reports whether a sort clearly leaves out some of what statement collected. Sorting s[n:] is correct when
// it skips the slice's earlier contents, so only a constant bound on a local slice that started empty counts.
func (w walker) sortsPart(sort *ast.CallExpr, statement inspector.Cursor) bool {
	part, ok := w.sorted(sort).(*ast.SliceExpr)
	if !ok {
		return false
	}
	low, _ := w.integer(part.Low)
	_, hasHigh := w.integer(part.High)
	bounded := low != 0 || hasHigh
	v, ok := w.object(part.X).(*types.Var)
	localSlice := ok && v.Kind() == types.LocalVar && is[*types.Slice](core(v.Type()))
	if !localSlice || !bounded {
		return false
	}
	return !slices.ContainsFunc(w.sources[v], func(s source) bool {
		value := s.expr()
		if call, ok := value.(*ast.CallExpr); ok && statement.Contains(s.value) {
			appends := w.builtin(call) == "append" || fullName(w.callee(call)) == "slices.AppendSeq"
			if !appends || w.object(call.Args[0]) == v {
				return false
			}
			value = call.Args[0]
		}
		return value.Pos() < sort.Pos() && !w.isEmpty(value)
	})
}

func (c *checker) isEmpty(slice ast.Expr) bool {
	var length ast.Expr
	switch e := ast.Unparen(slice).(type) {
	case *ast.CompositeLit:
		return len(e.Elts) == 0
	case *ast.SliceExpr:
		length = e.High
	case *ast.CallExpr:
		if c.builtin(e) == "make" {
			length = e.Args[1]
		}
	}
	n, ok := c.integer(length)
	return ok && n == 0
}
