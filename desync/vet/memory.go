package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/isotick/isotick/internal/source/saved"
	"github.com/isotick/isotick/internal/source/stdlib"
)

// memory is what a function does with references. Parameters are numbered as in [param].
type memory struct {
	Writes  []int  // the parameters through which the function writes
	Returns []int  // the parameters whose memory the results may share
	Global  string // a package variable whose memory the results may share
}

// owner is a variable through which some memory is reached.
type owner struct {
	v        *types.Var // nil for a package variable that only a fact names
	global   string
	indirect bool // the memory is what v refers to, and not v itself
}

func (c *checker) memoryOf(fn *types.Func) memory {
	if fn == nil {
		return memory{}
	}
	if m := saved.PagedMethodOf(fn); m != "" {
		return pagedEffects[m]
	}
	if m := c.effects[fn]; m != nil {
		return *m
	}
	if s := c.imported(fn); s != nil {
		return s.Memory
	}
	return memory{Writes: stdlib.Writes(fn)}
}

func (c *checker) updateMemory(fn *types.Func) (changed bool) {
	m := c.effects[fn]
	add := func(list *[]int, o owner) {
		p := c.params[o.v]
		throughParameter := o.v != nil && o.indirect && p.fn == fn
		if throughParameter && !slices.Contains(*list, p.index) {
			*list = append(*list, p.index)
			changed = true
		}
	}
	for cur := range c.bodies[fn].Preorder((*ast.AssignStmt)(nil), (*ast.IncDecStmt)(nil), (*ast.RangeStmt)(nil), (*ast.CallExpr)(nil)) {
		for _, o := range c.written(cur) {
			add(&m.Writes, o)
		}
	}
	for _, s := range c.sources[fn] {
		for _, o := range c.tracer().target(s.expr()) {
			add(&m.Returns, o)
			if o.global != "" && m.Global == "" {
				m.Global = o.global
				changed = true
			}
		}
	}
	return changed
}

// written returns the owners of what the statement or call at cur writes.
func (c *checker) written(cur inspector.Cursor) (owners []owner) {
	switch n := cur.Node().(type) {
	case *ast.AssignStmt:
		for _, left := range n.Lhs {
			owners = append(owners, c.tracer().place(left)...)
		}
	case *ast.IncDecStmt:
		return c.tracer().place(n.X)
	case *ast.RangeStmt:
		if n.Tok == token.ASSIGN {
			return append(c.tracer().place(n.Key), c.tracer().place(n.Value)...)
		}
	case *ast.CallExpr:
		if name := c.builtin(n); name != "" {
			return c.tracer().target(overwritten(name, n))
		}
		return c.tracer().passed(n, c.memoryOf(c.callee(n)).Writes)
	}
	return owners
}

// overwritten returns the argument whose elements a call of a built-in function writes, or nil.
func overwritten(builtin string, call *ast.CallExpr) ast.Expr {
	switch builtin {
	case "delete", "clear", "copy":
		return call.Args[0]
	case "append":
		// An append to a shortened slice, such as s[:0], is sure to overwrite the original's memory.
		if s, ok := ast.Unparen(call.Args[0]).(*ast.SliceExpr); ok && !s.Slice3 && s.High != nil {
			return s
		}
	}
	return nil
}

// tracer follows references back through local variables.
type tracer struct {
	*checker
	seen map[ast.Expr]bool
}

func (c *checker) tracer() tracer { return tracer{c, map[ast.Expr]bool{}} }

func (t tracer) own(v *types.Var, indirect bool) []owner {
	if isGlobal(v) {
		return []owner{{v, t.name(v), indirect}}
	}
	return []owner{{v, "", indirect}}
}

// place returns the owners of the memory that e denotes.
func (t tracer) place(e ast.Expr) []owner {
	if v, ok := t.object(e).(*types.Var); ok && !v.IsField() {
		return t.own(v, false)
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		if sel := t.info.Selections[e]; sel != nil && sel.Indirect() {
			return t.target(e.X)
		}
		return t.place(e.X)
	case *ast.IndexExpr:
		return t.elements(e.X)
	case *ast.StarExpr:
		return t.target(e.X)
	}
	return nil
}

func (t tracer) elements(e ast.Expr) []owner {
	if is[*types.Array](core(t.info.TypeOf(e))) {
		return t.place(e)
	}
	return t.target(e)
}

// target returns the owners of the memory that the value of e refers to.
func (t tracer) target(e ast.Expr) []owner {
	if e == nil || t.seen[e] {
		return nil
	}
	if typ := t.info.TypeOf(e); !holdsReference(typ) && !is[*types.Signature](core(typ)) {
		return nil
	}
	t.seen[e] = true
	if v, ok := t.object(e).(*types.Var); ok && !v.IsField() {
		if isGlobal(v) {
			return t.own(v, true)
		}
		owners, _ := t.assigned(v, e)
		return append(owners, t.own(v, true)...)
	}
	switch x := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		return t.place(x.X)
	case *ast.SelectorExpr:
		// A field that was just given memory of its own no longer shares that of the struct it was copied from.
		if v, ok := t.object(x.X).(*types.Var); ok && isLocal(v) && !is[*types.Pointer](core(v.Type())) {
			if owners, replaced := t.assigned(v, e); replaced {
				return owners
			}
		}
		return t.target(x.X)
	case *ast.IndexExpr:
		return t.target(x.X)
	case *ast.StarExpr:
		return t.target(x.X)
	case *ast.TypeAssertExpr:
		return t.target(x.X)
	case *ast.SliceExpr:
		return t.elements(x.X)
	case *ast.CallExpr:
		if t.isConversion(x) || t.builtin(x) == "append" {
			if s, ok := ast.Unparen(x.Args[0]).(*ast.SliceExpr); ok && s.Slice3 {
				return nil // the idiom that forces a copy
			}
			return t.target(x.Args[0])
		}
		m := t.memoryOf(t.callee(x))
		owners := t.passed(x, m.Returns)
		if m.Global != "" {
			owners = append(owners, owner{nil, m.Global, true})
		}
		return owners
	}
	return nil
}

// assigned follows the assignments to use, which is v or a field of it, from the last back to one that always runs.
func (t tracer) assigned(v *types.Var, use ast.Expr) (owners []owner, replaced bool) {
	for s := range t.before(v, use) {
		owners = append(owners, t.target(s.expr())...)
		if s.alwaysPrecedes(use) {
			return owners, true
		}
	}
	return owners, false
}

// alwaysPrecedes reports whether an earlier assignment is in a block around use, and so cannot be skipped.
func (s source) alwaysPrecedes(use ast.Expr) bool {
	for block := range s.value.Enclosing((*ast.BlockStmt)(nil), (*ast.CaseClause)(nil)) {
		return contains(block.Node(), use.Pos())
	}
	return false
}

// before yields the assignments to use that stand before it, the last first.
func (c *checker) before(v *types.Var, use ast.Expr) iter.Seq[source] {
	text := types.ExprString(ast.Unparen(use))
	return func(yield func(source) bool) {
		for _, s := range slices.Backward(c.sources[v]) {
			precedes := s.into != nil && s.expr().End() <= use.Pos()
			if !precedes || types.ExprString(s.into) != text {
				continue
			}
			if !yield(s) {
				return
			}
		}
	}
}

// passed returns the owners of what some of a call's arguments refer to.
func (t tracer) passed(call *ast.CallExpr, indexes []int) (owners []owner) {
	if len(indexes) == 0 {
		return nil
	}
	args := t.arguments(call)
	for _, i := range indexes {
		if i >= len(args) || args[i] == nil {
			continue
		}
		if t.takesAddress(call, i) {
			owners = append(owners, t.place(args[i])...)
		} else {
			owners = append(owners, t.target(args[i])...)
		}
	}
	return owners
}

// takesAddress reports whether argument i is a receiver whose address the call takes implicitly.
func (c *checker) takesAddress(call *ast.CallExpr, i int) bool {
	pointerReceiver := i == 0 && is[*types.Pointer](core(c.callee(call).Signature().Recv().Type()))
	return pointerReceiver && !is[*types.Pointer](core(c.info.TypeOf(c.arguments(call)[0])))
}
