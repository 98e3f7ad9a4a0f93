// Package hunt is a top-down shooter for up to 200 players, among walls that block sight. It shows what a game needs under
// package replica, where each client gets only what it may see:
//
//   - the tags of [State], which say who gets each field, and how exactly;
//   - [Rules], whose See hides what is behind a wall, and whose events each have an audience;
//   - a Step that holds only what a client can predict: walking, firing and the flight of rockets;
//   - a Decide that holds what needs the whole state: hits, pickups, respawns and the end;
//   - a rifle that hits what its owner saw, by a [kernel.History] and the input's [kernel.Lag];
//   - a [Bot] that plays from a client's filtered state.
//
// The same [Game] runs under rollback, lockstep and hosted. There every peer has the whole state, and nothing is hidden.
package hunt
