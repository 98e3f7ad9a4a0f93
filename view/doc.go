// Package view hides the corrections of a predicted match from the player. It is for drawing only: it works in floats, and
// nothing in it may flow back into a simulation.
//
// A rollback moves what was predicted wrongly, all in one frame. A [Smoother] spreads that jump over the next few frames.
// Movement that was not corrected is drawn exactly where interpolation puts it, with no lag.
//
//	positions := view.Smoother[kernel.Entity, view.Vec2]{Teleport: 100}
//	...
//	positions.Frame(match, now) // after Update
//	for id, unit := range match.State().Units.All() {
//		if before := match.Previous().Units.Get(id); before != nil {
//			draw(positions.At(id, view.Vec2Of(before.Pos), view.Vec2Of(unit.Pos)))
//		} else {
//			draw(positions.Place(id, view.Vec2Of(unit.Pos)))
//		}
//	}
//
// The same code draws a session of any mode, a replay's player and a replica's client.
package view
