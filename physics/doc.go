// Package physics is 2D collision and rigid bodies in fixed point. Its units are metres, seconds, kilograms and radians, and Y is up.
//
// A [World] is plain data. Keep it by value in the game's state and call [World.Step] once a tick. It then rolls back, rejoins and is
// compared by field like the rest of the state, with the same results on every CPU. A query writes nothing, so the view may make one.
//
// A [Mover] walks a character through a world. A [Placed] shape answers the same queries with no world, as for hitboxes.
//
// The saved fields and the results of this package are part of a game's files, and so never change for one [Config.Solver].
package physics
