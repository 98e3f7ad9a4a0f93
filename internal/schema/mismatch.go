package schema

import (
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/schema/text"
)

// Mismatch returns the first difference between d, "here", and other, "there", or "" if there is none.
func (d *Description) Mismatch(other *Description) string {
	if d.Equal(other.Graph) {
		return ""
	}
	m := matcher{here: d, there: other, seen: map[shapePair]bool{}}
	if found := m.compare(d.Root(), other.Root()); found != "" {
		return found
	}
	return "the types differ in a part that one of them uses in several places"
}

// maxShapePairs bounds the search, because pairs of recursive shapes can far outnumber the shapes.
const maxShapePairs = 4 * shape.MaxShapes

type shapePair struct{ here, there *shape.Shape }

// matcher searches two descriptions side by side for their first difference.
type matcher struct {
	here, there *Description
	seen        map[shapePair]bool
	path        text.Path
	partsSeen   int
}

func (m *matcher) compare(a, b *shape.Shape) string {
	pair := shapePair{a, b}
	exhausted := len(m.seen) > maxShapePairs || m.partsSeen > shape.MaxGraphSize
	if m.seen[pair] || exhausted {
		return ""
	}
	m.seen[pair] = true
	m.partsSeen += len(a.Parts)
	switch {
	case a.Kind != b.Kind || a.Paged != b.Paged:
		return fmt.Sprintf("%s is %s here and %s there", m.path.Subject(), a.WithArticle(), b.WithArticle())
	case a.Length != b.Length:
		return fmt.Sprintf("%s has %d elements here and %d there", m.path.Subject(), a.Length, b.Length)
	}
	outer := len(m.path)
	for k := range max(len(a.Parts), len(b.Parts)) {
		sameName := k < len(a.Names) && k < len(b.Names) && a.Names[k] == b.Names[k]
		switch {
		case a.Kind == shape.Struct && !sameName:
			return m.fields(a.Names, b.Names, k)
		case a.Kind == shape.Struct:
			m.path.Field(a.Names[k])
		case a.Kind == shape.Map && k == 0:
			m.path.Key("key")
		case a.Kind != shape.Pointer:
			m.path.Key("")
		}
		if found := m.compare(m.here.Part(a, k), m.there.Part(b, k)); found != "" {
			return found
		}
		m.path = m.path[:outer]
	}
	return ""
}

// fields explains two lists of names that first differ at k.
func (m *matcher) fields(here, there []string, k int) string {
	switch {
	case k < len(here) && (k >= len(there) || !slices.Contains(there, here[k])):
		m.path.Field(here[k])
		return m.path.Subject() + " exists here and not there"
	case k >= len(here) || !slices.Contains(here, there[k]):
		m.path.Field(there[k])
		return m.path.Subject() + " exists there and not here"
	}
	return fmt.Sprintf("%s has %s before %s here, and after it there", m.path.Subject(), here[k], there[k])
}
