package schema

import "fmt"

// The limits on a value. Going past one is an error in data that is decoded, and a panic in a value that is copied,
// hashed or encoded.
const (
	MaxSize   = 256 << 20   // bytes in an encoding
	MaxMemory = 4 * MaxSize // bytes behind all of a value's slices, maps and pointers
	MaxDepth  = 10_000      // slices, maps and pointers inside one another
)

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
	if n.kind == Map {
		u.memory += mapOverhead + int64(min(count, 1))*mapGroup*int64(n.stride)
	}
	switch {
	case u.depth > MaxDepth:
		return errDeep
	case u.memory > MaxMemory:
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

var (
	errDeep   = fmt.Errorf("is nested more than %d deep", MaxDepth)
	errMemory = fmt.Errorf("takes the value past %d MiB of memory", MaxMemory>>20)
	errLarge  = fmt.Errorf("takes more than the limit of %d MiB when encoded", MaxSize>>20)
)
