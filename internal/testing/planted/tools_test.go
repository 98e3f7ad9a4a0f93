package planted

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/desync/vet"
	"github.com/isotick/isotick/internal/source"
	"github.com/isotick/isotick/internal/testing/planted/testdata/games"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/simtest"
)

func loadGames(t *testing.T) []*packages.Package {
	pkgs, err := source.Packages(t.Context(), []string{"./testdata/games"}, "", false)
	testkit.OK(t, err)
	testkit.OK(t, source.FirstError(pkgs...))
	return pkgs
}

// analyze returns the analyzer's findings by the name of the game, which is that of its file.
func analyze(t *testing.T, pkgs []*packages.Package) map[string]string {
	graph, err := checker.Analyze([]*analysis.Analyzer{vet.Analyzer}, pkgs, nil)
	if err != nil {
		t.Fatal(err)
	}
	root := graph.Roots[0]
	found := map[string]string{}
	if root.Err != nil {
		t.Fatal(root.Err)
	}
	for _, d := range root.Diagnostics {
		file := root.Package.Fset.Position(d.Pos).Filename
		name := strings.TrimSuffix(filepath.Base(file), ".go")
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
	}
	if err != nil {
		t.Fatal(err)
	}
	return ""
}

// searcher shares the loaded games among parallel tests.
type searcher struct {
	sync.Mutex
	tree *source.Tree
}

// expectFault checks that the marked line of a file is among the first three that the search gives, with the game's
// code and with the stock tool, which lacks it.
func (s *searcher) expectFault(t *testing.T, file string, c *desync.Capture, bisected *desync.Report) {
	s.Lock()
	defer s.Unlock()
	inspected, err := c.Inspect()
	testkit.OK(t, err)
	for tool, report := range map[string]*desync.Report{"the game's tool": bisected, "the stock tool": inspected} {
		result, err := s.tree.Search(t.Context(), c, report)
		testkit.OK(t, err)
		var lines []source.Line
		for _, field := range result.Fields {
			lines = append(lines, field.Lines...)
		}
		place := slices.IndexFunc(lines, func(l source.Line) bool {
			return filepath.Base(l.File) == file && strings.HasSuffix(l.Code, "// the fault")
		})
		if place < 0 || place >= 3 {
			t.Errorf("%s lists the fault of %s at index %d of %+v", tool, file, place, lines)
			continue
		}
		t.Logf("%s lists the faulty line in place %d: %s", tool, place+1, lines[place].Message)
	}
}
