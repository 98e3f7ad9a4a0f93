// Package peertest checks that a [peer.Transport] keeps the promises that a session relies on.
//
// Call [Run] from a test of your own. It works in real or virtual time, and over a link that delays and loses packets.
package peertest
