package vet

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/inspector"
)

// extraBits is how many more fraction bits a Q32 has than a Q16.
const extraBits = 16

// checkWidth reports a Go conversion between the two fixed-point types, unless the code moves the point itself.
func (w walker) checkWidth(cur inspector.Cursor, call *ast.CallExpr) {
	if !w.isConversion(call) {
		return
	}
	from := call.Args[0]
	changesWidth := w.isFixed(call) && w.isFixed(from) && !types.Identical(w.info.TypeOf(call), w.info.TypeOf(from))
	if !changesWidth || w.isCount(from, 0) {
		return
	}
	if w.movesPoint(outward(cur).Parent().Node()) {
		return
	}
	for n := range ast.Preorder(w.definitionOr(from)) {
		if w.movesPoint(n) {
			return
		}
	}
	w.flag(ruleWidth, call.Pos(), "%s keeps the raw units, and so changes the value by a factor of 65,536", types.ExprString(call))
}

func (c *checker) movesPoint(n ast.Node) bool {
	e, ok := n.(*ast.BinaryExpr)
	if !ok {
		return false
	}
	x, _ := c.integer(e.X)
	y, _ := c.integer(e.Y)
	switch e.Op {
	case token.SHL, token.SHR:
		return y == extraBits && x == 0 // a constant such as 1<<16 rescales nothing
	case token.MUL, token.QUO:
		return x == 1<<extraBits || y == 1<<extraBits
	}
	return false
}
