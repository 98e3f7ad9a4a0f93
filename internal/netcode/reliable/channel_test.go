package reliable

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
)

const frame = 10 * time.Millisecond

// pipe joins a sender to a receiver. Fragments leave at a fixed rate, and acks take no time.
type pipe struct {
	t          *testing.T
	from       Sender
	to         Receiver
	now        time.Duration
	perFrame   int // bytes
	credit     int
	inFlight   [][]byte
	sentBytes  int
	mostQueued int
	got        [][]byte
}

func (p *pipe) run(span time.Duration) {
	for range span / frame {
		p.now += frame
		p.send()
		p.credit += p.perFrame
		for len(p.inFlight) > 0 && len(p.inFlight[0]) <= p.credit {
			p.credit -= len(p.inFlight[0])
			p.receive(p.inFlight[0])
			p.inFlight = p.inFlight[1:]
		}
		if len(p.inFlight) == 0 {
			p.credit = 0
		}
		if ack, owed := p.to.AppendAck(nil); owed {
			p.to.AckSent()
			testkit.OK(p.t, p.from.ReceiveAck(ack, p.now))
		}
	}
}

func (p *pipe) send() {
	for {
		fragment, due := p.from.AppendFragment(nil, p.now, frame)
		if !due {
			break
		}
		p.from.Sent(p.now)
		p.inFlight = append(p.inFlight, fragment)
		p.sentBytes += len(fragment)
	}
	queued := 0
	for _, fragment := range p.inFlight {
		queued += len(fragment)
	}
	p.mostQueued = max(p.mostQueued, queued)
}

func (p *pipe) receive(fragment []byte) {
	testkit.OK(p.t, p.to.ReceiveFragment(fragment))
	for {
		message := testkit.Must(p.to.Next(8 << 20))
		if message == nil {
			return
		}
		p.got = append(p.got, bytes.Clone(message))
	}
}

func noise(r *rand.Rand, size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(r.Uint32())
	}
	return data
}

func TestMessagesComeOnceAndInOrderWhateverHappensToTheFragments(t *testing.T) {
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 0))
		p := &pipe{t: t, perFrame: 3000}
		var sent [][]byte
		for range 40 {
			message := noise(r, r.IntN(1<<r.IntN(15)))
			sent = append(sent, message)
			[]func([]byte){p.from.Post, p.from.PostCopy}[r.IntN(2)](message)
			p.run(frame)
			if n := len(p.inFlight); n > 0 {
				switch at := r.IntN(n); r.IntN(4) {
				case 0:
					p.inFlight = p.inFlight[:at]
				case 1:
					p.inFlight = append(p.inFlight, p.inFlight[at])
				case 2:
					p.inFlight[0], p.inFlight[at] = p.inFlight[at], p.inFlight[0]
				}
			}
		}
		p.run(10 * time.Second)
		if !slices.EqualFunc(p.got, sent, bytes.Equal) || p.from.Queued() != 0 {
			t.Fatalf("seed %d: %d of %d messages came, and %d bytes are queued", seed, len(p.got), len(sent), p.from.Queued())
		}
	}
}

func TestSlowLinkGetsEachByteOnceAndAShortQueue(t *testing.T) {
	const size = 300_000
	p := &pipe{t: t, perFrame: 50} // 5 kB/s
	p.from.Post(make([]byte, size))
	p.run(40 * time.Second)
	p.mostQueued = 0
	p.run(22 * time.Second)
	if len(p.got) != 1 || p.sentBytes > size*102/100 || p.mostQueued > 16<<10 {
		t.Errorf("%d messages came, in %d bytes, of which %d waited at once", len(p.got), p.sentBytes, p.mostQueued)
	}
}

func TestWindowGrowsToFillAFastLink(t *testing.T) {
	p := &pipe{t: t, perFrame: 500_000}
	p.from.Post(make([]byte, 8<<20))
	p.run(22 * frame)
	if len(p.got) != 1 {
		t.Errorf("%d bytes have come", p.to.Received())
	}
}

func TestSilentReceiverGetsProbesAndNoCopies(t *testing.T) {
	p := &pipe{t: t}
	p.from.Post(make([]byte, 10_000))
	p.run(time.Minute)
	if p.sentBytes > 11_000 {
		t.Errorf("%d bytes were sent", p.sentBytes)
	}
}

func TestAckStaysOwedUntilTheTransportTakesIt(t *testing.T) {
	var r Receiver
	testkit.OK(t, r.ReceiveFragment([]byte{0, 0, 0}))
	r.AppendAck(nil)
	if _, owed := r.AppendAck(nil); !owed {
		t.Error("an ack that was not sent is forgotten")
	}
}

func TestEmptyMessagesCountTowardsTheLimit(t *testing.T) {
	var s Sender
	count := 0
	for ; s.Fits(0, 64<<10); count++ {
		s.Post(nil)
	}
	if count > 1024 {
		t.Errorf("%d messages fit", count)
	}
}

func TestNonsenseIsRefused(t *testing.T) {
	var c Channel
	c.Post(nil)
	for _, ack := range [][]byte{nil, {1, 0}, {0, 0, 0}, {0x80}} {
		if c.ReceiveAck(ack, 0) == nil || !c.Busy() {
			t.Errorf("the ack %v was taken", ack)
		}
	}
	for _, body := range [][]byte{nil, {0x80}, make([]byte, MaxFragment+3)} {
		if c.ReceiveFragment(body) == nil {
			t.Errorf("a fragment of %d bytes was taken", len(body))
		}
	}
	testkit.OK(t, c.ReceiveFragment([]byte{0, 0, 101}))
	if _, err := c.Next(100); !errors.Is(err, ErrTooLarge) || c.ReceiveFragment([]byte{0, 1, 0}) == nil {
		t.Errorf("a message past the limit gave %v, or the stream goes on", err)
	}
}

func TestReceiverThatNeverRunsOutOfMessagesLetsGoOfThoseItHasRead(t *testing.T) {
	var r Receiver
	for i := range 10_000 {
		fragment := binary.AppendUvarint([]byte{0}, uint64(r.Received()))
		testkit.OK(t, r.ReceiveFragment(append(fragment, 1, byte(i))))
		if i == 0 {
			continue
		}
		if message := testkit.Must(r.Next(1)); message[0] != byte(i-1) || len(r.buffer) > 100 {
			t.Fatalf("message %d is %v, and the buffer has %d bytes", i-1, message, len(r.buffer))
		}
	}
}
