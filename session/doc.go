// Package session is a running match. Packages rollback and lockstep make one; the game then calls [Session.Update]
// once a frame and draws [Session.State].
//
// A session starts no goroutine, reads no clock and opens no socket: time and packets are its arguments, so one seed
// repeats a whole networked match. It is not safe for concurrent use.
package session
