package plan

import (
	"fmt"

	"github.com/isotick/isotick/internal/schema/shape"
)

// maxMemory is the most bytes behind all of a value's slices, maps and pointers. It applies as the limits of package
// shape do.
const maxMemory = 4 * shape.MaxSize

var errMemory = fmt.Errorf("takes the value past %d MiB of memory", maxMemory>>20)

// Even an empty map takes memory, and its first entry brings room for a whole group.
const (
	mapOverhead = 48
	mapGroup    = 8
)

// usage measures one value against the limits.
type usage struct {
	depth  int
	memory int64
}

// enter accounts for going through a slice, map or pointer to count elements, and names any limit that this passes.
func (u *usage) enter(n *node, count int) error {
	u.depth++
	u.memory += int64(count) * int64(n.stride)
	if n.kind == shape.Map {
		u.memory += mapOverhead + int64(min(count, 1))*mapGroup*int64(n.stride)
	}
	switch {
	case u.depth > shape.MaxDepth:
		return shape.ErrDeep
	case u.memory > maxMemory:
		return errMemory
	}
	return nil
}

// mustEnter is enter for a value that the game made, where there is no error to return.
func (u *usage) mustEnter(n *node, count int) {
	if err := u.enter(n, count); err != nil {
		panic(fmt.Errorf("%s %w; if it is a cycle, store an index instead, or give the type AppendState and LoadState",
			n.path, err))
	}
}

func (u *usage) leave() { u.depth-- }
