package vet

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// source is an expression whose value goes into a variable, a field or a function's results.
type source struct {
	value inspector.Cursor
	into  ast.Expr // the left side, which may be a part of the variable; nil for a literal's field or an argument
}

func (s source) expr() ast.Expr { return s.value.Node().(ast.Expr) }

// param places a parameter in its function. The receiver is 0, and the others count from 1.
type param struct {
	fn    *types.Func
	index int
}

func parameters(fn *types.Func) []*types.Var {
	vars := []*types.Var{fn.Signature().Recv()}
	for v := range fn.Signature().Params().Variables() {
		vars = append(vars, v)
	}
	return vars
}

// index records the package's functions, and where each of its values comes from.
func (c *checker) index() {
	for cur := range c.top.Preorder() {
		switch n := cur.Node().(type) {
		case *ast.FuncDecl:
			if fn, ok := c.info.Defs[n.Name].(*types.Func); ok && n.Body != nil {
				c.bodies[fn] = cur
				if n.Recv != nil {
					c.methods[fn.Name()] = append(c.methods[fn.Name()], fn)
				}
				for i, v := range parameters(fn) {
					c.params[v] = param{fn, i}
				}
			}
		case *ast.AssignStmt:
			for i, left := range n.Lhs {
				c.assign(left, cur.ChildAt(edge.AssignStmt_Rhs, min(i, len(n.Rhs)-1)))
			}
		case *ast.ValueSpec:
			for i, left := range n.Names {
				if len(n.Values) > 0 {
					c.assign(left, cur.ChildAt(edge.ValueSpec_Values, min(i, len(n.Values)-1)))
				}
			}
		case *ast.RangeStmt:
			for _, left := range []ast.Expr{n.Key, n.Value} {
				if left != nil {
					c.assign(left, cur.ChildAt(edge.RangeStmt_X, -1))
				}
			}
		case *ast.CompositeLit:
			c.indexLiteral(cur, n)
		case *ast.ReturnStmt:
			c.indexReturn(cur)
		case *ast.CallExpr:
			if fn := c.callee(n); fn != nil && fn.Pkg() == c.pass.Pkg {
				vars := parameters(fn)
				for i, arg := range c.arguments(n) {
					if v := vars[min(i, len(vars)-1)]; v != nil && arg != nil {
						c.flow(v, source{value: find(cur, arg)})
					}
				}
			}
		}
	}
}

func (c *checker) flow(obj types.Object, s source) { c.sources[obj] = append(c.sources[obj], s) }

// assign records value as a source of the innermost field that left names, and of the variable that contains the field.
func (c *checker) assign(left ast.Expr, value inspector.Cursor) {
	hasField := false
	for e := left; ; {
		switch x := ast.Unparen(e).(type) {
		case *ast.IndexExpr:
			e = x.X
		case *ast.StarExpr:
			e = x.X
		case *ast.SelectorExpr:
			if !hasField {
				c.flow(c.object(x), source{value, left})
			}
			e = x.X
			hasField = true
		default:
			if obj := c.object(x); obj != nil {
				c.flow(obj, source{value, left})
			}
			return
		}
	}
}

func (c *checker) indexLiteral(cur inspector.Cursor, lit *ast.CompositeLit) {
	for i, element := range lit.Elts {
		field := c.fieldOf(lit, i)
		if field == nil {
			return
		}
		value := cur.ChildAt(edge.CompositeLit_Elts, i)
		if is[*ast.KeyValueExpr](element) {
			value = value.ChildAt(edge.KeyValueExpr_Value, -1)
		}
		c.flow(field.Origin(), source{value: value})
	}
}

func (c *checker) indexReturn(cur inspector.Cursor) {
	for around := range cur.Enclosing((*ast.FuncLit)(nil), (*ast.FuncDecl)(nil)) {
		if decl, ok := around.Node().(*ast.FuncDecl); ok {
			for result := range cur.Children() {
				c.flow(c.info.Defs[decl.Name], source{value: result})
			}
		}
		return
	}
}

// definition returns the value that the variable e is declared with and always keeps, or nil.
func (c *checker) definition(e ast.Expr) ast.Expr {
	if v, ok := c.object(e).(*types.Var); ok && len(c.sources[v]) == 1 && c.declares(c.sources[v][0]) {
		return c.sources[v][0].expr()
	}
	return nil
}

// declares reports whether s is the value in the declaration of a variable.
func (c *checker) declares(s source) bool {
	name, ok := s.into.(*ast.Ident)
	if !ok || c.info.Defs[name] == nil {
		return false
	}
	inRange := is[*ast.RangeStmt](s.value.Parent().Node())
	multiValue := is[*types.Tuple](c.info.TypeOf(s.expr()))
	return !inRange && !multiValue
}

// definitionOr returns what e names, or else e.
func (c *checker) definitionOr(e ast.Expr) ast.Expr {
	if value := c.definition(e); value != nil {
		return c.definitionOr(value)
	}
	return ast.Unparen(e)
}
