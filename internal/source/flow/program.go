package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/isotick/isotick/internal/source/saved"
	"github.com/isotick/isotick/internal/source/stdlib"
)

// Program is the code of one or more games. It is not safe for concurrent use.
type Program struct {
	ssa      *ssa.Program
	own      []*packages.Package // the developer's, whose lines are worth showing
	ownFiles map[string]bool
}

// NewProgram takes packages without errors, loaded with all their syntax and their modules.
func NewProgram(roots []*packages.Package) *Program {
	p := &Program{
		ssa:      ssa.NewProgram(roots[0].Fset, ssa.InstantiateGenerics|ssa.GlobalDebug),
		ownFiles: map[string]bool{},
	}
	for pkg := range packages.Postorder(roots) {
		if !isFollowed(pkg) {
			p.ssa.CreatePackage(pkg.Types, nil, nil, true)
			continue
		}
		p.ssa.CreatePackage(pkg.Types, pkg.Syntax, pkg.TypesInfo, true)
		if !isLibrary(pkg) && (IsLocal(pkg) || slices.Contains(roots, pkg)) {
			p.own = append(p.own, pkg)
			for _, file := range slices.Concat(pkg.GoFiles, pkg.CompiledGoFiles) {
				p.ownFiles[file] = true
			}
		}
	}
	return p
}

// IsLocal reports whether a package lies in a folder of the developer's, and not in a download.
func IsLocal(pkg *packages.Package) bool {
	m := pkg.Module
	return m != nil && (m.Main || m.Replace != nil && m.Replace.Version == "")
}

func isLibrary(pkg *packages.Package) bool {
	rest, inModule := strings.CutPrefix(pkg.PkgPath, saved.Module+"/")
	isGame := strings.HasPrefix(rest, "examples/") || strings.HasPrefix(rest, "cmd/") || strings.Contains(rest, "/testdata/")
	return inModule && !isGame
}

// isFollowed reports whether the bodies of a package's functions are analyzed. Of Isotick and the standard library,
// those are the packages that hand out references into a state.
func isFollowed(pkg *packages.Package) bool {
	if isLibrary(pkg) {
		top, _, _ := strings.Cut(strings.TrimPrefix(pkg.PkgPath, saved.Module+"/"), "/")
		return slices.Contains([]string{"kernel", "physics", "nav"}, top)
	}
	return pkg.Module != nil || stdlib.IsFollowed(pkg.PkgPath) || pkg.PkgPath == "command-line-arguments"
}

// hasBody reports whether calls of fn are followed, and builds it if so.
func (p *Program) hasBody(fn *ssa.Function) bool {
	if declared := declaration(fn); declared != nil && len(stdlib.Writes(declared)) > 0 {
		return false
	}
	if fn.Pkg != nil {
		fn.Pkg.Build()
	}
	return len(fn.Blocks) > 0
}

// Owns reports whether a file is the developer's.
func (p *Program) Owns(file string) bool { return p.ownFiles[file] }

func (p *Program) owns(pos token.Pos) bool {
	return pos.IsValid() && p.Owns(p.ssa.Fset.File(pos).Name())
}

func (p *Program) ownsType(t types.Type) bool {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	return ok && p.owns(named.Obj().Pos())
}

// constructors returns the developer's functions that make a kernel.Game, get one from a call, or use its Step
// or Decide.
func (p *Program) constructors() (found []*ssa.Function) {
	for _, pkg := range p.own {
		for _, file := range pkg.Syntax {
			for _, decl := range file.Decls {
				decl, ok := decl.(*ast.FuncDecl)
				if !ok || !makesGame(pkg.TypesInfo, decl) {
					continue
				}
				fn := p.ssa.FuncValue(pkg.TypesInfo.Defs[decl.Name].(*types.Func))
				if fn != nil && fn.TypeParams().Len() == 0 && p.hasBody(fn) {
					found = append(found, fn)
				}
			}
		}
	}
	return found
}

func makesGame(info *types.Info, decl *ast.FuncDecl) bool {
	for n := range ast.Preorder(decl) {
		var made ast.Expr
		switch n := n.(type) {
		case *ast.CompositeLit:
			made = n
		case *ast.CallExpr:
			made = n
		case *ast.SelectorExpr:
			if n.Sel.Name == "Step" || n.Sel.Name == "Decide" {
				made = n.X
			}
		}
		if made != nil && stateOf(info.TypeOf(made)) != nil {
			return true
		}
	}
	return false
}

// stateOf returns the state type of a kernel.Game or of a pointer to one, and nil for any other type.
func stateOf(t types.Type) types.Type {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && saved.IsKernel(named.Obj(), "Game") {
		return named.TypeArgs().At(0)
	}
	return nil
}
