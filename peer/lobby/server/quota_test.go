package server

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/testing/testkit"
)

// logbook keeps a server's log.
type logbook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logbook) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *logbook) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func (l *logbook) count(words string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Count(l.text.String(), words)
}

// alone starts a match of one seat from an address.
func (w relayWorld) alone(address string) *user {
	return w.connectFrom(address).join(protocol.Join{Seats: 1, Ready: true})
}

// allocateAll opens allocations until one is refused, and returns their number.
func (w relayWorld) allocateAll(u *user) int {
	for count := 0; ; count++ {
		if _, err := w.allocate(u.now().Start.ICE); err != nil {
			return count
		}
	}
}

func (w relayWorld) rejoin(u *user) *user {
	return w.connect(u.id).join(protocol.Join{Room: u.now().Welcome.Room})
}

func TestARefusedAllocationShowsInTheLogAndAMetricAndToTheMember(t *testing.T) {
	for _, c := range []struct {
		options       Options
		reason, words string
	}{
		{Options{Relay: Relay{MinPort: 7000, MaxPort: 7001}}, "ports", "no free port"},
		{Options{Limits: Limits{Allocations: 2}}, "quota", "the relay is at its limit"},
		{Options{Limits: Limits{AllocationsPerMember: 2}}, "quota", "member is at its limit"},
		{Options{Limits: Limits{AllocationsPerAddress: 2}}, "quota", "address is at its limit"},
	} {
		t.Run(c.words, func(t *testing.T) {
			var log logbook
			c.options.Logger = log.logger()
			runRelay(t, c.options, func(t *testing.T, w relayWorld) {
				ann, _ := w.match("A")
				equal(t, "the allocations", w.allocateAll(ann), 2)
				for range 9 {
					time.Sleep(2 * time.Second)
					w.cannotAllocate(ann.now().Start.ICE, "past a limit")
				}
				w.metric(fmt.Sprintf("relay_refusals_total{reason=%q} 10", c.reason))
				equal(t, "the lines in the log", log.count(c.words), 1)
				time.Sleep(warnEvery)
				equal(t, "the lines that count the rest", log.count("times=9"), 1)
				ann.refused(protocol.ServerFull, c.words)
				equal(t, "the connection being closed", ann.now().closed, false)
			})
		})
	}
}

func TestPacketsPastTheRelaysRateShowInTheLog(t *testing.T) {
	var log logbook
	runRelay(t, Options{Logger: log.logger(), Limits: Limits{RelayRate: 1}}, func(t *testing.T, w relayWorld) {
		ann, _ := w.match("A")
		relayed, other := w.allocation(ann), w.socket()
		for range 30 {
			arrives(relayed, other)
		}
		equal(t, "the lines in the log", log.count("bytes a second"), 1)
	})
}

func TestAMemberThatRestartsGetsItsAllocationsBack(t *testing.T) {
	for name, options := range map[string]Options{
		"member":  {Limits: Limits{AllocationsPerMember: 3}},
		"address": {Limits: Limits{AllocationsPerAddress: 3}},
		"server":  {Limits: Limits{Allocations: 3}},
		"ports":   {Relay: Relay{MinPort: 7000, MaxPort: 7002}},
	} {
		t.Run(name, func(t *testing.T) {
			runRelay(t, options, func(t *testing.T, w relayWorld) {
				ann, _ := w.match("A")
				for restart := range 5 {
					equal(t, "the allocations of a process", w.allocateAll(ann), 3)
					if restart%2 == 0 { // Otherwise the server has not noticed the crash.
						ann.crash()
					}
					ann = w.rejoin(ann)
				}
				w.metric("relay_allocations 3")
			})
		})
	}
}

func TestAnEarlierConnectionKeepsOnlyTheAllocationsThatItUses(t *testing.T) {
	runRelay(t, Options{Limits: Limits{AllocationsPerMember: 3}}, func(t *testing.T, w relayWorld) {
		ann, _ := w.match("A")
		used, other := w.allocation(ann), w.socket()
		dead := w.allocation(ann)
		w.allocation(ann)
		arrives(dead, other)
		ann = w.rejoin(ann)
		time.Sleep(time.Second)
		arrives(used, other)
		w.allocation(ann)
		for range 60 {
			equal(t, "a packet on the old path arriving", arrives(used, other), true)
			arrives(other, dead) // A peer goes on sending to a process that has died.
			time.Sleep(time.Second)
		}
		w.metric("relay_allocations 2")
	})
}

func TestAMemberThatNeverReturnsLosesItsAllocations(t *testing.T) {
	runRelay(t, Options{}, func(_ *testing.T, w relayWorld) {
		ann, bob := w.match("A")
		w.allocation(ann)
		w.allocation(bob)
		ann.crash()
		time.Sleep(time.Minute)
		w.metric("relay_allocations 1")
	})
}

func TestSpectatorsDoNotUseUpAPlayersAllocations(t *testing.T) {
	runRelay(t, Options{Limits: Limits{AllocationsPerMember: 2}}, func(t *testing.T, w relayWorld) {
		ann, _ := w.match("A")
		w.spectators(5)
		equal(t, "the allocations", w.allocateAll(ann), 2+5*2)
	})
}

func TestOneAddressCannotHoldEveryAllocation(t *testing.T) {
	options := Options{Proxied: true, Limits: Limits{AllocationsPerAddress: 3, AllocationsPerMember: 2}}
	runRelay(t, options, func(t *testing.T, w relayWorld) {
		for _, c := range []struct {
			address string
			want    int
		}{
			{"198.51.100.1", 2}, {"198.51.100.1", 1}, {"198.51.100.1", 0}, {"198.51.100.2", 2},
			{"2001:db8::1", 2}, {"2001:db8::2", 1}, // one /64
			{"2001:db8:0:1::1", 2}, {"2001:db8:0:2::1", 1}, {"2001:db8:0:ffff::1", 0}, // one /48
			{"2001:db8:1::1", 2},
		} {
			equal(t, "the allocations from "+c.address, w.allocateAll(w.alone(c.address)), c.want)
		}
	})
}

func TestAnAddressGetsItsQuotaBackWhenAllocationsEnd(t *testing.T) {
	runRelay(t, Options{Proxied: true, Limits: Limits{AllocationsPerAddress: 2}}, func(t *testing.T, w relayWorld) {
		first := w.alone("2001:db8::1")
		equal(t, "the allocations", w.allocateAll(first), 2)
		first.quit()
		time.Sleep(revokeAfter + time.Second)
		w.relay.mu.Lock()
		remembered := len(w.relay.held)
		w.relay.mu.Unlock()
		equal(t, "the networks remembered", remembered, 0)
		equal(t, "the next allocations", w.allocateAll(w.alone("2001:db8::1")), 2)
	})
}

func TestTheDefaultQuotaOfAnAddressFollowsTheRelaysSize(t *testing.T) {
	for want, options := range map[int]Options{
		1000: {},
		5000: {Limits: Limits{Allocations: 40000}},
		125:  {Relay: Relay{MinPort: 50000, MaxPort: 50999}},
		64:   {Limits: Limits{Allocations: 100}},
	} {
		testkit.OK(t, options.complete())
		equal(t, "the quota", options.Limits.AllocationsPerAddress, want)
	}
}
