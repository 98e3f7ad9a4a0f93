package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/source/flow"
)

// maxLines is the most lines that a field lists.
const maxLines = 100

// candidate is a line with its place in the order. The grades are compared in turn, and a lower one comes first.
type candidate struct {
	site          flow.Site
	kind          Kind
	rule, message string
	grades        []int
}

// rank returns each line of a trace once, the most suspect first, and how many it left out.
func (s *search) rank(trace flow.Trace, systems []string) (lines []Line, more int) {
	lines = []Line{}
	listed := map[flow.Line]bool{}
	for _, group := range [][]candidate{s.findingsOn(trace, systems), s.hazardsOn(trace), writesOn(trace)} {
		slices.SortStableFunc(group, func(a, b candidate) int {
			return cmp.Or(slices.Compare(a.grades, b.grades), cmp.Compare(a.site.File, b.site.File), a.site.Number-b.site.Number)
		})
		for _, c := range group {
			if !listed[c.site.Line] && len(lines) < maxLines {
				lines = append(lines, s.describe(c))
			}
			listed[c.site.Line] = true
		}
	}
	return lines, len(listed) - len(lines)
}

func (s *search) describe(c candidate) Line {
	line := Line{
		File: NearPath(c.site.File), Line: c.site.Number, Function: c.site.Function, Systems: c.site.Systems,
		Kind: c.kind, Rule: c.rule, Message: c.message,
	}
	if code, _ := s.Excerpt(line.File, line.Line, 0); len(code) > 0 {
		line.Code = strings.TrimSpace(code[0])
	}
	for _, caller := range c.site.Callers {
		line.Callers = append(line.Callers, position(caller))
	}
	return line
}

// findingsOn returns the findings that the writes depend on, and then those that are only in the same functions. One
// that arises in a downloaded module stands at the developer's call into it.
func (s *search) findingsOn(trace flow.Trace, systems []string) (found []candidate) {
	for _, f := range s.findings {
		line := f.site
		if !s.program.Owns(line.File) {
			line = f.reported
		}
		for grade, way := range []map[flow.Line]flow.Feed{trace.Feeds, trace.Passes} {
			if feed, ok := way[line]; ok {
				grades := []int{grade, misfit(f.Rule, s.report.Kind), feed.Distance}
				found = append(found, candidate{s.machine.Site(feed, systems), Finding, f.Rule, f.Message, grades})
			}
		}
	}
	return found
}

// misfit grades how badly a rule explains a kind of fault.
func misfit(rule string, kind desync.Kind) int {
	variesByRun := slices.Contains([]string{"map-order", "clock", "random", "concurrency", "address"}, rule)
	variesByMachine := slices.Contains([]string{"float", "layout", "time-zone", "environment", "unstable-sort"}, rule)
	switch {
	case strings.HasPrefix(rule, "fixed-"):
		return 2 // wrong, but alike on every peer
	case variesByRun && (kind == desync.PeerDiffers || kind == desync.OutsideSnapshot):
		return 1
	case variesByMachine && (kind == desync.NotRepeatable || kind == desync.OutsideSnapshot):
		return 1
	}
	return 0
}

// hazardsOn returns the hazards that can explain the report's kind of fault. Sound games read scratch all the time, so
// a mere read is listed only on evidence.
func (s *search) hazardsOn(trace flow.Trace) (found []candidate) {
	outside := s.report.Kind == desync.OutsideSnapshot
	for i, h := range trace.Hazards {
		var message string
		switch {
		case h.Kind == flow.WritesConst:
			message = fmt.Sprintf("writes to const data %s, which is never rolled back", h.Field)
		case h.Kind == flow.Shares && (outside || s.report.Kind == desync.Unknown):
			message = fmt.Sprintf("can make %s share memory with %s, which a snapshot keeps apart", h.Field, h.Other)
		case h.Kind == flow.KeepsScratch:
			message = fmt.Sprintf("uses scratch field %s, which Step never sets afresh", h.Field)
		case h.Kind == flow.ReadsScratch && outside:
			message = fmt.Sprintf("reads scratch field %s, which a snapshot does not hold", h.Field)
		default:
			continue
		}
		found = append(found, candidate{site: h.Site, kind: Hazard, message: message, grades: []int{int(h.Kind), i}})
	}
	return found
}

var reachMessages = map[flow.Reach]string{
	flow.Exact:   "writes it",
	flow.Lends:   "passes its address to a function that writes it",
	flow.Copy:    "writes a value that is copied to it",
	flow.Whole:   "writes, moves or removes the whole of what holds it",
	flow.Replace: "changes a slice, map or pointer that leads to it",
}

func writesOn(trace flow.Trace) (found []candidate) {
	for _, w := range trace.Writes {
		found = append(found, candidate{site: w.Site, kind: Write, message: reachMessages[w.Reach], grades: []int{w.Rank, int(w.Reach)}})
	}
	return found
}
