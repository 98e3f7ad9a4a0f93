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

// walker fills in one node.
type walker struct {
	*checker
	n *node
}

// add keeps one finding for each rule on a line, so that one ignore comment can silence a whole expression.
func (w walker) add(f finding) {
	duplicates := func(g finding) bool {
		if g.Rule != f.Rule || g.Site != f.Site {
			return false
		}
		if f.Rule == ruleExposed && g.What != f.What {
			return false
		}
		return !f.foreign || w.site(g.pos) == w.site(f.pos)
	}
	if !slices.ContainsFunc(w.n.findings, duplicates) {
		w.n.findings = append(w.n.findings, f)
	}
}

func (w walker) flag(r rule, pos token.Pos, format string, args ...any) {
	w.add(finding{hazard: hazard{Rule: r, What: fmt.Sprintf(format, args...), Site: w.site(pos)}, pos: pos})
}

// flagKept reports a write to memory that was allocated at made, and may outlive the tick.
func (w walker) flagKept(pos, made token.Pos, what string) {
	w.add(finding{hazard: hazard{Rule: ruleWrite, What: what, Site: w.site(pos)}, pos: pos, unless: []token.Pos{made}})
}

// follow makes the node depend on obj, which is mentioned at pos.
func (w walker) follow(obj types.Object, a aspect, pos token.Pos, when timing) {
	if obj.Pkg() == nil {
		return
	}
	// A game is checked where it is declared. Emitted events go to the view, and never come back to the state.
	// The pools and addresses that Copy and a Paged use never show in their results.
	isExempt := declaredIn(obj, kernelPath) && (obj.Name() == "Emit" || obj.Name() == "Copy" || isPagedMethod(obj))
	if isRootField(obj) || isGame(obj.Type()) || isExempt {
		return
	}
	if obj.Pkg() == w.pass.Pkg || a == holding && len(w.sources[obj]) > 0 {
		target := w.node(key{obj: obj, aspect: a})
		w.n.links = append(w.n.links, link{target, when})
	}
	if r, what := standardHazard(obj); r != "" && a == running {
		w.flag(r, pos, "%s %s", w.name(obj), what)
	}
	s := w.imported(obj)
	if s == nil {
		return
	}
	hazards := s.Hazards[a]
	if m := w.pass.Module; m != nil && m.Path != "" && !within(obj.Pkg().Path(), m.Path) {
		hazards = firstOfEachRule(hazards, 1) // the user cannot fix another module, so one example is enough
	}
	for _, h := range hazards {
		if !when.allows(h.Rule) {
			w.add(finding{hazard: h, pos: pos, foreign: true})
		}
	}
}

// run walks code that the simulation executes. A function that it mentions counts as called.
func (w walker) run(code inspector.Cursor) {
	initializer := w.n.lit == nil && !is[*types.Func](w.n.obj)
	code.Inspect(nil, func(cur inspector.Cursor) bool {
		if initializer && isFunctionValue(w.info, cur) {
			return false // the function is only stored here; the holding aspect covers it
		}
		if w.isOnceArgument(cur) {
			shared := walker{w.checker, &node{}}
			w.n.links = append(w.n.links, link{shared.n, once})
			w.order = append(w.order, shared.n)
			shared.hold(cur)
			return false
		}
		if id, ok := cur.Node().(*ast.Ident); ok {
			w.mention(cur, id)
		}
		if is[ast.Expr](cur.Node()) && !initializer {
			w.methodsGiven(cur)
		}
		w.check(cur)
		return true
	})
}

func isFunctionValue(info *types.Info, cur inspector.Cursor) bool {
	e, ok := cur.Node().(ast.Expr)
	if !ok || !is[*types.Signature](core(info.Types[e].Type)) {
		return false
	}
	kind, _ := outward(cur).ParentEdge()
	return kind != edge.CallExpr_Fun && kind != edge.IndexExpr_X && kind != edge.IndexListExpr_X
}

// isOnceArgument reports whether cur is a function that a sync.Once runs and that captures nothing. A captured variable
// would let the first match of the process decide what all later matches see.
func (w walker) isOnceArgument(cur inspector.Cursor) bool {
	if w.calledWith(cur) != "sync.Once.Do" {
		return false
	}
	for id := range cur.Preorder((*ast.Ident)(nil)) {
		v, ok := w.info.Uses[id.Node().(*ast.Ident)].(*types.Var)
		captured := ok && isLocal(v) && !contains(cur.Node(), v.Pos())
		if captured && v.Kind() != types.RecvVar {
			return false
		}
	}
	return true
}

// calledWith returns the full name of the function to which cur is an argument, or "".
func (c *checker) calledWith(cur inspector.Cursor) string {
	if kind, _ := cur.ParentEdge(); kind != edge.CallExpr_Args {
		return ""
	}
	return fullName(c.callee(cur.Parent().Node().(*ast.CallExpr)))
}

func (w walker) mention(cur inspector.Cursor, id *ast.Ident) {
	switch obj := origin(w.info.Uses[id]).(type) {
	case *types.Func:
		w.follow(obj, running, id.Pos(), everyTick)
	case *types.Const:
		if isGlobal(obj) || !contains(w.n.extent, obj.Pos()) {
			w.follow(obj, running, id.Pos(), startup)
		}
	case *types.Var:
		if isGlobal(obj) {
			w.follow(obj, running, id.Pos(), startup)
			if obj.Pkg() != w.pass.Pkg {
				w.follow(obj, filled, id.Pos(), startup)
			}
			fields, _ := w.selected(cur)
			w.followSettings(obj, fields)
		}
		w.checkRead(cur, obj)
		kind, _ := cur.ParentEdge()
		local := obj.Pkg() == w.pass.Pkg && !obj.IsField() && contains(w.n.extent, obj.Pos())
		onlySet := obj.IsField() && kind == edge.KeyValueExpr_Key
		wholeValueUsed := !local && !onlySet && !w.narrowed(cur)
		if wholeValueUsed && holdsCode(obj.Type()) {
			w.follow(obj, holding, id.Pos(), everyTick)
		}
	}
	w.typeArguments(id)
}

// narrowed reports whether only one field of the variable at cur is used, so that following the field is enough.
func (w walker) narrowed(cur inspector.Cursor) bool {
	if kind, _ := cur.ParentEdge(); kind == edge.SelectorExpr_Sel {
		cur = cur.Parent()
	}
	for {
		if kind, _ := cur.ParentEdge(); kind != edge.IndexExpr_X {
			break
		}
		cur = cur.Parent()
	}
	sel, ok := cur.Parent().Node().(*ast.SelectorExpr)
	if !ok {
		return false
	}
	field, ok := w.object(sel).(*types.Var)
	return ok && (field.Pkg() == w.pass.Pkg || !holdsCode(field.Type()))
}

// typeArguments follows the methods that a generic function or type may call on its type arguments.
func (w walker) typeArguments(id *ast.Ident) {
	instance, ok := w.info.Instances[id]
	if !ok {
		return
	}
	w.checkInstance(id, instance)
	generic, ok := origin(w.info.Uses[id]).Type().(interface{ TypeParams() *types.TypeParamList })
	if !ok {
		return
	}
	for i := range generic.TypeParams().Len() {
		for _, m := range methodsFor(instance.TypeArgs.At(i), generic.TypeParams().At(i).Constraint()) {
			w.follow(m, running, id.Pos(), everyTick)
		}
	}
}

func methodsFor(t, want types.Type) (methods []*types.Func) {
	if iface, ok := want.Underlying().(*types.Interface); ok {
		for m := range iface.Methods() {
			if fn := method(t, m.Pkg(), m.Name()); fn != nil {
				methods = append(methods, fn)
			}
		}
	}
	return methods
}

// hooks are the methods that fmt and encoding/json look for in an empty interface.
var hooks = map[string][]string{
	"fmt":           {"String", "Format"},
	"encoding/json": {"MarshalJSON", "UnmarshalJSON", "MarshalText", "UnmarshalText"},
}

// methodsGiven follows the methods of a value that is put in an interface at cur, and returns them. Following these,
// rather than every type that fits the interface, leaves out the view's own implementations.
func (w walker) methodsGiven(cur inspector.Cursor) []*types.Func {
	e := cur.Node().(ast.Expr)
	t, want := w.info.Types[e].Type, w.wanted(cur)
	concrete := t != nil && !types.IsInterface(t)
	wantsInterface := want != nil && types.IsInterface(want)
	if !concrete || !wantsInterface {
		return nil
	}
	methods := methodsFor(t, want)
	if call, ok := cur.Parent().Node().(*ast.CallExpr); ok && w.callee(call) != nil && w.callee(call).Pkg() != nil {
		for _, name := range hooks[w.callee(call).Pkg().Path()] {
			if fn := method(t, nil, name); fn != nil {
				methods = append(methods, fn)
			}
		}
	}
	for _, m := range methods {
		w.follow(m, running, e.Pos(), everyTick)
	}
	return methods
}
