package protocol

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/engine/pause"
	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// The first byte of a message on the control channel, which is a link's channel for records. The values are part of the
// protocol.
const (
	ControlOptions byte = iota + 1 // the match's options, for a client that may lack them
	ControlOpened                  // uint64, the hash of the client's own first state
	ControlSynced                  // the client has loaded a Start
	ControlDesync                  // uvarint, the first tick after which the client's chains differ
	ControlInputs                  // a message of package commands
	ControlRoster                  // for a replica: uvarint, the rounds in a second; and then the ledger, as far as it may know it
	ControlEntries                 // for a replica: entries about who plays or serves, each after its tick and its length as uvarints
	ControlTempo                   // for a replica: uvarint, the tick; byte, 1 in a pause; uvarint, the speed
	ControlWant                    // a want of package statediff, during a repair
)

// Start is the match as it stands at one offset of the log. The chunks of a snapshot follow it on the bulk channel.
//
//	byte      packet.BulkLedger
//	uvarint   Offset
//	byte      HasSnapshot
//	3 uint64  Point
//	...       Tempo, with a length
//	...       Ledger
type Start struct {
	Offset int64
	// HasSnapshot is false if the state is the client's own first one.
	HasSnapshot bool
	Point       hashchain.Point
	Tempo       pause.Schedule
	Ledger      *ledger.Ledger
}

// Append appends the message.
func (s *Start) Append(b []byte) []byte {
	b = binary.AppendUvarint(append(b, packet.BulkLedger), uint64(s.Offset))
	b = append(b, wire.Flag(s.HasSnapshot, 1))
	for _, hash := range [...]uint64{s.Point.Hash, s.Point.Chains.State, s.Point.Chains.Inputs} {
		b = binary.LittleEndian.AppendUint64(b, hash)
	}
	b = wire.AppendBytes(b, s.Tempo.Append(nil))
	return s.Ledger.Append(b)
}

// ParseStart reads what follows the first byte.
func ParseStart(body []byte, inputs ledger.Inputs, seatCount int) (Start, error) {
	r := wire.NewReader(body)
	s := Start{Offset: readOffset(&r), HasSnapshot: r.Count(1) == 1}
	s.Point = hashchain.Point{Hash: r.Uint64(), Chains: hashchain.Chains{State: r.Uint64(), Inputs: r.Uint64()}}
	tempo, err := pause.Parse(r.Bytes(r.Len()))
	if err != nil {
		return s, err
	}
	s.Tempo = tempo
	s.Ledger = ledger.Read(&r, inputs, seatCount)
	return s, r.Finish()
}

// AppendRepair appends the server's answer to a desync:
//
//	byte      packet.BulkRepair
//	bytes     after its length, package statediff's first offer of the state after the bad tick; empty if a Start follows
//	...       a capture with its side, or nothing if it no longer has that tick
func AppendRepair(b []byte, offer, capture []byte) []byte {
	b = wire.AppendBytes(append(b, packet.BulkRepair), offer)
	return append(b, capture...)
}

// ChatHeader is the bytes before a message of the game: from a client its receiver, or None for all, and from the server
// its sender.
const ChatHeader = 2

// AppendChatHeader appends that header.
func AppendChatHeader(b []byte, id peer.ID) []byte {
	return binary.LittleEndian.AppendUint16(b, uint16(id))
}

// SplitChat returns the parts of a message that is at least ChatHeader bytes long.
func SplitChat(message []byte) (peer.ID, []byte) {
	return peer.ID(binary.LittleEndian.Uint16(message)), message[ChatHeader:]
}
