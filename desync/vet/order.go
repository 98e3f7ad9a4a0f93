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
		if !w.endsSorted(cur) {
			w.flag(ruleMap, call.Pos(), "%s %s", w.name(w.callee(call)), mapOrder)
		}
	case "reflect.Value.Seq", "reflect.Value.Seq2", "reflect.Value.MapRange", "sync.Map.Range":
		w.flag(ruleMap, call.Pos(), "%s %s", name, mapOrder)
	default:
		if w.sortKind(call) == unstableSort {
			w.flag(ruleSort, call.Pos(), "%s leaves ties in an order that may change with the Go version", name)
		}
	}
}

func (w walker) checkMapRange(cur inspector.Cursor, loop *ast.RangeStmt) {
	if (!isBlank(loop.Key) || !isBlank(loop.Value)) && !w.collectsThenSorts(cur, loop) {
		w.flag(ruleMap, loop.Pos(), "range over %s %s", types.ExprString(loop.X), mapOrder)
	}
}

func isBlank(e ast.Expr) bool { return e == nil || types.ExprString(e) == "_" }

// endsSorted reports whether the sequence or slice at cur is sorted before anything sees its order.
func (w walker) endsSorted(cur inspector.Cursor) bool {
	cur = outward(cur)
	switch p := cur.Parent().Node().(type) {
	case *ast.CallExpr:
		switch fullName(w.callee(p)) {
		case "slices.Collect", "slices.AppendSeq":
			return w.endsSorted(cur.Parent())
		case "maps.Collect", "maps.Insert":
			return true
		}
		return w.erasesOrder(p)
	case *ast.AssignStmt:
		return len(p.Lhs) == 1 && w.sortedAfter(cur.Parent(), p.Lhs[0])
	case *ast.ValueSpec:
		return len(p.Names) == 1 && w.sortedAfter(cur.Parent().Parent().Parent(), p.Names[0])
	case *ast.RangeStmt:
		return w.collectsThenSorts(cur.Parent(), p)
	}
	return false
}

// erasesOrder reports whether call is a sort that needs no finding about the order of its input. An unstable one has
// a finding of its own. A stable one keeps the order of ties, so it counts only on records, which may hold the key.
func (w walker) erasesOrder(call *ast.CallExpr) bool {
	if kind := w.sortKind(call); kind != stableSort {
		return kind != noSort
	}
	return is[*types.Struct](core(pointee(w.elementType(call))))
}

// collectsThenSorts reports whether a loop does nothing but fill slices that are then sorted.
func (w walker) collectsThenSorts(cur inspector.Cursor, loop *ast.RangeStmt) bool {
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
				filled, counters = append(filled, index.X), append(counters, types.ExprString(index.Index))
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
		ok = ok && w.sortedAfter(cur, slice)
	}
	return ok && len(filled) > 0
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

// sortedAfter reports whether the next statement that uses slice sorts it.
func (w walker) sortedAfter(statement inspector.Cursor, slice ast.Expr) bool {
	for next, ok := statement.NextSibling(); ok; next, ok = next.NextSibling() {
		if !mentions(next.Node(), slice) {
			continue
		}
		switch n := next.Node().(type) {
		case *ast.IfStmt:
			if test, ok := n.Cond.(*ast.BinaryExpr); ok && types.ExprString(test.X) == "len("+types.ExprString(slice)+")" &&
				n.Else == nil && !mentions(n.Body, slice) {
				continue
			}
		case *ast.RangeStmt:
			if !mentions(n.X, slice) && w.collectsThenSorts(next, n) {
				return true
			}
		}
		for use := range next.Preorder((*ast.CallExpr)(nil)) {
			call := use.Node().(*ast.CallExpr)
			direct := use.Parent() == next || !is[*ast.IfStmt](next.Node()) && !is[*ast.ExprStmt](use.Parent().Node())
			if direct && w.erasesOrder(call) && mentions(call.Args[0], slice) {
				return true
			}
		}
		return false
	}
	if kind, _ := statement.ParentEdge(); kind == edge.BlockStmt_List && is[*ast.IfStmt](statement.Parent().Parent().Node()) {
		return w.sortedAfter(statement.Parent().Parent(), slice)
	}
	return false
}
