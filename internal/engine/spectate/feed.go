package spectate

import (
	"encoding/binary"
	"math"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

const (
	// MaxMembers is the most members, present and recently dropped, that a feed describes at once.
	MaxMembers = 256
	// MaxUpstream is the most peers that a feed passes. A spectator at that depth takes no subscribers.
	MaxUpstream = math.MaxUint8 - 1
	// maxBatchBytes is the most that the records of one batch take once they are decoded.
	maxBatchBytes = 64 << 20
)

// Part is what a Start or a Batch says about one member.
//
//	uint16, uvarint   Key
//	byte              1: the admission follows, 2: Dropped; above that, Reason
//	3 uvarint           Since, Seats, Fresh
//	uint64              Nonce
//	byte                Window
//	uvarint           with Dropped: End
//	uvarint           the length of Data, then Data
type Part struct {
	membership.Key
	Admission match.Admission   // zero if the follower has it already
	Reason    membership.Reason // why the source no longer trusts the member, or zero
	Dropped   bool              // the member is absent from End on
	End       int64
	Data      []byte // in a Batch a span of its log; in a Start its record of the tick before
}

const (
	flagAdmission = 1
	flagDropped   = 2
	reasonShift   = 2
)

func appendParts(b []byte, parts []Part) []byte {
	b = binary.AppendUvarint(b, uint64(len(parts)))
	for i := range parts {
		b = parts[i].append(b)
	}
	return b
}

func (p *Part) append(b []byte) []byte {
	hasAdmission := !p.Admission.Seats.Empty()
	b = binary.LittleEndian.AppendUint16(b, uint16(p.Peer))
	b = appendTick(b, p.Start)
	b = append(b, wire.Flag(hasAdmission, flagAdmission)|wire.Flag(p.Dropped, flagDropped)|byte(p.Reason)<<reasonShift)
	if hasAdmission {
		b = appendTick(b, p.Admission.Since)
		b = p.Admission.Seats.Append(b)
		b = p.Admission.Fresh.Append(b)
		b = binary.LittleEndian.AppendUint64(b, p.Admission.Nonce)
		b = append(b, p.Admission.Window)
	}
	if p.Dropped {
		b = appendTick(b, p.End)
	}
	return wire.AppendBytes(b, p.Data)
}

func readParts(r *wire.Reader) []Part {
	var parts []Part
	for range r.Count(MaxMembers) {
		parts = append(parts, readPart(r))
	}
	return parts
}

func readPart(r *wire.Reader) Part {
	p := Part{Key: membership.Key{Peer: peer.ID(r.Uint16()), Start: r.Tick()}}
	flags := r.Byte()
	p.Reason = membership.Reason(flags >> reasonShift)
	p.Dropped = flags&flagDropped != 0
	if flags&flagAdmission != 0 {
		p.Admission = match.Admission{Since: r.Tick(), Seats: seats.Read(r), Fresh: seats.Read(r), Nonce: r.Uint64(), Window: r.Byte()}
	}
	if p.Dropped {
		p.End = r.Tick()
	}
	p.Data = r.Bytes(math.MaxInt32)
	playsBeforeAdmission := p.Admission.Since > p.Start
	impossibleDrop := p.Dropped && (p.End < p.Start || p.Reason == 0)
	freshInOthersSeats := !p.Admission.Fresh.Within(p.Admission.Seats)
	if playsBeforeAdmission || freshInOthersSeats || impossibleDrop || !p.Reason.Valid() {
		r.Fail(wire.ErrRange)
	}
	return p
}

// Batch is the ticks from From up to End. One with no ticks and no parts is a sign of life.
//
//	3 uvarint   From, End, Epoch
//	uint32      Chains
//	uint16      UnpausedBy
//	byte        Last
//	...         Upstream, Parts
type Batch struct {
	From, End  int64
	Epoch      int64
	Chains     uint32    // folded, at End
	UnpausedBy peer.ID   // who ended the newest pause
	Last       bool      // the source leaves
	Upstream   []peer.ID // the peers that the batch came through, nearest first
	Parts      []Part
}

// Append appends the encoding.
func (m *Batch) Append(b []byte) []byte {
	b = appendTick(b, m.From)
	b = appendTick(b, m.End)
	b = appendTick(b, m.Epoch)
	b = binary.LittleEndian.AppendUint32(b, m.Chains)
	b = binary.LittleEndian.AppendUint16(b, uint16(m.UnpausedBy))
	b = append(b, wire.Flag(m.Last, 1))
	b = appendPeers(b, m.Upstream)
	return appendParts(b, m.Parts)
}

// ParseBatch reads what Append wrote, and keeps parts of body.
func ParseBatch(body []byte) (Batch, error) {
	r := wire.NewReader(body)
	m := Batch{
		From:       r.Tick(),
		End:        r.Tick(),
		Epoch:      r.Tick(),
		Chains:     r.Uint32(),
		UnpausedBy: peer.ID(r.Uint16()),
		Last:       r.Count(1) == 1,
		Upstream:   readPeers(&r, MaxUpstream),
		Parts:      readParts(&r),
	}
	return m, r.Finish()
}

// Start is a match as it stands before one tick. The snapshot of that tick follows it.
//
//	uvarint    Tick
//	3 uint64   Point
//	...        Owners, Banned, Unplayed, Tempo with its length, Parts
type Start struct {
	Tick           int64
	Point          hashchain.Point
	Owners, Banned []peer.ID
	Unplayed       seats.Set
	Tempo          []byte
	Parts          []Part
}

// Append appends the encoding.
func (m *Start) Append(b []byte) []byte {
	b = appendTick(b, m.Tick)
	b = binary.LittleEndian.AppendUint64(b, m.Point.Hash)
	b = binary.LittleEndian.AppendUint64(b, m.Point.Chains.State)
	b = binary.LittleEndian.AppendUint64(b, m.Point.Chains.Inputs)
	b = appendPeers(b, m.Owners)
	b = appendPeers(b, m.Banned)
	b = m.Unplayed.Append(b)
	b = wire.AppendBytes(b, m.Tempo)
	return appendParts(b, m.Parts)
}

// ParseStart reads what Append wrote, and keeps parts of body.
func ParseStart(body []byte) (Start, error) {
	r := wire.NewReader(body)
	m := Start{
		Tick:     r.Tick(),
		Point:    hashchain.Point{Hash: r.Uint64(), Chains: hashchain.Chains{State: r.Uint64(), Inputs: r.Uint64()}},
		Owners:   readPeers(&r, seats.Limit),
		Banned:   readPeers(&r, allPeers),
		Unplayed: seats.Read(&r),
		Tempo:    r.Bytes(r.Len()),
		Parts:    readParts(&r),
	}
	return m, r.Finish()
}
