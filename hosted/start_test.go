package hosted_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

func TestMatchWaitsForEveryOwner(t *testing.T) {
	v := newVenue(t, 1, usualLink, 1, 2)
	early := v.join(1, hosted.Options{})
	v.Run(2 * time.Second)
	server := v.serve(hosted.ServerOptions{})
	v.Run(8 * time.Second)
	waits := server.Waiting()
	if server.Started() || early.Started() || len(early.Pulled) > 0 || len(waits) != 1 || waits[0].Peer != 2 {
		t.Fatalf("without its second owner the server is on tick %d, and waits for %v", server.Tick(), waits)
	}
	late := v.join(2, hosted.Options{})
	v.Run(2 * time.Second)
	v.check(server, early, late)
	if first := server.Played[0]; first.Present.Len() != 2 || first.Fresh.Len() != 2 || serverStats(server).Replaced > 0 {
		t.Errorf("the first tick is %+v, and the server's figures are %v", first, serverStats(server))
	}
	for _, m := range v.machines {
		if len(m.Seen) != 1 || m.Seen[0].Kind != session.Started || m.Played[0].Tick != 0 {
			t.Errorf("peer %d was told %v", m.ID, m.Seen)
		}
	}
}

func TestOwnerThatMissesTheStartIsAbsentUntilItHasCaughtUp(t *testing.T) {
	// The first comes while the server still keeps the start, and the second needs a snapshot.
	for _, lateBy := range []time.Duration{500 * time.Millisecond, 5 * time.Second} {
		v := newVenue(t, 2, usualLink, 1, 2)
		v.Config.StartTimeout = time.Second
		server := v.serve(hosted.ServerOptions{})
		early := v.join(1, hosted.Options{})
		v.Run(time.Second + lateBy)
		late := v.join(2, hosted.Options{})
		v.until(time.Second, "the late owner plays", late.playing)
		v.wantSteady(server, time.Second, early, late)
		v.check(server, early, late)
		dropped, joined := wantOne(t, early, session.PeerDropped), wantOne(t, early, session.PeerJoined)
		if dropped.Peer != 2 || dropped.Tick != 0 || !slices.Equal(freshTicks(server, 1), []kernel.Tick{joined.Tick}) {
			t.Errorf("the other was told %v, and the seat was fresh on ticks %v", early.Seen, freshTicks(server, 1))
		}
	}
}

func TestOwnerThatRestartsBeforeTheStartPlaysFromTheFirstTick(t *testing.T) {
	v := newVenue(t, 3, usualLink, 1, 2)
	server := v.serve(hosted.ServerOptions{})
	first := v.join(1, hosted.Options{})
	v.Run(time.Second)
	v.crash(first)
	again := v.join(1, hosted.Options{})
	v.Run(time.Second)
	other := v.join(2, hosted.Options{})
	v.Run(time.Second)
	v.check(server, again, other)
	if server.Played[0].Present.Len() != 2 || len(server.Seen) != 1 {
		t.Errorf("the first tick is %+v, and the server was told %v", server.Played[0], server.Seen)
	}
}

func TestMatchWithNoOwnersBeginsAtOnce(t *testing.T) {
	v := newVenue(t, 4, usualLink)
	v.Config.Match.Seats = 3
	server := v.serve(hosted.ServerOptions{}, watchOnly)
	v.Run(time.Second)
	if server.Tick() < 59 || !server.Played[0].Present.Empty() {
		t.Fatalf("after a second the empty server is on tick %d", server.Tick())
	}
	stranger := v.join(1, hosted.Options{AnySeat: true})
	v.until(time.Second, "the stranger plays", stranger.playing)
	v.check(server, stranger)
	if want := []peer.ID{1, peer.None, peer.None}; !slices.Equal(server.Owners(), want) || !slices.Equal(stranger.Owners(), want) {
		t.Errorf("the owners are %v and %v", server.Owners(), stranger.Owners())
	}
}

func TestServerWithNoTransportPlaysEverySeat(t *testing.T) {
	v := newVenue(t, 5, usualLink)
	v.Game, v.Config.Match.Seats = newGame(60), 200
	host := v.serve(hosted.ServerOptions{}, func(s *setup) { s.Transport = nil })
	v.until(2*time.Second, "the match is over", host.Done)
	v.check(host)
	if len(host.LocalSeats()) != 200 || len(host.Pulled[199]) != 60 || host.Played[59].Inputs[199].Stick != v.sticks(199, 59) {
		t.Errorf("the host has %d seats, and read %d inputs of the last", len(host.LocalSeats()), len(host.Pulled[199]))
	}
	testkit.OK(t, host.Send(session.Everyone, []byte("anyone?")))
	testkit.OK(t, host.Close())
}

func TestClientThatFindsNoServerSaysSo(t *testing.T) {
	v := newVenue(t, 6, usualLink, 1)
	v.Config.StartTimeout = 2 * time.Second
	v.wantEnd(v.join(1, hosted.Options{}), 3*time.Second, session.ErrUnreachable, "peer 2000", "has not answered in 2s")
}

func TestServeRefusesBadSettings(t *testing.T) {
	type options = hosted.ServerOptions
	for want, change := range map[string]func(*setup, *options){
		"ServerOptions.CommandBytes is -1":      func(_ *setup, o *options) { o.CommandBytes = -1 },
		"ServerOptions.CommandBytes is 2097152": func(_ *setup, o *options) { o.CommandBytes = 2 << 20 },
		"ServerOptions.ReleaseAfter is -1s":     func(_ *setup, o *options) { o.ReleaseAfter = -time.Second },
		"ServerOptions.JoinBytes is -1":         func(_ *setup, o *options) { o.JoinBytes = -1 },
		"the successors are [1 1]":              func(_ *setup, o *options) { o.Successors = []peer.ID{1, 1} },
		"the successors are [2000]":             func(_ *setup, o *options) { o.Successors = []peer.ID{serverID} },
		"Config.Ready is set":                   func(s *setup, _ *options) { s.Ready = func(kernel.Seat, kernel.Tick) bool { return true } },
		"Config.Claim is for a client":          func(s *setup, _ *options) { s.Claim = []kernel.Seat{0} },
		"Config.Owners has 1 entries":           func(s *setup, _ *options) { s.Owners = []peer.ID{1} },
		"Config.Input is nil":                   func(s *setup, _ *options) { s.Owners = []peer.ID{serverID, 1} },
		"Config.MaxInput is 2097152":            func(s *setup, _ *options) { s.MaxInput = 2 << 20 },
		"Config.MaxInput is 3":                  func(s *setup, _ *options) { s.MaxInput = 3 },
		"Config.Budget is -1":                   func(s *setup, _ *options) { s.Budget = -1 },
		"Config.Resume":                         func(s *setup, _ *options) { s.Resume = []byte("no snapshot") },
		"Match.Seats is 1025":                   func(s *setup, _ *options) { s.Match.Seats = 1025 },
		"raise Game.MaxSeats":                   func(s *setup, _ *options) { s.Game.MaxSeats = 1 },
	} {
		v := newVenue(t, 7, usualLink, 1, 2)
		s, o := setup{Config: v.Config, Game: v.Game}, options{}
		s.Transport = v.Net.Endpoint(serverID)
		change(&s, &o)
		_, err := hosted.Serve(s.Game, s.Config, o)
		testkit.WantError(t, err, want)
	}
}

func TestJoinRefusesBadSettings(t *testing.T) {
	type options = hosted.Options
	for want, change := range map[string]func(*setup, *options){
		"Options.Server is 0":              func(_ *setup, o *options) { o.Server = peer.None },
		"Options.Server is 1":              func(_ *setup, o *options) { o.Server = 1 },
		"Options.Delay is -1":              func(_ *setup, o *options) { o.Delay = -1 },
		"Options.Window is 241":            func(_ *setup, o *options) { o.Window = hosted.MaxWindow + 1 },
		"set one of them":                  func(_ *setup, o *options) { o.Window, o.Lockstep = 2, true },
		"Options.Token is 16385 bytes":     func(_ *setup, o *options) { o.Token = strings.Repeat("x", hosted.MaxToken+1) },
		"Options.AsServer.JoinBytes is -1": func(_ *setup, o *options) { o.AsServer.JoinBytes = -1 },
		"Config.Input is nil":              func(_ *setup, o *options) { o.AnySeat = true },
		"Config.Transport is nil":          func(s *setup, _ *options) { s.Transport = nil },
		"Config.Claim is [1024]":           func(s *setup, _ *options) { s.Claim = []kernel.Seat{kernel.SeatLimit} },
		"Config.Ready is set":              func(s *setup, _ *options) { s.Ready = func(kernel.Seat, kernel.Tick) bool { return true } },
		"Config.WatchDelay is -1s":         func(s *setup, _ *options) { s.WatchDelay = -time.Second },
		"Config.Resume":                    func(s *setup, _ *options) { s.Resume = []byte("no snapshot") },
		"Match.Seats is 0":                 func(s *setup, _ *options) { s.Match.Seed = 9 },
		"Game.Step is nil":                 func(s *setup, _ *options) { s.Game.Step = nil },
		"Game.Init is nil":                 func(s *setup, _ *options) { s.Game.Init = nil },
	} {
		v := newVenue(t, 8, usualLink)
		s, o := setup{Game: v.Game}, options{Server: serverID}
		s.Transport = v.Net.Endpoint(1)
		change(&s, &o)
		_, err := hosted.Join(s.Game, s.Config, o)
		testkit.WantError(t, err, want)
	}
}

func TestClientThatDoesNotFitTheMatchIsToldHow(t *testing.T) {
	for want, change := range map[string]func(*setup){
		"the game's name differs":              func(s *setup) { s.Game.Name = "sack race" },
		"the game's version differs":           func(s *setup) { s.Game.Version = "2" },
		"has a tick rate of 60 and this has 9": func(s *setup) { s.Game.TickRate = 9 },
		"Match.Seats is 2 there and 3 here":    func(s *setup) { s.Match = kernel.Match{Seats: 3, Seed: 9} },
		"Match.Seed is 9 there and 8 here":     func(s *setup) { s.Match = kernel.Match{Seats: 2, Seed: 8} },
		"Match.Options differs":                func(s *setup) { s.Match = kernel.Match{Seats: 2, Seed: 9, Options: []byte("1")} },
		"another Config.MatchID than 5":        func(s *setup) { s.MatchID, s.StartTimeout = 5, 500*time.Millisecond },
		"Config.Input is nil":                  watchOnly,
		"raise Game.MaxSeats":                  func(s *setup) { s.Game.MaxSeats = 1 },
		"Init panics here: no such map":        func(s *setup) { s.Game.Init = func(*world, kernel.Match) error { panic("no such map") } },
	} {
		v := newVenue(t, 9, usualLink, 1, peer.None)
		server := v.serve(hosted.ServerOptions{})
		misfit := v.join(1, hosted.Options{}, change)
		v.wantEnd(misfit, time.Second, session.ErrMismatch, "peer 2000", want)
		testkit.OK(t, misfit.Close())
		misfit.Stopped = true

		fitting := v.join(1, hosted.Options{}, func(s *setup) { s.Match, s.MatchID = v.Config.Match, v.Config.MatchID })
		v.until(2*time.Second, "a client that fits plays", func() bool { return fitting.Confirmed() > 0 })
		v.check(server, fitting)
	}
}

// savedAfter returns a saved game of the venue's match.
func savedAfter(v *venue, ticks int) []byte {
	sim := testkit.Must(kernel.New(v.Game, v.Config.Match))
	for range ticks {
		sim.Step(nil)
	}
	return testkit.Must(sim.MarshalBinary())
}

func TestSavedGameGoesOnWhateverTheClientsHaveSaved(t *testing.T) {
	v := newVenue(t, 10, usualLink, 1, 2, 3, 4, 5)
	v.Config.Resume = savedAfter(v, 300)
	server := v.serve(hosted.ServerOptions{})
	resume := func(ticks int) func(*setup) { return func(s *setup) { s.Resume = savedAfter(v, ticks) } }
	clients := []*machine{
		v.join(1, hosted.Options{}),
		v.join(2, hosted.Options{}, resume(300)),
		v.join(3, hosted.Options{}, resume(100)),
		v.join(4, hosted.Options{}, resume(330)),
		v.join(5, hosted.Options{}, func(s *setup) { s.Match = v.Config.Match }),
	}
	v.Run(2 * time.Second)
	v.check(server, clients...)
	for _, c := range clients {
		if first := c.Played[0]; first.Tick != 300 || first.Present.Len() != 5 || !first.Fresh.Empty() {
			t.Errorf("the first tick of peer %d is %+v", c.ID, first)
		}
	}
}

func TestRematchOnTheSameTransportsLeavesTheOldMatchBehind(t *testing.T) {
	v := newVenue(t, 11, usualLink, 1)
	v.Game = newGame(90)
	old, clients := v.underWay(hosted.ServerOptions{})
	v.until(time.Second, "the first match is over", allDone(old, clients[0]))
	testkit.OK(t, clients[0].Close())
	clients[0].Stopped = true
	eager := v.join(1, hosted.Options{}, func(s *setup) { s.MatchID = 2 })
	v.Run(time.Second)

	testkit.OK(t, old.Close())
	old.Stopped = true
	v.Config.MatchID, v.Config.Match.Seed = 2, 99
	server := v.serve(hosted.ServerOptions{})
	v.until(3*time.Second, "the second match is over", allDone(server, eager))
	v.check(server, eager)
}
