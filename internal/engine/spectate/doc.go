// Package spectate transfers a running match to a peer that does not play it: a spectator, or a joiner on its way in.
//
// That peer's [Follower] finds a source and repeats a [Request] to it. The source's [Publisher] answers with a [Refusal], or
// makes it a subscriber and sends it a feed on the bulk channel. A feed is a [Start] and a snapshot, if the follower needs
// one, and then a [Batch] for each stretch of ticks that every player has verified. A spectator has a Publisher too, so an
// audience forms a tree.
package spectate
