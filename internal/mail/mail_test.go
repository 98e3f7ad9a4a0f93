package mail

import (
	"bytes"
	"testing"

	"github.com/isotick/isotick/internal/testkit"
)

func TestLettersComeOnceAndInOrder(t *testing.T) {
	var from, to Box
	for _, text := range []string{"a", "b", "c"} {
		from.Post([]byte(text))
	}
	var got string
	for _, n := range []int64{1, 0, 0, 2, 1} {
		data, _, err := to.Open(from.AppendPiece(nil, n), 1)
		if got += string(data); err != nil {
			t.Fatal(err)
		}
	}
	receipt, owed := to.AppendReceipt(nil)
	if err := from.Acknowledge(receipt); got != "ab" || !owed || to.Busy() || err != nil {
		t.Fatalf("got %q, receipt owed %v: %v", got, owed, err)
	}
	if first, end := from.Pending(); first != 2 || end != 3 {
		t.Errorf("letters %d to %d are pending", first, end)
	}
}

func TestEmptyLettersFillTheBoxAndReceiptsEmptyIt(t *testing.T) {
	var b Box
	for range window / postage {
		b.Post(nil)
	}
	if b.Fits(0) || b.Acknowledge([]byte{1}) != nil || !b.Fits(0) || b.Fits(1) {
		t.Errorf("%d bytes are counted", b.posted-b.settled)
	}
}

func TestNonsenseChangesNothing(t *testing.T) {
	var b Box
	b.Post(nil)
	for _, receipt := range [][]byte{nil, {2}, {1, 0}, {0x80}} {
		if b.Acknowledge(receipt) == nil || !b.Busy() {
			t.Errorf("the receipt %v was taken", receipt)
		}
	}
	for _, letter := range [][]byte{nil, {0x80}, make([]byte, PieceSize+3), {0, 1}} {
		if _, next, err := b.Open(letter, 1<<20); next || err == nil {
			t.Errorf("a letter of %d bytes was taken", len(letter))
		}
	}
}

func TestLargeLetterGoesInPiecesWithinTheWindow(t *testing.T) {
	var from, to Box
	sent := bytes.Repeat([]byte("0123456"), 200_000)
	from.Post(sent)
	if _, _, err := to.Open(from.AppendPiece(nil, 0), len(sent)-1); err == nil {
		t.Error("a letter past the limit was begun")
	}
	var got []byte
	for from.Busy() {
		first, end := from.Pending()
		if (end-first)*PieceSize > window {
			t.Fatalf("%d pieces are on their way", end-first)
		}
		for n := first; n < end; n++ {
			got, _, _ = to.Open(from.AppendPiece(nil, n), len(sent))
		}
		if part, size := to.Arriving(); got == nil && (part != int(end)*PieceSize || size != len(sent)) {
			t.Errorf("%d of %d bytes have come", part, size)
		}
		receipt, _ := to.AppendReceipt(nil)
		testkit.OK(t, from.Acknowledge(receipt))
	}
	if !bytes.Equal(got, sent) {
		t.Errorf("%d other bytes came", len(got))
	}
}
