package source

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/source/flow"
)

// program matches what capture.ThisBuild writes. The text comes from a peer, so only a commit or a version that
// matches here is passed to git.
var program = regexp.MustCompile(`^\S+ (?:(v\d[\w.+-]*)|\(devel\))(?: ([0-9a-f]{40,64}))?( \(modified\))?$`)

// pseudoVersion matches the end of a module's version that names a commit.
var pseudoVersion = regexp.MustCompile(`\d{14}-([0-9a-f]{12})$`)

func worse(a, b Build) Build {
	if a == Differs || b == Same {
		return a
	}
	return b
}

func (s *search) unsure(format string, args ...any) {
	s.result.Build = worse(s.result.Build, Unknown)
	s.warn("cannot tell whether the source is of that build: "+format, args...)
}

// checkBuilds compares the simulation's files with the commit of each peer's build.
func (s *search) checkBuilds(ctx context.Context) {
	pkgs := s.simulation()
	var programs []string
	for _, p := range s.report.Peers {
		if p.Program != "" && !slices.Contains(programs, p.Program) {
			programs = append(programs, p.Program)
		}
	}
	if len(programs) == 0 {
		s.unsure("the files do not name the peers' builds, as replays never do")
	}
	for _, name := range programs {
		who := "the peers' build"
		if len(programs) > 1 {
			first := slices.IndexFunc(s.report.Peers, func(p desync.Peer) bool { return p.Program == name })
			who = fmt.Sprintf("peer %d's build", s.report.Peers[first].ID)
		}
		s.checkProgram(ctx, who, name, pkgs)
	}
	for _, p := range s.report.Peers {
		s.checkPlatform(p, pkgs)
	}
}

// simulation returns the local packages whose code a tick can run, and those that they import.
func (s *search) simulation() (pkgs []*packages.Package) {
	reached := s.machine.Packages()
	var running []*packages.Package
	for p := range packages.Postorder(s.roots) {
		if reached[p.PkgPath] {
			running = append(running, p)
		}
	}
	for p := range packages.Postorder(running) {
		if flow.IsLocal(p) && s.owns(p) {
			pkgs = append(pkgs, p)
		}
	}
	return pkgs
}

func (s *search) checkProgram(ctx context.Context, who, name string, pkgs []*packages.Package) {
	revision, modified := revisionOf(name)
	if revision == "" {
		s.unsure("%s names no commit; go build records one in a git checkout, unless it has -buildvcs=false", who)
		return
	}
	if len(pkgs) == 0 {
		s.unsure("%s is of %.12s, and the source is a downloaded module", who, revision)
	}
	for _, m := range byModule(pkgs) {
		switch changed, err := m.changedSince(ctx, revision); {
		case errors.Is(err, errNoCommit):
			s.unsure("%s is of %.12s, which the repository of %s lacks; fetch it and check it out", who, revision, m.Path)
		case err != nil:
			s.unsure("%s is of %.12s, and git cannot read the history of %s: %v", who, revision, m.Path, err)
		case len(changed) > 0 && !modified:
			s.differs("%s is of %.12s, from which the source differs in %s; check that out", who, revision, fewOf(changed))
		case modified:
			s.unsure("%s is of %.12s with changes that were not committed", who, revision)
		}
	}
}

// revisionOf returns the commit of a build, or else its version, which for a released module is a tag.
func revisionOf(name string) (revision string, modified bool) {
	parts := program.FindStringSubmatch(name)
	if parts == nil {
		return "", false
	}
	version, commit, modified := strings.TrimSuffix(parts[1], "+incompatible"), parts[2], parts[3] != ""
	if commit != "" {
		return commit, modified
	}
	if pseudo := pseudoVersion.FindStringSubmatch(version); pseudo != nil {
		return pseudo[1], modified
	}
	return version, modified
}

// module is the part of a module that the simulation is built from.
type module struct {
	*packages.Module
	pathspecs []string
}

func byModule(pkgs []*packages.Package) (modules []module) {
	for _, p := range pkgs {
		i := slices.IndexFunc(modules, func(m module) bool { return m.Path == p.Module.Path })
		if i < 0 {
			i = len(modules)
			modules = append(modules, module{p.Module, []string{"go.mod", ":(exclude,glob)**/*_test.go"}})
		}
		folder, _ := filepath.Rel(p.Module.Dir, p.Dir) // a package lies within its module
		modules[i].pathspecs = append(modules[i].pathspecs, ":(glob)"+filepath.ToSlash(filepath.Join(folder, "*.go")))
		for _, embedded := range p.EmbedFiles {
			modules[i].pathspecs = append(modules[i].pathspecs, ":(literal)"+embedded)
		}
	}
	return modules
}

var errNoCommit = errors.New("no such commit")

// changedSince returns the simulation's files that differ from a revision, or that git has never seen.
func (m module) changedSince(ctx context.Context, revision string) ([]string, error) {
	if _, err := m.git(ctx, "rev-parse", "--git-dir"); err != nil {
		return nil, err
	}
	if _, err := m.git(ctx, "rev-parse", "--verify", revision+"^{commit}"); err != nil {
		return nil, errNoCommit
	}
	edited, err := m.git(ctx, append([]string{"diff", "--name-only", "--relative", "-z", revision, "--"}, m.pathspecs...)...)
	if err != nil {
		return nil, err
	}
	added, err := m.git(ctx, append([]string{"ls-files", "--others", "--exclude-standard", "-z", "--"}, m.pathspecs...)...)
	return strings.FieldsFunc(edited+added, func(r rune) bool { return r == 0 }), err
}

func (m module) git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = m.Dir
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		reason, _, _ := strings.Cut(string(exit.Stderr), "\n")
		return "", errors.New(strings.TrimPrefix(reason, "fatal: "))
	}
	return string(out), err
}

// checkPlatform warns of the simulation's files that a peer's platform builds and this one does not.
func (s *search) checkPlatform(p desync.Peer, pkgs []*packages.Package) {
	platform, _, _ := strings.Cut(p.Platform, " ")
	theirs := build.Default
	var known bool
	theirs.GOOS, theirs.GOARCH, known = strings.Cut(platform, "/")
	if !known || theirs.GOOS == build.Default.GOOS && theirs.GOARCH == build.Default.GOARCH {
		return
	}
	var unread []string
	for _, pkg := range pkgs {
		for _, file := range pkg.IgnoredFiles {
			built, _ := theirs.MatchFile(filepath.Split(file)) // a file that cannot be read counts as not built
			if built && !strings.HasSuffix(file, "_test.go") {
				unread = append(unread, NearPath(file))
			}
		}
	}
	if len(unread) > 0 {
		s.warn("a peer runs %s, which also builds %s; set GOOS=%s GOARCH=%s to search that code",
			platform, fewOf(unread), theirs.GOOS, theirs.GOARCH)
	}
}
