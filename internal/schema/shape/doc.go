// Package shape defines the encoding of a value, and reads one without its Go type. It is the bottom of package schema:
// the code that knows Go's memory and the code that prints both build on it.
//
// A value has one encoding, whatever the platform, and an encoding has one value.
//
//	bool          one byte, 0 or 1
//	integer       its own width, little endian; int and uint take 8 bytes
//	array         the elements
//	struct        the fields in order, without padding or blank, scratch and const fields
//	string        count, bytes
//	slice         count, elements
//	kernel.Paged  as a slice
//	map           count, then key and value of each entry, ascending by the bytes of the encoded key
//	pointer       0, or 1 and the target
//	self-saving   count, the bytes from AppendState
//	saved as P    the encoding of P, whose shape it has too
//
// A count is a uvarint in its shortest form.
//
// The hash of a value is the xxhash64 of its encoding, in which the elements of each Paged that has any are replaced by the
// root of a tree, as a u64. A page is as many elements as fit in [PageSize] bytes, rounded down to a power of two, and at
// least one. The leaves are the xxhash64 of each page's encoding. Each level above has one node for each [FanOut] of the level
// below: the xxhash64 of those, each as a u64. The last page and the last node of a level may be short. The root is the first
// level above the leaves that has one node.
package shape
