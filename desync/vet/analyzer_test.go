package vet_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/isotick/isotick/desync/vet"
)

// diagnosticsOnly spares the test games a want comment for each fact. Facts are tested by what they let through.
type diagnosticsOnly struct{ *testing.T }

func (t diagnosticsOnly) Errorf(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !strings.Contains(message, "unexpected fact") {
		t.Error(message)
	}
}

// The games in testdata use the real kernel and fixed. One run loads the standard library once for them all.
func TestAnalyzer(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("loading packages needs the go command")
	}
	patterns := []string{"./desync/vet/testdata/rules", "./desync/vet/testdata/roots", "./desync/vet/testdata/clean", "./desync/vet/testdata/lib",
		"./desync/vet/testdata/reads", "./desync/vet/testdata/view", "./desync/vet/testdata/sorted", "./desync/vet/testdata/setup",
		"./desync/vet/testdata/machine"}
	if results := analysistest.Run(diagnosticsOnly{t}, "../..", vet.Analyzer, patterns...); len(results) != len(patterns) {
		t.Errorf("checked %d packages, want %d", len(results), len(patterns))
	}
}
