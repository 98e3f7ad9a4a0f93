package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// write is an assignment that may run while a match does.
type write struct {
	at    inspector.Cursor
	v     *types.Var
	whole bool // the write names no field, and so may change any of them
}

func (w write) pos() token.Pos { return w.at.Node().Pos() }

// writeIndex holds a package's writes. Those that only set things up are kept apart.
type writeIndex struct {
	all      []write
	of       map[*types.Var][]write // by variable, and by the innermost field
	mentions map[types.Object][]inspector.Cursor
	settings map[*types.Var][]*setting // the writes that only set things up
}

func (c *checker) indexWrites() {
	c.writes = writeIndex{
		of:       map[*types.Var][]write{},
		mentions: map[types.Object][]inspector.Cursor{},
		settings: map[*types.Var][]*setting{},
	}
	for cur := range c.top.Preorder((*ast.Ident)(nil)) {
		if fn, ok := origin(c.info.Uses[cur.Node().(*ast.Ident)]).(*types.Func); ok && fn.Pkg() == c.pass.Pkg && !c.inTest(cur) {
			c.writes.mentions[fn] = append(c.writes.mentions[fn], cur)
		}
	}
	for cur := range c.top.Preorder((*ast.AssignStmt)(nil), (*ast.IncDecStmt)(nil), (*ast.RangeStmt)(nil), (*ast.CallExpr)(nil)) {
		owners := c.written(cur)
		if len(owners) == 0 || c.inTest(cur) {
			continue
		}
		if c.isSetup(cur, map[types.Object]bool{}) {
			c.indexSettings(cur)
			continue
		}
		fields, whole := c.fieldsWritten(cur.Node())
		shared := false
		for _, o := range owners {
			if o.v == nil || c.constructs(cur, o.v) {
				continue
			}
			w := write{cur, o.v, whole}
			c.writes.all = append(c.writes.all, w)
			c.writes.of[o.v] = append(c.writes.of[o.v], w)
			shared = shared || o.indirect || !contains(function(cur).Node(), o.v.Pos())
		}
		for _, field := range fields {
			if shared {
				c.writes.of[field] = append(c.writes.of[field], write{at: cur, v: field})
			}
		}
	}
}

func (c *checker) inTest(cur inspector.Cursor) bool {
	return strings.HasSuffix(c.pass.Fset.File(cur.Node().Pos()).Name(), "_test.go")
}

// fieldsWritten returns the innermost field of each place that n may write. An argument to a function of this package
// is left out, because the writes in that function's body already name the fields.
func (c *checker) fieldsWritten(n ast.Node) (fields []*types.Var, whole bool) {
	var places []ast.Expr
	passed := false
	switch n := n.(type) {
	case *ast.AssignStmt:
		places = n.Lhs
	case *ast.IncDecStmt:
		places = []ast.Expr{n.X}
	case *ast.RangeStmt:
		places = []ast.Expr{n.Key, n.Value}
	case *ast.CallExpr:
		if c.builtin(n) != "" {
			places = n.Args[:1]
		}
		for i, arg := range c.arguments(n) {
			if slices.Contains(c.memoryOf(c.callee(n)).Writes, i) {
				places = append(places, arg)
				passed = c.bodies[c.callee(n)].Valid()
			}
		}
	}
	for _, place := range places {
		if field := c.innermostField(place); field != nil && !passed {
			fields = append(fields, field)
		} else {
			whole = whole || !passed
		}
	}
	return fields, whole
}

func (c *checker) innermostField(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		return c.innermostField(e.X)
	case *ast.SliceExpr:
		return c.innermostField(e.X)
	case *ast.StarExpr:
		return c.innermostField(e.X)
	case *ast.UnaryExpr:
		return c.innermostField(e.X)
	case *ast.CallExpr:
		if call := c.pagedCall(e); call.index != nil {
			return c.innermostField(call.paged)
		}
	case *ast.SelectorExpr:
		if v, ok := c.object(e).(*types.Var); ok && v.IsField() {
			return v
		}
	}
	return nil
}

func (c *checker) runsOnce(cur inspector.Cursor) bool {
	return startsWith(c.calledWith(cur), "sync.Once")
}

// isSetup reports whether the code at cur runs only in an initializer, in init or under a sync.Once.
func (c *checker) isSetup(cur inspector.Cursor, seen map[types.Object]bool) bool {
	around := function(cur)
	switch n := around.Node().(type) {
	case *ast.FuncLit:
		kind, _ := around.ParentEdge()
		return c.runsOnce(around) || kind == edge.CallExpr_Args && c.isSetup(around.Parent(), seen)
	case *ast.FuncDecl:
		fn := c.info.Defs[n.Name]
		isInit := n.Name.Name == "init" && n.Recv == nil
		if isInit || seen[fn] {
			return true
		}
		seen[fn] = true
		return c.allUses(fn, func(use inspector.Cursor) bool {
			return c.runsOnce(use) || isCalled(use) && c.isSetup(use, seen)
		})
	}
	return true
}

// allUses reports whether fn is used at least once, cannot be used by another package, and satisfies ok at every use.
func (c *checker) allUses(fn types.Object, ok func(inspector.Cursor) bool) bool {
	uses := c.writes.mentions[fn]
	importable := fn.Exported() && c.pass.Pkg.Name() != "main"
	if len(uses) == 0 || importable {
		return false
	}
	for _, use := range uses {
		if kind, _ := use.ParentEdge(); kind == edge.SelectorExpr_Sel {
			use = use.Parent()
		}
		if !ok(use) {
			return false
		}
	}
	return true
}

// constructs reports whether the code at cur fills in v for a constructor, which returns v or functions.
func (c *checker) constructs(cur inspector.Cursor, v *types.Var) bool {
	around := function(cur).Node()
	if !contains(around, v.Pos()) {
		return false
	}
	if decl, ok := around.(*ast.FuncDecl); ok && v.Kind() == types.RecvVar {
		return c.allUses(c.info.Defs[decl.Name], func(use inspector.Cursor) bool {
			sel, ok := use.Node().(*ast.SelectorExpr)
			if !ok || !isCalled(use) {
				return false
			}
			made, ok := c.object(sel.X).(*types.Var)
			return ok && made.Kind() == types.LocalVar && c.constructs(use, made)
		})
	}
	sig := c.signatureAround(cur)
	if sig == nil || v.Kind() == types.ParamVar && holdsReference(v.Type()) {
		return false
	}
	return holdsCode(sig.Results()) || anyPart(sig.Results(), func(t types.Type) bool {
		return is[*types.Named](t) && types.Identical(t, pointee(v.Type()))
	})
}
