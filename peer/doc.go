// Package peer defines the transport that a session runs over.
//
// The interface is small so that a game can put it over Steam or WebRTC. Package quicnet implements it over QUIC and
// package netsim over a seeded virtual network. Package peertest checks an implementation of your own.
package peer
