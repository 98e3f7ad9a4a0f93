package capture

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/format/compress"
	"github.com/isotick/isotick/internal/wire"
)

// A capture is:
//
//	magic      "ISOTCAPT"
//	format     u16
//	padding    a uvarint length and zeros, so that the body is within what a file of this size may unpack to
//	body       as package compress writes it; codec.go has the layout
//	checksum   u64   xxhash64 of all that is before it
const (
	Magic = "ISOTCAPT"
	// Format is the newest format that this build reads.
	Format = freshFormat

	firstFormat = 1
	freshFormat = 2 // adds the fresh seats of each tick

	// MaxSize bounds a file, and what its body unpacks to.
	MaxSize = 1 << 30

	// A file unpacks to at most Allowance bytes plus Ratio times its size. zstd alone would let 200 KB claim MaxSize.
	Allowance = 16 << 20
	Ratio     = 64

	headSize   = len(Magic) + 2
	maxPadding = MaxSize / Ratio
)

// Marshal returns the contents as a file. It refuses contents that Unmarshal would refuse for their size.
func (c *Contents) Marshal() ([]byte, error) {
	body, err := c.encodeBody()
	if err != nil {
		return nil, err
	}
	if len(body) > MaxSize-MaxSize/64 {
		return nil, fmt.Errorf("the capture takes %d MiB and the limit is %d", len(body)>>20, MaxSize>>20)
	}
	packed := compress.Append(nil, body)
	padding := make([]byte, max((len(body)-Allowance)/Ratio-len(packed), 0))
	b := binary.LittleEndian.AppendUint16([]byte(Magic), c.format())
	b = wire.AppendBytes(b, padding)
	b = append(b, packed...)
	return binary.LittleEndian.AppendUint64(b, xxhash.Sum64(b)), nil
}

// parseHead returns the format that the first bytes of a file name, or what is wrong with them.
func parseHead(data []byte) (format uint16, err error) {
	if !bytes.HasPrefix(data, []byte(Magic)) || len(data) < headSize {
		return 0, errors.New("the data is not a capture")
	}
	format = binary.LittleEndian.Uint16(data[len(Magic):])
	if format < firstFormat || format > Format {
		return 0, fmt.Errorf("the capture has format %d and this build reads formats %d to %d; open it with the build that made it",
			format, firstFormat, Format)
	}
	return format, nil
}

// Unmarshal is Read for a file in memory.
func Unmarshal(data []byte, limit int) (*Contents, error) { return Read(bytes.NewReader(data), limit) }

// Read reads a file whose body unpacks to at most limit bytes. It stops at the first byte that cannot belong to such a
// file, and unpacks nothing until the checksum holds.
func Read(r io.Reader, limit int) (*Contents, error) {
	in := &fileReader{source: bufio.NewReader(r), sum: xxhash.New()}
	packed, err := in.readPacked(limit)
	if in.failure != nil {
		return nil, in.failure
	}
	if err != nil {
		return nil, err
	}
	allowed := min(int64(limit), Allowance+Ratio*in.size)
	body, err := packed.Expand(int(allowed))
	if err != nil {
		return nil, fmt.Errorf("the capture %w", err)
	}
	c, err := parseBody(body, in.format)
	if err != nil {
		return nil, fmt.Errorf("the capture is malformed: %w", err)
	}
	return c, nil
}

var errDamaged = errors.New("the capture fails its checksum, so it was damaged or cut short; use another peer's copy")

// fileReader counts and hashes the bytes of a file as they are read.
type fileReader struct {
	source  *bufio.Reader
	sum     *xxhash.Digest
	size    int64
	format  uint16
	failure error // of the source, as opposed to a fault in the file
}

func (f *fileReader) Read(p []byte) (int, error) {
	n, err := f.source.Read(p)
	_, _ = f.sum.Write(p[:n]) // a hash takes any bytes
	f.size += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		f.failure = err
	}
	return n, err
}

func (f *fileReader) ReadByte() (byte, error) {
	var b [1]byte
	_, err := io.ReadFull(f, b[:])
	return b[0], err
}

// readPacked reads the whole file, and returns its body.
func (f *fileReader) readPacked(limit int) (*compress.Packed, error) {
	head := make([]byte, headSize)
	n, _ := io.ReadFull(f, head) // parseHead refuses a short head
	format, err := parseHead(head[:n])
	if err != nil {
		return nil, err
	}
	f.format = format
	padding, err := binary.ReadUvarint(f)
	if err != nil || padding > maxPadding {
		return nil, errDamaged
	}
	if _, err := io.CopyN(io.Discard, f, int64(padding)); err != nil {
		return nil, errDamaged
	}
	packed, err := compress.Read(f, limit)
	if errors.Is(err, compress.ErrMalformed) {
		return nil, errDamaged
	}
	if err != nil {
		return nil, fmt.Errorf("the capture %w", err)
	}
	want := binary.LittleEndian.AppendUint64(nil, f.sum.Sum64())
	rest, _ := io.ReadAll(io.LimitReader(f, int64(len(want)+1))) // an error is kept in f.failure
	if !bytes.Equal(rest, want) {
		return nil, errDamaged
	}
	return packed, nil
}
