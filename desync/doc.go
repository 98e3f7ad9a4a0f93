// Package desync turns the evidence of a desync into its tick, its fields and its system.
//
// A session hands a [Capture] to Config.OnDesync, and [FromReplays] makes one from two recordings of a match. [Bisect]
// runs the bad tick again and returns a [Report]. [Capture.Inspect] reports what it can without the game's code, and
// [Recheck] makes a capture a regression test.
package desync
