// Package server is the lobby that package lobby connects to: rooms, quick match and ICE signalling over WebSocket, with
// STUN, TURN and a relay over the same WebSockets built in. It keeps everything in memory.
//
// A [Server] is an [net/http.Handler]. It answers /healthz and /metrics, and takes a WebSocket on any other path.
// The command "isotick serve" runs one.
package server
