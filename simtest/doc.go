// Package simtest finds desyncs in a game's own tests:
//
//	func TestDeterminism(t *testing.T) { simtest.Check(t, Game) }
//
// It makes up inputs from the input type, plays matches with them, and plays each again in every way that must give
// the same result: see [Property]. A [Failure] names the property, tick, field and system. It is shrunk, saved as a
// replay and printed with the seed that repeats it.
//
// Some match reaches the late game whatever the size of the state, and the matches are repeated in a fresh process, which
// runs the calling test again. A run that passes gives its [Coverage].
//
// A [Suite] takes a game's own match settings, invariant, generator or bot, or a snapshot or replay to start from, and
// [Fuzz] is the entry for go test -fuzz.
// [CheckReplica] and [ReplicaSuite] test what the clients of package replica are sent, predict and show.
// ISOTICK_SEED chooses other matches. ISOTICK_SOAK=1 plays for a minute, and ISOTICK_SOAK=10m for ten.
//
// Import this package only from tests, since it links package testing and gopter.
package simtest
