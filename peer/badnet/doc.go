// Package badnet adds latency, jitter, loss and outages to any [peer.Transport], so that a game can be tried on a bad network
// while all its players sit at one machine. On loopback nothing is ever rolled back, which hides every desync that needs a
// rollback.
//
// A [Transport] delays and loses the messages that its peer receives. Wrap every peer's transport to affect both directions.
// What a peer sends leaves at once, so nothing is left behind when a game closes its session and exits.
//
// The package starts no goroutine and opens no socket.
package badnet
