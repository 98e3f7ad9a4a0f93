// Package quicnet is a [peer.Transport] over QUIC.
//
// Each machine has an [Identity], and knows the others by [Fingerprint], so a peer's ID belongs to a key and never to an
// address or to arrival order. One socket listens and dials. A server admits keys that it was not told of with
// [Endpoint.Open], and their holders call [Dial].
//
// An [Endpoint] keeps its links up by itself: it dials again when one goes silent, and reliable messages carry on from
// where they stopped. It is safe for concurrent use, and Send and Receive never wait for the network.
package quicnet
