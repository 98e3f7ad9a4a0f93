package replayfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/isotick/isotick/internal/wire"
)

// ErrCut means that the file ends before the chunk does.
var ErrCut = errors.New("the file ends inside a chunk")

// Damage says what is wrong with a chunk's bytes, as opposed to a failure to read them.
type Damage string

func (d Damage) Error() string { return string(d) }

// ErrOrder is a sound chunk in the wrong place.
const ErrOrder = Damage("it is out of order")

// Chunk is a chunk whose checksums hold.
type Chunk struct {
	Label
	Offset, Next int64 // where it begins and ends
	Length       int   // of the unpacked payload
	stored       []byte
}

// readAhead is the least that a Reader asks of its source. Most chunks are far smaller, and a file takes a system call for each read.
const readAhead = 4 << 10

// Reader reads chunks at any offset, and holds one at a time.
type Reader struct {
	src      io.ReaderAt
	size     int64
	last     int64
	buf, out []byte
	bufAt    int64 // the offset of buf in the file
	scratch  [13]byte
	zstd     *zstd.Decoder
}

// NewReader reads the first size bytes of src.
func NewReader(src io.ReaderAt, size int64) *Reader { return &Reader{src: src, size: size} }

// Format checks the bytes before the first chunk, and returns the format that they state.
func (r *Reader) Format() (int, error) {
	b, err := r.bytes(0, int(min(max(r.size, 0), FirstChunk)))
	if err != nil {
		return 0, err
	}
	for i := range min(len(b), len(magic)) {
		if b[i] != magic[i] {
			return 0, fmt.Errorf("the file is not a replay, or is damaged at byte %d: it does not begin with %q", i, magic)
		}
	}
	if int64(len(b)) < FirstChunk {
		return 0, ErrCut
	}
	format := int(binary.LittleEndian.Uint16(b[len(magic):]))
	if format != FormatKeyed && format != FormatBare {
		return 0, fmt.Errorf("the file has format %d (at byte %d) and this build reads format %d or %d; open it with the build that recorded it",
			format, len(magic), FormatKeyed, FormatBare)
	}
	return format, nil
}

func (r *Reader) bytes(offset int64, n int) ([]byte, error) {
	if n > 0 && int64(n) > r.size-offset {
		return nil, ErrCut
	}
	if at := offset - r.bufAt; at >= 0 && at+int64(n) <= int64(len(r.buf)) {
		return r.buf[at:][:n], nil
	}
	wanted := max(n, int(min(readAhead, r.size-offset)))
	r.buf = slices.Grow(r.buf[:0], wanted)
	got, err := r.src.ReadAt(r.buf[:wanted], offset)
	r.buf = r.buf[:got]
	r.bufAt = offset
	if got < n {
		if err == nil || errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return nil, fmt.Errorf("reading byte %d of %d: %w", offset+int64(got), r.size, err)
	}
	return r.buf[:n], nil
}

// Offset returns where the last Read began, which locates an error.
func (r *Reader) Offset() int64 { return r.last }

// Read returns the chunk at offset. It is valid until the next Read.
func (r *Reader) Read(offset int64) (Chunk, error) {
	kind, size, _, err := r.readHead(offset)
	if err != nil {
		return Chunk{}, err
	}
	b, err := r.bytes(offset+headSize, size+checksumSize)
	if err != nil {
		return Chunk{}, err
	}
	if crc32.Checksum(b[:size], castagnoli) != binary.LittleEndian.Uint32(b[size:]) {
		return Chunk{}, Damage(fmt.Sprintf("its %d bytes fail their checksum", headSize+len(b)))
	}
	return parseChunk(kind, offset, size, b[:size])
}

// Skim is Read for a caller that needs no payload. It reads little of a large chunk, and checks only the head.
func (r *Reader) Skim(offset int64) (Chunk, error) {
	kind, size, start, err := r.readHead(offset)
	if err != nil {
		return Chunk{}, err
	}
	c, err := parseChunk(kind, offset, size, start)
	c.stored = nil
	return c, err
}

// readHead returns the kind of a chunk that the file holds whole, the size of its body, and the numbers that begin the body.
func (r *Reader) readHead(offset int64) (kind Kind, size int, start []byte, err error) {
	r.last = offset
	if r.size-offset < headSize {
		return 0, 0, nil, ErrCut
	}
	head, err := r.bytes(offset, int(min(headSize+maxPrefix, r.size-offset)))
	if err != nil {
		return 0, 0, nil, err
	}
	stated := binary.LittleEndian.Uint32(head[1:])
	switch {
	case !r.headHolds(offset, head):
		return 0, 0, nil, Damage("its head fails its checksum")
	case stated > MaxPayload+maxPrefix:
		return 0, 0, nil, Damage("it is over the size limit")
	case int64(stated) > r.size-offset-headSize-checksumSize:
		return 0, 0, nil, ErrCut
	}
	size = int(stated)
	return Kind(head[0]), size, head[headSize : headSize+min(size, maxPrefix)], nil
}

// headHolds reports whether some bytes begin with a head that was written for an offset.
func (r *Reader) headHolds(offset int64, head []byte) bool {
	return headCheck(&r.scratch, offset, head) == binary.LittleEndian.Uint32(head[5:])
}

// parseChunk reads a body of some size, or as much of it as b has.
func parseChunk(kind Kind, offset int64, size int, b []byte) (Chunk, error) {
	body := wire.NewReader(b)
	c := Chunk{
		Label:  Label{Kind: kind, Tick: body.Tick(), Part: body.Count(math.MaxInt32), Count: body.Count(math.MaxInt32)},
		Offset: offset,
		Next:   offset + headSize + int64(size) + checksumSize,
		Length: body.Count(MaxPayload),
		stored: body.Rest(),
	}
	return c, malformed(body.Err())
}

// Payload unpacks the chunk that Read last returned. The result is valid until the next call to either.
func (r *Reader) Payload(c Chunk) (_ []byte, err error) {
	if len(c.stored) == c.Length {
		return c.stored, nil
	}
	if r.zstd == nil {
		// With no stream to read, a decoder starts no goroutine and needs no Close.
		r.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxPayload),
			zstd.WithDecodeAllCapLimit(true))
		if err != nil {
			return nil, err
		}
	}
	r.out = slices.Grow(r.out[:0], c.Length)
	out, err := r.zstd.DecodeAll(c.stored, r.out[:0:c.Length])
	if err != nil || len(out) != c.Length {
		return nil, Damage("it does not unpack to its stated length")
	}
	return out, nil
}

func malformed(err error) error {
	if err == nil {
		return nil
	}
	return Damage("it is malformed: " + err.Error())
}
