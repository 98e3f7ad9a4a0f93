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
//	map           count, then key and value of each entry, ascending by the bytes of the encoded key
//	pointer       0, or 1 and the target
//	self-saving   count, the bytes from AppendState
//	saved as P    the encoding of P, whose shape it has too
//
// A count is a uvarint in its shortest form.
package shape
