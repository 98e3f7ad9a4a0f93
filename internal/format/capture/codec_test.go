package capture

import (
	"bytes"
	"os"
	"testing"

	"github.com/isotick/isotick/internal/format/compress"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/internal/wire"
)

func TestBodyOfAReleasedCaptureIsWrittenBackByteForByte(t *testing.T) {
	file := testkit.Must(os.ReadFile("../../testing/portable/testdata/zoo.capture"))
	r := wire.NewReader(file[headSize : len(file)-8])
	r.Bytes(r.Len()) // the padding
	body := testkit.Must(compress.Expand(r.Rest(), MaxSize))
	again := testkit.Must(testkit.Must(parseBody(body, firstFormat)).encodeBody())
	if !bytes.Equal(again, body) {
		t.Errorf("%d bytes came back as %d other bytes", len(body), len(again))
	}
}

func TestListThatNoReaderWouldTakeIsNotWritten(t *testing.T) {
	c := Contents{Sides: []Side{{Points: make([]hashchain.Point, MaxTicks)}}}
	_, err := Unmarshal(testkit.Must(c.Marshal()), MaxSize)
	testkit.OK(t, err)

	c.Sides[0].Points = append(c.Sides[0].Points, hashchain.Point{})
	_, err = c.Marshal()
	testkit.WantError(t, err, "8193 ticks of hashes", "limit is 8192")
}
