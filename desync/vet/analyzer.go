package vet

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/inspector"

	result "github.com/isotick/isotick/internal/source/finding"
)

const (
	kernelPath = "github.com/isotick/isotick/kernel"
	fixedPath  = "github.com/isotick/isotick/fixed"
)

// Analyzer reports what a game's Init, Step, Decide and Sanitize must not do. A diagnostic's Category is its rule.
var Analyzer = &analysis.Analyzer{
	Name:       "isotick",
	Doc:        "report code that can make a game desync\n\nIt follows calls from the Init, Step, Decide and Sanitize of each kernel.Game.",
	Requires:   []*analysis.Analyzer{inspect.Analyzer},
	FactTypes:  []analysis.Fact{new(summary), new(exposed)},
	ResultType: reflect.TypeFor[[]result.Finding](),
	Run:        run,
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
	ruleConst       rule = "const-write"
	rulePeek        rule = "peek-write"
	ruleKept        rule = "kept-edit"
	ruleStale       rule = "stale-pointer"
	ruleAddress     rule = "address"
	ruleFloat       rule = "float"
	ruleSort        rule = "unstable-sort"
	ruleProduct     rule = "fixed-operator"
	ruleInteger     rule = "fixed-integer"
	ruleWidth       rule = "fixed-conversion"
	ruleSecret      rule = "secret-read"
	ruleComment     rule = "ignore"
	// ruleExposed is never reported. Its findings tell importing packages which exported variables the simulation reads.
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
	ruleConst:       "copy the data before changing it, or keep what changes in a field without the const tag",
	rulePeek:        "write through Edit",
	ruleKept:        "keep the index, and call Edit when it is time to write",
	ruleStale:       "take the pointer again after that line",
	ruleAddress:     "use an ID or an index",
	ruleFloat:       "use fixed.Q32",
	ruleSort:        "compare a unique ID last, or use a stable sort if the order before it is the same on every peer",
	ruleProduct:     "use the Mul or Div method",
	ruleInteger:     "multiply by fixed.One, or by fixed.Epsilon if raw units are meant",
	ruleWidth:       "use the Q32 or Q16 method",
	ruleSecret:      "move this code to Game.Decide",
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
	loans      map[*types.Func]*loans
	methods    map[string][]*types.Func // those with a body, by name
	aliases    map[*types.Var][]lender  // see always
	refers     map[types.Type]bool      // see canRefer
	unread     map[*types.Var]bool      // see onlyWritesThrough
	marking    map[*types.Func]bool     // see marks
	writes     writeIndex
	nodes      map[key]*node
	order      []*node
	roots      []*node
	search     search
}

func run(pass *analysis.Pass) (any, error) {
	if isStandard(pass) {
		// The standard library uses clocks, pools and floats in ways that do not affect its results, so its source is
		// not analyzed. The lists in stdlib.go describe it instead.
		return []result.Finding(nil), nil
	}
	c := &checker{
		pass:       pass,
		info:       pass.TypesInfo,
		top:        pass.ResultOf[inspect.Analyzer].(*inspector.Inspector).Root(),
		bodies:     map[*types.Func]inspector.Cursor{},
		sources:    map[types.Object][]source{},
		params:     map[*types.Var]param{},
		effects:    map[*types.Func]*memory{},
		multiplied: map[*types.Func][]int{},
		loans:      map[*types.Func]*loans{},
		methods:    map[string][]*types.Func{},
		aliases:    map[*types.Var][]lender{},
		refers:     map[types.Type]bool{},
		unread:     map[*types.Var]bool{},
		marking:    map[*types.Func]bool{},
		nodes:      map[key]*node{},
		search:     search{enclosing: map[token.Pos][]*node{}},
	}
	c.index()
	c.summarize()
	// Package fixed is exempt: it works on raw units, and uses floats only for estimates that it then corrects exactly.
	if !within(pass.Pkg.Path(), fixedPath) {
		c.indexWrites()
		c.findRoots()
		c.build()
		c.checkExposed()
		c.silence()
	}
	c.export()
	return c.report(), nil
}

func isStandard(pass *analysis.Pass) bool {
	if m := pass.Module; m != nil && m.Path != "" {
		return m.Path == "std" || m.Path == "cmd"
	}
	first, _, _ := strings.Cut(pass.Pkg.Path(), "/")
	return !strings.Contains(first, ".") && first != "command-line-arguments"
}

func within(path, parent string) bool { return path == parent || strings.HasPrefix(path, parent+"/") }

// reachedFindings returns the findings that the roots in the scope of their rule reach.
func (c *checker) reachedFindings() (found []finding) {
	for s := range scopes {
		for _, f := range c.collect(allFindings, c.rootsIn(s)...) {
			if f.Rule != ruleExposed && f.Rule.scope() == s {
				found = append(found, f)
			}
		}
	}
	return found
}

// report emits the findings that the roots reach.
func (c *checker) report() (results []result.Finding) {
	found := c.reachedFindings()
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
		// The results are suspects for a desync, which a read of a secret cannot cause.
		if f.Rule != ruleSecret {
			results = append(results, f.result())
		}
	}
	return results
}

// site formats a position as import path, file and line. Facts are cached, so they must not hold absolute paths.
func (c *checker) site(pos token.Pos) string {
	p := c.pass.Fset.Position(pos)
	return fmt.Sprintf("%s/%s:%d", c.pass.Pkg.Path(), filepath.Base(p.Filename), p.Line)
}

func (c *checker) name(obj types.Object) string {
	return obj.Pkg().Name() + "." + memberName(obj)
}

func (f finding) result() result.Finding {
	r := result.Finding{Rule: string(f.Rule), Message: f.What + "; " + remedies[f.Rule], Pos: f.pos, Site: f.Site}
	if f.readAt != "" {
		r.Site = f.readAt
		r.Message = f.Site + " " + r.Message
	}
	return r
}
