// Package kernel runs a deterministic game. A [Game] supplies a state type, an input type and a step function; a [Sim]
// steps it, and copies, hashes and saves it with no further code from the game. A [Ring] rolls it back, and [Migrate] loads
// a snapshot that another version of the game has saved.
//
// # State and input types
//
// They may hold integers, booleans, strings, arrays, slices, maps, structs (unexported fields too) and pointers that
// each own their target. [New] refuses floats, functions, channels, interfaces, uintptr and time.Time, and names the
// field. [Rand], [SecretRand], [Table], [History] and [Paged] are made to be fields of a state.
//
// A field tagged isotick:"-" is scratch, such as a spatial grid. It is never saved, restored or hashed, and results must
// not depend on what it held before the tick.
//
// A field tagged isotick:"const" is shared read-only data, such as a move table. Init attaches it, nothing copies it,
// and it is hashed once, to tell whether two builds loaded the same data. It may hold floats and interfaces.
// Neither tag may lie beneath a slice, map or pointer; store an index there instead.
//
// The tag's other words change no hash, schema or file. Package hosted has once, [Emit] has loose, and package replica has
// the rest.
//
// A pointer graph or an ECS world saves itself. With a [SavedAs] field it does so as plain data, and is compared by
// field. With these methods it does so as bytes:
//
//	AppendState([]byte) []byte
//	LoadState([]byte) error
//
// LoadState must replace all that AppendState wrote, and must not keep its argument. Where Init made the value, as a
// field of the state or the target of one, LoadState gets that value. Elsewhere it may get the zero value.
//
// LoadState may reuse the value's memory. If the game has assigned the value from another, as in a swap-remove, it is
// first given slices, maps and pointers of its own, with the same contents; so keep no other reference to those. That
// is not done for a pointer that Init set, for a type whose fields share memory, or for one that holds a function,
// channel, interface, unsafe pointer, uintptr, recursive type, or pointer beneath a slice, map or pointer. Never copy
// such a value by assignment: swap it, or construct another.
//
// # Events
//
// Step calls [Emit] for sounds and effects, and the view reads them with [Events], [ConfirmedEvents] and
// [CancelledEvents]. In a session each event is shown once, however often its tick is re-run. A Sim on its own predicts
// nothing, so it shows and confirms the events of every Step, including one that follows a [Ring.Restore].
package kernel
