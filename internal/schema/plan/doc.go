// Package plan compiles a Go type into a plan that copies, hashes, encodes and decodes its values. It is the only
// package of the library that uses unsafe. Package shape defines the encoding.
//
// # Which memory is reused
//
// Step may leave a state pointing anywhere: at const data, at a package's table, or twice at one array. So Copy and
// DecodeInto overwrite only memory that they allocated for this same destination and that the destination still holds,
// and they use each block once. They drop any other reference without touching its target. These limits remain:
//
//   - A destination is known by its address. One that has moved, or whose slice the game has regrown or cut at the
//     front, costs an allocation. So does a short slice in a long array, the first time that it leaves its element
//     or is decoded into.
//   - Memory that the destination still holds is overwritten even if something outside it, such as a scratch field or
//     a shallow copy, points there too.
//   - Two references to one target become two targets.
//   - A destination whose own slices, maps or pointers point back into it is not collected until it is overwritten.
//   - LoadState must not keep its argument. It gets a used value, or the zero value in Decode and behind a slice, map
//     or pointer that [Plan.TakeOwnership] does not cover. As a map's value it is moved after loading, so it must not point
//     into itself.
//   - Before LoadState, a used value gets copies of the slices, maps and pointers in it that are not the destination's
//     own. That is not possible for a type that holds a function, an interface or a graph, or whose parts share memory,
//     and is not done for a pointer that TakeOwnership saw. In those cases the type manages its own memory.
//
// A type with a [Marker] is saved as plain data. All that is said here of LoadState holds for its ImportState.
package plan
