package vet

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
)

// entries is one way in which the entries of a map become the elements of a slice.
type entries struct {
	of         ast.Expr     // the map
	key, value types.Object // the variables of the loop; either may be nil
	element    ast.Expr     // the element that the loop builds from key and value; nil if there is no loop
	keys       bool         // with no loop, the elements are the keys and not the values
}

// sortInput describes the maps from which the input of a sort was filled.
type sortInput struct {
	maps []entries
	once bool // there is one element for each entry, and no other
}

func (c *checker) inputOf(sort inspector.Cursor) sortInput {
	slice := c.sorted(sort.Node().(*ast.CallExpr))
	if part, ok := slice.(*ast.SliceExpr); ok {
		slice = part.X
	}
	if from, ok := c.sequence(slice); ok {
		return from
	}
	var all sortInput
	text := types.ExprString(slice)
	pieces := 0
	once := true
	// Walk back through the assignments to the slice, until one replaces it whole.
	for _, s := range slices.Backward(c.sources[c.object(slice)]) {
		if s.into == nil || s.expr().End() > sort.Node().Pos() || function(s.value) != function(sort) {
			continue
		}
		var from sortInput
		call, _ := s.expr().(*ast.CallExpr)
		adds := call != nil && len(call.Args) > 1 && types.ExprString(call.Args[0]) == text
		appendsOne := adds && c.builtin(call) == "append" && len(call.Args) == 2 && !call.Ellipsis.IsValid()
		switch index, indexed := s.into.(*ast.IndexExpr); {
		case indexed && types.ExprString(index.X) == text:
			from = c.loopsAround(s.value, sort, s.expr())
			adds = true
		case types.ExprString(s.into) != text:
			continue
		case appendsOne:
			from = c.loopsAround(s.value, sort, call.Args[1])
		default:
			from, _ = c.sequence(s.expr())
		}
		if adds || len(from.maps) > 0 {
			all.maps = append(all.maps, from.maps...)
			pieces++
			once = once && from.once
		}
		if !adds {
			break
		}
	}
	all.once = once && pieces == 1
	return all
}

// sequence returns the entries in maps.Keys(m) or maps.Values(m), collected or not.
func (c *checker) sequence(e ast.Expr) (sortInput, bool) {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		switch fullName(c.callee(call)) {
		case "slices.Collect", "slices.AppendSeq":
			return c.sequence(call.Args[len(call.Args)-1])
		case "maps.Keys", "maps.Values", "golang.org/x/exp/maps.Keys", "golang.org/x/exp/maps.Values":
			from := entries{of: call.Args[0], keys: c.callee(call).Name() == "Keys"}
			return sortInput{maps: []entries{from}, once: true}, true
		}
	}
	return sortInput{}, false
}

// loopsAround returns the maps over which the code at cur loops to make element, before the sort.
func (c *checker) loopsAround(cur, sort inspector.Cursor, element ast.Expr) sortInput {
	from := sortInput{once: true}
	for around := range cur.Enclosing((*ast.RangeStmt)(nil), (*ast.ForStmt)(nil)) {
		if around.Contains(sort) {
			break
		}
		loop, ok := around.Node().(*ast.RangeStmt)
		if !ok {
			from.once = false
			continue
		}
		m := loop.X
		key, value := c.object(loop.Key), c.object(loop.Value)
		if call, ok := ast.Unparen(m).(*ast.CallExpr); ok && oneOf(fullName(c.callee(call)), "maps.All maps.Keys maps.Values") {
			m = call.Args[0]
			if c.callee(call).Name() == "Values" {
				key, value = nil, key
			}
		}
		if is[*types.Map](core(c.info.TypeOf(m))) {
			from.maps = append(from.maps, entries{of: m, key: key, value: value, element: element})
		} else {
			from.once = false
		}
	}
	return from
}

// ordersEntries reports whether elements that come from different entries differ in the parts that are compared.
func (c *checker) ordersEntries(from sortInput, compared paths) bool {
	for _, e := range from.maps {
		if !c.tellsApart(e, compared) {
			return false
		}
	}
	return len(from.maps) > 0
}

func (c *checker) tellsApart(e entries, compared paths) bool {
	m, ok := core(c.info.TypeOf(e.of)).(*types.Map)
	if !ok {
		return false
	}
	if e.element == nil {
		return !e.keys && c.containKey(compared, e.of, m.Key())
	}
	identified := false
	seen := map[types.Object]paths{}
	c.leaves(e.element, "", frame{}, func(at path, leaf ast.Expr, f frame) {
		if o, ok := c.operand(leaf, f); ok {
			for _, p := range compared.under(at) {
				seen[o.root] = append(seen[o.root], o.path+p)
			}
			identified = identified || seen[o.root].identify(o.root.Type())
		} else {
			identified = identified || compared.under(at).identify(c.info.TypeOf(leaf))
		}
	})
	return identified || seen[e.key].cover(m.Key()) || c.containKey(seen[e.value], e.of, m.Key())
}

// containKey reports whether the given parts of a map's values include the key that the package stores them under, as
// Name is in m[u.Name] = u.
func (c *checker) containKey(parts paths, m ast.Expr, keyType types.Type) (found bool) {
	for _, s := range c.sources[c.object(m)] {
		index, ok := s.into.(*ast.IndexExpr)
		if !ok || c.object(index.X) != c.object(m) {
			continue
		}
		key, ok := c.operand(index.Index, frame{})
		if !ok {
			continue
		}
		c.leaves(s.expr(), "", frame{}, func(at path, leaf ast.Expr, f frame) {
			if o, ok := c.operand(leaf, f); ok && o.root == key.root {
				rest, inside := key.path.from(o.path)
				found = found || inside && parts.under(at+rest).cover(keyType)
			}
		})
	}
	return found
}

// leaves visits e and, if it is a struct, what a literal, a constructor or an assignment puts in each of its fields.
func (c *checker) leaves(e ast.Expr, at path, f frame, visit func(path, ast.Expr, frame)) {
	visit(at, e, f)
	switch e := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		c.leaves(e.X, at, f, visit)
	case *ast.CallExpr:
		if inner, ok := c.enter(e, f); ok && c.returned(e) != nil {
			c.leaves(c.returned(e), at, inner, visit)
		}
	case *ast.Ident:
		for _, s := range c.sources[c.object(e)] {
			if field, ok := c.operand(s.into, frame{}); ok && field.root == c.object(e) && field.path != "" {
				visit(at+field.path, s.expr(), f)
			} else if c.declares(s) {
				c.leaves(s.expr(), at, f, visit)
			}
		}
	case *ast.CompositeLit:
		for i, value := range e.Elts {
			if pair, ok := value.(*ast.KeyValueExpr); ok {
				value = pair.Value
			}
			if field := c.fieldOf(e, i); field != nil {
				c.leaves(value, at+fieldPath(field), f, visit)
			}
		}
	}
}
