// Package schema copies, hashes, encodes, decodes and compares values of a Go type, all from one plan that is compiled
// once. [For] returns the plan. A [Description] goes into files, so that [Diff] and [Description.Walk] can read an
// encoding without the Go type.
//
// The work is divided among these packages:
//
//	shape     the encoding and its limits; reads an encoding without the Go type
//	plan      works on Go's memory, and holds all of the library's unsafe code
//	text      prints encoded values and their paths for people
//	migrate   rewrites the encoding of a value whose type has changed
//	jsonconv  converts encoded values to JSON and back, without loss
package schema
