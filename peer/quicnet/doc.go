// Package quicnet is a [peer.Transport] over QUIC.
//
// Each machine has an [Identity], and knows the others by [Fingerprint], so a peer's ID belongs to a key and never to an
// address or to arrival order. One socket listens and dials. An [Endpoint] keeps its links up by itself: it dials again
// when one goes silent, and reliable messages carry on from where they stopped. It is safe for concurrent use, and Send
// and Receive never wait for the network.
package quicnet
