package vet

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
)

// maxHazards bounds a fact, for each rule: a large dependency can reach thousands of floats.
const maxHazards = 32

// summary is the analysis fact about a function, variable, field or constant. It is self-contained, because a driver
// need not supply the facts of indirect imports.
type summary struct {
	Hazards  [aspects][]hazard
	Memory   memory
	Loans    loans
	Roots    [scopes][]int // the parameters that become part of a game, in each scope
	Unread   []int         // the pointer parameters through which it reads nothing
	Products []int         // the type parameters whose values it multiplies or divides by each other
	Marks    bool          // it may call Frame.Mark
	Writer   string        // who assigns the variable, and where
}

func (*summary) AFact() {}

func (s *summary) isEmpty() bool {
	noHazards := len(slices.Concat(s.Hazards[:]...)) == 0
	noEffects := len(s.Memory.Writes) == 0 && len(s.Memory.Returns) == 0 && s.Memory.Global == "" && s.Loans.size() == 0
	noParameters := len(s.Roots[wholeGame]) == 0 && len(s.Unread) == 0 && len(s.Products) == 0
	return noHazards && noEffects && noParameters && !s.Marks && s.Writer == ""
}

// scopeOf returns the narrowest scope in which a game runs a parameter, and whether there is any.
func (s *summary) scopeOf(param int) (narrowest scope, isRoot bool) {
	for candidate := range scopes {
		if slices.Contains(s.Roots[candidate], param) {
			narrowest, isRoot = candidate, true
		}
	}
	return narrowest, isRoot
}

func (s *summary) String() string {
	return fmt.Sprintf("%d hazards", len(slices.Concat(s.Hazards[:]...)))
}

func (c *checker) imported(obj types.Object) *summary {
	var s summary
	if obj.Pkg() == nil || obj.Pkg() == c.pass.Pkg {
		return nil
	}
	if !c.pass.ImportObjectFact(obj, &s) {
		return nil
	}
	return &s
}

// summarize works out what each function does with references and with its type parameters. It repeats until nothing
// changes, because functions may be mutually recursive.
func (c *checker) summarize() {
	for fn := range c.bodies {
		c.effects[fn] = &memory{}
		c.loans[fn] = &loans{}
	}
	for changed := true; changed; {
		changed = false
		clear(c.aliases)
		for cur := range c.top.Preorder((*ast.FuncDecl)(nil)) {
			if fn, ok := c.info.Defs[cur.Node().(*ast.FuncDecl).Name].(*types.Func); ok && c.effects[fn] != nil {
				changed = c.updateMemory(fn) || changed
				changed = c.updateLoans(fn) || changed
				changed = c.updateProducts(fn) || changed
				changed = c.updateMarks(fn) || changed
			}
		}
	}
}

// parametersReached returns, for each function, the parameters whose functions some roots run.
func (c *checker) parametersReached(from []*node) map[types.Object][]int {
	roots := map[types.Object][]int{}
	for _, v := range c.reach(from...) {
		if variable, ok := v.to.obj.(*types.Var); ok {
			if p, ok := c.params[variable]; ok {
				roots[p.fn] = append(roots[p.fn], p.index)
			}
		}
	}
	return roots
}

func (c *checker) export() {
	var roots [scopes]map[types.Object][]int
	for in := range scopes {
		roots[in] = c.parametersReached(c.rootsIn(in))
	}
	for _, obj := range c.declared() {
		if !obj.Exported() && isGlobal(obj) {
			continue
		}
		s := new(summary)
		for in := range scopes {
			s.Roots[in] = roots[in][obj]
		}
		if fn, ok := obj.(*types.Func); ok && c.effects[fn] != nil {
			s.Memory = *c.effects[fn]
			s.Loans = *c.loans[fn]
			s.Products = c.products(fn)
			s.Marks = c.marking[fn]
			s.Unread = c.unreadParameters(fn)
		}
		if v, ok := obj.(*types.Var); ok && isGlobal(v) && len(c.writes.of[v]) > 0 {
			s.Writer = c.assigner(c.writes.of[v][0])
		}
		for a := range aspects {
			if n := c.nodes[key{obj: obj, aspect: a}]; n != nil {
				for _, f := range c.collect(maxHazards, n) {
					s.Hazards[a] = append(s.Hazards[a], f.hazard)
				}
			}
		}
		if !s.isEmpty() {
			c.pass.ExportObjectFact(obj, s)
		}
	}
}

func firstOfEachRule(hazards []hazard, most int) []hazard {
	count := map[rule]int{}
	return slices.DeleteFunc(slices.Clone(hazards), func(h hazard) bool {
		count[h.Rule]++
		return count[h.Rule] > most
	})
}
