// Package packet frames the messages between sessions, and codes those that carry inputs.
package packet

import (
	"encoding/binary"
	"math/bits"
)

// Every message is framed alike:
//
//	byte     kind; a sync packet sets the top bit and keeps flags in the others
//	...      body
//	uint32   check over all before it, under a key
//
// The key is the match's for a hello and the link's for all else, so one comparison turns away damage, packets of
// another match and packets of a peer's earlier process. It is no defence against a peer that lies.

// Kind is the first byte of a message.
type Kind byte

// The kinds. Their values are part of the protocol.
const (
	KindHello    Kind = 1
	KindStatus   Kind = 2
	KindVote     Kind = 3
	KindRefusal  Kind = 4
	KindUnpause  Kind = 5
	KindFragment Kind = 6
	KindAck      Kind = 7
	KindRelay    Kind = 8
	KindAdvice   Kind = 9
	KindRequest  Kind = 10
	KindArrival  Kind = 11
	KindGoodbye  Kind = 12
	KindSide     Kind = 13
	KindJoin     Kind = 14 // this kind and those that follow are the star's
	KindAnswer   Kind = 15
	KindUp       Kind = 16
	KindDown     Kind = 17
	KindPiece    Kind = 18
	KindTakeover Kind = 19
	KindWithdraw Kind = 20
	KindSync     Kind = 0x80
)

// Overhead is the size of the frame.
const Overhead = 5

// Key seals and opens messages.
type Key uint64

// MatchKey returns the key that all peers of a match share.
func MatchKey(matchID uint64) Key { return Key(mix(matchID + 0x69736f7469636b)) }

// Link returns the key for messages from one session to another, each named by its nonce.
func (k Key) Link(from, to uint64) Key { return Key(mix(mix(uint64(k)^from) + to)) }

func mix(x uint64) uint64 {
	x = (x ^ x>>32) * 0x9e3779b97f4a7c15
	x = (x ^ x>>29) * 0xbf58476d1ce4e5b9
	return x ^ x>>32
}

// check is written out because, on a packet of 20 bytes, the calls into a library's hash take longer than this does.
func (k Key) check(message []byte) uint32 {
	const odd = 0x9e3779b97f4a7c15
	h, rest := uint64(k)+uint64(len(message)), message
	for ; len(rest) > 8; rest = rest[8:] {
		h = bits.RotateLeft64((h^binary.LittleEndian.Uint64(rest))*odd, 29)
	}
	var last uint64
	if len(message) >= 8 {
		last = binary.LittleEndian.Uint64(message[len(message)-8:])
	} else {
		for _, b := range rest {
			last = last<<8 | uint64(b)
		}
	}
	h = (h ^ last) * odd
	return uint32((h ^ h>>32) * odd >> 32)
}

// Seal appends the check to a kind and body.
func (k Key) Seal(message []byte) []byte {
	return binary.LittleEndian.AppendUint32(message, k.check(message))
}

// Open returns the body of a message that was sealed under k.
func (k Key) Open(data []byte) (body []byte, ok bool) {
	n := len(data) - 4
	if n < 1 || binary.LittleEndian.Uint32(data[n:]) != k.check(data[:n]) {
		return nil, false
	}
	return data[1:n], true
}

// Body returns the body of a message of at least Overhead bytes, without checking it.
func Body(data []byte) []byte { return data[1 : len(data)-4] }

// KindOf returns the kind of a message, or 0 for an empty one.
func KindOf(data []byte) Kind {
	switch {
	case len(data) == 0:
		return 0
	case Kind(data[0]) >= KindSync:
		return KindSync
	}
	return Kind(data[0])
}
