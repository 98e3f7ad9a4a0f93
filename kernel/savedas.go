package kernel

import (
	"fmt"

	"github.com/isotick/isotick/internal/schema"
)

// SavedAs is a field that makes its struct save itself as plain data of the type P. The library then copies,
// hashes, encodes, compares and prints P, so a desync is reported by the fields of P. The struct may hold anything:
//
//	type World struct {
//		_ kernel.SavedAs[P]
//		// anything
//	}
//
//	func (w *World) ExportState(to *P)
//	func (w *World) ImportState(from *P) error
//
// ExportState overwrites all of to, which holds what an earlier call for any value left there. It may reuse the memory
// of to, shares none with it, and does not change w. Equal worlds must export equal data.
//
// ImportState replaces the contents of w, under the rules that the package documentation gives for LoadState. It keeps
// no memory of from. The data may come from a file or a peer, so it returns an error for data that no world exports.
//
// P may hold all that a state may, except scratch and const fields. If the struct also has AppendState and LoadState,
// the library does not call them.
type SavedAs[P any] struct{ _ schema.Marker[P] }

// Copy makes dst a deep copy of src, as a snapshot does. It is for ExportState and ImportState, which may share no
// memory: it copies a [Table], a map, nested slices or a value that saves itself in one call. It reuses the memory that
// an earlier Copy gave to the same dst. It panics if [New] would refuse T as a state.
func Copy[T any](dst, src *T) {
	typ, err := schema.For[T]()
	if err != nil {
		panic(fmt.Errorf("kernel: Copy: %w", err))
	}
	typ.Copy(dst, src)
}
