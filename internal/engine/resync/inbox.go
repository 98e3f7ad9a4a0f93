package resync

import (
	"bytes"
	"maps"
	"slices"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/topology"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/peer"
)

// maxHashes is the most bytes that a message of hashes unpacks to. It holds at most capture.MaxTicks of them.
const maxHashes = 1 << 20

// report is what one player has sent for one resync. A player gets one try at each part, and its state is unpacked only
// when the resync needs it, so that no player can make this peer unpack without end.
type report struct {
	hashes     *capture.Contents
	sentHashes bool
	state      []byte
	finished   bool
}

// inbox holds the players' reports. A player may be one resync ahead, having finished the last one sooner.
type inbox struct {
	present, next map[*match.Member]report
	news          bool // some player's hashes have not been looked at
}

// of returns a member's report for the present resync.
func (in *inbox) of(member *match.Member) report { return in.present[member] }

func (in *inbox) takeNews() bool {
	news := in.news
	in.news = false
	return news
}

// receive takes a message of a resync that is so many ahead of this peer's.
func (in *inbox) receive(from *match.Member, kind byte, ahead int64, body []byte) bool {
	if ahead > 1 {
		return false
	}
	if ahead < 0 {
		return true
	}
	reports := &in.present
	if ahead == 1 {
		reports = &in.next
	}
	if *reports == nil {
		*reports = map[*match.Member]report{}
	}
	entry := (*reports)[from]
	valid := entry.take(kind, body, from.Key.Peer)
	(*reports)[from] = entry
	if valid && kind == packet.BulkHashes {
		in.news = true
	}
	return valid
}

func (r *report) take(kind byte, body []byte, from peer.ID) bool {
	switch {
	case kind == packet.BulkHashes && !r.sentHashes:
		r.sentHashes = true
		r.hashes = unpack(body, maxHashes, from)
		return r.hashes != nil
	case kind == packet.BulkState && r.hashes != nil && r.state == nil:
		r.state = bytes.Clone(body)
		return true
	case kind == packet.BulkFinished:
		r.finished = true
		return true
	default:
		return false
	}
}

// unpack returns a capture that holds one side, which is the sender's whatever it says, or nil.
func unpack(data []byte, limit int, from peer.ID) *capture.Contents {
	evidence, err := capture.Unmarshal(data, limit)
	if err != nil || len(evidence.Sides) != 1 {
		return nil
	}
	evidence.Sides[0].Peer = from
	return evidence
}

// advance discards the reports for the present resync, and makes the next one present.
func (in *inbox) advance() { *in = inbox{present: in.next, news: true} }

// keepOnly discards the reports of members to which there is no longer a link.
func (in *inbox) keepOnly(peers []topology.Peer) {
	unlinked := func(member *match.Member, _ report) bool {
		return !slices.ContainsFunc(peers, func(p topology.Peer) bool { return p.Member == member })
	}
	maps.DeleteFunc(in.present, unlinked)
	maps.DeleteFunc(in.next, unlinked)
}
