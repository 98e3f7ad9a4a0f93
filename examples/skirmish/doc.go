// Package skirmish is a real-time strategy game for 2 to 16 seats and up to 200,000 units, written the way an RTS on
// Isotick is meant to be. It plays in lockstep and in rollback.
//
// Each seat starts with a base, workers and an army, on a round map whose rocks and mines repeat for every seat.
// Workers carry gold from a mine to a base, and build bases, barracks and towers. A base trains workers, and barracks
// train soldiers, archers and knights. A seat is out when it has no building left, resigns, or is absent for
// [GraceTicks]. The last seat wins; at the time limit, the one whose gold and units are worth most.
//
// What to take from it:
//
//   - An [Input] is a list of commands, empty on most ticks. Step trusts no part of one.
//   - A [Unit] has no slice, pointer or padding, so the table of them is copied and hashed as one block.
//   - The spatial grid is scratch that every tick builds anew.
//   - The flow fields are scratch that lasts. That is safe because a field depends only on its goal and the rocks,
//     and the cache checks the rocks on every tick. No budget of work a tick may depend on what is cached.
//   - Each system decides from positions that it does not change, so a low slot or seat has no head start.
//
// The origin is a corner of the map, and a walking unit is 1 wide. A view draws from [State], [Terrain] and
// [Kind.Stats], finds what the mouse points at with [State.UnitAt] and [State.MineAt], and plays the events [Struck],
// [Died], [Finished], [Refused] and [Defeated].
package skirmish
