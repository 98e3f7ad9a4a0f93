package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

var rootFields = []string{"Step", "Init", "Sanitize"}

func (c *checker) root(label string) walker {
	n := &node{label: label}
	c.roots, c.order = append(c.roots, n), append(c.order, n)
	return walker{c, n}
}

func isGame(t types.Type) bool { return isNamed(pointee(t), kernelPath, "Game") }

func isRootField(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	return ok && v.IsField() && v.Pkg().Path() == kernelPath && slices.Contains(rootFields, v.Name())
}

// findRoots finds what the package puts into a kernel.Game, itself or through another package's constructor.
func (c *checker) findRoots() {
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
			c.root(field.Name()).hold(s.value)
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
			roots, last := c.imported(fn).Roots, fn.Signature().Params().Len()
			for i, arg := range c.arguments(n) {
				if arg != nil && slices.Contains(roots, min(i, last)) {
					c.root("given to " + c.name(fn)).hold(find(cur, arg))
				}
			}
		}
	}
}

// stateRoots adds the methods of the self-saving types in a game's state and input.
func (c *checker) stateRoots(game types.Type, pos token.Pos) {
	if !isGame(game) {
		return
	}
	for part := range types.Unalias(pointee(game)).(*types.Named).TypeArgs().Types() {
		anyPart(part, func(t types.Type) bool {
			save, load := method(t, nil, "AppendState"), method(t, nil, "LoadState")
			if save != nil && load != nil {
				w := c.root("snapshot")
				w.follow(save, running, pos, everyTick)
				w.follow(load, running, pos, everyTick)
			}
			return false
		})
	}
}
