package vet

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// holdSources links the node to every function that may be stored in its variable or field, or returned by its function.
func (w walker) holdSources() {
	obj := w.n.obj
	t := obj.Type()
	if fn, ok := obj.(*types.Func); ok {
		t = fn.Signature().Results()
		for result := range fn.Signature().Results().Variables() {
			if result.Name() != "" {
				w.follow(result, holding, result.Pos(), everyTick)
			}
		}
	} else if isGlobal(obj) {
		w.n.label = w.name(obj)
	}
	if holdsCode(t) {
		for _, s := range w.sources[obj] {
			w.hold(s.value)
		}
	}
}

// hold walks an expression that may be evaluated before the match, for the functions that its value holds.
func (w walker) hold(value inspector.Cursor) {
	value.Inspect(nil, func(cur inspector.Cursor) bool {
		e, ok := cur.Node().(ast.Expr)
		if !ok || is[*ast.KeyValueExpr](e) {
			return true
		}
		for _, m := range w.methodsGiven(cur) {
			w.keptReceiver(e, m)
		}
		if tv := w.info.Types[e]; !tv.IsValue() || !holdsCode(tv.Type) || isGame(tv.Type) {
			return false
		}
		switch e := e.(type) {
		case *ast.FuncLit:
			n := w.node(key{lit: e})
			n.code = cur
			w.n.links = append(w.n.links, link{to: n})
			return false
		case *ast.CallExpr:
			w.holdResult(cur, e)
			return false
		case *ast.Ident:
			w.mentionHeld(e)
		case *ast.SelectorExpr:
			w.mentionHeld(e.Sel)
			if sel := w.info.Selections[e]; sel != nil && sel.Kind() == types.MethodVal {
				w.keptReceiver(e, sel.Obj().(*types.Func).Origin())
				return true
			}
			return w.object(e).Pkg() != w.pass.Pkg && !isRootField(w.object(e))
		}
		return true
	})
}

func (w walker) mentionHeld(id *ast.Ident) {
	switch obj := origin(w.info.Uses[id]).(type) {
	case *types.Func:
		w.follow(obj, running, id.Pos(), everyTick)
	case *types.Var:
		w.follow(obj, holding, id.Pos(), everyTick)
	}
	w.typeArguments(id)
}

func (w walker) holdResult(cur inspector.Cursor, call *ast.CallExpr) {
	if fn := w.callee(call); fn != nil {
		w.follow(fn, holding, call.Pos(), everyTick)
	} else if lit, ok := ast.Unparen(call.Fun).(*ast.FuncLit); ok {
		find(cur, lit.Body).Inspect(nil, func(inner inspector.Cursor) bool {
			if kind, _ := inner.ParentEdge(); kind == edge.ReturnStmt_Results {
				w.hold(inner)
			}
			return !is[ast.Expr](inner.Node())
		})
	} else {
		w.hold(find(cur, call.Fun))
	}
	for _, arg := range w.arguments(call) {
		if arg != nil {
			w.hold(find(cur, arg))
		}
	}
}

// keptReceiver reports a method that is bound to its receiver before the match, and writes to it or reads what
// others write.
func (w walker) keptReceiver(e ast.Expr, m *types.Func) {
	w.follow(m, bound, e.Pos(), everyTick)
	// A type of the standard library, such as a random generator, is reported where it is used instead.
	analyzed := m.Pkg() == w.pass.Pkg || w.imported(m) != nil
	if analyzed && slices.Contains(w.memoryOf(m).Writes, 0) {
		w.flagKept(e.Pos(), e.Pos(), w.name(m)+" writes to its receiver, which is outside the state")
	}
}
