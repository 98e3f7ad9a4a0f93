package vet_test

import (
	"fmt"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/copylock"

	"github.com/isotick/isotick/desync/vet"
)

// The analyzer joins others in a studio's own checker, whose main would end with multichecker.Main(analyzers...).
func Example() {
	analyzers := []*analysis.Analyzer{vet.Analyzer, copylock.Analyzer}
	fmt.Println(analyzers, analysis.Validate(analyzers))
	// Output: [isotick copylocks] <nil>
}
