package main

import (
	"errors"
	"fmt"
	"go/types"
	"path"
	"strings"

	"golang.org/x/tools/go/packages"
)

// declarations lists the exports of every importable package. The examples are left out, since they are free to change.
func declarations(pattern string) (lines []string, err error) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes | packages.NeedModule}, pattern)
	if err != nil {
		return nil, err
	}
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			return nil, errors.New(p.Errors[0].Error())
		}
		dir := p.PkgPath + "/"
		if p.Name == "main" || strings.Contains(dir, "/internal/") || strings.Contains(dir, "/examples/") {
			continue
		}
		for _, line := range describe(p.Types) {
			lines = append(lines, strings.TrimPrefix(p.PkgPath, p.Module.Path+"/")+": "+line)
		}
	}
	return lines, nil
}

// printer writes types without the names of parameters, which may change.
type printer struct {
	own   *types.Package
	lines []string
}

func (p *printer) add(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	// A function that mentions an internal type is for the library's own packages, since no program can name that type.
	internalFunc := strings.HasPrefix(line, "func ") && strings.Contains(line, "internal/")
	if !internalFunc {
		p.lines = append(p.lines, line)
	}
}

func (p *printer) text(t types.Type) string {
	if s, ok := t.(*types.Signature); ok {
		return "func" + p.signature(s)
	}
	// A program sees only the type behind a private alias.
	if alias, ok := t.(*types.Alias); ok && alias.Obj().Pkg() != nil && !alias.Obj().Exported() {
		t = types.Unalias(alias)
	}
	return types.TypeString(t, func(other *types.Package) string {
		switch {
		case other == p.own:
			return ""
		case strings.Contains(other.Path(), "/internal/"):
			return "internal/" + path.Base(other.Path())
		}
		return other.Name()
	})
}

func (p *printer) signature(s *types.Signature) string {
	list := func(t *types.Tuple) string {
		var parts []string
		for v := range t.Variables() {
			parts = append(parts, p.text(v.Type()))
		}
		return "(" + strings.Join(parts, ", ") + ")"
	}
	text := p.parameters(s.TypeParams()) + list(s.Params())
	if s.Variadic() {
		text += "..."
	}
	if s.Results().Len() > 0 {
		text += " " + list(s.Results())
	}
	return text
}

func (p *printer) parameters(list *types.TypeParamList) string {
	var parts []string
	for t := range list.TypeParams() {
		parts = append(parts, t.Obj().Name()+" "+p.text(t.Constraint()))
	}
	if parts == nil {
		return ""
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func describe(pkg *types.Package) []string {
	p := printer{own: pkg}
	for _, name := range pkg.Scope().Names() {
		if !pkg.Scope().Lookup(name).Exported() {
			continue
		}
		switch o := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			p.add("const %s %s = %s", name, p.text(o.Type()), o.Val().ExactString())
		case *types.Var:
			p.add("var %s %s", name, p.text(o.Type()))
		case *types.Func:
			p.add("func %s%s", name, p.signature(o.Signature()))
		case *types.TypeName:
			p.named(name, o.Type())
		}
	}
	return p.lines
}

func (p *printer) named(name string, t types.Type) {
	head := name
	if n, ok := t.(*types.Named); ok {
		head += p.parameters(n.TypeParams())
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		p.add("type %s struct", head)
		allExported := true
		for field := range u.Fields() {
			if field.Exported() {
				p.add("field %s.%s %s", name, field.Name(), p.text(field.Type()))
			} else {
				allExported = false
			}
		}
		// Comparability is promised only where a program can build whole values.
		if allExported && types.Comparable(t) {
			p.add("type %s is comparable", name)
		}
	case *types.Interface:
		// All methods share one line, because adding a method breaks the programs that implement the interface.
		var methods []string
		for m := range u.Methods() {
			if !m.Exported() {
				methods = []string{"sealed"}
				break
			}
			methods = append(methods, m.Name()+p.signature(m.Signature()))
		}
		p.add("type %s interface { %s }", head, strings.Join(methods, "; "))
		return
	default:
		p.add("type %s %s", head, p.text(u))
	}
	values := types.NewMethodSet(t)
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		receiver := "*" + name
		if values.Lookup(m.Obj().Pkg(), m.Obj().Name()) != nil {
			receiver = name
		}
		if m.Obj().Exported() {
			p.add("method (%s) %s%s", receiver, m.Obj().Name(), p.signature(m.Type().(*types.Signature)))
		}
	}
}
