package vet

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/inspector"
)

const inexact = types.IsFloat | types.IsComplex

// check applies the rules that concern one piece of syntax.
func (w walker) check(cur inspector.Cursor) {
	w.checkWrites(cur)
	w.checkConst(cur)
	w.checkElements(cur)
	w.checkSecret(cur)
	w.checkFixed(cur)
	w.checkMachine(cur)
	switch n := cur.Node().(type) {
	case *ast.GoStmt:
		w.flag(ruleConcurrency, n.Pos(), "a goroutine runs in an order that varies")
	case *ast.SelectStmt:
		w.flag(ruleConcurrency, n.Pos(), "select picks a case by timing and chance")
	case *ast.SendStmt:
		w.checkChannel(cur)
	case *ast.UnaryExpr:
		if n.Op == token.ARROW {
			w.checkChannel(cur)
		}
	case *ast.RangeStmt:
		switch core(w.info.TypeOf(n.X)).(type) {
		case *types.Chan:
			w.checkChannel(cur)
		case *types.Map:
			w.checkMapRange(cur, n)
		}
	case *ast.BinaryExpr:
		if w.info.Types[n].Value == nil {
			w.checkFloat(n)
		}
	case *ast.AssignStmt:
		if n.Tok != token.ASSIGN && n.Tok != token.DEFINE {
			w.checkFloat(n.Lhs[0])
		}
	case *ast.IncDecStmt:
		w.checkFloat(n.X)
	case *ast.CallExpr:
		w.checkCall(cur, n)
	}
}

func (w walker) checkCall(cur inspector.Cursor, call *ast.CallExpr) {
	switch name := w.builtin(call); {
	case name == "close" || name == "len" && is[*types.Chan](core(w.info.TypeOf(call.Args[0]))):
		w.checkChannel(cur)
	case w.isConversion(call):
		arg := w.info.Types[call.Args[0]]
		toInteger := isBasic(w.info.TypeOf(call), types.IsInteger)
		fromFloat := arg.Value == nil && isBasic(arg.Type, inexact)
		fromPointer := types.Identical(core(arg.Type), types.Typ[types.UnsafePointer])
		if toInteger && fromFloat {
			w.flag(ruleFloat, call.Pos(), "a float becomes an integer in a way that differs between CPUs")
		} else if toInteger && fromPointer {
			w.flag(ruleAddress, call.Pos(), "an address becomes an integer, which differs between peers")
		}
	default:
		w.checkOrder(cur, call)
	}
}

func (w walker) checkFloat(e ast.Expr) {
	if isBasic(w.info.TypeOf(e), inexact) {
		w.flag(ruleFloat, e.Pos(), "float arithmetic differs between CPUs")
	}
}

func (w walker) checkChannel(cur inspector.Cursor) {
	for clause := range cur.Enclosing((*ast.CommClause)(nil)) {
		if contains(clause.Node().(*ast.CommClause).Comm, cur.Node().Pos()) {
			return // the select statement is reported instead
		}
	}
	w.flag(ruleConcurrency, cur.Node().Pos(), "a channel depends on timing")
}

func (w walker) checkWrites(cur inspector.Cursor) {
	pos := cur.Node().Pos()
	for _, o := range w.written(cur) {
		switch {
		case o.global == "os.Stdout" || o.global == "os.Stderr":
		case o.global != "":
			w.flag(ruleWrite, pos, "writes to package variable %s", o.global)
		case !contains(w.n.extent, o.v.Pos()):
			w.flagKept(pos, o.v.Pos(), "writes to captured variable "+o.v.Name()+", which outlives the tick")
		}
	}
}
