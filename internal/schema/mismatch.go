package schema

import (
	"fmt"
	"slices"
)

// Mismatch returns the first difference between d, "here", and other, "there", or "" if there is none.
func (d *Description) Mismatch(other *Description) string {
	if slices.Equal(d.encoded, other.encoded) {
		return ""
	}
	m := matcher{here: d, there: other, seen: map[int]bool{}}
	if text := m.compare(0, 0); text != "" {
		return text
	}
	return "the types differ in a part that one of them uses in several places"
}

type matcher struct {
	here, there *Description
	seen        map[int]bool
	path        path
	work        int
}

func (m *matcher) compare(i, j int) string {
	a, b := &m.here.shapes[i], &m.there.shapes[j]
	// Pairs of recursive shapes can far outnumber the shapes.
	if m.seen[i*maxShapes+j] || len(m.seen) > 4*maxShapes || m.work > MaxDescriptionSize {
		return ""
	}
	m.seen[i*maxShapes+j] = true
	m.work += len(a.parts)
	switch {
	case a.kind != b.kind:
		return fmt.Sprintf("%s is %s here and %s there", m.path.subject(), withArticle(a.kind), withArticle(b.kind))
	case a.length != b.length:
		return fmt.Sprintf("%s has %d elements here and %d there", m.path.subject(), a.length, b.length)
	}
	outer := len(m.path)
	for k := range max(len(a.parts), len(b.parts)) {
		switch {
		case a.kind == Struct && (k >= len(a.names) || k >= len(b.names) || a.names[k] != b.names[k]):
			return m.fields(a.names, b.names, k)
		case a.kind == Struct:
			m.path.field(a.names[k])
		case a.kind == Map && k == 0:
			m.path.key("key")
		case a.kind != Pointer:
			m.path.key("")
		}
		if text := m.compare(a.parts[k], b.parts[k]); text != "" {
			return text
		}
		m.path = m.path[:outer]
	}
	return ""
}

// fields explains two lists of names that first differ at k.
func (m *matcher) fields(here, there []string, k int) string {
	switch {
	case k < len(here) && (k >= len(there) || !slices.Contains(there, here[k])):
		m.path.field(here[k])
		return m.path.subject() + " exists here and not there"
	case k >= len(here) || !slices.Contains(here, there[k]):
		m.path.field(there[k])
		return m.path.subject() + " exists there and not here"
	}
	return fmt.Sprintf("%s has %s before %s here, and after it there", m.path.subject(), here[k], there[k])
}
