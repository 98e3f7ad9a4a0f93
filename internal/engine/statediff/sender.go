package statediff

import (
	"sort"

	"github.com/isotick/isotick/internal/engine/transfer"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/netcode/packet"
)

// maxWhole is the size up to which a snapshot is cheaper to send than to narrow down.
const maxWhole = 4 << 10

// Sender is one side of one exchange. Several may share an index.
type Sender struct {
	index   *Index
	level   int
	offered []node // nil unless a want is awaited
	offer   []byte // the next message, if that is an offer
	parts   *transfer.Chunker
	rounds  int
}

// NewSender begins an exchange from a complete index, and returns the body of its first offer. If the receiver is known to
// have another snapshot, a small one is sent at once.
func NewSender(index *Index, differs bool) (s *Sender, offer []byte) {
	s = &Sender{index: index, level: len(index.levels) - 1}
	if size := index.Size(); size == 0 || differs && size <= maxWhole {
		return s, index.source.AppendRange([]byte{0}, 0, size)
	}
	s.offered = index.levels[s.level]
	return s, s.appendOffer(nil)
}

// AwaitsWant reports whether the sender of a first offer waits for an answer to it.
func AwaitsWant(offer []byte) bool { return len(offer) > 0 && offer[0] != 0 }

func (s *Sender) appendOffer(b []byte) []byte {
	b = append(b, byte(1+s.level))
	for _, n := range s.offered {
		b = n.append(b)
	}
	return b
}

// AwaitsWant reports whether the receiver has yet to answer an offer that Next has returned.
func (s *Sender) AwaitsWant() bool { return s.offered != nil && s.offer == nil }

// WantSize returns the length of the want that is awaited.
func (s *Sender) WantSize() int { return (len(s.offered) + 7) / 8 }

// Rounds returns how many offers have been answered.
func (s *Sender) Rounds() int { return s.rounds }

// Done reports whether Next has returned all that the receiver wants.
func (s *Sender) Done() bool { return s.offered == nil && s.parts == nil }

// Left returns a guess at the bytes of parts that Next has yet to return.
func (s *Sender) Left() int {
	if s.parts == nil {
		return 0
	}
	return s.parts.Left()
}

// Stop ends the exchange.
func (s *Sender) Stop() { s.offered, s.offer, s.parts = nil, nil, nil }

// Want takes the body of a want, and reports whether it was valid.
func (s *Sender) Want(bits []byte) bool {
	if len(bits) == 0 {
		s.Stop()
		return true
	}
	if !s.AwaitsWant() || len(bits) != s.WantSize() {
		return false
	}
	s.rounds++
	var wanted []node
	for i, n := range s.offered {
		if bits[i/8]&(1<<(i%8)) != 0 {
			wanted = append(wanted, n)
		}
	}
	s.offered = nil
	switch {
	case len(wanted) == 0:
	case s.level == 0:
		s.parts = transfer.NewChunker(packet.BulkParts, selectParts(s.index.source, wanted))
	default:
		s.level--
		for _, n := range wanted {
			s.offered = append(s.offered, s.index.levels[s.level][n.children.from:n.children.end]...)
		}
		s.offer = s.appendOffer([]byte{packet.BulkOffer})
	}
	return true
}

// Next returns the next message, which begins with its kind, or nil if there is none for now. One is an Update's work.
func (s *Sender) Next() (message []byte) {
	if s.parts == nil {
		message, s.offer = s.offer, nil
		return message
	}
	message = s.parts.Next()
	if s.parts.Complete() {
		s.parts = nil
	}
	return message
}

// selection is some parts of a snapshot, end to end.
type selection struct {
	source snapshot.Source
	parts  []node
	ends   []int // of each part, in the selection
}

func selectParts(source snapshot.Source, parts []node) *selection {
	s := &selection{source: source, parts: parts, ends: make([]int, len(parts))}
	size := 0
	for i, part := range parts {
		size += part.bytes.len()
		s.ends[i] = size
	}
	return s
}

func (s *selection) Len() int { return s.ends[len(s.ends)-1] }

func (s *selection) AppendRange(b []byte, from, end int) []byte {
	for i := sort.SearchInts(s.ends, from+1); from < end; i++ {
		stop := min(end, s.ends[i])
		shift := s.parts[i].bytes.end - s.ends[i]
		b = s.source.AppendRange(b, from+shift, stop+shift)
		from = stop
	}
	return b
}
