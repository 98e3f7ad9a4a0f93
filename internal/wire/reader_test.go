package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"testing"
)

func sample() []byte {
	b := binary.LittleEndian.AppendUint16([]byte{7}, 300)
	b = binary.LittleEndian.AppendUint32(b, 70000)
	b = binary.LittleEndian.AppendUint64(b, 1<<40)
	b = binary.AppendVarint(b, -200)
	return AppendBytes(binary.AppendUvarint(b, 5000), "duel")
}

type fields struct {
	small        byte
	short        uint16
	word         uint32
	long         uint64
	signed, tick int64
	name         string
}

func readsSample(r *Reader) bool {
	got := fields{r.Byte(), r.Uint16(), r.Uint32(), r.Uint64(), r.Varint(), r.Tick(), r.Text(4)}
	return got == fields{7, 300, 70000, 1 << 40, -200, 5000, "duel"}
}

func TestReadsWhatWasWritten(t *testing.T) {
	r := NewReader(sample())
	if !readsSample(&r) || r.Finish() != nil {
		t.Fatalf("wrong values, or error %v", r.Err())
	}
}

func TestEveryTruncationFails(t *testing.T) {
	for n := range sample() {
		r := NewReader(sample()[:n])
		if readsSample(&r) || !errors.Is(r.Finish(), ErrShort) {
			t.Errorf("cut at %d: error %v", n, r.Err())
		}
	}
}

func TestMalformedDataIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		data []byte
		read func(*Reader)
		want error
	}{
		"long varint": {bytes.Repeat([]byte{0xff}, 11), func(r *Reader) { r.Uvarint() }, ErrVarint},
		"count":       {[]byte{9}, func(r *Reader) { r.Count(8) }, ErrRange},
		"tick":        {binary.AppendUvarint(nil, MaxTick+1), func(r *Reader) { r.Tick() }, ErrRange},
		"negative":    {[]byte{1}, func(r *Reader) { r.Take(-1) }, ErrShort},
		"left over":   {[]byte{1, 2}, func(r *Reader) { r.Byte() }, ErrTrailing},
	} {
		r := NewReader(c.data)
		c.read(&r)
		if err := r.Finish(); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
