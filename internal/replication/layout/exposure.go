package layout

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/fixed"
)

// line says who gets one field, and how.
type line struct{ path, audience, manner string }

func isFixed(typ reflect.Type) bool { return typ.PkgPath() == reflect.TypeFor[fixed.Q32]().PkgPath() }

func (b *builder) describe(at place) {
	l := line{path: at.field, audience: b.audience(at)}
	if !at.tags.Secret {
		l.manner = b.manner(at)
	}
	b.addLine(l)
}

func (b *builder) describePaged(at place) {
	b.addLine(line{path: at.field, audience: b.audience(at), manner: "exact, by changed pages"})
}

func (b *builder) addLine(l line) {
	if !slices.Contains(*b.lines, l) {
		*b.lines = append(*b.lines, l)
	}
}

func (b *builder) audience(at place) string {
	isEntity := b.table != nil && b.table.Kind == Entities
	switch {
	case at.tags.Secret:
		return "nobody"
	case at.tags.Owner && isEntity:
		return "its seat and allies, if they see it"
	case at.tags.Owner:
		return "its seat and allies"
	case isEntity:
		return "whoever sees it"
	}
	return "everyone"
}

func (b *builder) manner(at place) string {
	words := []string{"exact"}
	switch {
	case at.tags.Step != 0:
		words[0] = "in steps of " + at.tags.Step.String()
	case at.tags.Angle != 0:
		words[0] = fmt.Sprintf("in %d bits of a turn", at.tags.Angle)
	}
	if at.tags.Cut {
		words = append(words, "cuts")
	}
	if at.tags.Seat {
		words = append(words, "names the owner")
	}
	if b.table != nil && (b.table.Predict || b.table.Kind == Rows) {
		words = append(words, "predicted by its seat")
	}
	return strings.Join(words, ", ")
}

// Exposure returns a line for each field: its path, who gets it, and how.
func (l *Layout) Exposure() string {
	var columns strings.Builder
	w := tabwriter.NewWriter(&columns, 0, 0, 2, ' ', 0)
	for _, line := range l.lines {
		_, _ = fmt.Fprintf(w, "%s%s\t%s\t%s\n", nameOf(l.state), line.path, line.audience, line.manner)
	}
	_ = w.Flush() // A strings.Builder does not fail.
	var text strings.Builder
	for row := range strings.Lines(columns.String()) {
		text.WriteString(strings.TrimRight(row, " \n") + "\n")
	}
	return text.String()
}

// Digest differs between builds whose tags or event types would make them misread each other.
func (l *Layout) Digest(events []*Event) uint64 {
	description := fmt.Sprint(l.lines)
	for _, e := range events {
		description += fmt.Sprint(e.lines, e.schema)
	}
	return xxhash.Sum64String(description)
}
