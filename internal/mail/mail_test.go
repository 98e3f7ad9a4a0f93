package mail

import "testing"

func TestLettersComeOnceAndInOrder(t *testing.T) {
	var from, to Box
	for _, text := range []string{"a", "b", "c"} {
		from.Post([]byte(text))
	}
	var got string
	for _, n := range []int64{1, 0, 0, 2, 1} {
		data, _, err := to.Open(from.AppendLetter(nil, n))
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
	for range MaxQueued / postage {
		b.Post(nil)
	}
	if b.Fits(0) || b.Acknowledge([]byte{1}) != nil || !b.Fits(0) || b.Fits(1) {
		t.Errorf("%d bytes are counted", b.size)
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
	for _, letter := range [][]byte{nil, {0x80}, make([]byte, MaxLetter+2)} {
		if _, next, err := b.Open(letter); next || err == nil {
			t.Errorf("a letter of %d bytes was taken", len(letter))
		}
	}
}
