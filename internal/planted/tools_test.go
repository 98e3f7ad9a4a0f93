package planted

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/isotick/isotick/desync/vet"
	"github.com/isotick/isotick/internal/planted/testdata/games"
	"github.com/isotick/isotick/simtest"
)

// loadGames loads the games and their imports from source, but for the standard library, which the analyzer skips.
func loadGames(t *testing.T) *packages.Package {
	load := func(mode packages.LoadMode, patterns ...string) []*packages.Package {
		pkgs, err := packages.Load(&packages.Config{Mode: mode | packages.NeedModule}, patterns...)
		if err != nil || packages.PrintErrors(pkgs) > 0 {
			t.Fatalf("the games do not load: %v", err)
		}
		return pkgs
	}
	var paths []string
	for p := range packages.Postorder(load(packages.NeedName|packages.NeedImports|packages.NeedDeps, "./testdata/games")) {
		if p.Module != nil {
			paths = append(paths, p.PkgPath)
		}
	}
	pkgs := load(packages.LoadSyntax, paths...)
	for _, p := range pkgs {
		maps.DeleteFunc(p.Imports, func(_ string, imported *packages.Package) bool { return len(imported.Syntax) == 0 })
	}
	return pkgs[slices.IndexFunc(pkgs, func(p *packages.Package) bool { return p.Name == "games" })]
}

// analyze returns the analyzer's findings by the name of the game, which is that of its file.
func analyze(t *testing.T) map[string]string {
	graph, err := checker.Analyze([]*analysis.Analyzer{vet.Analyzer}, []*packages.Package{loadGames(t)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	root, found := graph.Roots[0], map[string]string{}
	if root.Err != nil {
		t.Fatal(root.Err)
	}
	for _, d := range root.Diagnostics {
		name := strings.TrimSuffix(filepath.Base(root.Package.Fset.Position(d.Pos).Filename), ".go")
		found[name] += d.Category + ": " + d.Message + "\n"
	}
	for name, text := range found {
		if name != "rounded" && !slices.ContainsFunc(rows, func(r row) bool { return r.game.Name == name }) {
			t.Errorf("a false alarm in %s.go: %s", name, text)
		}
	}
	return found
}

// simulate runs simtest with its defaults.
func simulate(t *testing.T, g games.Game) string {
	suite := simtest.New(g)
	suite.Dir = t.TempDir()
	err := suite.Run()
	if f, ok := errors.AsType[*simtest.Failure](err); ok {
		return fmt.Sprintf("[%s] [%s] %s", f.Field, f.System, f.Property)
	} else if err != nil {
		t.Fatal(err)
	}
	return ""
}
