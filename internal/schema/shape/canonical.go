package shape

import "slices"

// Build returns the graph of the given shapes, of which the first is the root. Two lists that describe the same
// encoding give the same graph, whichever Go types they came from.
func Build(shapes []Shape) (*Graph, error) {
	merged := mergeClasses(shapes, equivalenceClasses(shapes))
	// Parsing holds the game's own types to the limits that a reader of its files will apply.
	return Parse(appendShapes(nil, merged))
}

// BuildUnmerged is Build for a graph that keeps each shape at its index. It reads the same encodings, but is not for files.
func BuildUnmerged(shapes []Shape) (*Graph, error) { return Parse(appendShapes(nil, shapes)) }

// equivalenceClasses gives the same number to shapes that no encoding tells apart. It is partition refinement: all
// shapes begin in one class, and a class splits when its members differ in themselves or in the classes of their parts.
func equivalenceClasses(shapes []Shape) []int {
	class := make([]int, len(shapes))
	classOf := func(part int) int { return class[part] }
	classes := 1
	for {
		bySignature := map[string]int{}
		refined := make([]int, len(shapes))
		for i, s := range shapes {
			signature := string(s.renumbered(classOf).append(nil))
			if _, ok := bySignature[signature]; !ok {
				bySignature[signature] = len(bySignature)
			}
			refined[i] = bySignature[signature]
		}
		if len(bySignature) == classes {
			return class
		}
		class = refined
		classes = len(bySignature)
	}
}

// mergeClasses returns one shape for each class, in the order that a depth-first walk from the root meets them.
func mergeClasses(shapes []Shape, class []int) []Shape {
	var merged []Shape
	indexOfClass := map[int]int{}
	var visit func(int) int
	visit = func(i int) int {
		if index, ok := indexOfClass[class[i]]; ok {
			return index
		}
		// Reserve the index before visiting the parts, which may lead back to this shape.
		index := len(merged)
		indexOfClass[class[i]] = index
		merged = append(merged, Shape{})
		s := shapes[i].renumbered(visit)
		merged[index] = s
		return index
	}
	visit(0)
	return merged
}

func (s Shape) renumbered(number func(int) int) Shape {
	s.Parts = slices.Clone(s.Parts)
	for i, part := range s.Parts {
		s.Parts[i] = number(part)
	}
	return s
}
