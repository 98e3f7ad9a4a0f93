package desync_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/squeeze"
	"github.com/isotick/isotick/internal/testkit"
)

// head is that of a capture with no padding.
const head = evidence.Magic + "\x01\x00\x00"

func sealed(packed []byte) []byte {
	b := append([]byte(head), packed...)
	return binary.LittleEndian.AppendUint64(b, xxhash.Sum64(b))
}

func bomb(size int) []byte { return sealed(squeeze.Append(nil, make([]byte, size))) }

func TestBombIsRefusedBeforeItUnpacks(t *testing.T) {
	data := bomb(64 << 20)
	var err error
	if n := testkit.Allocated(func() { _, err = desync.ReadCapture(bytes.NewReader(data)) }); n > 1<<20 {
		t.Errorf("%d bytes made the reader allocate %d", len(data), n)
	}
	wantText(t, err, "unpacks to 64 MiB")
}

func TestHonestEmptinessReadsBack(t *testing.T) {
	c := planted(t, 2, wound)
	evidence.Of(c).Earliest = make([]byte, 2*evidence.Allowance)
	if back := testkit.Must(desync.ReadCapture(bytes.NewReader(file(c)))); len(evidence.Of(back).Earliest) != 2*evidence.Allowance {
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
	if n := testkit.Allocated(func() { c, err = desync.ReadCapture(bytes.NewReader(data)) }); n > 96<<20+4*evidence.Ratio*uint64(len(data)) {
		t.Fatalf("%d bytes made the reader allocate %d", len(data), n)
	}
	if err != nil {
		return
	}
	testkit.Must(desync.ReadCapture(bytes.NewReader(file(c))))
	_, _ = c.Fields()
	if r, err := desync.Bisect(battle(nil), c); err == nil {
		if testkit.Must(json.Marshal(r)); bytes.ContainsAny([]byte(r.String()), "\x00\x1b\r") {
			t.Errorf("%q has a control character", r)
		}
	}
}

func FuzzReadCapture(f *testing.F) {
	data := file(planted(f, 2, wound))
	f.Add(data)
	f.Add(bomb(evidence.Allowance))
	f.Fuzz(func(t *testing.T, data []byte) {
		if use(t, data); len(data) >= len(head)+8 {
			use(t, sealed(data[len(head):len(data)-8]))
		}
	})
}

// FuzzBody gets past the checksum and the compression.
func FuzzBody(f *testing.F) {
	for peers := 2; peers <= 3; peers++ {
		data := file(planted(f, peers, wound))
		f.Add(testkit.Must(squeeze.Expand(data[len(head):len(data)-8], 1<<20)))
	}
	f.Fuzz(func(t *testing.T, body []byte) { use(t, sealed(squeeze.Append(nil, body))) })
}

// FuzzStates gets past the checksums of the snapshots too.
func FuzzStates(f *testing.F) {
	data := file(planted(f, 2, wound))
	seed := evidence.Of(testkit.Must(desync.ReadCapture(bytes.NewReader(data))))
	open := func(snapshot []byte) []byte { return snapshot[:len(snapshot)-8] }
	seal := func(b []byte) []byte { return binary.LittleEndian.AppendUint64(bytes.Clone(b), xxhash.Sum64(b)) }
	f.Add(seed.StateSchema, open(seed.Agreed), open(seed.Sides[1].State))
	f.Fuzz(func(t *testing.T, schema, agreed, state []byte) {
		c := testkit.Must(desync.ReadCapture(bytes.NewReader(data)))
		e := evidence.Of(c)
		e.StateSchema, e.Agreed, e.Sides[1].State = schema, seal(agreed), seal(state)
		use(t, file(c))
	})
}

func TestTwoSidesWithOneID(t *testing.T) {
	a := join(newField(t, "lockstep", 2, battle(nil)), battle(nil))
	a.Reach(20, 3*time.Second)
	a.Peers[1].After = func() { a.Peers[1].State().Gold = 7 }
	c := captures(a)[1]
	e := evidence.Of(c)
	twin := e.Sides[0]
	twin.Reruns = nil
	e.Sides = append(e.Sides, twin)
	wantText(t, testkit.Must(desync.Bisect(battle(nil), testkit.Must(desync.ReadCapture(bytes.NewReader(file(c)))))), "Gold")
}
