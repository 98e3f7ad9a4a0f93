package vet

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/inspector"
)

// aspect is one of the ways in which a root can depend on a declaration. They are kept apart so that a constructor,
// which runs before the match, is not blamed for the closure that it returns.
type aspect int

const (
	running aspect = iota // a function's body, or the initializer of a package variable or constant
	holding               // the functions in a variable, in a field or in a function's results
	bound                 // what a method reads from a receiver that is outside the state
	filled                // what init and the like put in a package variable
	aspects
)

type key struct {
	obj    types.Object
	lit    *ast.FuncLit
	aspect aspect
}

// node is a vertex of the package's call graph.
type node struct {
	key
	label     string           // its name in a call chain, or empty
	code      inspector.Cursor // of a function
	extent    ast.Node         // variables declared in here last for one run
	setup     bool             // the node stands for a setting; see setup.go
	scope     scope            // of a root, the narrowest that it lies in
	findings  []finding
	links     []link
	reachedBy [timings]int // the number of the last search that came here, at each timing
}

// timing says when code runs, which decides the rules that apply to it.
type timing int

const (
	everyTick timing = iota
	once             // under a sync.Once, where filling a table is fine
	startup          // in an initializer, where building a table from a map is fine too
	timings
)

func (t timing) allows(r rule) bool {
	switch r {
	case ruleWrite:
		return t == once || t == startup
	case ruleMap, ruleRead, ruleExposed, ruleConst, ruleSecret:
		return t == startup
	default:
		return false
	}
}

type link struct {
	to   *node
	when timing
}

// hazard is a finding as other packages learn of it.
type hazard struct {
	Rule  rule
	What  string
	Site  string
	Chain []string
}

type finding struct {
	hazard
	pos     token.Pos
	foreign bool        // Site is in another package, and pos is the use of that package
	readAt  string      // for an assignment outside the simulation, the site of the read
	unless  []token.Pos // the finding is dropped if the simulation runs any of these, such as the memory's allocation
}

func (c *checker) node(k key) *node {
	n := c.nodes[k]
	if n == nil {
		n = &node{key: k}
		c.nodes[k] = n
		c.order = append(c.order, n)
	}
	return n
}

// build fills in a node for every declaration, and for whatever those lead to.
func (c *checker) build() {
	for _, obj := range c.declared() {
		c.node(key{obj: obj, aspect: running})
		c.node(key{obj: obj, aspect: holding})
		c.node(key{obj: obj, aspect: bound})
		if is[*types.Var](obj) && isGlobal(obj) {
			c.node(key{obj: obj, aspect: filled})
		}
	}
	for i := 0; i < len(c.order); i++ {
		if n := c.order[i]; n.obj != nil || n.lit != nil {
			c.fill(n)
		}
	}
}

// declared returns what another package could mention, in the order of the source.
func (c *checker) declared() (objects []types.Object) {
	for cur := range c.top.Preorder((*ast.Ident)(nil)) {
		switch obj := c.info.Defs[cur.Node().(*ast.Ident)].(type) {
		case *types.Func:
			objects = append(objects, obj)
		case *types.Var:
			if isGlobal(obj) || obj.IsField() {
				objects = append(objects, obj)
			}
		case *types.Const:
			if isGlobal(obj) {
				objects = append(objects, obj)
			}
		}
	}
	return objects
}

func (c *checker) fill(n *node) {
	w := walker{c, n}
	fn, isFunc := n.obj.(*types.Func)
	switch {
	case n.lit != nil:
		n.extent = n.lit
		for decl := range n.code.Enclosing((*ast.FuncDecl)(nil)) {
			n.label = "func in " + c.declName(decl)
		}
		w.run(n.code)
	case n.aspect == holding:
		w.holdSources()
	case n.aspect == bound:
		if isFunc {
			w.readReceiver(fn)
		}
	case n.aspect == filled:
		w.followSettings(n.obj.(*types.Var), nil)
	case isFunc:
		if body, ok := c.bodies[fn]; ok {
			n.label = c.name(fn)
			n.extent = body.Node()
			w.run(body)
		}
	case !is[*types.Signature](core(n.obj.Type())):
		n.label = c.name(n.obj)
		for _, s := range c.sources[n.obj] {
			if is[*ast.ValueSpec](s.value.Parent().Node()) {
				n.extent = s.value.Node()
				w.run(s.value)
			}
		}
	}
}
