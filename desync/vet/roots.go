package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/isotick/isotick/internal/source/saved"
)

// scope is a part of a game's code. Each scope lies within the one before it.
type scope int

const (
	wholeGame  scope = iota // also Init and the methods that load a state, which may fill in const data
	ticks                   // Step, Decide and Sanitize
	prediction              // Step, which a replica's client runs without the secrets
	scopes
)

// scope returns the code that the rule applies to.
func (r rule) scope() scope {
	switch r {
	case ruleConst:
		return ticks
	case ruleSecret:
		return prediction
	default:
		return wholeGame
	}
}

var (
	rootFields = []string{"Step", "Decide", "Init", "Sanitize"}
	rootScopes = map[string]scope{"Step": prediction, "Decide": ticks, "Init": wholeGame, "Sanitize": ticks}
)

func (c *checker) root(label string, narrowest scope) walker {
	n := &node{label: label, scope: narrowest}
	c.roots = append(c.roots, n)
	c.order = append(c.order, n)
	return walker{c, n}
}

func (c *checker) rootsIn(s scope) []*node {
	return slices.DeleteFunc(slices.Clone(c.roots), func(n *node) bool { return n.scope < s })
}

func isGame(t types.Type) bool { return isNamed(pointee(t), kernelPath, "Game") }

func isRootField(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	return ok && v.IsField() && v.Pkg().Path() == kernelPath && slices.Contains(rootFields, v.Name())
}

// watchers are the library's packages that wrap a game's rules only to watch them. Such a wrapper holds a whole session, so
// following it would make a part of the game out of a transport, a clock and the rules of replication.
var watchers = []string{
	"github.com/isotick/isotick/replica",
	"github.com/isotick/isotick/internal/proptest/replicacheck",
}

// findRoots finds what the package puts into a kernel.Game, itself or through another package's constructor.
func (c *checker) findRoots() {
	if slices.Contains(watchers, c.pass.Pkg.Path()) {
		return
	}
	var fields []types.Object
	for obj := range c.sources {
		if isRootField(obj) {
			fields = append(fields, obj)
		}
	}
	// Step comes first, so that it heads the chain of a finding that Init reaches too.
	slices.SortFunc(fields, func(a, b types.Object) int {
		return slices.Index(rootFields, a.Name()) - slices.Index(rootFields, b.Name())
	})
	for _, field := range fields {
		for _, s := range c.sources[field] {
			w := c.root(field.Name(), rootScopes[field.Name()])
			w.hold(s.value)
		}
	}
	for cur := range c.top.Preorder((*ast.CompositeLit)(nil), (*ast.CallExpr)(nil)) {
		switch n := cur.Node().(type) {
		case *ast.CompositeLit:
			c.stateRoots(c.info.TypeOf(n), n.Pos())
		case *ast.CallExpr:
			fn := c.callee(n)
			if fn == nil || c.imported(fn) == nil {
				continue
			}
			s := c.imported(fn)
			last := fn.Signature().Params().Len()
			for i, arg := range c.arguments(n) {
				if narrowest, isRoot := s.scopeOf(min(i, last)); arg != nil && isRoot {
					w := c.root("given to "+c.name(fn), narrowest)
					w.hold(find(cur, arg))
				}
			}
		}
	}
}

// savingMethods returns the methods that the library calls to save and to load a t. Either may be nil.
func savingMethods(t types.Type) (save, load *types.Func) {
	if saved.PlainForm(t) != nil {
		return method(t, nil, "ExportState"), method(t, nil, "ImportState")
	}
	return method(t, nil, "AppendState"), method(t, nil, "LoadState")
}

// stateRoots adds the methods of the self-saving types in a game's state and input.
func (c *checker) stateRoots(game types.Type, pos token.Pos) {
	if !isGame(game) {
		return
	}
	for part := range types.Unalias(pointee(game)).(*types.Named).TypeArgs().Types() {
		anyPart(part, func(t types.Type) bool {
			save, load := savingMethods(t)
			if save != nil && load != nil {
				w := c.root("snapshot", wholeGame) // a load may rebuild its value, and attach the const data again
				w.follow(save, running, pos, everyTick)
				w.follow(load, running, pos, everyTick)
			}
			return false
		})
	}
}
