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
	if t == types.Universe.Lookup("error").Type() {
		return true
	}
	return isNamed(pointee(t), "log", "Logger") || isNamed(pointee(t), "log/slog", "Logger")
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
	if v.Pkg() == nil || v.IsField() || isInert(v.Type()) {
		return
	}
	captured := !isGlobal(v)
	if captured && contains(w.n.extent, v.Pos()) {
		return // an ordinary local variable
	}
	pos := cur.Node().Pos()
	writes := w.writes.of[v]
	fields, m := w.selected(cur)
	what := "package variable " + w.name(v)
	made := token.NoPos
	if captured {
		what = "captured variable " + v.Name()
		made = v.Pos()
		// Assignments in the declaring function, before the closure is made, only give the variable its first value.
		initializes := func(x write) bool { return x.pos() < pos && contains(function(x.at).Node(), made) }
		writes = slices.DeleteFunc(slices.Clone(writes), initializes)
	}
	capturedPointer := captured && is[*types.Pointer](core(v.Type()))
	if len(writes) > 0 || capturedPointer {
		ownMethod := w.bodies[m].Valid()
		ownField := len(fields) > 0 && fields[len(fields)-1].Pkg() == w.pass.Pkg
		if ownMethod || ownField {
			writes = slices.DeleteFunc(slices.Clone(writes), func(x write) bool { return !x.whole })
		}
		writes = append(w.fieldWrites(fields), writes...)
		assignedHere := slices.ContainsFunc(w.sources[v], func(s source) bool { return contains(w.n.extent, s.expr().Pos()) })
		if m != nil && !assignedHere {
			w.follow(m, bound, pos, everyTick)
		}
	}
	switch s := w.imported(v); {
	case len(writes) > 0:
		w.flagRead(pos, made, what, writes)
	case s != nil && s.Writer != "":
		w.flag(ruleRead, pos, "reads %s, which %s", what, s.Writer)
	case isGlobal(v) && v.Exported():
		read := hazard{Rule: ruleExposed, What: qualified(v), Site: w.site(pos)}
		w.n.findings = append(w.n.findings, finding{hazard: read, pos: pos})
	}
}

// readReceiver reports the fields that a method reads from a receiver outside the state, and that other code assigns.
func (w walker) readReceiver(m *types.Func) {
	body := w.bodies[m]
	receiver := m.Signature().Recv()
	if !body.Valid() || receiver == nil {
		return
	}
	w.n.label = w.name(m)
	// Linking to the method's body lets collect tell the method's own writes from those of other code.
	ownCode := w.node(key{obj: m, aspect: running})
	w.n.links = append(w.n.links, link{to: ownCode})
	for cur := range body.Preorder((*ast.Ident)(nil)) {
		if w.info.Uses[cur.Node().(*ast.Ident)] != receiver {
			continue
		}
		fields, next := w.selected(cur)
		if next != nil {
			w.follow(next, bound, cur.Node().Pos(), everyTick)
		}
		byValue := !is[*types.Pointer](core(receiver.Type()))
		if byValue && len(fields) > 0 && !holdsReference(fields[0].Type()) {
			continue // the field was copied when the method was bound
		}
		if writes := w.fieldWrites(fields); len(writes) > 0 && !isInert(writes[0].v.Type()) {
			w.flagRead(cur.Node().Pos(), token.NoPos, "field "+writes[0].v.Name()+" of a receiver outside the state", writes)
		}
	}
}

func (w walker) flagRead(pos, made token.Pos, what string, writes []write) {
	read := hazard{Rule: ruleRead, What: "reads " + what + ", which " + w.assigner(writes[0]), Site: w.site(pos)}
	f := finding{hazard: read, pos: pos}
	// If the simulation also writes the variable, that write is reported instead of this read.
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
		who = c.declName(decl)
	}
	return who + " assigns at " + c.site(w.pos())
}

// checkExposed reports this package's writes to variables that a game reads in another.
func (c *checker) checkExposed() {
	var reads []hazard
	addRead := func(read hazard) {
		if !slices.ContainsFunc(reads, func(h hazard) bool { return h.What == read.What }) {
			reads = append(reads, read)
		}
	}
	for _, f := range c.collect(allFindings, c.roots...) {
		if f.Rule == ruleExposed {
			addRead(f.hazard)
		}
	}
	for _, pkg := range c.pass.Pkg.Imports() {
		var e exposed
		c.pass.ImportPackageFact(pkg, &e)
		for _, read := range e.Reads {
			addRead(read)
		}
	}
	if len(reads) == 0 {
		return
	}
	c.pass.ExportPackageFact(&exposed{reads})
	w := c.root("", wholeGame)
	for _, x := range c.writes.all {
		i := slices.IndexFunc(reads, func(h hazard) bool { return isGlobal(x.v) && h.What == qualified(x.v) })
		if i < 0 {
			continue
		}
		what := fmt.Sprintf("assigns package variable %s, which the simulation reads at %s", c.name(x.v), reads[i].Site)
		assignment := hazard{Rule: ruleRead, What: what, Site: c.site(x.pos()), Chain: reads[i].Chain}
		w.add(finding{hazard: assignment, pos: x.pos(), readAt: reads[i].Site, unless: []token.Pos{x.pos()}})
	}
}
