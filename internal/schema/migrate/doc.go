// Package migrate rewrites the encoding of a value whose type has changed. It works on encodings alone, so the result is
// loaded, and checked, like any other.
//
// The saved type and the new one are first compared side by side, which gives a tree of steps: one for each place in the
// type, however many values lie there. One pass over the data then follows the steps.
//
//	saved                 new                   result
//	struct                struct                its fields, by name and in any order
//	integer               integer               the same number, if it fits
//	Q16 or Q32            Q16 or Q32            the same number, if it fits exactly
//	array, slice, Paged   array, slice, Paged   its elements, by index; those past the end of an array must be zero
//	map                   map                   its entries, if their keys fit and stay distinct
//	pointer               pointer               nil, or its target
//	any other kind        the same kind         the same bytes
//
// What the saved value does not provide comes from an initial value of the new type. Inside a slice or map that has no
// counterpart, so there it is zero. What the new type cannot hold is a loss, which the game settles by reading or dropping it.
package migrate
