// Package lockstep plays a match in which no tick runs before every player's input for it has come. Nothing is predicted
// or rolled back, which suits strategy and turn-based games with a large state and up to [MaxPeers] peers. The price is an
// input delay as long as the slowest link. For a game that must answer at once, see package rollback.
//
// # The loop
//
// Every peer calls [New] with the same [kernel.Game], and with a [session.Config] that names the match, the owner of each
// seat, a transport and a function that reads the local input. The game then updates the session once a frame, at any
// frame rate, and draws it:
//
//	match, err := lockstep.New(game, config, lockstep.Options{})
//	if err != nil {
//		return err
//	}
//	defer match.Close()
//	for !match.Done() {
//		if err := match.Update(time.Now()); err != nil {
//			return err
//		}
//		draw(match.Previous(), match.State(), match.Alpha())
//	}
//
// Update receives inputs, runs the ticks that are due and sends. Package peer/quicnet is a transport for real networks, and
// package peer/netsim is one for tests. With no transport, all seats are local.
//
// # Delay and stalls
//
// An input is read some ticks before it is played, so that it can reach every peer in time. It is often a list of commands,
// which is empty on most ticks. If an input is late, the match stalls. Update never blocks: it returns without running a
// tick, and [session.Session.Waiting] says which peer holds up the match and why.
//
// The peers compare hashes of their states, and Update returns [session.ErrDesync] if those differ.
//
// # Choosing the options
//
// With the zero [Options] the delay follows the network: it rises at once, and falls slowly. Each peer may choose its own
// options.
//
//   - MinDelay and MaxDelay bound that delay, and Delay fixes it.
//   - Turn sends the inputs of several ticks together, which takes fewer packets and adds to the wait.
//   - Slow and DropAfter say what to do about a peer whose CPU cannot keep up: wait, slow down or drop it.
//   - RunAhead hides input delay from the view, by showing a predicted copy of the state.
//   - Sparse saves fewer snapshots, for a state that is dear to copy.
//
// # Turn-based games
//
// Set Config.Ready, and a tick becomes a move: it runs only when every seat is ready, however long the players think.
//
// Package session describes the rest of a running match: drops, joins, spectators, pauses and replays.
package lockstep
