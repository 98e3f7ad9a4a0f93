package vet

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
)

// checkMachine reports the uses of the standard library that depend on the machine in some forms only.
func (w walker) checkMachine(cur inspector.Cursor) {
	switch n := cur.Node().(type) {
	case *ast.BinaryExpr:
		w.checkWordLimit(n.X, n.Op, n.Y)
	case *ast.AssignStmt:
		w.checkWordLimit(n.Lhs[0], n.Tok, n.Rhs[0])
	case *ast.CallExpr:
		w.checkSize(cur, n)
		w.checkZone(n)
		w.checkFormat(cur, n)
	}
}

const wordSize = "differs between 32-bit and 64-bit peers"

// checkWordLimit reports math.MaxInt, MinInt and MaxUint where their bits affect a result. They are harmless as the
// starting value of a search for a minimum or maximum.
func (w walker) checkWordLimit(x ast.Expr, op token.Token, y ast.Expr) {
	var operands []ast.Expr
	switch op {
	case token.AND, token.AND_ASSIGN, token.REM, token.REM_ASSIGN:
		operands = []ast.Expr{x, y}
	case token.SHR:
		if bits, ok := w.integer(y); ok && bits >= 31 {
			operands = []ast.Expr{x}
		}
	}
	for _, e := range operands {
		if k, ok := w.object(e).(*types.Const); ok && declaredIn(k, "math") && oneOf(k.Name(), "MaxInt MinInt MaxUint") {
			w.flag(ruleLayout, e.Pos(), "%s %s", w.name(k), wordSize)
		}
	}
}

func (w walker) checkSize(cur inspector.Cursor, call *ast.CallExpr) {
	if w.builtin(call) != "Sizeof" || w.info.Types[call].Value == nil {
		return
	}
	for around := range cur.Enclosing((*ast.CallExpr)(nil)) {
		if oneOf(w.builtin(around.Node().(*ast.CallExpr)), "Add Slice") {
			return // pointer arithmetic needs the real size, and gives the same result on every machine
		}
	}
	t := types.Default(w.info.TypeOf(call.Args[0]))
	size32 := types.SizesFor("gc", "386").Sizeof(t)
	size64 := types.SizesFor("gc", "amd64").Sizeof(t)
	if size32 != size64 {
		w.flag(ruleLayout, call.Pos(), "%s %s", types.ExprString(call), wordSize)
	}
}

const zonedMethods = "Date Year Month Day Weekday ISOWeek YearDay Clock Hour Minute AddDate Zone IsDST Format AppendFormat String"

func (w walker) checkZone(call *ast.CallExpr) {
	fn := w.callee(call)
	zoned := startsWith(fullName(fn), "time.Time.") && oneOf(fn.Name(), zonedMethods)
	if zoned && w.isLocalTime(w.arguments(call)[0]) {
		w.flag(ruleZone, call.Pos(), "%s of a time from time.Unix depends on the time zone, which differs between peers", fn.Name())
	}
}

func (c *checker) isLocalTime(e ast.Expr) bool {
	call, ok := c.definitionOr(e).(*ast.CallExpr)
	if !ok {
		return false
	}
	name := fullName(c.callee(call))
	if oneOf(name, "time.Time.Add time.Time.Round time.Time.Truncate") {
		return c.isLocalTime(c.arguments(call)[0])
	}
	return oneOf(name, "time.Unix time.UnixMilli time.UnixMicro")
}

var verb = regexp.MustCompile(`%[-+# \d.*\[\]]*(.)`)

func hasPointerVerb(format string) bool {
	matches := verb.FindAllStringSubmatch(format, -1)
	return slices.ContainsFunc(matches, func(m []string) bool { return m[1] == "p" })
}

// checkFormat reports %p in text that the game keeps. Text that is only printed, logged or put in an error is fine.
func (w walker) checkFormat(cur inspector.Cursor, call *ast.CallExpr) {
	var format constant.Value
	switch name := fullName(w.callee(call)); {
	case name == "fmt.Sprintf":
		format = w.info.Types[call.Args[0]].Value
	case len(call.Args) < 2:
	case name == "fmt.Appendf", name == "fmt.Fprintf" && isBuffer(pointee(w.info.TypeOf(call.Args[0]))):
		format = w.info.Types[call.Args[1]].Value
	}
	if format == nil || !hasPointerVerb(constant.StringVal(format)) {
		return
	}
	for around := range cur.Parent().Enclosing((*ast.CallExpr)(nil)) {
		outer := around.Node().(*ast.CallExpr)
		printed := oneOf(w.builtin(outer), "panic print println")
		logged := startsWith(fullName(w.callee(outer)), "log. log/slog. fmt.Print fmt.Errorf errors.New")
		if printed || logged {
			return
		}
	}
	w.flag(ruleAddress, call.Pos(), "%%p puts an address in text, which differs between peers")
}

func isBuffer(t types.Type) bool {
	return isNamed(t, "strings", "Builder") || isNamed(t, "bytes", "Buffer")
}
