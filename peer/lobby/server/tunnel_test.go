package server

import (
	"bytes"
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

// pair starts a match between two clients of this release.
func (w *world) pair(code string) (a, b *user) {
	join := protocol.Join{Room: code, Ready: true, Level: protocol.Level}
	return w.join(join), w.join(join)
}

func (u *user) sendPackets(to peer.ID, count, size int) {
	for range count {
		_ = u.conn.Write(context.Background(), websocket.MessageBinary, protocol.AppendPacket(nil, to, make([]byte, size))) // it may have been refused
	}
	synctest.Wait()
}

func TestAPacketReachesOnlyAMemberOfTheSameMatch(t *testing.T) {
	run(t, Options{Countdown: -1}, func(t *testing.T, w *world) {
		ann, bob := w.pair("A")
		_, stranger := w.pair("B")
		ann.sendPackets(2, 1, 30)
		equal(t, "the packet", bytes.Equal(<-bob.packets, protocol.AppendPacket(nil, 1, make([]byte, 30))), true)
		ann.sendPackets(1, 1, 30)
		ann.sendPackets(9, 1, 30)
		equal(t, "the other packets", len(ann.packets)+len(bob.packets)+len(stranger.packets), 0)

		waiting := protocol.Join{Room: "C", Level: protocol.Level}
		cal, dee := w.join(waiting), w.join(waiting)
		cal.sendPackets(2, 1, 30)
		equal(t, "the packets before a start", len(dee.packets), 0)

		modern := w.join(protocol.Join{Room: "D", Ready: true, Level: protocol.Level})
		old := w.join(protocol.Join{Room: "D", Ready: true})
		modern.sendPackets(2, 1, 30)
		equal(t, "the packets for a client of the first release", len(old.packets), 0)
		w.metric("relay_websockets 1", "relay_bytes_total 66")
	})
}

func TestPacketsCountAgainstTheRelaysRateAndNotTheLobbys(t *testing.T) {
	run(t, Options{Countdown: -1, Limits: Limits{RelayRate: 10_000, Rate: 2}}, func(t *testing.T, w *world) {
		ann, bob := w.pair("A")
		ann.sendPackets(2, 150, 97)
		equal(t, "the packets in a second's worth", len(bob.packets), 100)
		equal(t, "the sender being closed", ann.now().closed, false)
		w.metric(`relay_refusals_total{reason="rate"} 50`)
	})
}

func TestAFloodOfPacketsIsReadSlowly(t *testing.T) {
	run(t, Options{Countdown: -1, Limits: Limits{RelayRate: 1}}, func(t *testing.T, w *world) {
		ann, _ := w.pair("A")
		began := time.Now()
		ann.sendPackets(9, 3*minPacketRate/minPacketCost, 1)
		equal(t, "the seconds that three seconds' worth take", time.Since(began).Round(time.Second), 2*time.Second)
	})
}

func TestPacketsCannotGetAReceiverDropped(t *testing.T) {
	run(t, Options{Countdown: -1, Limits: Limits{RelayRate: 1 << 28}}, func(t *testing.T, w *world) {
		ann, bob := w.pair("A")
		bob.pause <- struct{}{}
		ann.sendPackets(2, 2000, 1400)
		for c := range w.clients {
			if c.failure() != nil || c.backlog > maxPacketBacklog+2000 {
				t.Errorf("a client has %d bytes waiting, and the error %v", c.backlog, c.failure())
			}
		}
	})
}

func TestAMemberWhoSendsPacketsHoldsAnAllocation(t *testing.T) {
	for words, limits := range map[string]Limits{"the relay is at its limit": {Allocations: 1}, "address is at its limit": {AllocationsPerAddress: 1}} {
		run(t, Options{Countdown: -1, Proxied: true, Limits: limits}, func(t *testing.T, w *world) {
			w.from = "203.0.113.9"
			ann, bob := w.pair("A")
			ann.sendPackets(2, 1, 30)
			bob.sendPackets(1, 1, 30)
			equal(t, "the packets past the limit", len(ann.packets), 0)
			bob.refused(protocol.ServerFull, words)

			time.Sleep(orphanSilence + sweepEvery)
			bob.sendPackets(1, 1, 30)
			equal(t, "the packets once the other has fallen silent", len(ann.packets), 1)
			bob.crash()
			w.metric("relay_websockets 0")
		})
	}
}

func TestAPacketOutOfPlaceEndsTheConnection(t *testing.T) {
	run(t, Options{Countdown: -1}, func(_ *testing.T, w *world) {
		ann, bob := w.pair("A")
		ann.sendPackets(2, 1, protocol.MaxPacket+1)
		ann.refused(protocol.Malformed, "a packet has")
		bob.write([]byte{0})
		bob.refused(protocol.Malformed, "a packet has")
		early := w.connectFrom("")
		early.sendPackets(1, 1, 30)
		early.refused(protocol.Malformed, "first message")
	})
	run(t, Options{Countdown: -1, NoWebSocketRelay: true}, func(t *testing.T, w *world) {
		ann, _ := w.pair("A")
		equal(t, "the offer of a tunnel", ann.now().Challenge.Tunnel, false)
		ann.sendPackets(2, 1, 30)
		ann.refused(protocol.NotAllowed, "no WebSocket relay")
	})
}

func TestABrowsersPingComesBackAndCountsAgainstItsRate(t *testing.T) {
	run(t, Options{Limits: Limits{Rate: 1}}, func(t *testing.T, w *world) {
		u := w.connectFrom("")
		u.sendPackets(peer.None, burstSeconds+1, 0)
		equal(t, "the pongs", len(u.packets), burstSeconds)
		u.refused(protocol.TooFast)
	})
}

func TestABrowserNeverMeetsAClientOfTheFirstRelease(t *testing.T) {
	run(t, Options{}, func(t *testing.T, w *world) {
		inBrowser := func(j protocol.Join) *user {
			j.Level, j.Browser = protocol.Level, true
			return w.join(j)
		}
		w.join(protocol.Join{Room: "A"})
		inBrowser(protocol.Join{Room: "A"}).refused(protocol.WrongProtocol, "too old to reach a browser")
		inBrowser(protocol.Join{Room: "B"})
		w.join(protocol.Join{Room: "B"}).refused(protocol.WrongProtocol, "a member in a browser")

		quick := protocol.Join{Quick: &protocol.Quick{}}
		browser, old := inBrowser(quick), w.join(quick)
		equal(t, "a match of the two", browser.now().Welcome != nil || old.now().Error != nil, false)
		inBrowser(quick)
		equal(t, "a match of two browsers", browser.now().Welcome != nil, true)
	})
}

func TestAPageThatReloadsBeforeTheStartKeepsItsRoom(t *testing.T) {
	run(t, Options{}, func(t *testing.T, w *world) {
		join := protocol.Join{Room: "A", Level: protocol.Level, Browser: true}
		page := w.join(join)
		page.crash()
		time.Sleep(5 * time.Second)
		join.Existing = true
		reloaded := w.connect(page.id).join(join)
		equal(t, "the refusal", reloaded.now().Error, nil)
		reloaded.crash()
		time.Sleep(12 * time.Second)
		w.join(join).refused(protocol.NoRoom)
	})
}
