package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/isotick/isotick/desync/vet"
	"github.com/isotick/isotick/internal/source"
)

// serveGoVet answers go vet -vettool and exits, if the arguments are the go command's.
func serveGoVet(args []string) {
	if len(args) == 0 {
		return
	}
	// go vet passes a .cfg file last, after any flags. Its flags have one dash, and this tool's have two.
	goFlagFirst := strings.HasPrefix(args[0], "-") && !strings.HasPrefix(args[0], "--")
	unit := strings.HasSuffix(args[len(args)-1], ".cfg") && (len(args) == 1 || goFlagFirst)
	if unit || args[0] == "-V=full" || args[0] == "-flags" {
		unitchecker.Main(vet.Analyzer)
	}
}

func (t *tool) vetCommand() *cobra.Command {
	var tags string
	var tests bool
	cmd := &cobra.Command{
		Use:   "vet [PACKAGE...]",
		Short: "Find code that can make a game desync",
		Long: "Follow the calls from each game's Init, Step, Decide and Sanitize, and report what can make peers disagree.\n" +
			"The default is ./... and the exit code is 1 with findings, or 125 if the packages cannot be loaded.",
		RunE: func(cmd *cobra.Command, patterns []string) error {
			if len(patterns) == 0 {
				patterns = []string{"./..."}
			}
			res, err := vetPackages(cmd.Context(), patterns, tags, tests)
			if err != nil {
				return cmp.Or(cmd.Context().Err(), error(exitError{err, exitUnchecked}))
			}
			if err := t.print(res); err != nil || res.OK {
				return err
			}
			return errors.New("fix each finding, or silence it with //isotick:ignore and a reason")
		},
	}
	cmd.Flags().StringVar(&tags, "tags", "", "build tags, separated by commas")
	cmd.Flags().BoolVar(&tests, "tests", false, "check the games in test files too")
	return cmd
}

type vetResult struct {
	OK       bool         `json:"ok"`
	Packages int          `json:"packages"`
	Findings []vetFinding `json:"findings"`
}

type vetFinding struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Rule    string `json:"rule"`
	Message string `json:"message"`
}

func vetPackages(ctx context.Context, patterns []string, tags string, tests bool) (vetResult, error) {
	pkgs, err := source.Packages(ctx, patterns, tags, tests)
	if err != nil {
		return vetResult{}, err
	}
	if err := source.FirstError(pkgs...); err != nil {
		return vetResult{}, fmt.Errorf("cannot check %w; vet needs packages that build", err)
	}
	graph, err := checker.Analyze([]*analysis.Analyzer{vet.Analyzer}, pkgs, nil)
	if err != nil {
		return vetResult{}, err
	}
	res := vetResult{Packages: len(pkgs), Findings: []vetFinding{}}
	for _, action := range graph.Roots {
		if action.Err != nil {
			return vetResult{}, fmt.Errorf("cannot check %s: %w", action.Package.ID, action.Err)
		}
		for _, d := range action.Diagnostics {
			at := action.Package.Fset.Position(d.Pos)
			res.Findings = append(res.Findings, vetFinding{source.NearPath(at.Filename), at.Line, at.Column, d.Category, d.Message})
		}
	}
	slices.SortFunc(res.Findings, func(a, b vetFinding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	})
	res.Findings = slices.Compact(res.Findings) // with --tests, a package is checked twice
	res.OK = len(res.Findings) == 0
	return res, nil
}

func (res vetResult) text() string {
	var b strings.Builder
	for _, f := range res.Findings {
		fmt.Fprintf(&b, "%s:%d:%d: %s\n", f.File, f.Line, f.Column, f.Message)
	}
	return b.String()
}
