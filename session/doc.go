// Package session is a running match, as one peer plays it.
//
// Package rollback or package lockstep makes a [Session] from a game and a [Config]. The loop is the same in both, and the
// same with or without a network:
//
//	for !match.Done() {
//		if err := match.Update(time.Now()); err != nil {
//			return err
//		}
//		draw(match.Previous(), match.State(), match.Alpha())
//	}
//
// [Session.Update] receives, runs the ticks that are due and sends. It asks Config.Input for each local seat's input. Call
// it once a frame at any frame rate, and go on calling it during a pause or a stall. Call [Session.Close] when you leave.
//
// # Words
//
// A tick is one step of the simulation. A seat is a player's place in the match, and a peer is a machine, which may own
// several seats. A tick is predicted while some input for it is a guess, and confirmed once it is final. [Session.State] may
// be predicted. [Session.Hash], [Session.Snapshot] and Config.OnConfirm give only what is confirmed.
//
// # Playing online
//
// Give every peer the same Config.Match, Config.MatchID and Config.Owners, and each its own Config.Transport. Package
// peer/lobby supplies all four from a room, package peer/quicnet is the transport alone, and package peer/netsim is a virtual
// network for tests. The peers compare their games and settings before the first tick, and their hashes on every tick.
//
// # Leaving, returning and watching
//
// A peer that closes its session, or is out of touch for Config.Timeout, is dropped on a tick that all agree on. A new
// session with the same settings rejoins the running match. A peer that owns no seat is a spectator, unless it asks for
// empty seats with Config.Claim.
//
// # What a game is told
//
// [Session.Notices] lists what happened in the last Update, such as a drop or a pause. [Session.Waiting] names who holds the
// match up, [Session.Progress] is for a loading screen, and [Session.Stats] measures the links. An error from Update ends the
// session. After a desync it is a [*DesyncError], whose capture package desync explains.
//
// A session starts no goroutine, reads no clock and opens no socket: time and packets are its arguments, so one seed
// repeats a whole networked match. It is not safe for concurrent use.
package session
