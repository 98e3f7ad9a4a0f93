package inputlog_test

import (
	"encoding/binary"
	"testing"

	"github.com/isotick/isotick/internal/testkit"
)

func TestMemoryFollowsTheRecordsThatAreKept(t *testing.T) {
	l, record, before := logOf(), make([]byte, 8<<10), testkit.LiveHeap()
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
