package desync_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/format/compress"
	"github.com/isotick/isotick/internal/testing/testkit"
)

// head is that of a capture with no padding.
const head = capture.Magic + "\x01\x00\x00"

func sealed(packed []byte) []byte {
	b := append([]byte(head), packed...)
	return binary.LittleEndian.AppendUint64(b, xxhash.Sum64(b))
}

func bomb(size int) []byte { return sealed(compress.Append(nil, make([]byte, size))) }

func TestBombIsRefusedBeforeItUnpacks(t *testing.T) {
	data := bomb(64 << 20)
	var err error
	if n := testkit.Allocated(func() { _, err = desync.ReadCapture(bytes.NewReader(data)) }); n > 1<<20 {
		t.Errorf("%d bytes made the reader allocate %d", len(data), n)
	}
	wantText(t, err, "unpacks to 64 MiB")
}

func TestHighlyCompressibleCaptureReadsBack(t *testing.T) {
	c := planted(t, 2, wound)
	capture.Of(c).Earliest = make([]byte, 2*capture.Allowance)
	back := readBack(c)
	if len(capture.Of(back).Earliest) != 2*capture.Allowance {
		t.Error("the snapshot was lost")
	}
}

func TestDamageIsNoticed(t *testing.T) {
	data := file(planted(t, 2, wound))
	for i := range data {
		damaged := bytes.Clone(data)
		damaged[i] ^= 4
		for _, b := range [][]byte{damaged, data[:i]} {
			if _, err := desync.ReadCapture(bytes.NewReader(b)); err == nil {
				t.Fatalf("damage at byte %d went unseen", i)
			}
		}
	}
}

// use reads a file, and does all that can be done with it.
func use(t *testing.T, data []byte) {
	var c *desync.Capture
	var err error
	n := testkit.Allocated(func() { c, err = desync.ReadCapture(bytes.NewReader(data)) })
	if n > 96<<20+4*capture.Ratio*uint64(len(data)) {
		t.Fatalf("%d bytes made the reader allocate %d", len(data), n)
	}
	if err != nil {
		return
	}
	readBack(c)
	_, _ = c.Fields()
	if r, err := desync.Bisect(battle(nil), c); err == nil {
		testkit.Must(json.Marshal(r))
		if bytes.ContainsAny([]byte(r.String()), "\x00\x1b\r") {
			t.Errorf("%q has a control character", r)
		}
	}
}

func FuzzReadCapture(f *testing.F) {
	data := file(planted(f, 2, wound))
	f.Add(data)
	f.Add(bomb(capture.Allowance))
	f.Fuzz(func(t *testing.T, data []byte) {
		use(t, data)
		if len(data) >= len(head)+8 {
			use(t, sealed(data[len(head):len(data)-8]))
		}
	})
}

// FuzzBody gets past the checksum and the compression.
func FuzzBody(f *testing.F) {
	for peers := 2; peers <= 3; peers++ {
		data := file(planted(f, peers, wound))
		f.Add(testkit.Must(compress.Expand(data[len(head):len(data)-8], 1<<20)))
	}
	f.Fuzz(func(t *testing.T, body []byte) { use(t, sealed(compress.Append(nil, body))) })
}

// FuzzStates gets past the checksums of the snapshots too.
func FuzzStates(f *testing.F) {
	data := file(planted(f, 2, wound))
	seed := capture.Of(testkit.Must(desync.ReadCapture(bytes.NewReader(data))))
	open := func(snapshot []byte) []byte { return snapshot[:len(snapshot)-8] }
	seal := func(b []byte) []byte { return binary.LittleEndian.AppendUint64(bytes.Clone(b), xxhash.Sum64(b)) }
	f.Add(seed.StateSchema, open(seed.Agreed), open(seed.Sides[1].State))
	f.Fuzz(func(t *testing.T, schema, agreed, state []byte) {
		c := testkit.Must(desync.ReadCapture(bytes.NewReader(data)))
		e := capture.Of(c)
		e.StateSchema = schema
		e.Agreed = seal(agreed)
		e.Sides[1].State = seal(state)
		use(t, file(c))
	})
}

func TestTwoSidesWithOneID(t *testing.T) {
	a := join(newArena(t, "lockstep", 2, battle(nil)), battle(nil))
	a.Reach(20, 3*time.Second)
	a.Peers[1].After = func() { a.Peers[1].State().Gold = 7 }
	c := captures(a)[1]
	e := capture.Of(c)
	twin := e.Sides[0]
	twin.Reruns = nil
	e.Sides = append(e.Sides, twin)
	wantText(t, bisect(battle(nil), readBack(c)), "Gold")
}

// filler is an endless stream of one byte, which counts what is read of it.
type filler struct {
	with byte
	read int
}

func (f *filler) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = f.with
	}
	f.read += len(p)
	return len(p), nil
}

func TestEndlessDataIsRefusedEarly(t *testing.T) {
	const formatOne = capture.Magic + "\x01\x00"
	claim := func(prefix string, n uint64) string { return string(binary.AppendUvarint([]byte(prefix), n)) }
	whole := string(file(planted(t, 2, wound)))
	for name, start := range map[string]string{
		"the magic":        capture.Magic,
		"the format":       formatOne,
		"endless padding":  claim(formatOne, 8<<30),
		"the largest body": claim(head, capture.MaxSize),
		"a huge body":      claim(head, 8<<30),
		"a huge block":     claim(claim(head, capture.MaxSize), 8<<30),
		"half a capture":   whole[:len(whole)/2],
		"a whole capture":  whole,
	} {
		for _, with := range []byte{0, 0x7f, 0xff} {
			rest := &filler{with: with}
			var err error
			n := testkit.Allocated(func() {
				_, err = desync.ReadCapture(io.MultiReader(strings.NewReader(start), io.LimitReader(rest, 64<<20)))
			})
			if err == nil || n > 1<<20 || rest.read > 1<<17 {
				t.Errorf("%s and then bytes of %#x: it read %d, allocated %d and gave %v", name, with, rest.read, n, err)
			}
		}
	}
}

func TestFailureToReadIsNotCalledDamage(t *testing.T) {
	data := file(planted(t, 2, wound))
	for _, n := range []int{0, len(head), len(data) / 2, len(data)} {
		_, err := desync.ReadCapture(io.MultiReader(bytes.NewReader(data[:n]), iotest.ErrReader(io.ErrClosedPipe)))
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("after %d bytes: %v", n, err)
		}
	}
}
