package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/report/page"
	"github.com/isotick/isotick/internal/source"
)

// How much of the source is shown. JSON has all of it.
const (
	textGroups, textLines = 8, 8
	textWidth             = 160 // characters of a line of code
	pageLines, openLines  = 30, 3
	linesAround           = 3
)

func checkSource(f bisectFlags, given bool) error {
	isPattern := func(pattern string) bool { return pattern != "" && !strings.HasPrefix(pattern, "-") }
	switch {
	case given && (len(f.source) == 0 || slices.ContainsFunc(f.source, func(p string) bool { return !isPattern(p) })):
		return usageErrorf("--source needs the game's packages, such as ./...")
	case !given && f.tags != "":
		return usageErrorf("--tags is for the packages of --source; add --source ./...")
	}
	return nil
}

// addSource searches the source, if the flags ask for that, and returns the page's part of the result.
func (r *bisectResult) addSource(ctx context.Context, c *desync.Capture, f bisectFlags) (*page.Source, error) {
	if len(f.source) == 0 {
		return nil, nil
	}
	var tree *source.Tree
	pkgs, err := source.Packages(ctx, f.source, f.tags, false)
	if err == nil {
		tree, err = source.New(pkgs)
	}
	if err == nil {
		r.Source, err = tree.Search(ctx, c, r.Report)
	}
	if err != nil {
		err = fmt.Errorf("--source: %w", err)
		return &page.Source{Warnings: []string{oneLine(err.Error())}}, exitError{err, exitUnchecked}
	}
	return pageSource(tree, r.Source), nil
}

func sourceText(result *source.Result) string {
	if result == nil {
		return ""
	}
	var b strings.Builder
	b.WriteString("\n")
	for _, warning := range result.Warnings {
		fmt.Fprintf(&b, "warning: %s\n", oneLine(warning))
	}
	for _, field := range result.Fields[:min(len(result.Fields), textGroups)] {
		fmt.Fprintf(&b, "lines for %s\n", groupTitle(field))
		shown := shownLines(field.Lines)
		for _, line := range shown {
			fmt.Fprintf(&b, "  %s: %s\n", linePosition(line), lineMessage(line))
			fmt.Fprintf(&b, "      %.*s\n", textWidth, line.Code)
		}
		if len(shown) == 0 {
			b.WriteString("  no line of Step is seen to write this\n")
		}
		if rest := len(field.Lines) - len(shown) + field.More; rest > 0 {
			fmt.Fprintf(&b, "  and %d more; --json and --html list more\n", rest)
		}
	}
	if rest := len(result.Fields) - textGroups; rest > 0 {
		fmt.Fprintf(&b, "and %d more groups of fields, which --json and --html list\n", rest)
	}
	return b.String()
}

// shownLines returns the first lines, but keeps room for some writes however many findings come before them.
func shownLines(lines []source.Line) []source.Line {
	const keptForWrites = 3
	firstWrite := slices.IndexFunc(lines, func(l source.Line) bool { return l.Kind == source.Write })
	if firstWrite > textLines-keptForWrites {
		lines = slices.Concat(lines[:textLines-keptForWrites], lines[firstWrite:])
	}
	return lines[:min(len(lines), textLines)]
}

func groupTitle(field source.Field) string {
	var paths, systems []string
	for _, path := range field.Paths {
		paths = append(paths, source.PathName(path))
	}
	for _, system := range field.Systems {
		if system == desync.Unmarked {
			systems = append(systems, "unmarked code")
		} else {
			systems = append(systems, strconv.Quote(system))
		}
	}
	return oneLine(strings.Join(paths, ", ") + " in " + cmp.Or(strings.Join(systems, " or "), "any system"))
}

func linePosition(line source.Line) string {
	return oneLine(fmt.Sprintf("%s:%d", line.File, line.Line))
}

func lineMessage(line source.Line) string {
	if line.Kind == source.Write {
		return oneLine(line.Function + " " + line.Message)
	}
	return oneLine(cmp.Or(line.Rule, string(line.Kind)) + ": " + line.Message)
}

func pageSource(tree *source.Tree, result *source.Result) *page.Source {
	s := &page.Source{Warnings: eachLine(result.Warnings)}
	for _, field := range result.Fields {
		shown := field.Lines[:min(len(field.Lines), pageLines)]
		group := page.Group{Title: groupTitle(field), More: len(field.Lines) - len(shown) + field.More}
		for i, line := range shown {
			excerpt := page.Excerpt{
				Position: linePosition(line), Function: oneLine(line.Function), Message: oneLine(line.Message),
				Label: cmp.Or(line.Rule, string(line.Kind)), Alarming: line.Kind != source.Write,
				Callers: oneLine(strings.Join(line.Callers, " ← ")), Open: i < openLines,
			}
			code, first := tree.Excerpt(line.File, line.Line, linesAround)
			for j, text := range code {
				excerpt.Code = append(excerpt.Code, page.Code{Number: first + j, Text: printable(text), Suspect: first+j == line.Line})
			}
			group.Excerpts = append(group.Excerpts, excerpt)
		}
		s.Groups = append(s.Groups, group)
	}
	return s
}
