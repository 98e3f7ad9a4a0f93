// Package replays reads recorded matches. A session records one to its Config.Record.
//
// A replay holds the confirmed inputs, who was present, evidence of the hash after every tick, and keyframes. By default there is
// a keyframe every ten seconds, as long as keyframes take a bounded share of the file. A replay that begins from Init may have
// none. It is written in checksummed chunks at most a second apart, so a recording that is cut short, by a crash or a full disk,
// still opens with every whole chunk.
//
// [Open] needs no game code, and neither does [Peek], which reads a [Listing] fast enough for a list of replays. A [Player] plays
// a replay in time, as a session plays a match. It also steps and seeks, at once or with [Player.BeginSeek] over several frames,
// and [Player.Snapshot] lets a session take over. [Verify] re-runs a replay and names the first tick that differs, and
// [VerifyStrict] is for a file that may be forged. [Frames] reads the inputs, drops and joins without running the game, and
// [Messages] the game's messages. [StripKeyframes] makes a small copy, and [AddKeyframes] one that seeks fast.
//
// Memory does not grow with the length of a file: a reader holds a chunk or two, each at most 32 MiB whatever the file
// claims, and one keyframe of about [kernel.MaxStateSize] at most, or two while a seek is spread over frames.
package replays
