package vet

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/isotick/isotick/internal/source/saved"
)

// checkElements applies the rules for pointers to the elements of a kernel.Paged.
func (w walker) checkElements(cur inspector.Cursor) {
	w.checkPeekWrite(cur)
	if assignment, ok := cur.Node().(*ast.AssignStmt); ok {
		w.checkKeptEdit(assignment)
	}
	w.checkLifetimes(cur)
}

// lentBy returns the first lender that is an element from one method of a Paged.
func lentBy(lenders []lender, m saved.PagedMethod) (_ lender, found bool) {
	i := slices.IndexFunc(lenders, func(l lender) bool { return l.Method == m })
	if i < 0 {
		return lender{}, false
	}
	return lenders[i], true
}

// checkPeekWrite leaves out a pointer that may also be from Edit, since a game may call that just before its first write.
func (w walker) checkPeekWrite(cur inspector.Cursor) {
	for _, place := range w.borrower().writtenPlaces(cur.Node()) {
		peeked, isPeeked := lentBy(place, saved.Peek)
		_, isEdited := lentBy(place, saved.Edit)
		if isPeeked && !isEdited {
			w.flag(rulePeek, cur.Node().Pos(), "%swrites to %s through a pointer from Peek, which hashes and snapshots miss",
				w.writerAt(cur), peeked.Field)
		}
	}
}

// checkKeptEdit reports a pointer from Edit that is stored where it outlives the tick.
func (w walker) checkKeptEdit(assignment *ast.AssignStmt) {
	for i, left := range assignment.Lhs {
		if !w.canRefer(w.info.TypeOf(left)) {
			continue
		}
		var lenders []lender
		if len(assignment.Rhs) == len(assignment.Lhs) {
			lenders = w.borrower().held(assignment.Rhs[i])
		} else {
			lenders = w.borrower().nth(assignment.Rhs[0], i)
		}
		if edited, isEdited := lentBy(lenders, saved.Edit); isEdited && w.outlivesTick(left) {
			w.flag(ruleKept, left.Pos(), "%s keeps a pointer from an Edit of %s, which is not good on the next tick",
				types.ExprString(left), edited.Field)
		}
	}
}

// held returns the lenders of all that the value of e refers to, also by the parts of a literal and by appended elements.
func (b borrower) held(e ast.Expr) (lenders []lender) {
	var parts []ast.Expr
	switch e := ast.Unparen(e).(type) {
	case *ast.KeyValueExpr:
		return b.held(e.Value)
	case *ast.CompositeLit:
		parts = e.Elts
	case *ast.UnaryExpr:
		if is[*ast.CompositeLit](e.X) {
			return b.held(e.X)
		}
	case *ast.CallExpr:
		if b.builtin(e) == "append" && e.Ellipsis.IsValid() {
			// This copies elements, which may be from an array in the Paged. Only pointers among them matter.
			return b.pointersIn(e.Args[1])
		} else if b.builtin(e) == "append" {
			parts = e.Args[1:]
		}
	}
	if parts == nil {
		return b.items(e)
	}
	for _, part := range parts {
		lenders = append(lenders, b.held(part)...)
	}
	return lenders
}

func (b borrower) pointersIn(list ast.Expr) []lender {
	if !holdsPointers(b.info.TypeOf(list)) {
		return nil
	}
	return b.items(list)
}

// outlivesTick reports whether a place is in a package variable or in the state, whose scratch fields count too. The state is
// known by the Paged that it holds.
func (c *checker) outlivesTick(place ast.Expr) bool {
	if v, ok := c.object(place).(*types.Var); ok && isLocal(v) {
		return false
	}
	lasting := func(o owner) bool { return o.global != "" || o.indirect && holdsPaged(pointee(o.v.Type())) }
	if slices.ContainsFunc(c.tracer().place(place), lasting) {
		return true
	}
	for e := place; ; {
		switch x := ast.Unparen(e).(type) {
		case *ast.SelectorExpr:
			e = x.X
		case *ast.IndexExpr:
			e = x.X
		default:
			return false
		}
		if t := c.info.TypeOf(e); is[*types.Pointer](core(t)) && holdsPaged(pointee(t)) {
			return true
		}
	}
}

// holdsPaged reports whether t is a Paged, or has one in its structs and arrays.
func holdsPaged(t types.Type) bool {
	if saved.PagedElement(t) != nil {
		return true
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		return holdsPaged(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if holdsPaged(field.Type()) {
				return true
			}
		}
	}
	return false
}
