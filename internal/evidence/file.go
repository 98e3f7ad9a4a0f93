package evidence

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/squeeze"
	"github.com/isotick/isotick/internal/wire"
)

// A capture is:
//
//	magic      "ISOTCAPT"
//	format     u16
//	padding    a uvarint length and zeros, so that the body is within what a file of this size may unpack to
//	body       squeezed
//	checksum   u64   xxhash64 of all that is before it
const (
	Magic  = "ISOTCAPT"
	Format = 1
	// MaxSize bounds a file, and what its body unpacks to.
	MaxSize = 1 << 30

	// A file unpacks to at most Allowance and Ratio times its size. zstd alone would let 200 KB claim MaxSize.
	Allowance = 16 << 20
	Ratio     = 64

	headSize = len(Magic) + 2
)

// Marshal returns the case as a file.
func (c *Case) Marshal() ([]byte, error) {
	body := c.appendBody(nil)
	if len(body) > MaxSize-MaxSize/64 {
		return nil, fmt.Errorf("the capture takes %d MiB and the limit is %d", len(body)>>20, MaxSize>>20)
	}
	packed := squeeze.Append(nil, body)
	padding := make([]byte, max((len(body)-Allowance)/Ratio-len(packed), 0))
	b := append(wire.AppendBytes(binary.LittleEndian.AppendUint16([]byte(Magic), Format), padding), packed...)
	return binary.LittleEndian.AppendUint64(b, xxhash.Sum64(b)), nil
}

// CheckHead reports what is wrong with the first bytes of a file, so that a reader can refuse it early.
func CheckHead(data []byte) error {
	switch {
	case !bytes.HasPrefix(data, []byte(Magic)) || len(data) < headSize:
		return errors.New("the data is not a capture")
	case binary.LittleEndian.Uint16(data[len(Magic):]) != Format:
		return fmt.Errorf("the capture has format %d and this build reads format %d; open it with the build that made it",
			binary.LittleEndian.Uint16(data[len(Magic):]), Format)
	}
	return nil
}

// Unmarshal reads a file whose body unpacks to at most limit bytes.
func Unmarshal(data []byte, limit int) (*Case, error) {
	if err := CheckHead(data); err != nil {
		return nil, err
	}
	end := len(data) - 8
	if end < headSize || xxhash.Sum64(data[:end]) != binary.LittleEndian.Uint64(data[end:]) {
		return nil, errors.New("the capture fails its checksum, so it was damaged or cut short; use another peer's copy")
	}
	r := wire.NewReader(data[headSize:end])
	r.Bytes(r.Len())
	body, err := squeeze.Expand(r.Rest(), int(min(int64(limit), Allowance+Ratio*int64(len(data)))))
	if err != nil {
		return nil, fmt.Errorf("the capture %w", err)
	}
	c, err := parseBody(body)
	if err != nil {
		return nil, fmt.Errorf("the capture is malformed: %w", err)
	}
	return c, nil
}
