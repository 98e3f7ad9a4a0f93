package statediff

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/testkit"
)

func sealed(state []byte) []byte {
	h := snapshot.Header{Name: "game", Seats: 1}
	return snapshot.Seal(append(h.Append(nil), state...), 0)
}

func noise(size int, seed byte) []byte {
	data := make([]byte, size)
	testkit.Must(rand.NewChaCha8([32]byte{seed}).Read(data))
	return data
}

func indexOf(data []byte) *Index {
	x := NewIndex(snapshot.Whole(data))
	for complete := false; !complete; {
		complete = x.Work()
	}
	return x
}

// fetch moves theirs to a peer that has own. It returns the result, and the bytes that went each way.
func fetch(t *testing.T, own, theirs []byte) (got []byte, sent, asked int) {
	t.Helper()
	s, offer := NewSender(indexOf(theirs), true)
	r := NewReceiver(indexOf(own), len(theirs))
	for message := append([]byte{packet.BulkOffer}, offer...); message != nil; message = s.Next() {
		sent += len(message)
		if message[0] == packet.BulkParts {
			if !r.Parts(message[1:]) {
				t.Fatal("parts are refused")
			}
			continue
		}
		want, valid := r.Offer(message[1:])
		asked += len(want)
		if !valid || want != nil && !s.Want(want) {
			t.Fatal("an offer or a want is refused")
		}
	}
	if !s.Done() || r.Awaits() {
		t.Fatal("one side still waits")
	}
	for whole := false; !whole; {
		whole = r.Work()
	}
	return testkit.Must(r.Snapshot()), sent, asked
}

func TestOnlyTheDifferenceMoves(t *testing.T) {
	const size = 3 << 20
	counting, stripes := make([]byte, 0, size), make([]byte, size)
	for i := range size / 4 {
		counting = binary.LittleEndian.AppendUint32(counting, uint32(i))
	}
	for i := range stripes {
		stripes[i] = byte(i % 7)
	}
	changes := map[string]func(b []byte) []byte{
		"nothing":            func(b []byte) []byte { return b },
		"one byte":           func(b []byte) []byte { return slices.Replace(b, size/3, size/3+1, 0xee) },
		"three bytes put in": func(b []byte) []byte { return slices.Insert(b, 10, 1, 2, 3) },
		"a run taken out":    func(b []byte) []byte { return slices.Delete(b, size/4, size/2+5) },
		"the halves swapped": func(b []byte) []byte { return slices.Concat(b[size/2:], b[:size/2]) },
	}
	for contents, state := range map[string][]byte{"noise": noise(size, 1), "zeros": make([]byte, size), "counting": counting, "stripes": stripes} {
		own := sealed(state)
		for name, change := range changes {
			theirs := sealed(change(slices.Clone(state)))
			got, sent, asked := fetch(t, own, theirs)
			if !bytes.Equal(got, theirs) || sent+asked > 14_000 {
				t.Errorf("%s, %s: %d and %d bytes moved, and the result is right: %v", contents, name, sent, asked, bytes.Equal(got, theirs))
			}
		}
	}
}

func TestUnrelatedSnapshotCostsLittleMoreThanItsSize(t *testing.T) {
	for _, size := range []int{0, 100, maxWhole, 40_000, 2 << 20} {
		theirs := sealed(noise(size, 2))
		for _, own := range [][]byte{nil, sealed(noise(50_000, 3))} {
			got, sent, asked := fetch(t, own, theirs)
			if !bytes.Equal(got, theirs) || sent+asked > len(theirs)*102/100+50 {
				t.Errorf("%d and %d bytes moved for %d, and the result is right: %v", sent, asked, len(theirs), bytes.Equal(got, theirs))
			}
		}
	}
}

func TestSenderAnswersEachOfferOnce(t *testing.T) {
	s, _ := NewSender(indexOf(sealed(noise(200_000, 1))), true)
	all := bytes.Repeat([]byte{0xff}, s.WantSize())
	if s.Want(append(all, 0)) || !s.Want(all) || s.Want(all) {
		t.Error("a want of the wrong length, or one for an offer that was not sent, is taken")
	}
	if !s.Want(nil) || !s.Done() || s.Next() != nil {
		t.Error("an empty want does not end the exchange")
	}
}

func TestReceiverRefusesWhatNoSenderOffers(t *testing.T) {
	offer := func(level byte, sizes ...int) []byte {
		b := []byte{1 + level}
		for _, size := range sizes {
			b = node{bytes: span{0, size}}.append(b)
		}
		return b
	}
	for name, offers := range map[string][][]byte{
		"nothing":                 {nil},
		"no nodes":                {offer(0)},
		"past the limit":          {offer(1, 6000, 5000)},
		"too many levels":         {offer(maxLevels, 5000)},
		"tiny parts":              {offer(0, 1, 1)},
		"a large whole":           {make([]byte, maxWhole+2)},
		"the same level again":    {offer(1, 5000), offer(1, 5000)},
		"less than was wanted":    {offer(1, 5000), offer(0, 4000)},
		"parts across two groups": {offer(1, 3000, 3000), offer(0, 2000, 2000, 2000)},
		"below the parts":         {offer(0, 1000), offer(0, 1000)},
	} {
		r := NewReceiver(indexOf(nil), 10_000)
		for i, body := range offers {
			if _, valid := r.Offer(body); valid != (i < len(offers)-1) {
				t.Errorf("%s: offer %d is valid: %v", name, i, valid)
			}
		}
	}
}

func FuzzReceiver(f *testing.F) {
	own := indexOf(sealed(noise(60_000, 1)))
	s, first := NewSender(indexOf(sealed(noise(61_000, 1))), true)
	r := NewReceiver(own, 1<<20)
	want, _ := r.Offer(first)
	s.Want(want)
	second := s.Next()[1:]
	want, _ = r.Offer(second)
	s.Want(want)
	f.Add(first, second, s.Next()[1:])
	f.Fuzz(func(t *testing.T, first, second, parts []byte) {
		r := NewReceiver(own, 1<<20)
		r.Offer(first)
		r.Offer(second)
		r.Parts(parts)
		if !r.Awaits() && !r.Work() {
			t.Error("a snapshot within one share is not whole after one call of Work")
		}
		if got, _ := r.Snapshot(); len(got) > 1<<20 {
			t.Errorf("the result has %d bytes", len(got))
		}
	})
}
