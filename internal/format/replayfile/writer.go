package replayfile

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/isotick/isotick/internal/format/compress"
)

// Below this size a zstd frame's own header eats what it could save.
const minCompressed = 256

// Writer writes each chunk with one call to Write. It starts no goroutine.
type Writer struct {
	w       io.Writer
	format  int
	offset  int64
	buf     []byte
	scratch [13]byte
	zstd    *zstd.Encoder
}

// NewWriter returns a writer that begins the file with its first chunk.
func NewWriter(w io.Writer) *Writer { return &Writer{w: w, format: FormatKeyed} }

// WriteHeader writes the first chunk of a replay that starts on some tick. The header decides the file's format.
func (w *Writer) WriteHeader(h *Header, start int64) error {
	w.format = h.Format()
	return w.Write(Label{Kind: KindHeader, Tick: start}, h.Append(nil))
}

// Size returns the number of bytes written.
func (w *Writer) Size() int64 { return w.offset }

// Write writes one chunk.
func (w *Writer) Write(l Label, payload []byte) error {
	if len(payload) > MaxPayload {
		return fmt.Errorf("a chunk of %d bytes is over the limit of %d; use smaller inputs", len(payload), MaxPayload)
	}
	b, head := w.begin(l, len(payload))
	return w.finish(w.pack(b, payload), head)
}

// Copy writes a chunk of another file, without unpacking it.
func (w *Writer) Copy(c Chunk) error {
	b, head := w.begin(c.Label, c.Length)
	return w.finish(append(b, c.stored...), head)
}

// PackedSize returns how many bytes a payload would take in a chunk. It writes nothing.
func (w *Writer) PackedSize(payload []byte) int {
	w.buf = w.pack(w.buf[:0], payload)
	return len(w.buf)
}

// begin returns a chunk up to its payload, and where the chunk's head lies in that.
func (w *Writer) begin(l Label, length int) (b []byte, head int) {
	b = w.buf[:0]
	if w.offset == 0 {
		b = binary.LittleEndian.AppendUint16(append(b, magic...), uint16(w.format))
	}
	head = len(b)
	b = append(b, make([]byte, headSize)...)
	b[head] = byte(l.Kind)
	for _, n := range [...]uint64{uint64(l.Tick), uint64(l.Part), uint64(l.Count), uint64(length)} {
		b = binary.AppendUvarint(b, n)
	}
	return b, head
}

func (w *Writer) finish(b []byte, head int) error {
	body := b[head+headSize:]
	binary.LittleEndian.PutUint32(b[head+1:], uint32(len(body)))
	binary.LittleEndian.PutUint32(b[head+5:], headCheck(&w.scratch, w.offset+int64(head), b[head:]))
	w.buf = binary.LittleEndian.AppendUint32(b, crc32.Checksum(body, castagnoli))

	n, err := w.w.Write(w.buf)
	w.offset += int64(n)
	if err == nil && n < len(w.buf) {
		return io.ErrShortWrite
	}
	return err
}

func (w *Writer) pack(b, payload []byte) []byte {
	if len(payload) < minCompressed {
		return append(b, payload...)
	}
	if w.zstd == nil {
		w.zstd = compress.NewEncoder()
	}
	packed := w.zstd.EncodeAll(payload, b)
	if len(packed)-len(b) >= len(payload) {
		return append(packed[:len(b)], payload...)
	}
	return packed
}
