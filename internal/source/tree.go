// Package source leads from the report of a desync to the lines of the game that can have caused it. It needs the
// game's source and the go command, and nothing from the build that made the capture.
package source

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/isotick/isotick/desync/vet"
	"github.com/isotick/isotick/internal/source/finding"
	"github.com/isotick/isotick/internal/source/flow"
)

// Tree is the loaded source of one or more games. It is not safe for concurrent use.
type Tree struct {
	roots    []*packages.Package
	broken   []string // why each package that was left out does not build
	program  *flow.Program
	findings []located
	analyzed map[*packages.Package]bool // the packages that the findings are from
	files    map[string][]string        // the lines of those that have been read
}

// located is a finding with its lines.
type located struct {
	finding.Finding
	site, reported flow.Line
}

// New takes packages from [Packages]. It leaves out those that do not build, since a game's renderer
// often needs C libraries that the machine lacks.
func New(pkgs []*packages.Package) (*Tree, error) {
	t := &Tree{files: map[string][]string{}}
	for _, p := range pkgs {
		if err := FirstError(p); err != nil {
			t.broken = append(t.broken, err.Error())
		} else {
			t.roots = append(t.roots, p)
		}
	}
	t.broken = slices.Compact(t.broken)
	if len(t.roots) == 0 {
		return nil, fmt.Errorf("cannot load %s; name packages that build, from within the game's module", t.broken[0])
	}
	t.program = flow.NewProgram(t.roots)
	return t, nil
}

func (t *Tree) owns(p *packages.Package) bool {
	return len(p.GoFiles) > 0 && t.program.Owns(p.GoFiles[0])
}

// matters returns the developer's packages, the others that a tick reaches, and what those others import. The rest, such
// as a renderer or a network stack, would take the analyzer many times as long.
func (t *Tree) matters(reached map[string]bool) map[*packages.Package]bool {
	matters := map[*packages.Package]bool{}
	var libraries []*packages.Package
	for p := range packages.Postorder(t.roots) {
		if t.owns(p) {
			matters[p] = true
		} else if reached[p.PkgPath] {
			libraries = append(libraries, p)
		}
	}
	for p := range packages.Postorder(libraries) {
		matters[p] = true
	}
	return matters
}

// analyze runs the analyzer, unless it has already run on the same packages.
func (t *Tree) analyze(reached map[string]bool) error {
	matters := t.matters(reached)
	if maps.Equal(matters, t.analyzed) {
		return nil
	}
	// The analyzer goes by the imports of a package, so it is given copies without those that do not matter.
	pruned := map[*packages.Package]*packages.Package{}
	var own []*packages.Package
	for p := range packages.Postorder(t.roots) {
		if !matters[p] {
			continue
		}
		pruned[p] = new(*p)
		pruned[p].Imports = map[string]*packages.Package{}
		for path, imported := range p.Imports {
			if matters[imported] {
				pruned[p].Imports[path] = pruned[imported]
			}
		}
		if t.owns(p) {
			own = append(own, pruned[p])
		}
	}
	graph, err := checker.Analyze([]*analysis.Analyzer{vet.Analyzer}, own, nil)
	if err != nil {
		return err
	}
	t.findings, t.analyzed = nil, matters
	files := map[string]string{} // by the name that a site has for them
	for p := range packages.Postorder(t.roots) {
		for _, file := range p.GoFiles {
			files[p.PkgPath+"/"+filepath.Base(file)] = file
		}
	}
	for _, action := range graph.Roots {
		if action.Err != nil {
			return fmt.Errorf("cannot check %s: %w", action.Package.ID, action.Err)
		}
		for _, f := range action.Result.([]finding.Finding) {
			name, line, _ := strings.Cut(f.Site, ":")
			number, _ := strconv.Atoi(line) // the analyzer wrote it
			at := action.Package.Fset.Position(f.Pos)
			t.findings = append(t.findings, located{f, flow.Line{File: files[name], Number: number}, flow.Line{File: at.Filename, Number: at.Line}})
		}
	}
	return nil
}
