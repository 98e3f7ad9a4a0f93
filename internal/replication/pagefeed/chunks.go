package pagefeed

import (
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/replication/delta"
)

// chunk is the message that holds some neighbouring units as they were at a version. It is kept while any client needs chunks.
type chunk struct {
	message []byte // nil if it has not been made
	version int64
}

// packer compresses chunks. The zero value holds no memory.
type packer struct {
	zstd        *zstd.Encoder
	plain, sent []byte // scratch
}

// chunkUnits is a whole number of groups.
func (f *field) chunkUnits() int { return delta.ChunkBytes / f.unitBytes / groupUnits * groupUnits }

// chunkAt returns the message of the chunk that begins with a unit, and the work of making it. The chunk has every change up to
// a version, and may have later ones.
func (s *Source) chunkAt(f *field, first int, version int64) (message []byte, work int) {
	index := first / f.chunkUnits()
	if missing := index + 1 - len(f.chunks); missing > 0 {
		f.chunks = append(f.chunks, make([]chunk, missing)...)
	}
	c, end := &f.chunks[index], first+f.chunkUnits()
	newest := slices.Max(f.groups[first/groupUnits : min(end/groupUnits, len(f.groups))])
	if c.message != nil && c.version >= min(version, newest) {
		return c.message, 0
	}
	*c = chunk{message: s.packer.pack(f, first, min(end, f.units())), version: s.journal.end}
	return c.message, len(s.packer.plain)
}

func (p *packer) pack(f *field, first, end int) (message []byte) {
	if p.zstd == nil {
		// The options are constants, so they cannot be refused.
		p.zstd, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithWindowSize(delta.ChunkBytes), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true))
	}
	p.plain = p.plain[:0]
	var values [blockUnits]uint64
	for at := first; at < end; at += blockUnits {
		block := values[:min(end-at, blockUnits)]
		f.Read(&f.held, at, block)
		p.plain = delta.AppendUnits(p.plain, block, f.unitBytes)
	}
	p.sent = append(p.sent[:0], packet.BulkPages, delta.DownloadChunk)
	p.sent = binary.AppendUvarint(p.sent, uint64(f.Index))
	p.sent = binary.AppendUvarint(p.sent, uint64(first))
	p.sent = p.zstd.EncodeAll(p.plain, p.sent)
	return slices.Clone(p.sent)
}

func (s *Source) dropChunks() {
	if s.packer.zstd == nil {
		return
	}
	s.packer = packer{}
	for _, f := range s.fields {
		f.chunks = nil
	}
}
