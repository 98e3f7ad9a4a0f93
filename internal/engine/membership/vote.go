package membership

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// Vote lists a peer's suspects. On the wire it is, for each:
//
//	uint16    peer
//	uvarint   its first tick
//	uvarint   Length
//	byte      Reason
type Vote []Suspect

// Suspect is one line of a vote.
type Suspect struct {
	Key
	Length int64 // the end of the voter's copy of its log
	Reason Reason
}

const maxSuspects = 64

// Find returns the line about a member, or nil.
func (v Vote) Find(k Key) *Suspect {
	for i := range v {
		if v[i].Key == k {
			return &v[i]
		}
	}
	return nil
}

// Append appends the vote's encoding.
func (v Vote) Append(b []byte) []byte {
	for _, s := range v {
		b = binary.LittleEndian.AppendUint16(b, uint16(s.Peer))
		b = binary.AppendUvarint(b, uint64(s.Start))
		b = binary.AppendUvarint(b, uint64(s.Length))
		b = append(b, byte(s.Reason))
	}
	return b
}

// ParseVote reads what Append wrote.
func ParseVote(body []byte) (Vote, error) {
	var v Vote
	r := wire.NewReader(body)
	for r.Len() > 0 {
		key := Key{Peer: peer.ID(r.Uint16()), Start: r.Tick()}
		s := Suspect{Key: key, Length: r.Tick(), Reason: Reason(r.Byte())}
		hasReason := s.Reason != 0 && s.Reason.Valid()
		if !hasReason || s.Length < s.Start || len(v) == maxSuspects {
			r.Fail(wire.ErrRange)
		}
		v = append(v, s)
	}
	return v, r.Err()
}
