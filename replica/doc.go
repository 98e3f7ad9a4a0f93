// Package replica runs a game under a server that sends each client only what it may see. It is the netcode of shooters, co-op
// games and card games. The server simulates and records as in package hosted.
//
// A game tags its state and gives [Rules]. It writes no packet, delta or interpolation code.
//
//	secret       any field                    never leaves the server
//	seat         an entity's or event's int   names its owner
//	seats        a slice or array             element i is seat i's row
//	owner        a field, or a seats slice    goes only to its seat
//	predict      a kernel.Table               a seat's own entities in it are predicted
//	pos          a vector                     is where ShowNear finds the entity
//	step=1/32    a number or vector           is rounded on the wire, and interpolated
//	angle=8      a number or vector           is the same, in bits of a turn
//	cut          any field                    a change is a teleport
//
// The server calls [Serve], and each client [Join]. A client predicts its own entities by running Game.Step on what it knows,
// and draws the others a little in the past. Game.Decide runs only on the server, and tests shots against a kernel.History,
// as far back as the input's kernel.Lag says.
//
// A player who runs the server calls [Local], and so draws only what a client in its seat would.
//
// docs/replica.md is the manual, and says what a client can still learn.
package replica
