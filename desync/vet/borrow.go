package vet

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/isotick/isotick/internal/source/saved"
)

// borrower follows references back to const data, to the elements of a Paged and to parameters.
type borrower struct {
	*checker
	seen map[slot]bool
}

// slot is an expression, or one of the values that it has.
type slot struct {
	e     ast.Expr
	index int
}

func (c *checker) borrower() borrower { return borrower{c, map[slot]bool{}} }

// place returns the lenders of the memory that e denotes.
func (b borrower) place(e ast.Expr) []lender {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		if name, role := b.taggedField(e); role == saved.Const {
			return []lender{{Field: name}}
		} else if role == saved.Scratch {
			return parametersIn(b.holder(e))
		}
		return b.holder(e)
	case *ast.IndexExpr:
		return b.elements(e.X)
	case *ast.StarExpr:
		return b.target(e.X)
	}
	return nil
}

// holder returns the lenders of the struct that a field is selected from.
func (b borrower) holder(e *ast.SelectorExpr) []lender {
	if selection := b.info.Selections[e]; selection != nil && selection.Indirect() {
		return b.target(e.X)
	}
	return b.place(e.X)
}

func (b borrower) elements(list ast.Expr) []lender {
	if is[*types.Array](core(b.info.TypeOf(list))) {
		return b.place(list)
	}
	return b.target(list)
}

func parametersIn(lenders []lender) []lender {
	return slices.DeleteFunc(lenders, func(l lender) bool { return l.Field != "" })
}

func constIn(lenders []lender) []lender {
	return slices.DeleteFunc(lenders, func(l lender) bool { return l.Field == "" })
}

// target returns the lenders of the memory that the value of e refers to.
func (b borrower) target(e ast.Expr) []lender { return b.nth(e, 0) }

// nth is target for one of the values of e.
func (b borrower) nth(e ast.Expr, index int) []lender {
	if e == nil || b.seen[slot{e, index}] || !b.canRefer(b.info.TypeOf(e)) {
		return nil
	}
	b.seen[slot{e, index}] = true
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := b.object(e).(*types.Var); ok && isLocal(v) && !b.isRefitted(v) {
			return b.variable(v, e)
		}
	case *ast.UnaryExpr:
		return b.place(e.X)
	case *ast.SelectorExpr:
		return b.field(e)
	case *ast.IndexExpr:
		return b.items(e.X)
	case *ast.StarExpr:
		return b.target(e.X)
	case *ast.TypeAssertExpr:
		return b.target(e.X)
	case *ast.SliceExpr:
		return b.elements(e.X)
	case *ast.CallExpr:
		if b.isConversion(e) || b.builtin(e) == "append" {
			if s, ok := ast.Unparen(e.Args[0]).(*ast.SliceExpr); ok && s.Slice3 && b.builtin(e) == "append" {
				return nil // the idiom that forces a copy
			}
			return b.target(e.Args[0])
		}
		return append(b.lent(e, b.loansOf(b.callee(e)).Results, index), b.elementLender(e)...)
	}
	return nil
}

// canRefer is holdsReference with a cache.
func (c *checker) canRefer(t types.Type) bool {
	if _, known := c.refers[t]; !known {
		c.refers[t] = holdsReference(t)
	}
	return c.refers[t]
}

// isRefitted reports whether v is a struct that has one of its references replaced, as a deep copy does.
func (b borrower) isRefitted(v *types.Var) bool {
	return is[*types.Struct](core(v.Type())) && slices.ContainsFunc(b.sources[v], func(s source) bool {
		return is[*ast.SelectorExpr](s.into) && b.canRefer(b.info.TypeOf(s.into))
	})
}

// variable returns the lenders of what a local variable or a parameter may refer to at one use.
func (b borrower) variable(v *types.Var, use ast.Expr) []lender {
	lenders, replaced := b.assigned(v, use)
	if replaced {
		return lenders
	}
	if p, ok := b.params[v]; ok {
		return append(lenders, lender{Param: p.index})
	}
	return append(lenders, b.bound(v)...)
}

// assigned follows the assignments to use, which is v or a field of it, from the last back to one that always runs.
func (b borrower) assigned(v *types.Var, use ast.Expr) (lenders []lender, replaced bool) {
	for s := range b.before(v, use) {
		lenders = append(lenders, b.source(s)...)
		if s.alwaysPrecedes(use) {
			return lenders, true
		}
	}
	return lenders, false
}

// source returns the lenders of what one assignment gives its left side.
func (b borrower) source(s source) []lender {
	var lefts []ast.Expr
	switch statement := s.value.Parent().Node().(type) {
	case *ast.RangeStmt:
		index := slices.Index([]ast.Expr{statement.Key, statement.Value}, s.into)
		if call, ok := b.definitionOr(s.expr()).(*ast.CallExpr); ok && is[*types.Signature](core(b.info.TypeOf(call))) {
			return b.lent(call, b.loansOf(b.callee(call)).Callbacks, index)
		}
		if index == 0 {
			return nil
		}
		return b.items(s.expr())
	case *ast.AssignStmt:
		lefts = statement.Lhs
	case *ast.ValueSpec:
		for _, name := range statement.Names {
			lefts = append(lefts, name)
		}
	}
	if is[*types.Tuple](b.info.TypeOf(s.expr())) {
		return b.nth(s.expr(), max(slices.Index(lefts, s.into), 0))
	}
	return b.target(s.expr())
}

// bound returns the lenders of a variable that no assignment sets: a closure's parameter, or that of a type switch.
func (b borrower) bound(v *types.Var) (lenders []lender) {
	declaration, ok := b.top.FindByPos(v.Pos(), v.Pos())
	if !ok {
		return nil
	}
	for around := range declaration.Enclosing((*ast.FuncLit)(nil), (*ast.TypeSwitchStmt)(nil)) {
		switch n := around.Node().(type) {
		case *ast.TypeSwitchStmt:
			if guard, ok := n.Assign.(*ast.AssignStmt); ok && guard.Pos() == v.Pos() {
				return b.target(guard.Rhs[0].(*ast.TypeAssertExpr).X)
			}
		case *ast.FuncLit:
			params := slices.Collect(b.info.TypeOf(n).(*types.Signature).Params().Variables())
			if index := slices.Index(params, v); index >= 0 {
				return b.given(around, index)
			}
		}
		break
	}
	return nil
}

// given returns the lenders of one argument of the closure at lit, from wherever it is called or passed.
func (b borrower) given(lit inspector.Cursor, index int) (lenders []lender) {
	uses := []inspector.Cursor{lit}
	if assignment, ok := lit.Parent().Node().(*ast.AssignStmt); ok && len(assignment.Lhs) == 1 {
		for cur := range function(lit.Parent()).Preorder((*ast.Ident)(nil)) {
			if name := b.object(assignment.Lhs[0]); name != nil && b.info.Uses[cur.Node().(*ast.Ident)] == name {
				uses = append(uses, cur)
			}
		}
	}
	for _, use := range uses {
		call, ok := use.Parent().Node().(*ast.CallExpr)
		switch kind, _ := use.ParentEdge(); {
		case !ok:
		case kind == edge.CallExpr_Args:
			lenders = append(lenders, b.lent(call, b.loansOf(b.callee(call)).Callbacks, index)...)
		case index < len(call.Args):
			lenders = append(lenders, b.target(call.Args[index])...)
		}
	}
	return lenders
}

// field returns the lenders of what a field refers to.
func (b borrower) field(e *ast.SelectorExpr) []lender {
	name, role := b.taggedField(e)
	field, isField := b.object(e).(*types.Var)
	switch {
	case role == saved.Const:
		return []lender{{Field: name}}
	case !isField || !field.IsField():
		return nil
	}
	var lenders []lender
	if v, ok := b.object(e.X).(*types.Var); ok && isLocal(v) {
		assigned, replaced := b.assigned(v, e)
		if replaced {
			return assigned
		}
		lenders = slices.Concat(assigned, b.variable(v, e.X))
	} else {
		lenders = b.target(e.X)
	}
	if role == saved.Scratch {
		lenders = parametersIn(lenders) // const data may have scratch fields, which are not hashed
	}
	return append(lenders, b.always(field)...)
}

// always returns the const data that a field or a parameter refers to, if this package gives it nothing else.
func (b borrower) always(v *types.Var) (lenders []lender) {
	if known, ok := b.aliases[v]; ok {
		return known
	}
	b.aliases[v] = nil // in case v depends on itself
	for _, s := range b.sources[v] {
		setsPart := s.into != nil && b.object(s.into) != v
		// That the const data's own copy of a field refers to const data says nothing about the other copies.
		fillsConst := len(constIn(b.checker.borrower().place(s.into))) > 0
		if setsPart || fillsConst || b.info.Types[s.expr()].IsNil() || b.keeps(s.expr(), v) {
			continue
		}
		from := constIn(b.checker.borrower().source(s))
		if p, ok := b.object(s.expr()).(*types.Var); ok && len(from) == 0 && p.Kind() == types.ParamVar {
			from = b.always(p)
		}
		if len(from) == 0 {
			return nil
		}
		lenders = append(lenders, from...)
	}
	b.aliases[v] = slices.Clip(lenders)
	return b.aliases[v]
}

// keeps reports whether e is v itself, or a slice of it.
func (b borrower) keeps(e ast.Expr, v *types.Var) bool {
	if slice, ok := ast.Unparen(e).(*ast.SliceExpr); ok {
		e = slice.X
	}
	return b.object(e) == v
}

// items returns the lenders of what the elements of a list refer to. A list of one's own can hold borrowed pointers.
func (b borrower) items(list ast.Expr) []lender {
	lenders := b.target(list)
	if b.seen[slot{list, -1}] {
		return lenders
	}
	b.seen[slot{list, -1}] = true
	switch e := ast.Unparen(list).(type) {
	case *ast.Ident:
		if v, ok := b.object(e).(*types.Var); ok && isLocal(v) && holdsPointers(v.Type()) {
			for s := range b.before(v, e) {
				lenders = append(lenders, constIn(b.items(s.expr()))...)
			}
		}
	case *ast.CompositeLit:
		for _, item := range e.Elts {
			lenders = append(lenders, b.target(item)...)
		}
	case *ast.CallExpr:
		if b.builtin(e) != "append" && !oneOf(fullName(b.callee(e)), "slices.Clone maps.Clone") {
			break
		}
		for i, arg := range e.Args {
			if i == 0 || e.Ellipsis.IsValid() {
				lenders = append(lenders, b.items(arg)...)
			} else {
				lenders = append(lenders, b.target(arg)...)
			}
		}
	}
	return lenders
}

func holdsPointers(list types.Type) bool {
	t, ok := core(list).(interface{ Elem() types.Type })
	return ok && is[*types.Pointer](core(t.Elem()))
}

// result returns the lenders of one result of a return statement.
func (b borrower) result(statement *ast.ReturnStmt, results *types.Tuple, i int) (lenders []lender) {
	switch {
	case !b.canRefer(results.At(i).Type()):
		return nil
	case len(statement.Results) == results.Len():
		return b.target(statement.Results[i])
	case len(statement.Results) == 1:
		return b.nth(statement.Results[0], i)
	}
	for _, s := range b.sources[results.At(i)] {
		if is[*ast.Ident](s.into) {
			lenders = append(lenders, b.source(s)...)
		}
	}
	return lenders
}

// lent returns, in the caller's terms, the lenders of a callee's loans that have one index.
func (b borrower) lent(call *ast.CallExpr, loans []loan, index int) (lenders []lender) {
	for _, l := range loans {
		switch {
		case l.Index != index:
		case l.From.Field != "":
			lenders = append(lenders, l.From)
		default:
			lenders = append(lenders, b.argument(call, l.From.Param)...)
		}
	}
	return lenders
}

// argument returns the lenders of what a call passes for a parameter.
func (b borrower) argument(call *ast.CallExpr, i int) []lender {
	args := b.arguments(call)
	if i >= len(args) || args[i] == nil {
		return nil
	}
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && i == 0 {
		if name, role := b.taggedField(selector); role == saved.Const {
			return []lender{{Field: name}} // the method is promoted from an embedded const field
		}
	}
	if b.takesAddress(call, i) {
		return b.place(args[i])
	}
	return b.target(args[i])
}
