package migrate

import (
	"slices"
	"strings"

	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/schema/text"
)

// The names of the parts that are not fields.
const (
	elementName = "[]"
	keyName     = "[key]"
)

// path is a place in a type, such as Units.Items[].HP. Following a pointer adds nothing to it. The whole value's path is nil.
type path struct {
	outer *path
	name  string
}

func (p *path) then(name string) *path { return &path{p, name} }

// names returns the parts that lead to the place, the outermost first.
func (p *path) names() (names []string) {
	for ; p != nil; p = p.outer {
		names = append(names, p.name)
	}
	slices.Reverse(names)
	return names
}

func (p *path) String() string {
	var written text.Path
	for _, name := range p.names() {
		if name == elementName || name == keyName {
			written = append(written, name...)
		} else {
			written.Field(name)
		}
	}
	return written.String()
}

// findPath returns the place in a type that the game has named. The game may leave out each [], and the Items of a kernel.Table.
func findPath(g *shape.Graph, written string) (at *path, found bool) {
	s := g.Root()
	for range maxDepth {
		if written == "" {
			return at, true
		}
		switch {
		case s.Kind.IsScalar():
			return nil, false
		case s.Kind == shape.Pointer:
			s = g.Elem(s)
		case s.Kind == shape.Map && strings.HasPrefix(written, keyName):
			at, s, written = at.then(keyName), g.Key(s), written[len(keyName):]
		case s.Kind != shape.Struct:
			at, s, written = at.then(elementName), g.Elem(s), strings.TrimPrefix(written, elementName)
		default:
			name, rest := cutField(written)
			field := slices.Index(s.Names, name)
			if field < 0 && isTable(g, s) {
				field, rest = tableItems, written
			}
			if field < 0 {
				return nil, false
			}
			at, s, written = at.then(s.Names[field]), g.Part(s, field), rest
		}
	}
	return nil, false
}

// cutField splits a written path after its first field.
func cutField(written string) (name, rest string) {
	written = strings.TrimPrefix(written, ".")
	end := strings.IndexAny(written, ".[")
	if end < 0 {
		return written, ""
	}
	return written[:end], written[end:]
}
