package statediff

import (
	"errors"

	"github.com/isotick/isotick/internal/engine/transfer"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/wire"
)

// piece is a run of bytes in the snapshot that is being received.
type piece struct {
	size int
	own  int // where the receiver's own snapshot has those bytes, or lacking
}

const lacking = -1

// stage is how far a receiver has come.
type stage uint8

const (
	awaitingOffer stage = iota
	awaitingParts
	assembling
	done
)

// Receiver is the other side of an exchange.
type Receiver struct {
	own   *Index
	limit int
	stage stage

	rounds  int
	level   int     // of the last offer
	pieces  []piece // in order; those that are assembled are removed
	size    int
	lacks   int // bytes in the pieces that are lacking
	parts   transfer.Download
	fetched []byte // the parts that are not assembled yet
	result  snapshot.Buffer
	scratch []byte
}

// NewReceiver returns a receiver of a snapshot of at most limit bytes. own is the complete index of a similar one.
func NewReceiver(own *Index, limit int) *Receiver { return &Receiver{own: own, limit: limit} }

// Rounds returns how many offers have come.
func (r *Receiver) Rounds() int { return r.rounds }

// Lacks returns how many bytes, before they are compressed, the sender may still have to send.
func (r *Receiver) Lacks() int { return r.lacks }

// Progress returns how much of the parts has come, and their size. partial is what has come of the channel's next message,
// whose body begins at an offset.
func (r *Receiver) Progress(partial []byte, bodyAt int) (received, size int) {
	if len(partial) < bodyAt || partial[0] != packet.BulkParts {
		return r.parts.Progress(nil)
	}
	return r.parts.Progress(partial[bodyAt-1:])
}

// Awaits reports whether the sender has more to send.
func (r *Receiver) Awaits() bool { return r.stage < assembling }

// Offer takes the body of an offer. It returns the body of the want to send, or nil if the sender awaits none.
func (r *Receiver) Offer(body []byte) (want []byte, valid bool) {
	if r.stage != awaitingOffer || len(body) == 0 {
		return nil, false
	}
	first, level := r.rounds == 0, int(body[0])-1
	if first && level < 0 && len(body) <= 1+maxWhole {
		r.result.Add(body[1:])
		r.stage = done
		return nil, true
	}
	if level < 0 || level >= maxLevels || !first && level != r.level-1 {
		return nil, false
	}
	offered, valid := r.parseNodes(body[1:])
	if !valid {
		return nil, false
	}
	r.rounds++
	r.level = level
	return r.refine(offered), true
}

// parseNodes reads an offer's nodes, of which it gives only the size and the hash.
func (r *Receiver) parseNodes(data []byte) (nodes []node, valid bool) {
	most := r.lacks
	if r.rounds == 0 {
		most = r.limit
	}
	in, total := wire.NewReader(data), 0
	for in.Len() > 0 && in.Err() == nil {
		size := in.Count(most - total)
		nodes = append(nodes, node{bytes: span{total, total + size}, hash: in.Uint64()})
		total += size
		// Only the last part is ever short, and the least size bounds the memory that the pieces take.
		if size == 0 || size < minPart && in.Len() > 0 {
			return nil, false
		}
	}
	if in.Err() != nil || len(nodes) == 0 {
		return nil, false
	}
	if r.rounds == 0 {
		r.size, r.lacks = total, total
		r.pieces = []piece{{total, lacking}}
	}
	return nodes, r.tiles(nodes)
}

// tiles reports whether some nodes divide the lacking pieces exactly.
func (r *Receiver) tiles(nodes []node) bool {
	for _, p := range r.pieces {
		left := p.size
		for p.own == lacking && left != 0 {
			if left < 0 || len(nodes) == 0 {
				return false
			}
			left -= nodes[0].bytes.len()
			nodes = nodes[1:]
		}
	}
	return len(nodes) == 0
}

// refine replaces the lacking pieces with the offered nodes, and returns a bit for each that is lacking in turn.
func (r *Receiver) refine(offered []node) (want []byte) {
	want = make([]byte, (len(offered)+7)/8)
	pieces := make([]piece, 0, len(r.pieces)+len(offered))
	r.lacks = 0
	next := 0
	for _, p := range r.pieces {
		if p.own != lacking {
			pieces = append(pieces, p)
			continue
		}
		for left := p.size; left > 0; next++ {
			finer := r.find(offered[next])
			if finer.own == lacking {
				want[next/8] |= 1 << (next % 8)
				r.lacks += finer.size
			}
			pieces = append(pieces, finer)
			left -= finer.size
		}
	}
	r.pieces = pieces
	switch {
	case r.lacks == 0:
		r.stage = assembling
	case r.level == 0:
		r.stage, r.parts.Limit = awaitingParts, r.lacks
	}
	return want
}

func (r *Receiver) find(n node) piece {
	if own, found := r.own.byHash[n.hash]; found && own.len() == n.bytes.len() {
		return piece{own.len(), own.from}
	}
	return piece{n.bytes.len(), lacking}
}

// Parts takes the body of a chunk of parts, and reports whether it was valid.
func (r *Receiver) Parts(body []byte) bool {
	if r.stage != awaitingParts || !r.parts.Add(body) {
		return false
	}
	if !r.parts.Complete() {
		return true
	}
	if len(r.parts.Value()) != r.lacks {
		return false
	}
	r.fetched, r.stage = r.parts.Value(), assembling
	return true
}

// Work does one Update's share of putting the snapshot together, and reports whether it is whole.
func (r *Receiver) Work() bool {
	if r.stage != assembling {
		return r.stage == done
	}
	r.result.Grow(r.size)
	for budget := Share(r.size); budget > 0 && len(r.pieces) > 0; {
		p := &r.pieces[0]
		size := min(p.size, budget)
		if p.own == lacking {
			r.result.Add(r.fetched[:size])
			r.fetched = r.fetched[size:]
		} else {
			r.scratch = r.own.source.AppendRange(r.scratch[:0], p.own, p.own+size)
			r.result.Add(r.scratch)
			p.own += size
		}
		budget -= size
		p.size -= size
		if p.size == 0 {
			r.pieces = r.pieces[1:]
		}
	}
	if len(r.pieces) == 0 {
		r.stage = done
	}
	return r.stage == done
}

var errParts = errors.New("its parts do not make a snapshot")

// Snapshot returns the result, once Work has said that it is whole.
func (r *Receiver) Snapshot() ([]byte, error) {
	if _, _, err := r.result.Parse(); err != nil {
		return nil, errParts
	}
	return r.result.Bytes(), nil
}
