// Package replayfile is the replay format. It needs no game code.
//
// A file is "ISOTREPL", the format as a u16, and then chunks:
//
//	kind      byte
//	size      u32      of the body
//	check     u32      CRC-32C of the chunk's offset as a u64, kind and size; a damaged size must not pass for a cut
//	body      tick     uvarint
//	          part     uvarint
//	          count    uvarint
//	          length   uvarint  of the payload
//	          payload  as it is if that many bytes remain, otherwise one zstd frame
//	checksum  u32      CRC-32C of the body
//
// Fixed-width numbers are little endian. A header and a keyframe come first, then ticks with a keyframe now and then.
// Nothing points forward and nothing is rewritten, so every prefix of a file is a replay.
//
// Format 2 differs in one thing: it has no first keyframe, so play begins from Init.
package replayfile

import (
	"encoding/binary"
	"hash/crc32"
)

const (
	magic = "ISOTREPL"
	// FormatKeyed is the layout that begins with a keyframe.
	FormatKeyed = 1
	// FormatBare is the layout that begins from Init.
	FormatBare = 2
	// FirstChunk is the offset of the header chunk.
	FirstChunk = int64(len(magic) + 2)

	// MaxPayload bounds what one chunk unpacks to.
	MaxPayload = 32 << 20
	// PartSize is the most of a keyframe that one chunk holds.
	PartSize = 64 << 10
	// ChunkOverhead is about what a chunk takes beyond its payload.
	ChunkOverhead = headSize + 10 + checksumSize

	headSize     = 9
	checksumSize = 4
	maxPrefix    = 4 * binary.MaxVarintLen64 // the numbers before a payload
)

// Kind says what a chunk holds. A new kind needs no new Format: a reader skips an unknown kind in lower case, and
// refuses any other, because play depends on it.
type Kind byte

// The kinds.
const (
	KindHeader Kind = 'H'
	// KindKeyframe is piece Part of Count of the snapshot from just before Tick. The first piece directly follows the
	// ticks before Tick; later ticks may come between the others.
	KindKeyframe Kind = 'K'
	// KindTicks is Count confirmed ticks from Tick on.
	KindTicks Kind = 'T'
	// KindRepair is KindTicks for one tick whose result was replaced. Every piece of the keyframe that replaces it
	// follows at once, and the tick counts only if they are all there.
	KindRepair Kind = 'R'
	// KindFault is one tick past the confirmed ones, on the way to a panic.
	KindFault Kind = 'F'
	// KindFresh names the seats that have a new owner on some of Count ticks from Tick on. The chunk that holds exactly
	// those ticks follows at once. A match in which no seat becomes fresh after tick 0 has no such chunk.
	KindFresh Kind = 'N'
	// KindEvidence is piece Part of Count of a snapshot from just before Tick, which follows the first bad tick of a
	// desync. The pieces come together, after the ticks before Tick. Play does not need them.
	KindEvidence Kind = 'e'
	// KindListing is the names, date, result and notes for a list of replays. It replaces any earlier one.
	KindListing Kind = 'l'
	// KindMessages is Count messages of the game, from Tick on. Part counts those that the recorder left out meanwhile. A
	// message comes before every chunk of ticks that begins after its own tick.
	KindMessages Kind = 'm'
	// KindClose says that the recording was not cut. Its Tick is one past the last. Its Count is 1 if the file has a
	// listing, and the chunk before it then repeats the last one, so that a reader need not look through the file.
	KindClose Kind = 'Z'
)

// Skippable reports whether a reader that does not know k may ignore it.
func (k Kind) Skippable() bool { return 'a' <= k && k <= 'z' }

// Label is what a chunk says about its payload.
type Label struct {
	Kind        Kind
	Tick        int64
	Part, Count int
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// headCheck returns the check in a chunk's head. It works in scratch because a local array would escape to the heap.
func headCheck(scratch *[13]byte, offset int64, head []byte) uint32 {
	binary.LittleEndian.PutUint64(scratch[:], uint64(offset))
	copy(scratch[8:], head)
	return crc32.Checksum(scratch[:], castagnoli)
}
