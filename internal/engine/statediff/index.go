package statediff

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/hashchain"
)

// Where parts and groups are cut. These are part of the protocol only in that peers which cut otherwise would move more.
const (
	minPart, maxPart = 256, 4 << 10
	// A part ends where this many top bits of the rolling hash are zero.
	cutBits = 10
	// A group ends with a node whose hash is a multiple of usualGroup.
	minGroup, usualGroup, maxGroup = 8, 32, 128
	// maxLevels is what the largest snapshot takes, with the shortest parts and groups.
	maxLevels = 7
)

// gear is the table of the rolling hash, which depends on the last 64 bytes.
var gear = func() (table [256]uint64) {
	for i := range table {
		table[i] = xxhash.Sum64([]byte{byte(i)})
	}
	return table
}()

// span is a range of bytes in a snapshot, or of nodes in a level.
type span struct{ from, end int }

func (s span) len() int { return s.end - s.from }

// node is a part, or a group of the nodes one level down.
type node struct {
	hash     uint64
	bytes    span
	children span
}

// Index is the tree over one snapshot. It is built a little at a time.
type Index struct {
	source   snapshot.Source
	levels   [][]node
	byHash   map[uint64]span
	indexed  int // how many bytes are in parts
	complete bool
	window   []byte // scratch
}

// NewIndex begins an index. The source must not change while the index is used.
func NewIndex(source snapshot.Source) *Index {
	return &Index{source: source, levels: make([][]node, 1), byHash: map[uint64]span{}}
}

// Size returns that of the snapshot.
func (x *Index) Size() int { return x.source.Len() }

// Complete reports whether Work has nothing left to do.
func (x *Index) Complete() bool { return x.complete }

// Share returns how many bytes of a snapshot one Update works through: about a millisecond's worth, or more if the whole would
// take longer than the other peers wait.
func Share(size int) int { return max(1<<20, size/64) }

// Work does one Update's share, and reports whether the index is complete.
func (x *Index) Work() bool {
	if x.complete {
		return true
	}
	size := x.Size()
	end := min(x.indexed+Share(size), size)
	x.window = x.source.AppendRange(x.window[:0], x.indexed, end)
	for rest := x.window; len(rest) >= maxPart || end == size && len(rest) > 0; {
		part := rest[:cut(rest)]
		rest = rest[len(part):]
		x.add(0, node{hash: xxhash.Sum64(part), bytes: span{x.indexed, x.indexed + len(part)}})
		x.indexed += len(part)
	}
	if end == size {
		x.group()
		x.complete, x.window = true, nil
	}
	return x.complete
}

// cut returns the length of the part that data begins with.
func cut(data []byte) int {
	data = data[:min(len(data), maxPart)]
	var rolling uint64
	for i := minPart - 64; i < len(data); i++ {
		rolling = rolling<<1 + gear[data[i]]
		if rolling>>(64-cutBits) == 0 && i >= minPart {
			return i
		}
	}
	return len(data)
}

func (x *Index) add(level int, n node) {
	x.levels[level] = append(x.levels[level], n)
	x.byHash[n.hash] = n.bytes
}

// group adds levels until the top one is short.
func (x *Index) group() {
	for level := 1; len(x.levels[level-1]) > usualGroup; level++ {
		below := x.levels[level-1]
		x.levels = append(x.levels, nil)
		first, hash := 0, uint64(level)
		for i, child := range below {
			hash = hashchain.Link(hash, child.hash)
			count := i + 1 - first
			endsGroup := count >= minGroup && child.hash%usualGroup == 0 || count == maxGroup
			if endsGroup || i == len(below)-1 {
				x.add(level, node{hash: hash, bytes: span{below[first].bytes.from, child.bytes.end}, children: span{first, i + 1}})
				first, hash = i+1, uint64(level)
			}
		}
	}
}

func (n node) append(b []byte) []byte {
	return binary.LittleEndian.AppendUint64(binary.AppendUvarint(b, uint64(n.bytes.len())), n.hash)
}
