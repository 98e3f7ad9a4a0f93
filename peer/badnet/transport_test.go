package badnet_test

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/badnet"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/peer/peertest"
)

const ms = time.Millisecond

// wrap puts a peer of a perfect network behind a link, on that network's clock.
func wrap(network *netsim.Network, id peer.ID, seed uint64, l badnet.Link) *badnet.Transport {
	return testkit.Must(badnet.Wrap(network.Endpoint(id), badnet.Config{Link: l, Seed: seed, Clock: network.Now}))
}

// pair is a sender with a bare transport, and a receiver with a wrapped one.
type pair struct {
	t        *testing.T
	network  *netsim.Network
	sender   peer.Transport
	receiver *badnet.Transport
}

func newPair(t *testing.T, seed uint64, l badnet.Link) *pair {
	network := netsim.New(1, netsim.Link{})
	return &pair{t, network, network.Endpoint(1), wrap(network, 2, seed, l)}
}

// arrival is a numbered message, and how long after the start of listen it came.
type arrival struct {
	number int
	lane   peer.Lane
	after  time.Duration
}

// send sends the numbers from 0 to count-1.
func (p *pair) send(lane peer.Lane, count int) {
	p.t.Helper()
	for number := range count {
		testkit.OK(p.t, p.sender.Send(2, lane, binary.LittleEndian.AppendUint32(nil, uint32(number))))
	}
}

// listen receives once a millisecond.
func (p *pair) listen(span time.Duration) (got []arrival) {
	for after := time.Duration(0); after < span; after += ms {
		for m, ok := p.receiver.Receive(); ok; m, ok = p.receiver.Receive() {
			got = append(got, arrival{int(binary.LittleEndian.Uint32(m.Data)), m.Lane, after})
		}
		p.network.Advance(ms)
	}
	return got
}

func wantInOrder(t *testing.T, got []arrival, count int) {
	t.Helper()
	if len(got) != count {
		t.Fatalf("%d messages came, want %d", len(got), count)
	}
	for i, a := range got {
		if a.number != i {
			t.Fatalf("message %d came in place %d", a.number, i)
		}
	}
}

func TestConformance(t *testing.T) {
	link := badnet.Link{Latency: 30 * ms, Jitter: 10 * ms, Loss: 0.1, Queue: 100_000}
	peertest.Run(t, func(*testing.T) peertest.Network {
		network := netsim.New(1, netsim.Link{})
		transports := []peer.Transport{wrap(network, 1, 1, link), wrap(network, 2, 1, link), wrap(network, 3, 1, link)}
		return peertest.Network{Transports: transports, Advance: network.Advance}
	})
}

func TestDatagramsAreDelayedAndLostAsTheSeedDecides(t *testing.T) {
	run := func(seed uint64) []arrival {
		p := newPair(t, seed, badnet.Link{Latency: 50 * ms, Jitter: 10 * ms, Loss: 0.25})
		p.send(peer.Datagram, 1000)
		return p.listen(time.Second)
	}
	got := run(1)
	if len(got) < 700 || len(got) > 800 {
		t.Fatalf("%d datagrams of 1000 came, want about 750", len(got))
	}
	if first, last := got[0].after, got[len(got)-1].after; first != 41*ms || last != 60*ms {
		t.Errorf("they came from %v to %v, want just over 40 ms to 60 ms", first, last)
	}
	if !slices.Equal(got, run(1)) || slices.Equal(got, run(2)) {
		t.Error("the seed must decide what becomes of each datagram")
	}
}

func TestLossOnAReliableLaneIsTheDelayOfARetransmission(t *testing.T) {
	for _, lane := range []peer.Lane{peer.Reliable, peer.Bulk} {
		p := newPair(t, 1, badnet.Link{Latency: 50 * ms, Loss: 0.1})
		p.send(lane, 200)
		got := p.listen(2 * time.Second)
		wantInOrder(t, got, 200)
		if first, last := got[0].after, got[199].after; first < 50*ms || last < 150*ms {
			t.Errorf("on the %v lane they came from %v to %v, want the last at least a round trip late", lane, first, last)
		}
	}
}

func TestABetterLinkDoesNotLetAReliableMessageOvertake(t *testing.T) {
	p := newPair(t, 1, badnet.Link{Latency: 100 * ms})
	p.send(peer.Reliable, 1)
	p.listen(10 * ms)
	testkit.OK(t, p.receiver.SetLink(badnet.Link{Latency: 20 * ms}))
	testkit.OK(t, p.sender.Send(2, peer.Reliable, []byte{1, 0, 0, 0}))
	p.send(peer.Datagram, 1)
	want := []arrival{{0, peer.Datagram, 20 * ms}, {0, peer.Reliable, 90 * ms}, {1, peer.Reliable, 90 * ms}}
	if got := p.listen(time.Second); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOutageCutsBothDirectionsAndLosesOnlyDatagrams(t *testing.T) {
	p := newPair(t, 1, badnet.Link{Latency: 20 * ms})
	p.receiver.SetOutage(true)
	testkit.OK(t, p.receiver.SetLink(badnet.Link{Latency: 30 * ms})) // which must not end the outage
	p.send(peer.Datagram, 5)
	p.send(peer.Reliable, 5)
	if got := p.listen(time.Second); len(got) > 0 {
		t.Errorf("%v came in the outage", got)
	}
	testkit.OK(t, p.receiver.Send(1, peer.Datagram, nil))
	if err := p.receiver.Send(1, peer.Reliable, nil); !errors.Is(err, peer.ErrBusy) {
		t.Errorf("a reliable message in the outage got %v, want ErrBusy", err)
	}
	testkit.WantError(t, p.receiver.Send(peer.None, peer.Reliable, nil), "peer.None")
	if m, ok := p.sender.Receive(); ok {
		t.Errorf("%+v left in the outage", m)
	}

	p.receiver.SetOutage(false)
	got := p.listen(time.Second)
	wantInOrder(t, got, 5)
	if got[0].lane != peer.Reliable || got[0].after != 30*ms {
		t.Errorf("after the outage came %v, want the reliable messages after 30 ms", got)
	}
	testkit.OK(t, p.receiver.Send(1, peer.Reliable, nil))
}

func TestAFullWrapperMakesTheSenderBusyAndLosesNothing(t *testing.T) {
	const size = 64 << 10
	p := newPair(t, 1, badnet.Link{Latency: time.Second})
	sent := 0
	message := make([]byte, size)
	for ; sent < 1000; sent++ {
		binary.LittleEndian.PutUint32(message, uint32(sent))
		if errors.Is(p.sender.Send(2, peer.Bulk, message), peer.ErrBusy) {
			break
		}
		p.receiver.Receive()
	}
	if want := (peer.MaxMessage+netsim.DefaultQueue)/size + 1; sent != want {
		t.Errorf("Send took %d messages, want the %d that fill both queues", sent, want)
	}
	wantInOrder(t, p.listen(3*time.Second), sent)
}

func TestAClockThatJumpsLosesNothing(t *testing.T) {
	p := newPair(t, 1, badnet.Link{})
	var now time.Time
	config := badnet.Config{Link: badnet.Link{Latency: 10 * ms}, Clock: func() time.Time { return now }}
	p.receiver = testkit.Must(badnet.Wrap(p.network.Endpoint(2), config))
	for _, year := range []int{2000, 1, 3000} {
		p.send(peer.Reliable, 1)
		wantInOrder(t, p.listen(ms), 0)
		now = time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
		got := p.listen(ms)
		now = now.Add(10 * ms)
		wantInOrder(t, append(got, p.listen(ms)...), 1)
	}
}

// ownTransport is a game's own. It always has the same message to receive.
type ownTransport struct {
	self     peer.ID
	message  peer.Message
	closeErr error
}

func (o *ownTransport) Self() peer.ID                       { return o.self }
func (*ownTransport) Send(peer.ID, peer.Lane, []byte) error { return nil }
func (o *ownTransport) Receive() (peer.Message, bool)       { return o.message, true }
func (o *ownTransport) Close() error                        { return o.closeErr }

func TestReceiveReturnsInAnEndlessFlood(t *testing.T) {
	flooded := &ownTransport{self: 1, message: peer.Message{From: 2}}
	transport := testkit.Must(badnet.Wrap(flooded, badnet.Config{Link: badnet.Link{Loss: 1}}))
	if m, ok := transport.Receive(); ok {
		t.Errorf("%+v came over a link that loses everything", m)
	}
}

func TestAMessageFromThePeerItselfIsPassedOn(t *testing.T) {
	echo := &ownTransport{self: 1, message: peer.Message{From: 1, Lane: peer.Reliable, Data: []byte("mine")}}
	transport := testkit.Must(badnet.Wrap(echo, badnet.Config{Link: badnet.Link{Latency: time.Hour}}))
	if m, _ := transport.Receive(); string(m.Data) != "mine" {
		t.Errorf("got %+v", m)
	}
}

func TestCloseAndUnwrapReachTheWrappedTransport(t *testing.T) {
	own := &ownTransport{self: 1, closeErr: errors.New("closed")}
	transport := testkit.Must(badnet.Wrap(own, badnet.Config{}))
	if transport.Unwrap() != own || !errors.Is(transport.Close(), own.closeErr) {
		t.Errorf("Unwrap gives %v and Close %v", transport.Unwrap(), transport.Close())
	}
	testkit.OK(t, newPair(t, 1, badnet.Link{}).receiver.Close())
}

type namedTransport struct{ ownTransport }

func (*namedTransport) Identify(peer.ID) peer.Identity { return peer.Identity{Name: "Ann"} }

func TestIdentitiesComeFromTheWrappedTransport(t *testing.T) {
	named := testkit.Must(badnet.Wrap(&namedTransport{ownTransport{self: 1}}, badnet.Config{}))
	nameless := testkit.Must(badnet.Wrap(&ownTransport{self: 1}, badnet.Config{}))
	if named.Identify(2).Name != "Ann" || nameless.Identify(2) != (peer.Identity{}) {
		t.Errorf("got %+v and %+v", named.Identify(2), nameless.Identify(2))
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	_, err := badnet.Wrap(nil, badnet.Config{})
	testkit.WantError(t, err, "badnet:", "nil")
	_, err = badnet.Wrap(&ownTransport{}, badnet.Config{})
	testkit.WantError(t, err, "badnet:", "peer.None")

	p := newPair(t, 1, badnet.Link{Latency: 10 * ms})
	for want, link := range map[string]badnet.Link{
		"Latency is -0.001":                    {Latency: -ms},
		"Jitter is -0.001":                     {Jitter: -ms},
		"Loss is 5; use a share from 0 to 1":   {Loss: 5},
		"Loss is NaN; use a share from 0 to 1": {Loss: math.NaN()},
	} {
		_, err = badnet.Wrap(p.sender, badnet.Config{Link: link})
		testkit.WantError(t, err, "badnet:", want)
		testkit.WantError(t, p.receiver.SetLink(link), "badnet:", want)
	}
	p.send(peer.Datagram, 1)
	if got := p.listen(time.Second); len(got) != 1 || got[0].after != 10*ms {
		t.Errorf("got %v, want the first link to hold", got)
	}
}

func TestAnotherGoroutineMayChangeTheConditions(t *testing.T) {
	network := netsim.New(1, netsim.Link{})
	still := network.Now()
	p := &pair{t: t, network: network, sender: network.Endpoint(1)}
	p.receiver = testkit.Must(badnet.Wrap(network.Endpoint(2), badnet.Config{Clock: func() time.Time { return still }}))
	var menu sync.WaitGroup
	menu.Go(func() {
		for i := range 200 {
			p.receiver.SetOutage(i%2 == 0)
		}
	})
	p.send(peer.Reliable, 200)
	got := p.listen(200 * ms)
	menu.Wait()
	wantInOrder(t, append(got, p.listen(ms)...), 200)
}

func TestSteadyTrafficDoesNotAllocate(t *testing.T) {
	p := newPair(t, 1, badnet.Link{Latency: 5 * ms})
	message := make([]byte, 100)
	exchange := func() {
		testkit.OK(t, p.sender.Send(2, peer.Datagram, message))
		p.receiver.Receive()
		p.network.Advance(ms)
	}
	for range 20 {
		exchange()
	}
	testkit.NoAllocs(t, exchange)
}
