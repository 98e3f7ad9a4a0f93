package netsim_test

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/peer/peertest"
)

const ms = time.Millisecond

var rough = netsim.Link{Latency: 50 * ms, Jitter: 20 * ms, Loss: 0.2, Burst: 3, Duplicate: 0.1, Reorder: 0.1, Bandwidth: 2 << 20}

func TestConformance(t *testing.T) {
	for name, link := range map[string]netsim.Link{"perfect": {}, "rough": rough} {
		t.Run(name, func(t *testing.T) {
			peertest.Run(t, func(*testing.T) peertest.Network {
				n := netsim.New(1, link)
				return peertest.Network{Transports: []peer.Transport{n.Endpoint(1), n.Endpoint(2), n.Endpoint(7)}, Advance: n.Advance}
			})
		})
	}
}

type arrival struct{ n, took int } // took is in milliseconds

// stream sends a numbered message each millisecond from peer 1 to 2.
func stream(t *testing.T, n *netsim.Network, lane peer.Lane, count int) (got []arrival) {
	for i := range count + 3000 {
		if i < count {
			send(t, n, 1, 2, lane, string(binary.LittleEndian.AppendUint32(nil, uint32(i))))
		}
		for m, ok := n.Endpoint(2).Receive(); ok; m, ok = n.Endpoint(2).Receive() {
			sent := int(binary.LittleEndian.Uint32(m.Data))
			got = append(got, arrival{sent, i - sent})
		}
		n.Advance(ms)
	}
	return got
}

func send(t *testing.T, n *netsim.Network, from, to peer.ID, lane peer.Lane, text string) {
	t.Helper()
	testkit.OK(t, n.Endpoint(from).Send(to, lane, []byte(text)))
}

// expect lets d pass, then compares the first letters of all that id receives.
func expect(t *testing.T, n *netsim.Network, d time.Duration, id peer.ID, want string) {
	t.Helper()
	n.Advance(d)
	got := ""
	for m, ok := n.Endpoint(id).Receive(); ok; m, ok = n.Endpoint(id).Receive() {
		got += string(m.Data[:1])
	}
	if got != want {
		t.Errorf("peer %d received %q, want %q", id, got, want)
	}
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > want/20 {
		t.Errorf("%s is %.4g, want %.4g", what, got, want)
	}
}

func TestSeedDecidesDeliveries(t *testing.T) {
	run := func(seed uint64, noise int) []arrival {
		n := netsim.New(seed, rough)
		for range noise {
			send(t, n, 2, 1, peer.Datagram, "x")
		}
		return stream(t, n, peer.Datagram, 500)
	}
	if !slices.Equal(run(1, 0), run(1, 9)) || slices.Equal(run(1, 0), run(2, 0)) {
		t.Error("the seed, and only the seed, must decide what one direction delivers")
	}
}

func TestLossDuplicationReorderingAndLatencyMatchTheLink(t *testing.T) {
	const count = 100_000
	for burst, want := range map[float64]float64{0: 1.25, 4: 4} {
		got := stream(t, netsim.New(1, netsim.Link{Loss: 0.2, Burst: burst}), peer.Datagram, count)
		runs := 0
		for i := 1; i < len(got); i++ {
			runs += min(got[i].n-got[i-1].n-1, 1)
		}
		near(t, "loss", float64(count-len(got))/count, 0.2)
		near(t, "the mean run of losses", float64(count-len(got))/float64(runs), want)
	}
	duplicated := stream(t, netsim.New(1, netsim.Link{Duplicate: 0.1}), peer.Datagram, count)
	near(t, "duplication", float64(len(duplicated)-count)/count, 0.1)

	reordered := stream(t, netsim.New(1, netsim.Link{Reorder: 0.1}), peer.Datagram, count)
	late := slices.DeleteFunc(reordered, func(a arrival) bool { return a.took == 0 })
	near(t, "reordering", float64(len(late))/count, 0.1)

	low, high := math.MaxInt, 0
	sum := 0
	for _, a := range stream(t, netsim.New(1, netsim.Link{Latency: 50 * ms, Jitter: 10 * ms}), peer.Datagram, count) {
		low = min(low, a.took)
		high = max(high, a.took)
		sum += a.took
	}
	near(t, "mean latency", float64(sum)/count, 50)
	if low < 40 || low > 41 || high != 60 {
		t.Errorf("latency spans %d to %d ms, want 40 to 60", low, high)
	}
}

func TestReliableLossBlocksTheLine(t *testing.T) {
	got := stream(t, netsim.New(1, netsim.Link{Latency: 20 * ms, Loss: 0.01}), peer.Reliable, 5000)
	delayed := 0
	for i, a := range got {
		if a.n != i {
			t.Fatalf("message %d came in place %d", a.n, i)
		}
		if a.took > 20 {
			delayed++
		}
	}
	if len(got) != 5000 || delayed < 1000 || delayed > 4000 {
		t.Errorf("%d of 5000 came and %d late; 1%% loss should hold up about half", len(got), delayed)
	}
}

func TestACutLosesDatagramsAndHoldsReliableMessages(t *testing.T) {
	link, dead := netsim.Link{Latency: 10 * ms}, netsim.Link{Latency: 10 * ms, Loss: 1}
	for _, byLoss := range []bool{false, true} {
		n := netsim.New(1, link)
		send(t, n, 1, 2, peer.Datagram, "arrived")
		n.Advance(10 * ms)
		send(t, n, 1, 2, peer.Datagram, "x")
		send(t, n, 1, 2, peer.Reliable, "b")
		if byLoss {
			n.SetLink(1, 2, dead)
		} else {
			n.Cut(1, 2)
		}
		send(t, n, 1, 2, peer.Datagram, "x")
		send(t, n, 1, 2, peer.Reliable, "c")
		send(t, n, 2, 1, peer.Datagram, "reverse")
		expect(t, n, time.Hour, 2, "a")
		expect(t, n, 0, 1, "r")
		n.Heal(1, 2)
		n.SetAll(link)
		expect(t, n, 9*ms, 2, "")
		expect(t, n, ms, 2, "bc")
	}
}

func TestResetAndRestartLoseUnreceivedMessages(t *testing.T) {
	n := netsim.New(1, netsim.Link{Latency: 10 * ms})
	load := func() {
		for lane, text := range []string{"d", "r", "b"} {
			send(t, n, 1, 2, peer.Lane(lane), text)
			send(t, n, 2, 1, peer.Lane(lane), text)
		}
		send(t, n, 3, 2, peer.Reliable, "3")
	}
	load()
	n.Reset(1, 2)
	expect(t, n, time.Second, 1, "d")
	expect(t, n, 0, 2, "d3")
	load()
	n.Restart(1)
	expect(t, n, time.Second, 1, "")
	expect(t, n, 0, 2, "3")
}

func TestFilteredMessagesStillCountAsTraffic(t *testing.T) {
	n := netsim.New(1, netsim.Link{})
	n.Filter(func(_, _ peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
		return map[string]netsim.Verdict{"drop": netsim.Drop, "slow": netsim.Delay(time.Second)}[string(data)]
	})
	for _, lane := range []peer.Lane{peer.Datagram, peer.Reliable} {
		for _, text := range []string{"drop", "slow", "fast"} {
			send(t, n, 1, 2, lane, text)
		}
	}
	expect(t, n, 0, 2, "f")
	expect(t, n, time.Second, 2, "ssf")
	got := [...]netsim.Traffic{n.Traffic(1, 2, peer.Datagram), n.Traffic(1, 2, peer.Reliable), n.Traffic(1, 2, peer.Bulk), n.Traffic(1, 2)}
	if got != [...]netsim.Traffic{{3, 12}, {3, 12}, {}, {6, 24}} {
		t.Errorf("traffic is %v", got)
	}
}

func TestBulkYieldsToTheOtherLanes(t *testing.T) {
	n := netsim.New(1, netsim.Link{Bandwidth: 1000})
	send(t, n, 1, 2, peer.Bulk, strings.Repeat("b", 1000))
	n.Advance(500 * ms)
	send(t, n, 1, 2, peer.Reliable, strings.Repeat("r", 100))
	send(t, n, 1, 2, peer.Datagram, strings.Repeat("d", 10))
	expect(t, n, 10*ms, 2, "d")
	expect(t, n, 99*ms, 2, "")
	expect(t, n, ms, 2, "r")
	expect(t, n, 499*ms, 2, "")
	expect(t, n, ms, 2, "b")
}

func TestQueuesAreBounded(t *testing.T) {
	n := netsim.New(1, netsim.Link{Queue: 3})
	send(t, n, 1, 2, peer.Reliable, "larger than the queue")
	if err := n.Endpoint(1).Send(2, peer.Reliable, []byte("x")); !errors.Is(err, peer.ErrBusy) {
		t.Errorf("a full lane gave %v", err)
	}
	expect(t, n, 0, 2, "l")
	for range 5000 {
		send(t, n, 1, 2, peer.Datagram, "old")
	}
	send(t, n, 1, 2, peer.Datagram, "new")
	expect(t, n, 0, 2, strings.Repeat("o", 1023)+"n")
}

func TestBadLinkNamesItsField(t *testing.T) {
	for field, link := range map[string]netsim.Link{"Loss": {Loss: 5}, "Jitter": {Jitter: -1}, "Reorder": {Reorder: math.NaN()}} {
		testkit.WantError(t, netsim.New(1, link).Endpoint(1).Send(2, peer.Datagram, nil), "Link."+field)
	}
}

func ticker() func() {
	n := netsim.New(1, rough)
	a, b := n.Endpoint(1), n.Endpoint(2)
	data := make([]byte, 24)
	return func() {
		_ = a.Send(2, peer.Datagram, data)
		n.Advance(16 * ms)
		for _, ok := b.Receive(); ok; {
			_, ok = b.Receive()
		}
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	tick := ticker()
	testkit.NoAllocs(t, func() {
		for range 10_000 {
			tick()
		}
	})
}

func BenchmarkDatagram(b *testing.B) {
	b.ReportAllocs()
	for tick := ticker(); b.Loop(); {
		tick()
	}
}
