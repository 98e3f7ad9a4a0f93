// Package turf is a small game for a crowd: up to 1,024 players walk over one board and paint it, and whoever has painted the
// most at the end wins. It shows what a game needs in a hosted match, where strangers come and go:
//
//   - [kernel.Game.MaxSeats], and a state that Init sizes by the match;
//   - a stick that is held, so that the server can repeat it in place of a late input;
//   - a command with the once tag, which plays exactly once however late it comes;
//   - [kernel.Frame.Fresh], so that a seat's new owner inherits nothing from the last one.
package turf
