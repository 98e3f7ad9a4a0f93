package commands

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/roster"
	"github.com/isotick/isotick/internal/sim/ticklog"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// table is a player and a server with no network between them. The first letter of an input is held, and any further ones
// make a command.
type table struct {
	t         *testing.T
	format    roster.Format
	ledger    *ledger.Ledger
	outbox    *Outbox
	inbox     *Inbox
	sequencer *Sequencer

	next       []string // by seat, what the player gives
	handedBack []string
	posted     [][]byte // on the reliable channel
}

func newTable(t *testing.T, seatCount, commandBytes int) *table {
	b := &table{t: t, format: roster.Format{MaxInput: 1000, Idle: []byte("."), Valid: func(in []byte) bool { return len(in) > 0 }}}
	all := seats.First(seatCount)
	b.ledger = ledger.New(b, 0, 9, make([]peer.ID, seatCount), commandBytes)
	testkit.OK(t, b.ledger.Apply(&ledger.Entry{Kind: ledger.Join, Peer: 1, Seats: all}))
	b.outbox = NewOutbox(b, func(int, int64, error) {}, all, b.ledger)
	b.outbox.Open(0)
	b.connect()
	return b
}

// connect gives the server an empty inbox, as a new link does.
func (b *table) connect() {
	b.inbox, b.sequencer = NewInbox(b, b.outbox.Seats, b.ledger), NewSequencer(b, len(b.ledger.Owners))
	b.sequencer.Attach(b.inbox)
}

func (b *table) Format() *roster.Format                                 { return &b.format }
func (b *table) Held(input []byte) []byte                               { return input[:1] }
func (b *table) Predicts() bool                                         { return false }
func (b *table) HasLags() bool                                          { return false }
func (b *table) AppendAged(out, _ []byte, _ int64, _ kernel.Lag) []byte { return out }
func (b *table) Guess(int, []byte, int) []byte                          { return nil }
func (b *table) Read(seat int, _ int64) ([]byte, error)                 { return []byte(b.next[seat]), nil }
func (b *table) Refuse(seat int, tick int64)                            { b.HandBack(seat, tick, []byte(b.next[seat])) }
func (b *table) HandBack(_ int, _ int64, input []byte) {
	b.handedBack = append(b.handedBack, string(input))
}
func (b *table) Post(message []byte) { b.posted = append(b.posted, bytes.Clone(message)) }
func (b *table) Clogged() bool       { return false }

// give reads one tick for each word, whose seats are parted by commas, and returns the last datagram.
func (b *table) give(ticks string) (datagram []byte) {
	for tick := range strings.FieldsSeq(ticks) {
		b.next = strings.Split(tick, ",")
		testkit.OK(b.t, b.outbox.Pull())
		datagram = b.pack()
	}
	return datagram
}

func (b *table) pack() []byte { return b.outbox.Pack(nil, 100, 3, b) }

func (b *table) deliver(messages ...[]byte) {
	b.t.Helper()
	for _, message := range messages {
		testkit.OK(b.t, b.inbox.Receive(message, b.ledger.Tick))
	}
}

// wantPlayed plays one tick for each word, and fails the test unless they are these.
func (b *table) wantPlayed(want string) {
	b.t.Helper()
	var ticks []string
	for range strings.Fields(want) {
		var row ticklog.Row
		b.ledger.Play(b.sequencer.Order(b.ledger), &row)
		var inputs []string
		for seat := range b.ledger.Owners {
			inputs = append(inputs, string(row.Input(seat)))
		}
		ticks = append(ticks, strings.Join(inputs, ","))
	}
	b.outbox.Settle(b.ledger)
	if got := strings.Join(ticks, " "); got != want {
		b.t.Errorf("played %q, want %q", got, want)
	}
}

func (b *table) expire(oldest int64) {
	b.sequencer.Expire(oldest, func(seat, count int) {
		testkit.OK(b.t, b.ledger.Apply(&ledger.Entry{Kind: ledger.Expire, Seat: seat, Count: count}))
	})
	b.outbox.Settle(b.ledger)
}

func TestOneDatagramMakesUpForTwoLostOnes(t *testing.T) {
	b := newTable(t, 1, 100)
	b.deliver(b.give("a b cFire d"))
	b.wantPlayed(". b cFire d d")
	if b.inbox.Inputs != 5 || b.inbox.Replaced != 2 {
		t.Errorf("%d of %d inputs were replaced", b.inbox.Replaced, b.inbox.Inputs)
	}
}

func TestLateCommandsPlayOnceInOrderAndWhole(t *testing.T) {
	b := newTable(t, 1, 100)
	first, second := b.give("aOne"), b.give("bTwo c")
	b.wantPlayed(". . . .")
	for tick, want := range []string{"aOne", "bTwo"} {
		if got, _ := b.outbox.Guess(0, int64(4+tick), 4); string(got) != want {
			t.Errorf("the player guesses %q for tick %d, want %q", got, 4+tick, want)
		}
	}
	b.deliver(second, first, second)
	b.wantPlayed("aOne bTwo c c")
}

func TestCommandIsSentUntilItIsAcknowledged(t *testing.T) {
	b := newTable(t, 1, 100)
	datagram := b.give("aFire a a a a a a")
	b.deliver(datagram)
	b.outbox.Acknowledge(b.inbox.AppendAck(nil))
	if !bytes.Contains(datagram, []byte("Fire")) || bytes.Contains(b.pack(), []byte("Fire")) {
		t.Error("the command must be in the datagrams before the ack, and in none after it")
	}
	b.connect()
	b.outbox.Resend()
	b.deliver(b.pack())
	b.wantPlayed("aFire a")
}

func TestCommandThatOvertakesALargeOneWaitsItsTurn(t *testing.T) {
	b := newTable(t, 1, 100)
	large := strings.Repeat("L", 200)
	b.deliver(b.give(large + " bSmall"))
	b.wantPlayed("L b")
	b.deliver(b.posted...)
	b.deliver(b.pack())
	b.wantPlayed(large + " bSmall b")
}

func TestSeatsTakeTurnsWhenATickIsFull(t *testing.T) {
	b := newTable(t, 3, 4)
	b.deliver(b.give("a1,b1,c1 a2,b2,c2"))
	b.wantPlayed("a1,b1,c a2,b,c1 a,b2,c2 a,b,c")
}

func TestExpiredCommandIsHandedBackOnce(t *testing.T) {
	b := newTable(t, 1, 100)
	datagram := b.give("aOld b cNew")
	b.wantPlayed(". . .")
	b.deliver(datagram)
	b.expire(1)
	b.wantPlayed("cNew c")
	b.outbox.Finish()
	if !slices.Equal(b.handedBack, []string{"aOld"}) {
		t.Errorf("%q came back", b.handedBack)
	}
}

func TestFullOutboxHandsBackAndKeepsTheHeldPart(t *testing.T) {
	b := newTable(t, 1, 100)
	b.give(strings.Repeat("aFire ", ledger.MaxUnsettled) + "bExtra")
	b.deliver(append(b.posted, b.pack())...)
	b.wantPlayed(strings.Repeat("aFire ", ledger.MaxUnsettled) + "b")
	if !slices.Equal(b.handedBack, []string{"bExtra"}) {
		t.Errorf("%q came back", b.handedBack)
	}
}

func TestInboxRefusesWhatNoOutboxSends(t *testing.T) {
	commands := func(count int, input string) []byte {
		message := []byte{0, 0}
		for number := range count {
			message = binary.AppendUvarint(append(message, 0), uint64(number))
			message = wire.AppendBytes(append(message, 0), input)
		}
		return message
	}
	for name, message := range map[string][]byte{
		"ticks before the first":        {1, 2},
		"a run of no ticks":             {1, 1, 0, 1, 'a'},
		"a command as a held input":     {1, 1, 1, 2, 'a', 'b'},
		"a command of another seat":     {0, 0, 1, 0, 0, 2, 'a', 'b'},
		"a held input as a command":     commands(1, "a"),
		"a command past MaxInput":       commands(1, strings.Repeat("a", 1001)),
		"more commands than may wait":   commands(ledger.MaxUnsettled+1, "ab"),
		"more bytes than may be queued": commands(100, strings.Repeat("a", 1000)),
	} {
		if err := newTable(t, 1, 100).inbox.Receive(message, 0); err == nil {
			t.Errorf("a message with %s is taken", name)
		}
	}
}
