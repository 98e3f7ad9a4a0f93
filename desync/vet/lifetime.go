package vet

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/cfg"

	"github.com/isotick/isotick/internal/source/saved"
)

// elementPointer is a local variable that has just been given a pointer into a Paged.
type elementPointer struct {
	*checker
	v      *types.Var
	edited bool      // the pointer is from Edit, and otherwise from Peek
	paged  string    // the Paged as the function spells it; empty if that is unknown
	origin pagedCall // of a pointer from Peek
}

// ending is what has made a pointer stale on one path through a function. The zero value says that it is still good.
type ending struct {
	at     ast.Node
	callee string // for a pointer from Edit
	field  string // for a pointer from Peek, the part of the element that has been written through Edit
}

// checkLifetimes reports a use of a pointer that the statement at cur takes, once that pointer has gone stale.
func (w walker) checkLifetimes(cur inspector.Cursor) {
	var lefts, rights []ast.Expr
	switch n := cur.Node().(type) {
	case *ast.AssignStmt:
		lefts, rights = n.Lhs, n.Rhs
	case *ast.ValueSpec:
		for _, name := range n.Names {
			lefts = append(lefts, name)
		}
		rights = n.Values
	}
	for i, left := range lefts {
		v, ok := w.object(left).(*types.Var)
		if !ok || !isLocal(v) || len(rights) == 0 {
			continue
		}
		p, ok := w.elementPointer(v, rights[min(i, len(rights)-1)], i)
		if !ok {
			continue
		}
		use, end := p.firstStaleUse(cur)
		if use == nil {
			continue
		}
		line := w.pass.Fset.Position(end.at.Pos()).Line
		if p.edited {
			w.flag(ruleStale, use.Pos(), "%s is a pointer from Edit, which the call of %s on line %d has ended", v.Name(), end.callee, line)
		} else {
			w.flag(ruleStale, use.Pos(), "%s is a pointer from Peek, which may not show the write through Edit on line %d", v.Name(), line)
		}
	}
}

// elementPointer describes v, if it gets a pointer into a Paged from a value. nth counts among the variables that are assigned.
func (c *checker) elementPointer(v *types.Var, value ast.Expr, nth int) (_ elementPointer, ok bool) {
	p := elementPointer{checker: c, v: v}
	if call := c.pagedCall(value); call.method == saved.Peek {
		p.origin = call
		return p, true
	}
	if !is[*types.Tuple](c.info.TypeOf(value)) {
		nth = 0
	}
	_, p.edited = lentBy(c.borrower().nth(value, nth), saved.Edit)
	if p.edited {
		p.paged = c.editedPaged(value, nil)
	}
	return p, p.edited
}

// firstStaleUse follows every path from a statement until the variable is assigned again.
func (p elementPointer) firstStaleUse(statement inspector.Cursor) (use *ast.Ident, end ending) {
	type position struct {
		block *cfg.Block
		next  int
		end   ending
	}
	var queue []position
	for _, b := range p.flowAround(statement) {
		if i := slices.Index(b.Nodes, statement.Node()); i >= 0 {
			queue = append(queue, position{block: b, next: i + 1})
		}
	}
	seen := map[position]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if seen[at] {
			continue
		}
		seen[at] = true
		if at.next == len(at.block.Nodes) {
			for _, b := range at.block.Succs {
				queue = append(queue, position{block: b, end: at.end})
			}
			continue
		}
		n := at.block.Nodes[at.next]
		if use := p.staleUseIn(n, at.end); use != nil {
			return use, at.end
		}
		if p.isReplacedBy(n) {
			continue
		}
		at.next++
		queue = append(queue, at)
		for _, end := range p.endingsIn(n) {
			queue = append(queue, position{at.block, at.next, end})
		}
	}
	return nil, ending{}
}

// flowAround returns the control flow of the innermost function around cur.
func (c *checker) flowAround(cur inspector.Cursor) []*cfg.Block {
	mayReturn := func(call *ast.CallExpr) bool { return c.builtin(call) != "panic" }
	for around := range cur.Enclosing((*ast.FuncLit)(nil), (*ast.FuncDecl)(nil)) {
		if lit, ok := around.Node().(*ast.FuncLit); ok {
			return cfg.New(lit.Body, mayReturn).Blocks
		}
		return cfg.New(around.Node().(*ast.FuncDecl).Body, mayReturn).Blocks
	}
	return nil
}

// runsNow visits the parts of n that run when n does.
func runsNow(n ast.Node, visit func(ast.Node)) {
	ast.Inspect(n, func(part ast.Node) bool {
		later := is[*ast.FuncLit](part) || is[*ast.DeferStmt](part)
		if part != nil && !later {
			visit(part)
		}
		return !later
	})
}

// assignedIn returns the places that a statement assigns. The variables of a range loop stand alone in the control flow.
func (c *checker) assignedIn(n ast.Node) (places []ast.Expr) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return n.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{n.X}
	case *ast.ValueSpec:
		for _, name := range n.Names {
			places = append(places, name)
		}
	case *ast.Ident:
		if c.info.Defs[n] != nil {
			return []ast.Expr{n}
		}
	}
	return places
}

// isReplacedBy reports whether a statement assigns the variable, or a part of the index of a pointer from Peek.
func (p elementPointer) isReplacedBy(n ast.Node) bool {
	return slices.ContainsFunc(p.assignedIn(n), func(place ast.Expr) bool {
		return p.object(place) == p.v || !p.edited && mentions(p.origin.index, place)
	})
}

// staleUseIn returns a use of the variable that an ending has made wrong. A comparison with nil is never wrong.
func (p elementPointer) staleUseIn(n ast.Node, end ending) (use *ast.Ident) {
	if end.at == nil {
		return nil
	}
	harmless := slices.Clone(p.assignedIn(n))
	runsNow(n, func(part ast.Node) {
		switch part := part.(type) {
		case *ast.BinaryExpr:
			harmless = append(harmless, part.X, part.Y)
		case *ast.SelectorExpr:
			// Other parts of the element are the same in the old page and the new.
			if !p.edited && !placesOverlap(p.placeText(part), p.v.Name()+end.field) {
				harmless = append(harmless, rootOf(part))
			}
		case *ast.Ident:
			if use == nil && p.info.Uses[part] == p.v && !slices.Contains(harmless, ast.Expr(part)) {
				use = part
			}
		}
	})
	return use
}

// placesOverlap reports whether one of two places is the other or a part of it.
func placesOverlap(a, b string) bool { return isPartOf(a, b) || isPartOf(b, a) }

func isPartOf(place, whole string) bool {
	rest, ok := strings.CutPrefix(place, whole)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// rootOf returns what a chain of selectors and indexes begins with.
func rootOf(e ast.Expr) ast.Expr {
	switch x := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		return rootOf(x.X)
	case *ast.IndexExpr:
		return rootOf(x.X)
	}
	return ast.Unparen(e)
}

// endingsIn returns what in a statement makes the pointer stale.
func (p elementPointer) endingsIn(n ast.Node) (endings []ending) {
	if !p.edited {
		element := p.elementText(p.origin)
		for _, place := range p.assignedIn(n) {
			if text := p.placeText(place); isPartOf(text, element) {
				endings = append(endings, ending{at: place, field: text[len(element):]})
			}
		}
		return endings
	}
	runsNow(n, func(part ast.Node) {
		call, ok := part.(*ast.CallExpr)
		if !ok || p.callee(call) == nil {
			return
		}
		overwrites := p.paged != "" && slices.Contains(p.overwrittenBy(call, nil), p.paged)
		if overwrites || p.marks(p.callee(call)) {
			endings = append(endings, ending{at: call, callee: p.callee(call).Name()})
		}
	})
	return endings
}
