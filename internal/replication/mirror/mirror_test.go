package mirror

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/delta/deltatest"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

type crate struct {
	Count int32
	Label string
}

type store struct{ Crates kernel.Table[crate] }

const crates = 1

var (
	storeLayout = testkit.Must(layout.Of[store]())
	// first and second are in one slot.
	first, second = layout.ID(0, 1), layout.ID(0, 3)
)

// reader is a mirror with one table of entities.
type reader struct {
	*Mirror
	t *testing.T
}

func newReader(t *testing.T) reader {
	spending := []Spending{{}, {Fields: make([]int64, 2)}}
	return reader{New(storeLayout, nil, spending), t}
}

func datagram(round int64) *deltatest.Packet {
	return deltatest.New(storeLayout, delta.Header{Sequence: round, Round: round, Tick: round})
}

func download(round int64) *deltatest.Packet {
	return deltatest.New(storeLayout, delta.Header{Round: round, Tick: round, HasCore: true})
}

func (r reader) read(data []byte) (*Packet, error) {
	header := delta.NewReader(data)
	return r.Read(data, delta.ReadHeader(&header).Sequence == 0)
}

// want reads a packet, and compares its changes with a text such as "0v1 left, 0v2 is 5".
func (r reader) want(p *deltatest.Packet, want string) {
	r.t.Helper()
	read, err := r.read(p.Bytes())
	testkit.OK(r.t, err)
	var changes []string
	for _, c := range read.Changes {
		switch {
		case c.Sample != nil:
			changes = append(changes, fmt.Sprint(c.ID, " is ", c.Sample.Words[0]))
		case c.Removed:
			changes = append(changes, fmt.Sprint(c.ID, " removed"))
		default:
			changes = append(changes, fmt.Sprint(c.ID, " left"))
		}
	}
	if got := strings.Join(changes, ", "); got != want {
		r.t.Fatalf("the changes are %q, want %q", got, want)
	}
}

// enters reads a round that brings a crate whole.
func (r reader) enters(round int64, handle int, id kernel.Entity, c crate, want string) *deltatest.Sent {
	r.t.Helper()
	p := datagram(round)
	sent := deltatest.Whole(p, crates, handle, id, 0, c)
	r.want(p, want)
	return sent
}

func (r reader) updates(round int64, base *deltatest.Sent, c crate) *deltatest.Sent {
	r.t.Helper()
	p := datagram(round)
	sent := deltatest.Update(p, base, c)
	_, err := r.read(p.Bytes())
	testkit.OK(r.t, err)
	return sent
}

func (r reader) leaves(round int64, handle int, want string) {
	r.t.Helper()
	p := datagram(round)
	p.Leave(crates, handle, true)
	r.want(p, want)
}

func TestAPacketThatIsRepeatedOrOvertakenIsNeitherAppliedNorAcknowledged(t *testing.T) {
	r := newReader(t)
	r.want(datagram(5), "")
	for _, round := range []int64{5, 4} {
		if p, err := r.read(datagram(round).Bytes()); p != nil || err != nil || r.Ack.Has(4) || !r.Ack.Has(5) {
			t.Errorf("round %d gives %+v and the error %v", round, p, err)
		}
	}
}

func TestAPacketThatIsCutShortChangesNothing(t *testing.T) {
	r := newReader(t)
	r.enters(1, 0, first, crate{Count: 1}, "0v1 is 1")
	held := r.held
	write := func() *deltatest.Packet {
		p := datagram(2)
		p.Leave(crates, 0, true)
		deltatest.Whole(p, crates, 1, second, 0, crate{Count: 2, Label: "fragile"})
		return p
	}
	data := write().Bytes()
	for size := range data {
		if _, err := r.read(data[:size]); err == nil || r.Ack.Newest != 1 || r.held != held {
			t.Fatalf("%d bytes give the error %v, and leave %d bytes held", size, err, r.held)
		}
	}
	r.want(write(), "0v1 removed, 0v2 is 2")
}

func TestWhatNoServerWritesIsRefused(t *testing.T) {
	rootLeaves, farSlot, secondRoot := datagram(1), datagram(1), datagram(1)
	rootLeaves.Leave(0, 0, false)
	deltatest.Whole(farSlot, crates, 0, layout.ID(storeLayout.Tables[crates].MaxSlots, 1), 0, crate{})
	deltatest.Whole(secondRoot, 0, 0, second, 0, store{})
	noTable := datagram(1)
	noTable.Leave(crates+1, 0, false)
	noCore := deltatest.New(storeLayout, delta.Header{Round: 1})
	for i, p := range []*deltatest.Packet{rootLeaves, farSlot, secondRoot, noTable, noCore} {
		if _, err := newReader(t).read(p.Bytes()); !errors.Is(err, delta.ErrMalformed) {
			t.Errorf("packet %d gives the error %v", i, err)
		}
	}
}

func TestABaseIsKeptUntilANewerOneIsUsed(t *testing.T) {
	r := newReader(t)
	oldest := r.enters(1, 0, first, crate{Count: 1}, "0v1 is 1")
	var sent []*deltatest.Sent
	for round := int64(2); round < 10*delta.Window; round++ {
		sent = append(sent, r.updates(round, oldest, crate{Count: int32(round)}))
	}
	if kept := len(r.tables[crates].handles[0].samples); kept > delta.Window+2 {
		t.Errorf("%d samples are kept", kept)
	}
	r.updates(10*delta.Window, sent[len(sent)-delta.Window-1], crate{})
	late := datagram(10*delta.Window + 1)
	deltatest.Update(late, oldest, crate{})
	if _, err := r.read(late.Bytes()); !errors.Is(err, errNoBase) {
		t.Errorf("the first base gives the error %v", err)
	}
}

func TestAnEntityThatTakesASlotEndsTheOneWhoseLeaveIsLate(t *testing.T) {
	r := newReader(t)
	r.enters(1, 0, first, crate{Count: 1}, "0v1 is 1")
	r.enters(2, 1, second, crate{Count: 2}, "0v1 left, 0v2 is 2")
	r.leaves(3, 0, "")
	r.leaves(4, 1, "0v2 removed")
}

func TestAnEntityThatReturnsUnderANewHandleOutlivesTheOldOnesLeave(t *testing.T) {
	r := newReader(t)
	r.enters(1, 0, first, crate{Count: 1}, "0v1 is 1")
	r.enters(2, 1, first, crate{Count: 2}, "0v1 is 2")
	r.leaves(3, 0, "")
}

func TestACoreThatComesLateInPiecesUndoesNothingNewer(t *testing.T) {
	r := newReader(t)
	r.enters(5, 0, second, crate{Count: 5}, "0v2 is 5")
	core := download(3)
	core.Leave(crates, 0, true)
	deltatest.Whole(core, crates, 1, first, delta.Exact, crate{Count: 3})
	deltatest.Whole(core, crates, 2, layout.ID(1, 1), delta.Exact, crate{Count: 4})
	r.want(core, "1v1 is 4")
	if r.Ack.Downloads != 1 || r.Ack.Newest != 5 {
		t.Errorf("the ack is %+v", r.Ack)
	}
}

func TestABlobCountsOnceForAsLongAsAnySampleHasIt(t *testing.T) {
	const size = 100_000
	big := crate{Label: strings.Repeat("x", size)}
	r := newReader(t)
	wantHeld := func(blobs int64) {
		t.Helper()
		if r.held/size != blobs {
			t.Fatalf("%d bytes are counted for %d blobs", r.held, blobs)
		}
	}
	base := r.enters(1, 0, first, big, "0v1 is 0")
	for round := int64(2); round < 5; round++ {
		base = r.updates(round, base, big)
		wantHeld(1)
	}
	r.updates(5, base, crate{Label: strings.Repeat("y", size)})
	wantHeld(2)
	r.leaves(6, 0, "0v1 removed")
	if r.held != 0 {
		t.Errorf("%d bytes are counted for nothing", r.held)
	}
}

func TestLeavesCountTowardsTheLimitOnMemory(t *testing.T) {
	r := newReader(t)
	r.held = maxHeld - 10_000
	core := download(1)
	for range 1000 {
		core.Leave(crates, 0, false)
	}
	if _, err := r.read(core.Bytes()); !errors.Is(err, errTooMuch) {
		t.Errorf("the error is %v", err)
	}
}
