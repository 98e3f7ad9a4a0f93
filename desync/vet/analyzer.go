package vet

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/inspector"
)

const (
	kernelPath = "github.com/isotick/isotick/kernel"
	fixedPath  = "github.com/isotick/isotick/fixed"
)

// Analyzer reports what a game's Init, Step and Sanitize must not do. A diagnostic's Category is its rule.
var Analyzer = &analysis.Analyzer{
	Name:      "isotick",
	Doc:       "report code that can make a game desync\n\nIt follows calls from the Init, Step and Sanitize of each kernel.Game.",
	Requires:  []*analysis.Analyzer{inspect.Analyzer},
	FactTypes: []analysis.Fact{new(summary), new(exposed)},
	Run:       run,
}

type rule string

const (
	ruleMap         rule = "map-order"
	ruleClock       rule = "clock"
	ruleRandom      rule = "random"
	ruleOutside     rule = "environment"
	ruleLayout      rule = "layout"
	ruleZone        rule = "time-zone"
	ruleConcurrency rule = "concurrency"
	ruleWrite       rule = "outside-state"
	ruleRead        rule = "outside-read"
	ruleAddress     rule = "address"
	ruleFloat       rule = "float"
	ruleSort        rule = "unstable-sort"
	ruleProduct     rule = "fixed-operator"
	ruleInteger     rule = "fixed-integer"
	ruleWidth       rule = "fixed-conversion"
	ruleComment     rule = "ignore"
	// ruleExposed is never reported. It carries the read of an exported variable to the packages that may assign it.
	ruleExposed rule = "exposed"
)

var remedies = map[rule]string{
	ruleMap:         "range over slices.Sorted(maps.Keys(m)), or use a slice or kernel.Table",
	ruleClock:       "count ticks with Frame.Tick",
	ruleRandom:      "draw from a kernel.Rand in the state, seeded with Match.Seed",
	ruleOutside:     "embed the data, or pass it in Match.Options or an input",
	ruleLayout:      "name the size and the byte order, as math.MaxInt32 and binary.LittleEndian do",
	ruleZone:        "call UTC first",
	ruleConcurrency: "do the work in order, on one goroutine",
	ruleWrite:       "move it into the state, where it is saved and rolled back",
	ruleRead:        "pass it in Match.Options or an input, or use it only in the view",
	ruleAddress:     "use an ID or an index",
	ruleFloat:       "use fixed.Q32",
	ruleSort:        "compare a unique ID last, or use a stable sort if the order before it is the same on every peer",
	ruleProduct:     "use the Mul or Div method",
	ruleInteger:     "multiply by fixed.One, or by fixed.Epsilon if raw units are meant",
	ruleWidth:       "use the Q32 or Q16 method",
}

// checker analyzes one package.
type checker struct {
	pass       *analysis.Pass
	info       *types.Info
	top        inspector.Cursor
	bodies     map[*types.Func]inspector.Cursor
	sources    map[types.Object][]source
	params     map[*types.Var]param
	effects    map[*types.Func]*memory
	multiplied map[*types.Func][]int // see products
	writes     writeIndex
	nodes      map[key]*node
	order      []*node
	roots      []*node
}

func run(pass *analysis.Pass) (any, error) {
	if isStandard(pass) {
		return nil, nil // stdlib.go describes it: its insides use clocks, pools and floats in ways that never show
	}
	c := &checker{
		pass: pass, info: pass.TypesInfo, top: pass.ResultOf[inspect.Analyzer].(*inspector.Inspector).Root(),
		bodies: map[*types.Func]inspector.Cursor{}, sources: map[types.Object][]source{},
		params: map[*types.Var]param{}, effects: map[*types.Func]*memory{}, multiplied: map[*types.Func][]int{},
		nodes: map[key]*node{},
	}
	c.index()
	c.summarize()
	// Package fixed works on raw units, and its floats are guesses that never decide a bit.
	if !within(pass.Pkg.Path(), fixedPath) {
		c.indexWrites()
		c.findRoots()
		c.build()
		c.checkExposed()
		c.silence()
	}
	c.export(c.report())
	return nil, nil
}

func isStandard(pass *analysis.Pass) bool {
	if m := pass.Module; m != nil && m.Path != "" {
		return m.Path == "std" || m.Path == "cmd"
	}
	first, _, _ := strings.Cut(pass.Pkg.Path(), "/")
	return !strings.Contains(first, ".") && first != "command-line-arguments"
}

func within(path, parent string) bool { return path == parent || strings.HasPrefix(path, parent+"/") }

// report emits what the roots reach, and returns the nodes on the way.
func (c *checker) report() []visit {
	visits := reach(c.roots...)
	found := slices.DeleteFunc(c.collect(visits), func(f finding) bool { return f.Rule == ruleExposed })
	slices.SortStableFunc(found, func(a, b finding) int { return cmp.Compare(a.pos, b.pos) })
	for _, f := range found {
		what := f.What
		if f.foreign {
			what += " at " + f.Site
		}
		c.pass.Report(analysis.Diagnostic{
			Pos: f.pos, Category: string(f.Rule),
			Message: fmt.Sprintf("%s (%s); %s", what, strings.Join(f.Chain, " -> "), remedies[f.Rule]),
		})
	}
	return visits
}

// site names a line for another package. Facts are cached, so it holds no path of this machine.
func (c *checker) site(pos token.Pos) string {
	p := c.pass.Fset.Position(pos)
	return fmt.Sprintf("%s/%s:%d", c.pass.Pkg.Path(), filepath.Base(p.Filename), p.Line)
}

func (c *checker) name(obj types.Object) string {
	return obj.Pkg().Name() + "." + memberName(obj)
}
