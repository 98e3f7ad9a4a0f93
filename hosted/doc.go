// Package hosted plays a game under a server that orders the inputs, for up to 1,024 seats.
//
// The server's clock defines the tick. It runs the game, never waits and never rolls back, and what it has played is the
// truth. Clients run the whole simulation on the inputs that it sends, so the traffic does not depend on the size of the
// world, and a slow client holds up nobody else. It takes the same [kernel.Game] as rollback and lockstep, and gives the same
// [session.Session] with the same loop.
//
// [Serve] starts a dedicated server, or a listen host who also plays. [Join] starts a client, which predicts and rolls back
// unless it asks for lockstep. Both kinds can play in one match.
//
// # Late inputs and commands
//
// In place of an input that is not in time, the server plays Game.Predict, or else the seat's last input. So OnConfirm shows
// what was played, which may not be what Config.Input returned for that tick.
//
// What must not be lost or repeated goes in a once value: a slice, string, map or pointer of the input, or a field with the
// tag isotick:"once".
//
//	type Input struct {
//		X, Y   int8
//		Fire   bool `isotick:"once"`
//		Orders []Order
//	}
//
// An input in which one of those is not zero is a command. A late command is queued whole, and plays exactly once and in order.
// One that has waited for two seconds expires, and its client gets it back through Config.OnOverBudget.
//
// # The server decides
//
// Its hash wins: a client that differs gets a capture through Config.OnDesync, and is reloaded alone. Only the server may pause,
// change the speed or remove a peer. When it leaves or crashes, one of ServerOptions.Successors takes over.
//
// # The config
//
// These fields of [session.Config] mean something of their own here:
//
//   - Owners, MaxInput, Budget, Admit and MaxSpectators are the server's. A stranger gets a seat only if the server has an
//     Admit or a ServerOptions.Accept.
//   - A client's Match, if it gives one, must agree with the server's. Its Resume is never used, and is an error unless the
//     server goes on from a save of the same match.
//   - Rules hold for the clients anyway, and do not bind the server.
//   - A client's Repairs is the most desyncs that it survives, and 0 means any number.
//   - A client's Sources are further peers that may be the server. With Reunite, a client that has lost its server keeps
//     asking for StartTimeout.
//   - Ready is refused. Keep whose turn it is in the state.
package hosted
