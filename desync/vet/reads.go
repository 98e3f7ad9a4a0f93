package vet

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// exposed is the fact about a package: the exported variables that its games read. A view usually imports the game, so
// its writes are seen later than the reads.
type exposed struct{ Reads []hazard }

func (*exposed) AFact() {}

func (e *exposed) String() string { return fmt.Sprintf("%d reads", len(e.Reads)) }

func qualified(v *types.Var) string { return v.Pkg().Path() + "." + v.Name() }

// isInert reports whether a value of t is an error or a logger, which a step passes on without looking inside.
func isInert(t types.Type) bool {
	return t == types.Universe.Lookup("error").Type() || isNamed(pointee(t), "log", "Logger") || isNamed(pointee(t), "log/slog", "Logger")
}

// selected returns the fields that are selected from the variable at cur, and the method, if any, that ends them.
func (c *checker) selected(cur inspector.Cursor) (fields []*types.Var, m *types.Func) {
	for ; ; cur = cur.Parent() {
		switch kind, _ := cur.ParentEdge(); kind {
		case edge.SelectorExpr_Sel, edge.IndexExpr_X, edge.StarExpr_X, edge.ParenExpr_X:
		case edge.SelectorExpr_X:
			switch obj := c.object(cur.Parent().Node().(ast.Expr)).(type) {
			case *types.Var:
				fields = append(fields, obj)
			case *types.Func:
				return fields, obj
			}
		default:
			return fields, nil
		}
	}
}

func (c *checker) fieldWrites(fields []*types.Var) (writes []write) {
	for _, field := range fields {
		writes = append(writes, c.writes.of[field]...)
	}
	return writes
}

// checkRead reports a package variable or a captured one that other code assigns.
func (w walker) checkRead(cur inspector.Cursor, v *types.Var) {
	if v.Pkg() == nil || v.IsField() || isInert(v.Type()) || !isGlobal(v) && contains(w.n.extent, v.Pos()) {
		return
	}
	pos, writes := cur.Node().Pos(), w.writes.of[v]
	fields, m := w.selected(cur)
	what, made := "package variable "+w.name(v), token.NoPos
	if !isGlobal(v) {
		what, made = "captured variable "+v.Name(), v.Pos()
		// What its own function assigns before making the closure is the first value.
		writes = slices.DeleteFunc(slices.Clone(writes), func(x write) bool { return x.pos() < pos && contains(function(x.at).Node(), made) })
	}
	known := w.bodies[m].Valid()
	if shared := len(writes) > 0 || !isGlobal(v) && is[*types.Pointer](core(v.Type())); shared {
		if known || len(fields) > 0 && fields[len(fields)-1].Pkg() == w.pass.Pkg {
			writes = slices.DeleteFunc(slices.Clone(writes), func(x write) bool { return !x.whole })
		}
		writes = append(w.fieldWrites(fields), writes...)
		if m != nil && !slices.ContainsFunc(w.sources[v], func(s source) bool { return contains(w.n.extent, s.expr().Pos()) }) {
			w.follow(m, bound, pos, everyTick)
		}
	}
	switch s := w.imported(v); {
	case len(writes) > 0:
		w.flagRead(pos, made, what, writes)
	case s != nil && s.Writer != "":
		w.flag(ruleRead, pos, "reads %s, which %s", what, s.Writer)
	case isGlobal(v) && v.Exported():
		w.n.findings = append(w.n.findings, finding{hazard: hazard{Rule: ruleExposed, What: qualified(v), Site: w.site(pos)}, pos: pos})
	}
}

// readReceiver reports the fields that a method reads from a receiver outside the state, and that other code assigns.
func (w walker) readReceiver(m *types.Func) {
	body, receiver := w.bodies[m], m.Signature().Recv()
	if !body.Valid() || receiver == nil {
		return
	}
	// The link shows which writes are the method's own.
	w.n.label, w.n.links = w.name(m), append(w.n.links, link{to: w.node(key{obj: m, aspect: running})})
	for cur := range body.Preorder((*ast.Ident)(nil)) {
		if w.info.Uses[cur.Node().(*ast.Ident)] != receiver {
			continue
		}
		fields, next := w.selected(cur)
		if next != nil {
			w.follow(next, bound, cur.Node().Pos(), everyTick)
		}
		if !is[*types.Pointer](core(receiver.Type())) && len(fields) > 0 && !holdsReference(fields[0].Type()) {
			continue // it was copied when the method was bound
		}
		if writes := w.fieldWrites(fields); len(writes) > 0 && !isInert(writes[0].v.Type()) {
			w.flagRead(cur.Node().Pos(), token.NoPos, "field "+writes[0].v.Name()+" of a receiver outside the state", writes)
		}
	}
}

func (w walker) flagRead(pos, made token.Pos, what string, writes []write) {
	f := finding{hazard: hazard{Rule: ruleRead, What: "reads " + what + ", which " + w.assigner(writes[0]), Site: w.site(pos)}, pos: pos}
	// If the simulation writes it too, that write is the finding.
	for _, x := range writes {
		f.unless = append(f.unless, x.pos())
	}
	if made.IsValid() {
		f.unless = append(f.unless, made)
	}
	w.add(f)
}

func (c *checker) assigner(w write) string {
	who := "a function"
	for decl := range w.at.Enclosing((*ast.FuncDecl)(nil)) {
		who = c.name(c.info.Defs[decl.Node().(*ast.FuncDecl).Name])
	}
	return who + " assigns at " + c.site(w.pos())
}

// checkExposed reports this package's writes to variables that a game reads in another.
func (c *checker) checkExposed() {
	visits := reach(c.roots...)
	var reads []hazard
	for _, f := range c.collect(visits) {
		if f.Rule == ruleExposed && !slices.ContainsFunc(reads, func(h hazard) bool { return h.What == f.What }) {
			reads = append(reads, f.hazard)
		}
	}
	for _, pkg := range c.pass.Pkg.Imports() {
		var e exposed
		c.pass.ImportPackageFact(pkg, &e)
		for _, read := range e.Reads {
			if !slices.ContainsFunc(reads, func(h hazard) bool { return h.What == read.What }) {
				reads = append(reads, read)
			}
		}
	}
	if len(reads) == 0 {
		return
	}
	c.pass.ExportPackageFact(&exposed{reads})
	w := c.root("")
	for _, x := range c.writes.all {
		if i := slices.IndexFunc(reads, func(h hazard) bool { return isGlobal(x.v) && h.What == qualified(x.v) }); i >= 0 {
			what := fmt.Sprintf("assigns package variable %s, which the simulation reads at %s", c.name(x.v), reads[i].Site)
			w.add(finding{hazard: hazard{ruleRead, what, c.site(x.pos()), reads[i].Chain}, pos: x.pos(), unless: []token.Pos{x.pos()}})
		}
	}
}
