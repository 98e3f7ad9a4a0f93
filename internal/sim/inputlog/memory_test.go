package inputlog_test

import (
	"encoding/binary"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

func TestMemoryFollowsTheRecordsThatAreKept(t *testing.T) {
	l, record := logOf(), make([]byte, 8<<10)
	before := testkit.LiveHeap()
	for n := range uint32(2000) {
		binary.LittleEndian.PutUint32(record, n)
		l.Append(record)
	}
	if held := testkit.LiveHeap() - before; held > int64(l.Size())*3/2 {
		t.Errorf("%d bytes of records take %d", l.Size(), held)
	}
	l.Trim(l.End())
	if held := testkit.LiveHeap() - before; held > 1<<20 || l.Size() != len(record) {
		t.Errorf("after a trim, %d bytes of records take %d", l.Size(), held)
	}
}

func TestARefusedSpanPinsNoMemory(t *testing.T) {
	sender, record := logOf(), make([]byte, largest)
	for n := range 4000 {
		record[0] = byte(n % poison)
		sender.Append(record)
	}
	sender.Append([]byte{poison})
	end, span := sender.End(), sender.AppendSpan(nil, 0, sender.End())
	l, before := logOf(), testkit.LiveHeap()
	if l.Merge(0, end, span, rules{}) == nil {
		t.Fatal("the span was accepted")
	}
	l.Trim(0)
	if held := testkit.LiveHeap() - before; held > 1<<19 || l.Size() != usual {
		t.Errorf("%d bytes of records take %d", l.Size(), held)
	}
}
