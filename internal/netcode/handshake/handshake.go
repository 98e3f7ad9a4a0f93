// Package handshake introduces two sessions to each other and compares their terms.
//
// A session names itself with a nonce, so that a restarted process is told from the one before it. Each side repeats
// its hello until it sees its own nonce echoed. A hello is idempotent, and any of them may be lost.
package handshake

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
)

// Hello is the one message.
//
//	uvarint   protocol
//	byte      1: Satisfied, 2: Late, 4: Resumed, 8: Fetching. Every protocol begins so, which keeps two of them from refusing each
//	          other for ever.
//	uint64    Nonce
//	uint64    Echo
//	uint32    Age
//	3 byte    Window, Depth, SaveHops
//	uvarint   Oldest
//	LEB128    Seats
//	...       the terms
type Hello struct {
	Nonce     uint64
	Echo      uint64 // the receiver's nonce, or 0
	Age       uint32 // of the sender, in milliseconds
	Satisfied bool   // the sender needs no answer
	Late      bool   // the match began without the session that Echo names
	Resumed   bool   // the match began from a saved game
	Fetching  bool   // the sender asks the receiver for that saved game
	Depth     uint8  // 0 for a player; otherwise how far the sender is from one
	Window    uint8  // the most ticks that the sender predicts
	Oldest    int64  // the first tick that the sender could feed without a snapshot
	// SaveHops is 0, unless the sender waits for a saved game. It is then 1 if it is downloading that, 2 if it has word from one
	// that is, and so on.
	SaveHops uint8
	// Seats are the receiver's in a match from a saved game, or if it has none the empty ones. They may not be those that its
	// settings give it.
	Seats seats.Set
	Terms Terms
}

const (
	flagSatisfied = 1 << iota
	flagLate
	flagResumed
	flagFetching
)

// Append appends the encoding.
func (h *Hello) Append(b []byte) []byte {
	b = binary.AppendUvarint(b, h.Terms.Protocol)
	flags := wire.Flag(h.Satisfied, flagSatisfied) | wire.Flag(h.Late, flagLate)
	flags |= wire.Flag(h.Resumed, flagResumed) | wire.Flag(h.Fetching, flagFetching)
	b = append(b, flags)
	b = binary.LittleEndian.AppendUint64(b, h.Nonce)
	b = binary.LittleEndian.AppendUint64(b, h.Echo)
	b = binary.LittleEndian.AppendUint32(b, h.Age)
	b = append(b, h.Window, h.Depth, h.SaveHops)
	b = binary.AppendUvarint(b, uint64(h.Oldest))
	b = h.Seats.Append(b)
	return h.Terms.append(b)
}

// Parse reads what Append wrote. Of a hello in another protocol it reads the version and the flags alone.
func Parse(body []byte) (Hello, error) {
	r := wire.NewReader(body)
	h := Hello{Terms: Terms{Protocol: r.Uvarint()}}
	flags := r.Byte()
	h.Satisfied = flags&flagSatisfied != 0
	h.Late = flags&flagLate != 0
	h.Resumed = flags&flagResumed != 0
	h.Fetching = flags&flagFetching != 0
	if h.Terms.Protocol != Protocol {
		return h, r.Err()
	}
	h.Nonce = r.Uint64()
	h.Echo = r.Uint64()
	h.Age = r.Uint32()
	h.Window = r.Byte()
	h.Depth = r.Byte()
	h.SaveHops = r.Byte()
	h.Oldest = r.Tick()
	h.Seats = seats.Read(&r)
	h.Terms.parse(&r)
	if h.Nonce == 0 {
		r.Fail(wire.ErrRange)
	}
	return h, r.Finish()
}

const repeat = 100 * time.Millisecond

// State is the handshake with one peer. The zero value has heard nothing.
type State struct {
	nonce   uint64
	bound   bool
	earlier []uint64 // nonces of its sessions before this one, whose hellos may still be on their way
	nextAt  time.Duration
}

// Nonce returns the peer's nonce, or 0.
func (s *State) Nonce() uint64 { return s.nonce }

// Bound reports whether the peer has shown that it knows this session.
func (s *State) Bound() bool { return s.bound }

// Bind notes such proof from outside the handshake: a message sealed under both nonces.
func (s *State) Bind() { s.bound = true }

// Adopt takes a session that has been introduced by another way.
func (s *State) Adopt(nonce uint64) { s.nonce, s.bound = nonce, true }

// Due reports whether it is time to repeat the hello.
func (s *State) Due(now time.Duration) bool {
	if now < s.nextAt {
		return false
	}
	s.nextAt = now + repeat
	return true
}

// Outcome is what a hello meant.
type Outcome uint8

// The outcomes.
const (
	Stale    Outcome = iota // from a session that has been replaced
	Same                    // from the session that was known
	First                   // from the first session heard of
	Stranger                // from another session, which has yet to show that it is alive; answer it, with no echo
	Replaced                // from another session, which is now the known one
)

// Receive takes a hello whose terms agree. own is this session's nonce.
func (s *State) Receive(h *Hello, own uint64) Outcome {
	outcome := Same
	echoed := h.Echo == own
	switch {
	case h.Nonce == s.nonce:
	case slices.Contains(s.earlier, h.Nonce) && (s.bound || !echoed):
		// A replaced session can return only while no session is bound, and only with an echo. In that case the late hello
		// of a dead session had displaced it.
		return Stale
	case !s.bound:
		outcome = First
	case !echoed:
		return Stranger
	default:
		outcome = Replaced
	}
	if outcome != Same && s.nonce != 0 {
		// Remember the replaced session, so that it cannot return. Otherwise two sessions of one peer could both be accepted.
		const kept = 8
		s.earlier = append(s.earlier[max(0, len(s.earlier)-kept+1):], s.nonce)
	}
	s.nonce = h.Nonce
	s.bound = s.bound || echoed
	return outcome
}
