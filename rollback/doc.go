// Package rollback plays a match without waiting for the other players. It predicts their inputs, and when a prediction
// turns out wrong it restores a snapshot and runs those ticks again. That suits action games with a small state and up to
// [MaxPeers] peers. For a state that is too large to save and step several times in a frame, see package lockstep.
//
// # The loop
//
// Every peer calls [New] with the same [kernel.Game], and with a [session.Config] that names the match, the owner of each
// seat, a transport and a function that reads the local input. The game then updates the session once a frame, at any
// frame rate, and draws it:
//
//	match, err := rollback.New(game, config, rollback.Options{Delay: 2})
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
// Update receives inputs, rolls back if it must, runs the ticks that are due and sends. Package peer/quicnet is a transport
// for real networks, and package peer/netsim is one for tests. With no transport, all seats are local.
//
// # Predicted and confirmed ticks
//
// A missing input is predicted to repeat the player's last one, unless the game has a Predict function. A tick is confirmed
// once it has run on every player's true input, and only then is it final. So Step may run several times for one tick,
// and must change nothing but the state. Emit sounds and effects with [kernel.Emit], and read them after Update with
// [kernel.Events], which reports each once. Put whatever cannot be taken back in Config.OnConfirm.
//
// The peers compare hashes of their confirmed states, and Update returns [session.ErrDesync] if those differ.
//
// # Choosing the options
//
// The zero [Options] play with no input delay, and predict up to 8 ticks. Each peer may choose its own.
//
//   - Delay plays local inputs some ticks late. Each tick of delay makes the other peers' rollbacks about a tick shallower.
//   - AutoDelay and MaxDelay let the delay follow the ping.
//   - Window limits prediction. A peer that has predicted so many ticks stalls until inputs come, so Delay and Window
//     together should cover the one-way latency.
//   - RunAhead hides input delay from the view, at the price of more steps.
//   - Sparse saves fewer snapshots, for a state that takes longer to copy than to step.
//   - Stress rolls back on every frame, to find faults of determinism during development.
//
// Package session describes the rest of a running match: drops, joins, spectators, pauses and replays.
package rollback
