package vet_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/isotick/isotick/desync/vet"
	"github.com/isotick/isotick/internal/testing/testkit"
)

// diagnosticsOnly lets the test games omit want comments for facts. Facts are tested through the diagnostics they cause.
type diagnosticsOnly struct{ *testing.T }

func (t diagnosticsOnly) Errorf(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !strings.Contains(message, "unexpected fact") {
		t.Error(message)
	}
}

// The games in testdata use the real kernel and fixed. They share one run, so that the standard library is loaded once.
func TestAnalyzerReportsExactlyTheMarkedLines(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("loading packages needs the go command")
	}
	var patterns []string
	for _, name := range []string{"rules", "roots", "clean", "lib", "reads", "view", "sorted", "setup", "machine", "constant", "secret", "paged"} {
		patterns = append(patterns, "./desync/vet/testdata/"+name)
	}
	results := analysistest.Run(diagnosticsOnly{t}, "../..", vet.Analyzer, patterns...)
	if len(results) != len(patterns) {
		t.Errorf("checked %d packages, want %d", len(results), len(patterns))
	}
}

// This game imports most of the library. analysistest would encode each fact at each import, which takes ten times as long as the analysis.
func TestWhatOnlyServesAGameIsNotReported(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("loading packages needs the go command")
	}
	served := testkit.Must(packages.Load(&packages.Config{Mode: packages.LoadAllSyntax | packages.NeedModule}, "./testdata/served"))
	action := testkit.Must(checker.Analyze([]*analysis.Analyzer{vet.Analyzer}, served, nil)).Roots[0]
	testkit.OK(t, action.Err)
	found := action.Diagnostics
	if len(found) != 1 || !strings.Contains(found[0].Message, "time.Now reads the clock") || action.Package.Fset.Position(found[0].Pos).Line != 16 {
		t.Errorf("the analyzer should report only the clock in Step, and reports %v", found)
	}
}

func TestGoVetReportsAnAssignedPaged(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("it needs the go command")
	}
	out, err := exec.CommandContext(t.Context(), "go", "vet", "./testdata/assigned").CombinedOutput()
	for _, want := range []string{"assigned.go:12:", "assigned.go:13:", "assigned.go:16:", "kernel.Paged["} {
		if err == nil || !strings.Contains(string(out), want) {
			t.Errorf("go vet gives %v, and lacks %q in\n%s", err, want, out)
		}
	}
}
