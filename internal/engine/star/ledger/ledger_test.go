package ledger

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/engine/pause"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/roster"
	"github.com/isotick/isotick/internal/sim/ticklog"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// tailed is a game whose inputs have heldSize bytes that are held, and any further ones make a command.
type tailed struct{}

const heldSize = 10

var tailedFormat = roster.Format{MaxInput: 40, Idle: make([]byte, heldSize), Valid: func(b []byte) bool { return len(b) >= heldSize }}

func (tailed) Format() *roster.Format   { return &tailedFormat }
func (tailed) Held(input []byte) []byte { return input[:heldSize] }

// seated returns a ledger in which peer 1 plays all the seats but the last.
func seated(t *testing.T, seatCount int) *Ledger {
	l := New(tailed{}, 0, 9, make([]peer.ID, seatCount), 100)
	testkit.OK(t, l.Apply(&Entry{Kind: Join, Peer: 1, Seats: seats.First(seatCount - 1)}))
	return l
}

func TestReaderOfTicksKeepsTheWritersLedger(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	writer, reader := seated(t, seats.Limit), seated(t, seats.Limit)
	var ticks TickReader
	var written, read ticklog.Row
	for tick, oneIn := range []int{1, 2, 6, 50, 1000, 1 << 30, 3} {
		var changes []Change
		for seat := range writer.Present.All() {
			if random.IntN(oneIn) == 0 {
				input := append(bytes.Clone(writer.Held(seat)), make([]byte, random.IntN(2))...)
				input[random.IntN(heldSize)]++
				changes = append(changes, Change{Seat: seat, Input: input})
			}
		}
		chains, last := hashchain.Chains{State: uint64(tick)}, oneIn == 3
		entry := writer.AppendTick(nil, changes)
		writer.Play(changes, &written)
		entry = writer.SealTick(entry, chains, last)

		if _, _, err := ticks.Read(reader, entry[:len(entry)-1]); err == nil {
			t.Errorf("tick %d reads without its last byte", tick)
		}
		got, check, err := ticks.Read(reader, entry)
		testkit.OK(t, err)
		reader.Play(got, &read)
		if check != CheckOf(chains, last) || !reflect.DeepEqual(read, written) || !bytes.Equal(reader.Append(nil), writer.Append(nil)) {
			t.Fatalf("after tick %d, with %d changes, the two differ", tick, len(changes))
		}
	}
	if !reader.Ended || reader.Tallies[0].Played+reader.Tallies[1].Played+reader.Tallies[2].Played == 0 {
		t.Error("the reader has missed the end, or the commands")
	}
}

func TestTickWithAnAbsentSeatOrABadInputIsRefused(t *testing.T) {
	for _, change := range []Change{{Seat: 2, Input: make([]byte, heldSize)}, {Input: []byte("short")}, {Input: make([]byte, 41)}} {
		l := seated(t, 3)
		entry := l.SealTick(l.AppendTick(nil, []Change{change}), hashchain.Chains{}, false)
		if _, _, err := new(TickReader).Read(l, entry); err == nil {
			t.Errorf("%v is taken", change)
		}
	}
}

func TestSeatIsFreshOnceForEachNewOwner(t *testing.T) {
	l := seated(t, 2)
	join := func(id peer.ID) Entry { return Entry{Kind: Join, Peer: id, Seats: seats.Of(1)} }
	for i, step := range []struct {
		entry Entry
		fresh bool
	}{
		{Entry{Kind: Begin}, false},
		{join(2), true},
		{Entry{Kind: Drop, Peer: 2}, false},
		{join(2), false},
		{Entry{Kind: Release, Peer: 2}, false},
		{join(2), true},
		{Entry{Kind: Ban, Peer: 3}, false},
	} {
		testkit.OK(t, l.Apply(&step.entry))
		var row ticklog.Row
		l.Play(nil, &row)
		if row.Fresh.Has(1) != step.fresh {
			t.Errorf("after entry %d the fresh seats are %v", i, row.Fresh)
		}
	}
}

func TestEntryThatDoesNotFitTheSeatsIsRefused(t *testing.T) {
	for _, e := range []Entry{
		{Kind: Join, Peer: 2, Seats: seats.Of(0)},
		{Kind: Join, Peer: 2, Seats: seats.Of(2)},
		{Kind: Join, Seats: seats.Of(1)},
		{Kind: Expire, Seat: 2, Count: 1},
	} {
		if err := seated(t, 2).Apply(&e); err == nil {
			t.Errorf("%+v is taken", e)
		}
	}
}

func TestEntriesAndTheLedgerReadAsTheyWereWritten(t *testing.T) {
	l := seated(t, 3)
	for _, want := range []Entry{
		{Kind: Begin},
		{Kind: Join, Peer: 65535, Seats: seats.Of(2)},
		{Kind: Drop, Peer: 65535, Reason: 2},
		{Kind: Ban, Peer: 8},
		{Kind: Ban, Peer: 7},
		{Kind: Expire, Seat: 1, Count: MaxUnsettled},
		{Kind: Tempo, Order: pause.Order{Pause: 1, Speed: 500}},
		{Kind: Succeed, Peers: []peer.ID{4, 1}},
	} {
		got, err := ParseEntry(want.Append(nil))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v and the error %v, want %+v", got, err, want)
		}
		testkit.OK(t, l.Apply(&got))
	}
	encoded := l.Append(nil)
	r := wire.NewReader(encoded)
	got := Read(&r, tailed{}, 3)
	testkit.OK(t, r.Finish())
	if !bytes.Equal(got.Append(nil), encoded) || !got.IsBanned(7) || !slices.Equal(got.Players(), []peer.ID{1}) || !got.Tallies[1].HasExpired(5) {
		t.Errorf("the ledger reads as %+v", got)
	}
	r = wire.NewReader(encoded)
	Read(&r, tailed{}, 4)
	if r.Err() == nil {
		t.Error("a ledger of three seats is taken for a match of four")
	}
}

func TestTallyRemembersWhichOfTheLastCommandsExpired(t *testing.T) {
	var tally Tally
	for number := range int64(3 * MaxUnsettled) {
		tally.add(number%3 == 0)
	}
	for number := int64(2 * MaxUnsettled); number < tally.Settled(); number++ {
		if tally.HasExpired(number) != (number%3 == 0) {
			t.Fatalf("command %d has expired: %v", number, tally.HasExpired(number))
		}
	}
	if tally.Expired != MaxUnsettled || tally.Played != 2*MaxUnsettled {
		t.Errorf("%d were played and %d have expired", tally.Played, tally.Expired)
	}
}
