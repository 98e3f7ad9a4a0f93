package vet

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
)

// maxHazards bounds a fact, for each rule: a large dependency can reach thousands of floats.
const maxHazards = 32

// summary is the fact about a function, variable, field or constant. It needs no other fact to be understood, since
// a driver need not supply those of indirect imports.
type summary struct {
	Hazards  [aspects][]hazard
	Memory   memory
	Roots    []int  // the parameters that become part of a game
	Products []int  // the type parameters whose values it multiplies or divides by each other
	Writer   string // who assigns the variable, and where
}

func (*summary) AFact() {}

func (s *summary) String() string {
	return fmt.Sprintf("%d hazards", len(slices.Concat(s.Hazards[:]...)))
}

func (c *checker) imported(obj types.Object) *summary {
	var s summary
	if obj.Pkg() == nil || obj.Pkg() == c.pass.Pkg || !c.pass.ImportObjectFact(obj, &s) {
		return nil
	}
	return &s
}

// summarize works out what each function does with references and with its type parameters. It repeats until nothing
// changes, since functions may call each other in a circle.
func (c *checker) summarize() {
	for fn := range c.bodies {
		c.effects[fn] = &memory{}
	}
	for changed := true; changed; {
		changed = false
		for cur := range c.top.Preorder((*ast.FuncDecl)(nil)) {
			if fn, ok := c.info.Defs[cur.Node().(*ast.FuncDecl).Name].(*types.Func); ok && c.effects[fn] != nil {
				changed = c.updateMemory(fn) || changed
				changed = c.updateProducts(fn) || changed
			}
		}
	}
}

func (c *checker) export(reached []visit) {
	roots := map[types.Object][]int{}
	for _, v := range reached {
		if variable, ok := v.to.obj.(*types.Var); ok {
			if p, ok := c.params[variable]; ok {
				roots[p.fn] = append(roots[p.fn], p.index)
			}
		}
	}
	for _, obj := range c.declared() {
		if !obj.Exported() && isGlobal(obj) {
			continue
		}
		s := &summary{Roots: roots[obj]}
		if fn, ok := obj.(*types.Func); ok && c.effects[fn] != nil {
			s.Memory, s.Products = *c.effects[fn], c.products(fn)
		}
		if v, ok := obj.(*types.Var); ok && isGlobal(v) && len(c.writes.of[v]) > 0 {
			s.Writer = c.assigner(c.writes.of[v][0])
		}
		for a := range aspects {
			if n := c.nodes[key{obj: obj, aspect: a}]; n != nil {
				for _, f := range c.collect(reach(n)) {
					s.Hazards[a] = append(s.Hazards[a], f.hazard)
				}
				s.Hazards[a] = firstOfEachRule(s.Hazards[a], maxHazards)
			}
		}
		if len(slices.Concat(s.Hazards[:]...))+len(s.Products)+len(s.Writer)+len(s.Roots)+len(s.Memory.Writes)+len(s.Memory.Returns)+len(s.Memory.Global) > 0 {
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
