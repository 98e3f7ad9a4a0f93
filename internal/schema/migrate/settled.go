package migrate

import "github.com/isotick/isotick/internal/schema/shape"

// Settlement is how the game has dealt with a saved field that would be lost.
type Settlement string

// The settlements.
const (
	Unsettled Settlement = ""
	Read      Settlement = "read"
	Dropped   Settlement = "dropped"
)

// settled is the tree of the places that the game has read or dropped.
type settled struct {
	whole Settlement // of this place and all beneath it
	parts map[string]*settled
}

func (t *settled) add(at *path, how Settlement) {
	for _, name := range at.names() {
		if t.parts[name] == nil {
			if t.parts == nil {
				t.parts = map[string]*settled{}
			}
			t.parts[name] = new(settled)
		}
		t = t.parts[name]
	}
	if t.whole != Read {
		t.whole = how
	}
}

// of returns how a place with the saved shape s is settled. If only a part of it is, the rest are returned as left.
func (t *settled) of(g *shape.Graph, at *path, s *shape.Shape) (how Settlement, left []*path) {
	for _, name := range at.names() {
		if t.whole != Unsettled {
			how = t.whole
		}
		t = t.parts[name]
		if t == nil {
			return how, nil
		}
	}
	switch {
	case t.whole != Unsettled:
		return t.whole, nil
	case how != Unsettled || len(t.parts) == 0:
		return how, nil
	}
	r := remainder{graph: g, how: Dropped}
	r.search(t, at, s)
	if len(r.left) > 0 {
		return Unsettled, r.left
	}
	return r.how, nil
}

// remainder finds the parts of a place that are neither read nor dropped.
type remainder struct {
	graph *shape.Graph
	how   Settlement // Read if any part is
	left  []*path
}

func (r *remainder) search(t *settled, at *path, s *shape.Shape) {
	switch {
	case s.MinSize == 0:
	case t == nil:
		r.left = append(r.left, at)
	case t.whole == Read:
		r.how = Read
	case t.whole == Dropped:
	case s.Kind == shape.Struct:
		for _, i := range s.NonEmpty {
			r.searchPart(t, at, s.Names[i], r.graph.Part(s, i))
		}
	case s.Kind == shape.Pointer:
		r.search(t, at, r.graph.Elem(s))
	case s.Kind == shape.Map:
		r.searchPart(t, at, keyName, r.graph.Key(s))
		r.searchPart(t, at, elementName, r.graph.Elem(s))
	case isSequence(s.Kind):
		r.searchPart(t, at, elementName, r.graph.Elem(s))
	default:
		r.left = append(r.left, at)
	}
}

func (r *remainder) searchPart(t *settled, at *path, name string, s *shape.Shape) {
	r.search(t.parts[name], at.then(name), s)
}
