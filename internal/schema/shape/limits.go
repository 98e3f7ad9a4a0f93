package shape

import "fmt"

// The limits on a value. Going past one is an error in data that is decoded, and a panic in a value that is copied,
// hashed or encoded.
const (
	MaxSize  = 256 << 20 // bytes in an encoding
	MaxDepth = 10_000    // slices, maps and pointers inside one another
)

// The tree over a kernel.Paged. State hashes depend on these, so they never change.
const (
	PageSize = 1 << 10
	FanOut   = 16
)

// The limits on a graph of shapes.
const (
	MaxGraphSize = 1 << 20 // bytes, as Graph.Append writes them
	MaxShapes    = 1 << 14
	MaxNesting   = 64 // arrays and structs directly inside one another
	maxName      = 255
)

// The errors for a value past a limit. Each lacks a subject, which the caller puts before it.
var (
	ErrDeep  = fmt.Errorf("is nested more than %d deep", MaxDepth)
	ErrLarge = fmt.Errorf("takes more than the limit of %d MiB when encoded", MaxSize>>20)
)

// AddSize returns sum + size*count, but stops just past MaxSize so that the result cannot overflow.
func AddSize(sum, size, count int) int {
	added := int64(size) * int64(min(count, MaxSize+1))
	return int(min(int64(sum)+added, MaxSize+1))
}
