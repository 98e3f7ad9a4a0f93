package delta

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/replication/layout"
)

// A link begins with a download of every Paged, on the bulk channel. Each message is packet.BulkPages, one of these kinds, and
// then what the kind has:
//
//	DownloadLengths   uvarint, the length of each Paged. It comes first, and makes every element zero.
//	DownloadChunk     uvarint, the index of a Paged; uvarint, the first unit; a zstd frame of units, each in UnitBytes bytes
//	DownloadChanges   sections as in a packet, and then a small 0: what has changed since the download began
//	DownloadEnd       nothing
//
// The chunks are of different ticks. One may run past the length, and those units are dropped.
const (
	DownloadLengths byte = iota + 1
	DownloadChunk
	DownloadChanges
	DownloadEnd
)

const (
	// ChunkBytes is the most that a chunk holds before it is compressed.
	ChunkBytes = 32 << 10
	// ChangesBytes is the most bytes of sections in one message.
	ChangesBytes = 8 << 10
)

// AppendUnits appends values in so many bytes each.
func AppendUnits(b []byte, values []uint64, width int) []byte {
	for _, value := range values {
		end := len(b) + width
		b = binary.LittleEndian.AppendUint64(b, value)[:end]
	}
	return b
}

// ReadUnits undoes AppendUnits, for as many units as there are values.
func ReadUnits(data []byte, values []uint64, width int) {
	for i := range values {
		var word [8]byte
		copy(word[:], data[i*width:(i+1)*width])
		values[i] = binary.LittleEndian.Uint64(word[:])
	}
}

// DownloadSize returns how many bytes the chunks of a Paged of some length hold, before they are compressed.
func DownloadSize(p *layout.Paged, length int) int64 {
	return int64(p.Units(length)) * int64(p.UnitBytes())
}
