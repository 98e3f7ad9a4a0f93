// Package lobby turns a server, a room code and a game into a transport and the settings of a match.
//
// [Join] does it in one call. A game with a lobby screen calls [Enter], shows [Room.State], and then calls [Room.Wait].
// ICE finds a direct path to each peer, and falls back to the server's TURN relay and then to its WebSocket relay. QUIC runs
// end to end over any of them, pinned to the keys that the room lists. The same calls work in a browser, over WebRTC.
//
// The package contacts only the server that the game names, and the STUN and TURN servers that this one names in turn.
package lobby
