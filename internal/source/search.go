package source

import (
	"context"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/source/flow"
	"github.com/isotick/isotick/internal/source/saved"
)

// search is the work on one report.
type search struct {
	*Tree
	machine *flow.Machine
	report  *desync.Report
	result  Result
}

// Search finds the lines for each field of a report on c.
func (t *Tree) Search(ctx context.Context, c *desync.Capture, report *desync.Report) (*Result, error) {
	recorded, err := schema.ParseDescription(capture.Of(c).StateSchema)
	if err != nil {
		return nil, fmt.Errorf("the capture's description of the state is malformed: %w", err)
	}
	s := &search{Tree: t, machine: t.program.Start(ctx), report: report}
	s.result = Result{Build: Same, Warnings: []string{}, Fields: []Field{}}
	games, err := s.chooseGames(recorded)
	if err != nil {
		return nil, err
	}
	s.machine.Play(ctx, games)
	if err := t.analyze(s.machine.Packages()); err != nil {
		return nil, err
	}
	s.checkBuilds(ctx)
	systems := s.knownSystems()
	s.addFields(ctx, systems)
	s.noteGaps(systems)
	return &s.result, ctx.Err()
}

func (s *search) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(s.result.Warnings, warning) {
		s.result.Warnings = append(s.result.Warnings, warning)
	}
}

// differs warns that the source is not that of the capture.
func (s *search) differs(format string, args ...any) {
	s.result.Build = Differs
	s.warn("the source is not of that build: "+format, args...)
}

// chooseGames returns the games that fit the capture best, all with one state type.
func (s *search) chooseGames(recorded *schema.Description) ([]flow.Game, error) {
	all := s.machine.Games()
	games := slices.DeleteFunc(slices.Clone(all), func(g flow.Game) bool { return !g.Name.Allows(s.report.Game) })
	if len(games) == 0 {
		return nil, s.noGame(all)
	}
	prefer := func(fits func(flow.Game) bool) bool {
		fitting := slices.DeleteFunc(slices.Clone(games), func(g flow.Game) bool { return !fits(g) })
		if len(fitting) > 0 {
			games = fitting
		}
		return len(fitting) > 0
	}
	prefer(func(g flow.Game) bool { return slices.Contains(g.Name.Texts, s.report.Game) })
	if !prefer(func(g flow.Game) bool { return g.Version.Allows(s.report.Version) }) {
		s.differs("the capture is of version %q and the source of version %q", s.report.Version, games[0].Version.Texts[0])
	}
	prefer(func(g flow.Game) bool {
		_, differs := saved.Mismatch(g.State, recorded)
		return !differs
	})
	state := games[0].State
	if path, differs := saved.Mismatch(state, recorded); differs {
		s.differs("its state type differs from the capture's at %s", PathName(path))
	}
	prefer(func(g flow.Game) bool { return types.Identical(g.State, state) })
	return games, nil
}

func (s *search) noGame(others []flow.Game) error {
	if len(s.broken) > 0 {
		return fmt.Errorf("no package that builds makes the game %q, and there is an error in %s", s.report.Game, s.broken[0])
	}
	var names []string
	for _, g := range others {
		for _, name := range g.Name.Texts {
			names = append(names, strconv.Quote(name))
		}
	}
	slices.Sort(names)
	found := "no kernel.Game"
	if len(names) > 0 {
		found = strings.Join(slices.Compact(names), ", ")
	}
	return fmt.Errorf("the capture is of %q, and the source makes %s; name the package that makes that game, or ./... in its module",
		s.report.Game, found)
}

// PathName returns a path as a sentence has it.
func PathName(path string) string {
	if path == "" {
		return "the state"
	}
	return path
}

// knownSystems returns the blamed systems, or none if the search must cover all of Step.
func (s *search) knownSystems() []string {
	if slices.Contains(s.report.Systems, capture.Overflow) {
		return nil
	}
	marks := s.machine.Marks()
	for _, system := range s.report.Systems {
		if !marks.Allows(system) {
			s.result.Build = worse(s.result.Build, Unknown)
			s.warn("the source has no Mark(%q) that Step is seen to reach, so all of Step was searched", system)
			return nil
		}
	}
	return s.report.Systems
}

func (s *search) addFields(ctx context.Context, systems []string) {
	seen := map[string]bool{}
	add := func(path string, whole bool, systems []string) {
		steps := splitPath(path)
		if !seen[joinPath(steps)] && ctx.Err() == nil {
			seen[joinPath(steps)] = true
			s.addField(ctx, steps, whole, systems)
		}
	}
	// Const data may have been written long before the peers parted, and by any system.
	for _, w := range s.report.ConstWrites {
		if w.Path != "" {
			add(w.Path, true, nil)
		}
	}
	if len(s.report.Fields) == 0 {
		s.warn("the report has no fields, so these are the lines that can write any")
		add("", true, systems)
	}
	for _, d := range s.report.Fields {
		add(d.Path, false, systems)
	}
}

func (s *search) addField(ctx context.Context, steps []string, whole bool, systems []string) {
	path := joinPath(steps)
	trace, exists := s.machine.Trace(ctx, steps, whole, systems)
	if !exists {
		s.warn("the source's state has no %s", path)
		return
	}
	if len(trace.Writes) == 0 && len(systems) > 0 {
		// A later system may have passed the difference on to this field.
		systems = nil
		trace, _ = s.machine.Trace(ctx, steps, whole, nil)
	}
	field := Field{Systems: append([]string{}, systems...)}
	field.Lines, field.More = s.rank(trace, systems)
	for i, other := range s.result.Fields {
		other.Paths = nil
		if reflect.DeepEqual(other, field) {
			s.result.Fields[i].Paths = append(s.result.Fields[i].Paths, path)
			return
		}
	}
	field.Paths = []string{path}
	s.result.Fields = append(s.result.Fields, field)
}

// noteGaps says what the search could not see.
func (s *search) noteGaps(systems []string) {
	if s.report.Kind == desync.InputsDiffered {
		s.warn("the peers ran different inputs, so these lines may only have passed the difference on")
	}
	var blind []string
	for _, line := range s.machine.Blind(systems) {
		blind = append(blind, position(line))
	}
	if len(blind) > 0 {
		s.warn("lines may be missing, since the source does not show which function is called at %s", fewOf(blind))
	}
	if len(s.broken) > 0 {
		s.warn("packages that do not build were left out; the first error is in %s", s.broken[0])
	}
}

func position(l flow.Line) string { return fmt.Sprintf("%s:%d", NearPath(l.File), l.Number) }

// fewOf lists the first three of some names, and counts the rest.
func fewOf(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
