package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/isotick/isotick/internal/source/saved"
)

// lender is memory that a function did not make: const data, an element of a Paged, or else what one of its parameters refers to.
type lender struct {
	Field  string            // the const field, such as "State.Rules", or the Paged
	Method saved.PagedMethod // that gave the element; empty for any other memory
	Param  int               // numbered as in [param]
}

// loan says that one result of a function, or one argument of the functions that it calls back, refers to such memory.
type loan struct {
	From  lender
	Index int
}

// loans is what a function does with borrowed memory. Unlike [memory] it keeps the results apart, because a function
// often returns a unit together with its const definition.
type loans struct {
	Results, Callbacks []loan
	Writes             []int // the parameters through which it writes
}

func (l *loans) size() int { return len(l.Results) + len(l.Callbacks) + len(l.Writes) }

func addNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func (c *checker) loansOf(fn *types.Func) loans {
	if fn == nil {
		return loans{}
	}
	if m := saved.PagedMethodOf(fn); m != "" {
		return pagedLoans(m)
	}
	if l := c.loans[fn]; l != nil {
		return *l
	}
	if s := c.imported(fn); s != nil {
		return s.Loans
	}
	l := loans{Writes: c.memoryOf(fn).Writes}
	switch first := (lender{Param: 1}); {
	case oneOf(fullName(fn), "slices.All slices.Backward maps.All"):
		l.Callbacks = []loan{{first, 1}}
	case oneOf(fullName(fn), "slices.Values slices.Chunk maps.Values"):
		l.Callbacks = []loan{{first, 0}}
	case oneOf(fullName(fn), "slices.Clip slices.MinFunc slices.MaxFunc"):
		l.Results = []loan{{first, 0}}
	}
	// An interface's method does what any of this package's implementations does.
	if receiver := fn.Signature().Recv(); receiver != nil && types.IsInterface(receiver.Type()) {
		for _, m := range c.methods[fn.Name()] {
			if types.Implements(m.Signature().Recv().Type(), receiver.Type().Underlying().(*types.Interface)) {
				l.Writes = append(slices.Clip(l.Writes), c.loans[m].Writes...)
			}
		}
	}
	return l
}

func (c *checker) updateLoans(fn *types.Func) (changed bool) {
	l := c.loans[fn]
	before := l.size()
	body := c.bodies[fn]
	lend := func(list *[]loan, index int, lenders []lender) {
		for _, from := range lenders {
			*list = addNew(*list, loan{from, index})
		}
	}
	for cur := range body.Preorder((*ast.AssignStmt)(nil), (*ast.IncDecStmt)(nil), (*ast.RangeStmt)(nil), (*ast.CallExpr)(nil), (*ast.ReturnStmt)(nil)) {
		for _, from := range c.borrower().written(cur.Node()) {
			if from.Field == "" {
				l.Writes = addNew(l.Writes, from.Param)
			}
		}
		switch n := cur.Node().(type) {
		case *ast.ReturnStmt:
			for i := 0; function(cur) == body && i < fn.Signature().Results().Len(); i++ {
				lend(&l.Results, i, c.borrower().result(n, fn.Signature().Results(), i))
			}
		case *ast.CallExpr:
			if v, ok := c.object(n.Fun).(*types.Var); ok && v.Kind() == types.ParamVar {
				for i, arg := range n.Args {
					lend(&l.Callbacks, i, c.borrower().target(arg))
				}
			}
		}
	}
	return l.size() > before
}

// checkConst reports a write to const data. Only a tick's findings of this rule are kept, since Init fills the data in.
func (w walker) checkConst(cur inspector.Cursor) {
	for _, from := range w.borrower().written(cur.Node()) {
		if from.Field != "" && from.Method == "" {
			w.flag(ruleConst, cur.Node().Pos(), "%swrites to const data %s, which is shared and never rolled back", w.writerAt(cur), from.Field)
		}
	}
}

// writerAt returns the name of the function that is called at cur and a space, or "" if there is none.
func (c *checker) writerAt(cur inspector.Cursor) string {
	if call, ok := cur.Node().(*ast.CallExpr); ok && c.callee(call) != nil && c.callee(call).Pkg() != nil {
		return c.name(c.callee(call)) + " "
	}
	return ""
}

// written returns the lenders of what a statement or a call writes.
func (b borrower) written(n ast.Node) []lender { return slices.Concat(b.writtenPlaces(n)...) }

// writtenPlaces is written with a list for each place.
func (b borrower) writtenPlaces(n ast.Node) (places [][]lender) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		for i, left := range n.Lhs {
			if !b.attaches(left, n.Rhs[min(i, len(n.Rhs)-1)]) {
				places = append(places, b.place(left))
			}
		}
	case *ast.IncDecStmt:
		return [][]lender{b.place(n.X)}
	case *ast.RangeStmt:
		if n.Tok == token.ASSIGN {
			return [][]lender{b.place(n.Key), b.place(n.Value)}
		}
	case *ast.CallExpr:
		if b.builtin(n) != "" {
			return [][]lender{b.target(overwritten(b.builtin(n), n))}
		}
		for _, fn := range b.callees(n) {
			for _, i := range b.loansOf(fn).Writes {
				places = append(places, b.argument(n, i))
			}
		}
	}
	return places
}

// callees returns the function that a call names, or else those that the package keeps in the variable, the field or
// the table from which the call takes one. A parameter is not followed, since each caller gives it another.
func (c *checker) callees(call *ast.CallExpr) (found []*types.Func) {
	if fn := c.callee(call); fn != nil {
		return []*types.Func{fn}
	}
	signature := core(c.info.TypeOf(call.Fun))
	if c.isConversion(call) || !is[*types.Signature](signature) {
		return nil
	}
	seen := map[*types.Var]bool{}
	for queue := []ast.Expr{call.Fun}; len(queue) > 0; queue = queue[1:] {
		ast.Inspect(queue[0], func(n ast.Node) bool {
			id, _ := n.(*ast.Ident)
			switch obj := origin(c.info.Uses[id]).(type) {
			case *types.Func:
				if obj.Signature().Recv() == nil && types.Identical(obj.Type(), signature) {
					found = addNew(found, obj)
				}
			case *types.Var:
				if !seen[obj] && obj.Kind() != types.ParamVar && holdsCode(obj.Type()) {
					seen[obj] = true
					for _, s := range c.sources[obj] {
						queue = append(queue, s.expr())
					}
				}
			}
			return !is[*ast.FuncLit](n)
		})
	}
	return found
}

// attaches reports whether an assignment only gives a const field to a state of the function's own, or gives it the
// value that it has in another state. A bot that looks ahead does that.
func (b borrower) attaches(left, right ast.Expr) bool {
	selector, ok := ast.Unparen(left).(*ast.SelectorExpr)
	if !ok {
		return false
	}
	if _, role := b.taggedField(selector); role != saved.Const {
		return false
	}
	if v, ok := b.object(selector.X).(*types.Var); ok && isLocal(v) && is[*types.Struct](core(v.Type())) {
		return true
	}
	return b.object(left) == b.object(right)
}

// taggedField returns the name and the role of the innermost field with a tag that a selector passes through. There
// can be several, because of embedding.
func (c *checker) taggedField(e *ast.SelectorExpr) (name string, role saved.Role) {
	for _, field := range c.passedFields(e) {
		if tagged := saved.RoleOf(field.tag); tagged != saved.Saved {
			name, role = field.fullName(), tagged
		}
	}
	return name, role
}

// passedField is a field that a selector names, or passes through because it is embedded.
type passedField struct {
	*types.Var
	owner types.Type
	tag   string
}

// fullName returns a name such as "State.Rules".
func (f passedField) fullName() string {
	if named, ok := types.Unalias(f.owner).(*types.Named); ok {
		return named.Obj().Name() + "." + f.Name()
	}
	return f.Name()
}

// passedFields returns the fields of a selector, the outermost first.
func (c *checker) passedFields(e *ast.SelectorExpr) (fields []passedField) {
	selection := c.info.Selections[e]
	if selection == nil {
		return nil
	}
	indexes := selection.Index()
	if selection.Kind() != types.FieldVal {
		indexes = indexes[:len(indexes)-1]
	}
	t := selection.Recv()
	for _, i := range indexes {
		s, ok := core(pointee(t)).(*types.Struct)
		if !ok {
			break
		}
		fields = append(fields, passedField{s.Field(i), pointee(t), s.Tag(i)})
		t = s.Field(i).Type()
	}
	return fields
}
