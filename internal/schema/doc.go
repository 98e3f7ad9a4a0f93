// Package schema copies, hashes, encodes, decodes and compares values of a Go type, all from one plan that is compiled
// once. It is the only package that uses unsafe.
//
// # The encoding
//
// A value has one encoding, whatever the platform, and an encoding has one value.
//
//	bool          one byte, 0 or 1
//	integer       its own width, little endian; int and uint take 8 bytes
//	array         the elements
//	struct        the fields in order, without padding or blank, scratch and const fields
//	string        count, bytes
//	slice         count, elements
//	map           count, then key and value of each entry, ascending by the bytes of the encoded key
//	pointer       0, or 1 and the target
//	self-saving   count, the bytes from AppendState
//
// A count is a uvarint in its shortest form.
//
// # Which memory is reused
//
// Step may leave a state pointing anywhere: at const data, at a package's table, or twice at one array. So Copy and
// DecodeInto write only to memory that they allocated themselves, for this same destination, and found it still
// holding; and they use each block once. Whatever else the destination points to is let go untouched. That leaves
// these limits:
//
//   - A destination is known by its address. One that has moved, or whose slice the game has regrown or cut at the
//     front, costs an allocation.
//   - Memory that the destination still holds is overwritten even if something outside it, such as a scratch field or
//     a shallow copy, points there too.
//   - Two references to one target become two targets.
//   - A destination whose own slices, maps or pointers point back into it is not collected until it is overwritten.
//   - LoadState must not keep its argument. It gets a used value, or the zero value in Decode and behind a slice, map
//     or pointer that [Type.Adopt] does not cover. As a map's value it is moved after loading, so it must not point
//     into itself.
//   - Before LoadState, a used value gets copies of the slices, maps and pointers in it that are not the destination's
//     own. That is not possible for a type that holds a function, an interface or a graph, or whose parts share memory,
//     and is not done for a pointer that Adopt saw. There the type looks after its own memory.
package schema
