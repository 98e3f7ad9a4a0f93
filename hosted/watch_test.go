package hosted_test

import (
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

func TestSpectatorsWatchUpToTheServersLimit(t *testing.T) {
	v := newVenue(t, 1, usualLink, 1)
	v.Config.MaxSpectators = 2
	server, _ := v.underWay(hosted.ServerOptions{})
	first, second := v.join(5, hosted.Options{}, watchOnly), v.join(6, hosted.Options{})
	v.Run(time.Second)
	v.wantEnd(v.join(7, hosted.Options{}, watchOnly), time.Second, session.ErrRemoved, "no more spectators")
	v.wantSteady(server, time.Second, first, second)
	v.check(server, first, second)
	if first.Progress().Phase != session.Watching || first.Tick() != first.Confirmed() || len(second.Pulled) > 0 || len(server.Spectators()) != 2 {
		t.Errorf("a spectator is %v on tick %d, and the server feeds %v", first.Progress(), first.Tick(), server.Spectators())
	}
	testkit.WantError(t, second.Send(session.Everyone, nil), "only players")
	testkit.WantError(t, server.Send(5, nil), "peer 5")

	testkit.OK(t, server.Remove(5))
	v.wantEnd(first, time.Second, session.ErrRemoved, "has removed")
	next := v.join(8, hosted.Options{}, watchOnly)
	v.until(time.Second, "the next spectator watches", func() bool { return next.Progress().Phase == session.Watching })
}

func TestWatchDelayHoldsBackTheMatchAndItsEnding(t *testing.T) {
	for name, successors := range map[string][]peer.ID{"with no successor": nil, "with a successor": {1}} {
		t.Run(name, func(t *testing.T) {
			v := newVenue(t, 2, usualLink, 1)
			v.Game = newGame(1200)
			server := v.serve(hosted.ServerOptions{Successors: successors})
			player := v.joinOwners()[0]
			viewer := v.join(5, hosted.Options{}, watchOnly, func(s *setup) { s.WatchDelay = 10 * time.Second })
			v.Run(15 * time.Second)
			v.wantSteady(server, 2*time.Second, viewer)
			if lag := server.Tick() - viewer.Tick(); lag < 600 || lag > 615 {
				t.Errorf("the spectator is %d ticks behind", lag)
			}
			v.until(4*time.Second, "the others are done", allDone(server, player))
			server.Stopped, player.Stopped = true, true
			took := v.until(11*time.Second, "the spectator is done", viewer.Done)
			v.check(server, viewer)
			if took < 9*time.Second || len(viewer.Played) != 1200 || len(viewer.Seen) != 1 {
				t.Errorf("the spectator saw %d ticks, was done after %v more, and was told %v", len(viewer.Played), took, viewer.Seen)
			}
		})
	}
}

func TestBurstOfJoinersIsServedInTurnAndDelaysNoInput(t *testing.T) {
	const joiners, kibibytes, joinBytes = 100, 128, 4 << 20
	v := newVenue(t, 3, usualLink, append([]peer.ID{1}, make([]peer.ID, joiners)...)...)
	v.Game.TickRate, v.sticks = 10, stillSticks
	v.Config.Match.Options = []byte("128")
	server, players := v.underWay(hosted.ServerOptions{JoinBytes: joinBytes, Sparse: true})
	v.Run(2 * time.Second)
	var crowd []*machine
	for id := range peer.ID(joiners) {
		joiner := v.join(10+id, hosted.Options{AnySeat: true, Lockstep: true, Sparse: true}, keepNoTicks)
		joiner.Frame = time.Second / 20
		crowd = append(crowd, joiner)
	}
	first := v.until(2*time.Second, "the first joiner plays", func() bool { return serverStats(server).Players > 1 })
	rest := v.until(5*time.Second, "all play", allPlay(crowd...))
	if least := joiners * kibibytes << 10 * time.Second / joinBytes; first+rest < least {
		t.Errorf("all had their snapshots after %v, and JoinBytes allows that after %v", first+rest, least)
	}
	v.check(server, players...)
	if stats := server.Stats(); stats.Peers[0].Replaced > 0 || stats.Server.LostTicks > 0 || players[0].Stats().Stalls > 0 {
		t.Errorf("the player has %v, and the server %v", players[0].Stats(), stats.Server)
	}
}

func TestJoinerOnAThinLinkLoadsForLongerThanAnyTimeout(t *testing.T) {
	v := newVenue(t, 4, usualLink, 1, peer.None)
	v.Config.Match.Options, v.Config.Timeout = []byte("100"), 2*time.Second
	v.Game.TickRate = 20
	server, players := v.underWay(hosted.ServerOptions{})
	v.Run(2 * time.Second)
	thin := netsim.Link{Latency: 100 * time.Millisecond, Bandwidth: 8000}
	v.Net.SetLink(serverID, 2, thin)
	v.Net.SetLink(2, serverID, thin)
	joiner := v.join(2, hosted.Options{AnySeat: true})
	v.Run(6 * time.Second)
	if p := joiner.Progress(); p.Phase != session.Loading || p.Received < 20<<10 || p.Received >= p.Size {
		t.Errorf("halfway the joiner is %+v", p)
	}
	v.until(15*time.Second, "the joiner plays", joiner.playing)
	v.Run(4 * time.Second)
	v.wantSteady(server, 2*time.Second, players[0], joiner)
	v.check(server, players[0], joiner)
}

func TestLinkTooThinForTheMatchHoldsUpNobodyElse(t *testing.T) {
	v := newVenue(t, 5, usualLink, 1, 2)
	server, clients := v.underWay(hosted.ServerOptions{})
	v.Net.SetLink(serverID, 2, netsim.Link{Latency: 30 * time.Millisecond, Bandwidth: 6000})
	clients[0].Shoot = every(1, 500)
	v.Run(4 * time.Second)
	v.settle()
	v.until(60*time.Second, "the thin link has caught up", func() bool { return clients[1].playing() && server.Tick()-clients[1].Confirmed() < 10 })
	v.check(server, clients...)
	at := slices.IndexFunc(server.Stats().Peers, func(p session.PeerStats) bool { return p.Peer == 1 })
	if server.Stats().Peers[at].Replaced > 0 || clients[0].Stats().Stalls > 0 || len(clients[0].HandedBack) > 0 {
		t.Errorf("the other client has %v, and the server %v", clients[0].Stats(), server.Stats())
	}
}
