package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// setting is code that gives a variable its value before any match: in init, in an initializer or under a sync.Once.
// An init function often sets up the view as well, so the simulation depends on single statements, not the whole function.
type setting struct {
	code  inspector.Cursor
	place ast.Node // where the variable is named
	node  *node    // made when it is first needed
}

// indexSettings records the writes of the statement or call at cur, which only sets things up.
func (c *checker) indexSettings(cur inspector.Cursor) {
	add := func(owners []owner, s *setting) {
		for _, o := range owners {
			if o.v != nil && !isInert(o.v.Type()) && !isGame(o.v.Type()) {
				c.writes.settings[o.v] = append(c.writes.settings[o.v], s)
			}
		}
	}
	switch n := cur.Node().(type) {
	case *ast.AssignStmt:
		for i, left := range n.Lhs {
			code := cur
			if len(n.Rhs) > 1 {
				code = cur.ChildAt(edge.AssignStmt_Rhs, i)
			}
			add(c.tracer().place(left), &setting{code: code, place: left})
		}
	case *ast.RangeStmt:
		add(c.written(cur), &setting{code: cur.ChildAt(edge.RangeStmt_X, -1), place: n.X})
	default:
		add(c.written(cur), &setting{code: cur, place: n})
	}
}

// followSettings makes the node depend on the code that sets up the given fields of a package variable, or all of it.
func (w walker) followSettings(v *types.Var, fields []*types.Var) {
	for _, s := range w.writes.settings[v] {
		if !w.sets(s, v, fields) {
			continue
		}
		if s.node == nil {
			s.node = &node{setup: true}
			for decl := range s.code.Enclosing((*ast.FuncDecl)(nil)) {
				s.node.label = w.declName(decl)
			}
			w.order = append(w.order, s.node)
			inner := setupWalker{walker: walker{w.checker, s.node}, seen: map[inspector.Cursor]bool{}}
			inner.walk(s.code)
			s.node.findings = slices.DeleteFunc(s.node.findings, func(f finding) bool { return startup.allows(f.Rule) })
		}
		w.n.links = append(w.n.links, link{s.node, startup})
	}
}

// sets reports whether s may change the part of v that fields select.
func (c *checker) sets(s *setting, v *types.Var, fields []*types.Var) bool {
	named := false
	for cur := range find(c.top, s.place).Preorder((*ast.Ident)(nil)) {
		if c.info.Uses[cur.Node().(*ast.Ident)] == v {
			if written, _ := c.selected(cur); overlap(written, fields) {
				return true
			}
			named = true
		}
	}
	return !named // the setting writes through an alias, and so may change any field
}

func overlap(a, b []*types.Var) bool {
	a = slices.DeleteFunc(slices.Clone(a), (*types.Var).Embedded)
	b = slices.DeleteFunc(slices.Clone(b), (*types.Var).Embedded)
	shorter := min(len(a), len(b))
	return slices.Equal(a[:shorter], b[:shorter])
}

// setupWalker fills in the node of a setting.
type setupWalker struct {
	walker
	seen map[inspector.Cursor]bool
}

// walk visits code, the conditions that decide whether it runs, and the code that gives its local variables their values.
func (w setupWalker) walk(code inspector.Cursor) {
	if w.seen[code] {
		return
	}
	w.seen[code] = true
	w.run(code)
	w.walkConditions(code)
	code.Inspect(nil, func(cur inspector.Cursor) bool {
		if isFunctionValue(w.info, cur) {
			return false
		}
		kind, _ := cur.ParentEdge()
		overwritten := kind == edge.AssignStmt_Lhs && isPlainAssignment(cur.Parent().Node())
		if id, ok := cur.Node().(*ast.Ident); ok && !overwritten {
			if v, ok := w.info.Uses[id].(*types.Var); ok && isLocal(v) {
				w.walkLocal(v, cur)
			}
		}
		return true
	})
}

func isPlainAssignment(n ast.Node) bool {
	assignment, ok := n.(*ast.AssignStmt)
	return ok && (assignment.Tok == token.ASSIGN || assignment.Tok == token.DEFINE)
}

// walkLocal walks the code that may give v the value that it has at use. Variables such as data and err are reused, so
// the walk starts from the last assignment that always runs.
func (w setupWalker) walkLocal(v *types.Var, use inspector.Cursor) {
	from, to := token.NoPos, use.Node().Pos()
	for s := range w.before(v, use.Node().(ast.Expr)) {
		statement := s.value.Parent()
		if isPlainAssignment(statement.Node()) && statement.Parent().Contains(use) {
			from = statement.Node().Pos()
			break
		}
	}
	for loop := range use.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		if !contains(loop.Node(), from) {
			to = loop.Node().End()
		}
	}
	reaches := func(code inspector.Cursor) bool { return from <= code.Node().Pos() && code.Node().Pos() < to }
	for _, s := range w.sources[v] {
		argument := s.into == nil && !from.IsValid()
		if !argument && !reaches(s.value) {
			continue
		}
		if !w.inTest(s.value) && w.isSetup(s.value, map[types.Object]bool{}) {
			w.walk(s.value)
		}
	}
	fields, _ := w.selected(use)
	for _, s := range w.writes.settings[v] {
		if reaches(s.code) && w.sets(s, v, fields) {
			w.walk(s.code)
		}
	}
}

// walkConditions walks the headers of the statements around code, the early exits before it, and the same for each
// call of its function.
func (w setupWalker) walkConditions(code inspector.Cursor) {
	for cur := range code.Enclosing() {
		switch kind, _ := cur.ParentEdge(); kind {
		case edge.IfStmt_Body, edge.IfStmt_Else, edge.ForStmt_Body, edge.RangeStmt_Body, edge.SwitchStmt_Body, edge.CaseClause_Body:
			w.walkHeader(cur.Parent())
		case edge.BlockStmt_List:
			for before, ok := cur.PrevSibling(); ok; before, ok = before.PrevSibling() {
				if guard, ok := before.Node().(*ast.IfStmt); ok && slices.ContainsFunc(guard.Body.List, isExit) {
					w.walkHeader(before)
				}
			}
		case edge.FuncDecl_Body:
			for _, use := range w.writes.mentions[w.info.Defs[cur.Parent().Node().(*ast.FuncDecl).Name]] {
				if !w.seen[use] && w.isSetup(use, map[types.Object]bool{}) {
					w.seen[use] = true
					w.walkConditions(use)
				}
			}
		}
		if w.runsOnce(cur) {
			return
		}
	}
}

func isExit(s ast.Stmt) bool { return is[*ast.ReturnStmt](s) || is[*ast.BranchStmt](s) }

func (w setupWalker) walkHeader(statement inspector.Cursor) {
	for part := range statement.Children() {
		switch kind, _ := part.ParentEdge(); kind {
		case edge.IfStmt_Cond, edge.ForStmt_Cond, edge.RangeStmt_X, edge.SwitchStmt_Tag, edge.CaseClause_List:
			w.walk(part)
		}
	}
}
