// Package brawl is a platform fighter for two to four. A hit adds damage, damage makes the next hit throw a fighter further,
// and a fighter who leaves the blast zone loses a stock. The last one with a stock wins.
//
// It shows how a game uses package physics:
//
//   - state.go keeps a [physics.World] and each fighter's [physics.Mover] by value, which is all that rollback needs;
//   - stage.go builds an island with slopes, one-way and moving platforms, a seesaw on a joint, and crates;
//   - fighter.go turns an input into a mover's velocity;
//   - combat.go tests hitboxes as [physics.Placed] shapes, and finds the hits of flying crates in [physics.World.Events].
//
// The units are metres and seconds, and Y is up.
package brawl
