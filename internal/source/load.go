package source

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/isotick/isotick/internal/source/stdlib"
)

// Packages loads packages as the analyzer and the search need them. Some may have errors.
func Packages(ctx context.Context, patterns []string, tags string, tests bool) ([]*packages.Package, error) {
	goroot, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return nil, fmt.Errorf("cannot run go env: %w; this needs the go command, in the game's module", err)
	}
	standard := standardLibrary(filepath.Join(strings.TrimSpace(string(goroot)), "src"))
	config := &packages.Config{
		Context:   ctx,
		Mode:      packages.LoadAllSyntax | packages.NeedModule | packages.NeedEmbedFiles,
		Tests:     tests,
		ParseFile: standard.parse,
	}
	if tags != "" {
		config.BuildFlags = []string{"-tags=" + tags}
	}
	pkgs, err := packages.Load(config, patterns...)
	if err != nil {
		return nil, fmt.Errorf("cannot load the packages: %w; this needs the go command, in the game's module", err)
	}
	if len(pkgs) == 0 {
		return nil, fmt.Errorf("no Go package matches %s; run this in the game's module", strings.Join(patterns, " "))
	}
	standard.forgive(pkgs)
	return pkgs, nil
}

// standardLibrary is the folder of its source. Checking the bodies of its functions would be most of a load's work, and
// nothing reads them, so they are dropped.
type standardLibrary string

func (s standardLibrary) drops(folder string) bool {
	path, within := strings.CutPrefix(folder, string(s)+string(filepath.Separator))
	return within && !stdlib.IsFollowed(path)
}

func (s standardLibrary) parse(fset *token.FileSet, name string, text []byte) (*ast.File, error) {
	file, err := parser.ParseFile(fset, name, text, parser.AllErrors|parser.ParseComments|parser.SkipObjectResolution)
	if err == nil && s.drops(filepath.Dir(name)) {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok {
				fn.Body = nil
			}
		}
	}
	return file, err
}

// forgive removes the errors that come from the missing bodies, such as unused imports.
func (s standardLibrary) forgive(pkgs []*packages.Package) {
	for p := range packages.Postorder(pkgs) {
		if s.drops(p.Dir) {
			p.Errors = slices.DeleteFunc(p.Errors, func(e packages.Error) bool { return e.Kind == packages.TypeError })
			p.TypeErrors = nil
		}
		imports := slices.Collect(maps.Values(p.Imports))
		p.IllTyped = len(p.Errors) > 0 || slices.ContainsFunc(imports, func(imported *packages.Package) bool { return imported.IllTyped })
	}
}

// FirstError returns why one of the packages or their imports does not build, or nil.
func FirstError(pkgs ...*packages.Package) error {
	for p := range packages.Postorder(pkgs) {
		if len(p.Errors) > 0 {
			return fmt.Errorf("%s: %w", p.ID, p.Errors[0])
		}
	}
	return nil
}
