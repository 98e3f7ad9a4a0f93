package hosted_test

import (
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

func TestPredictingAndLockstepClientsPlayOneMatchToItsEnd(t *testing.T) {
	v := newVenue(t, 1, netsim.Link{Latency: 50 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.02}, 1, 2, 3, 3)
	v.Game = newGame(900)
	server := v.serve(hosted.ServerOptions{})
	ahead := v.join(1, hosted.Options{})
	lockstep := v.join(2, hosted.Options{Lockstep: true})
	short := v.join(3, hosted.Options{Window: 3, Sparse: true})
	clients := []*machine{ahead, lockstep, short}
	for _, c := range clients {
		c.Shoot = every(7, 10)
	}
	deepest := map[*machine]kernel.Tick{}
	for _, c := range clients {
		c.After = func() { deepest[c] = max(deepest[c], c.Tick()-c.Confirmed()) }
	}
	v.Until(20*time.Second, func(p *arena.Peer[world, input]) bool { return p.Done() })
	v.check(server, clients...)
	for _, c := range clients {
		if len(c.Played) != 900 || c.Hash() != server.Hash() {
			t.Errorf("peer %d saw %d ticks, and ended with another hash: %v", c.ID, len(c.Played), c.Hash() != server.Hash())
		}
	}
	if deepest[ahead] < 7 || deepest[lockstep] != 0 || deepest[short] != 3 {
		t.Errorf("the clients predicted up to %d, %d and %d ticks", deepest[ahead], deepest[lockstep], deepest[short])
	}
	if stats := server.Stats(); stats.Rollbacks != 0 || stats.Stalls != 0 || stats.Server.Replaced*200 > stats.Server.Inputs {
		t.Errorf("the server's figures are %v", stats)
	}
	if ahead.Delay() != 0 || lockstep.Delay() < 7 || lockstep.Stats().StallTime > 500*time.Millisecond {
		t.Errorf("the delays are %d and %d, and lockstep had %v", ahead.Delay(), lockstep.Delay(), lockstep.Stats())
	}
}

func TestNoInputIsLateOnASteadyLink(t *testing.T) {
	for _, latency := range []time.Duration{0, time.Millisecond, 8 * time.Millisecond, 50 * time.Millisecond, 250 * time.Millisecond} {
		v := newVenue(t, 2, oneWay(latency, 0), arena.Owners(6)...)
		server := v.serve(hosted.ServerOptions{})
		clients := v.joinOwners()
		clients[1].Frame = time.Second / 144
		clients[2].Frame = time.Second / 30
		clients[3].Drift, clients[4].Drift = 0.002, -0.002
		clients[5].Jitter = 3 * time.Millisecond
		v.Run(30 * time.Second)
		v.check(server, clients...)
		for _, p := range server.Stats().Peers {
			if p.Replaced > 0 || p.Inputs < 1600 || p.Margin.Value < 0.9 || p.Margin.Value > 4.5 {
				t.Errorf("at %v, %d of peer %d's %d inputs were late, with a margin of %.1f", latency, p.Replaced, p.Peer, p.Inputs, p.Margin.Value)
			}
		}
	}
}

func TestListenHostPlaysWithNoDelay(t *testing.T) {
	v := newVenue(t, 3, usualLink, serverID, 1)
	host := v.serve(hosted.ServerOptions{})
	host.Shoot = every(5, 3)
	clients := v.joinOwners()
	v.Run(3 * time.Second)
	if pulled := host.Pulled[0]; pulled[len(pulled)-1]+1 != host.Confirmed() || !slices.Equal(host.LocalSeats(), []kernel.Seat{0}) {
		t.Errorf("the host has seats %v, and has read inputs up to %d on tick %d", host.LocalSeats(), pulled[len(pulled)-1], host.Tick())
	}
	v.settle()
	v.check(host, append(clients, host)...)
	if len(host.Given) < 30 || len(host.HandedBack) > 0 {
		t.Errorf("the host gave %d commands, and got %d back", len(host.Given), len(host.HandedBack))
	}
}

func TestStrangerTakesAFreeSeatOfARunningMatch(t *testing.T) {
	v := newVenue(t, 4, usualLink, 1, peer.None, peer.None)
	v.Config.Match.Options = []byte("300")
	server := v.serve(hosted.ServerOptions{})
	first := v.joinOwners()[0]
	v.Run(5 * time.Second)
	stranger := v.join(7, hosted.Options{AnySeat: true})
	stranger.Shoot = every(3, 0)
	v.until(time.Second, "the stranger plays", stranger.playing)
	v.Run(time.Second)
	v.settle()
	v.check(server, first, stranger)

	joined := server.Told(session.PeerJoined)
	if len(joined) != 1 || joined[0].Peer != 7 || joined[0].Tick != stranger.Pulled[1][0] || len(first.Told(session.PeerJoined)) != 1 {
		t.Fatalf("the server was told %v, and the stranger's first input was for tick %d", joined, stranger.Pulled[1][0])
	}
	for _, p := range server.Played {
		if fresh := p.Fresh.Has(1); fresh != (p.Tick == joined[0].Tick) {
			t.Errorf("on tick %d the seat's freshness is %v", p.Tick, fresh)
		}
	}
	if m := stranger.Match(); m.Seats != 3 || m.Seed != 4 || string(m.Options) != "300" || serverStats(server).Replaced > 0 {
		t.Errorf("the stranger has the match %+v, and the server's figures are %v", m, serverStats(server))
	}
}

func TestSuccessorTakesOver(t *testing.T) {
	for name, c := range map[string]struct {
		end   func(server *machine)
		limit time.Duration
	}{
		"after a leave": {func(server *machine) { _ = server.Close() }, 500 * time.Millisecond},
		"after a crash": {func(*machine) {}, session.DefaultTimeout + time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVenue(t, 5, oneWay(50*time.Millisecond, 0), serverID, 1, 2, 3)
			server := v.serve(hosted.ServerOptions{Successors: []peer.ID{2}})
			clients := v.joinOwners()
			for _, c := range clients {
				c.Shoot = every(4, 5)
			}
			v.Run(3 * time.Second)
			last := server.Confirmed()
			c.end(server)
			server.Stopped = true
			took := v.until(c.limit, "all go on", func() bool {
				return !slices.ContainsFunc(clients, func(c *machine) bool { return c.Confirmed() <= last })
			})
			t.Log("it took", took)
			v.Run(2 * time.Second)
			v.settle()
			heir := clients[1]
			v.check(heir, clients...)
			for _, c := range clients {
				drops := c.Told(session.PeerDropped)
				if c.Server() != 2 || len(c.Told(session.ServerChanged)) != 1 || len(drops) != 1 || drops[0].Peer != serverID || len(c.HandedBack) > 0 {
					t.Errorf("peer %d follows peer %d, got %d commands back, and was told %v", c.ID, c.Server(), len(c.HandedBack), c.Seen)
				}
			}
		})
	}
}
