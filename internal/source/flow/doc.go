// Package flow works out, without running a game, which lines of its Step and Decide can write a field of the state,
// under which marks they run, and what they depend on.
//
// It interprets the game's SSA form abstractly. Memory is a forest of places, in which all the elements of a slice are
// one place, and a value is the set of things that it may refer to. A function is analyzed anew for each chain of calls
// that reaches it, up to a limit, so a helper that serves two tables does not confuse them. The order of statements
// matters only for marks.
package flow
