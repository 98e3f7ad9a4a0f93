package hosted_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

func TestPlayGoesOnAfterFifteenIdleMinutesAndAVeryLateResend(t *testing.T) {
	v := newVenue(t, 1, usualLink, 1)
	v.sticks = stillSticks
	server, clients := v.underWay(hosted.ServerOptions{})
	client := clients[0]
	v.Run(15 * time.Minute)

	// For a moment, each datagram in either direction is held up for 600 ticks.
	v.Net.Filter(func(_, _ peer.ID, _ peer.Lane, _ []byte) netsim.Verdict { return netsim.Delay(10 * time.Second) })
	client.Shoot = nextInputs(3, 1)
	v.Run(200 * time.Millisecond)
	v.Net.Filter(nil)
	v.Run(8 * time.Second)
	client.Shoot = every(5, 1)
	v.wantSteady(server, 4*time.Second, client)
	v.settle()
	v.check(server, client)
	if len(client.HandedBack) > 0 || len(client.Seen) != 1 {
		t.Errorf("%d commands came back, and the client was told %v", len(client.HandedBack), client.Seen)
	}
}

func TestPauseStopsEveryoneOnOneTickAndLosesNoInput(t *testing.T) {
	v := newVenue(t, 2, oneWay(50*time.Millisecond, 0), 1, 2, 3)
	server := v.serve(hosted.ServerOptions{})
	clients := []*machine{v.join(1, hosted.Options{}), v.join(2, hosted.Options{Lockstep: true}), v.join(3, hosted.Options{Sparse: true, Delay: 2})}
	clients[0].Shoot = every(1, 0)
	v.Run(time.Second)
	clients[0].Pause()
	v.Run(time.Second)
	if server.Paused() || clients[0].Paused() {
		t.Fatal("a client has paused the match")
	}
	for _, span := range []time.Duration{10 * time.Second, 300 * time.Millisecond} {
		server.Pause()
		v.Run(span)
		for _, c := range clients {
			if !c.Paused() || c.Tick() != server.Tick() || c.Hash() != server.Hash() || len(c.Waiting()) > 0 {
				t.Fatalf("peer %d is on tick %d and waits for %v, and the server is on tick %d", c.ID, c.Tick(), c.Waiting(), server.Tick())
			}
		}
		server.Unpause()
		v.Run(2 * time.Second)
	}
	v.wantSteady(server, time.Second, clients...)
	v.settle()
	v.check(server, clients...)
	if stats := serverStats(server); stats.Replaced > 0 || stats.Expired > 0 || stats.LostTicks > 0 || len(clients[1].Told(session.Unpaused)) != 2 {
		t.Errorf("the server has %v, and a client was told %v", stats, clients[1].Seen)
	}
}

func TestPlayersComeAndGoInAPauseThatBeganBeforeTheFirstTick(t *testing.T) {
	v := newVenue(t, 3, usualLink, 1, 2, peer.None)
	server := v.serve(hosted.ServerOptions{})
	server.Pause()
	owners := v.joinOwners()
	v.Run(3 * time.Second)
	testkit.OK(t, owners[1].Close())
	stranger := v.join(7, hosted.Options{AnySeat: true})
	v.Run(30 * time.Second)
	if server.Tick() != 0 || !owners[0].Paused() || !stranger.Paused() || stranger.Err != nil {
		t.Fatalf("the server is on tick %d, and the stranger has the error %v", server.Tick(), stranger.Err)
	}
	server.Unpause()
	v.until(time.Second, "the stranger plays", stranger.playing)
	v.wantSteady(server, time.Second, owners[0], stranger)
	v.check(server, owners[0], stranger)
}

func TestClientsFollowTheServersSpeed(t *testing.T) {
	v := newVenue(t, 4, usualLink, 1, 2, peer.None)
	server := v.serve(hosted.ServerOptions{})
	clients := []*machine{v.join(1, hosted.Options{}), v.join(2, hosted.Options{Lockstep: true})}
	clients[0].Shoot = every(9, 0)
	v.Run(time.Second)
	for _, speed := range []float64{2, session.MaxSpeed, 1, session.MinSpeed, 0.5} {
		t.Log("at the speed", speed)
		testkit.OK(t, server.SetSpeed(speed))
		v.Run(5 * time.Second)
		v.wantSteady(server, 2*time.Second, clients...)
	}
	late := v.join(3, hosted.Options{AnySeat: true})
	v.settle()
	v.check(server, clients[0], clients[1], late)
	if late.Speed() != 0.5 || len(clients[1].Told(session.SpeedChanged)) != 5 || len(clients[0].HandedBack) > 0 {
		t.Errorf("the joiner has the speed %v, %d commands came back, and a client was told %v", late.Speed(), len(clients[0].HandedBack), clients[1].Seen)
	}
}

func TestAnyTickRatePlaysAtAnyFrameRate(t *testing.T) {
	for _, c := range []struct {
		ticks, serverFrames, clientFrames int
		latency                           time.Duration
	}{
		{1, 60, 60, 30 * time.Millisecond},
		{5, 5, 144, 30 * time.Millisecond},
		{20, 1000, 7, 30 * time.Millisecond},
		{60, 10, 60, 30 * time.Millisecond},
		{60, 60, 5, 30 * time.Millisecond},
		{128, 128, 50, 100 * time.Millisecond},
		{1000, 250, 60, 5 * time.Millisecond},
		{1000, 60, 60, 150 * time.Millisecond}, // The round trip is longer than the longest window.
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			v := newVenue(t, 5, oneWay(c.latency, 0), 1, peer.None)
			v.Game.TickRate, v.sticks = c.ticks, stillSticks
			server := v.serve(hosted.ServerOptions{})
			server.Frame = time.Second / time.Duration(c.serverFrames)
			owner := v.join(1, hosted.Options{})
			owner.Frame, owner.Shoot = time.Second/time.Duration(c.clientFrames), every(3, 0)
			span := max(2*time.Second, 10*time.Second/time.Duration(c.ticks))
			v.Run(span)
			joiner := v.join(2, hosted.Options{AnySeat: true, Lockstep: true})
			joiner.Frame = owner.Frame
			v.until(2*span, "both play", allPlay(owner, joiner))
			v.Run(2 * span)
			v.wantSteady(server, span, owner, joiner)
			owner.Shoot = nil
			v.Run(span)
			v.check(server, owner, joiner)
			if stats := serverStats(server); stats.Expired > 0 || stats.LostTicks > 0 {
				t.Errorf("the server has %v", stats)
			}
		})
	}
}

func TestPlayIsSteadyAgainSoonAfterAHitchOrAJumpOfAClock(t *testing.T) {
	upsets := map[string]func(*machine){
		"short hitch":  func(m *machine) { m.Sleep(200 * time.Millisecond) },
		"long hitch":   func(m *machine) { m.Sleep(3 * time.Second) },
		"jump forward": func(m *machine) { m.Offset += time.Hour },
		"jump back":    func(m *machine) { m.Offset -= time.Hour },
	}
	for name, upset := range upsets {
		for i, who := range []string{"server", "predicting client", "lockstep client", "spectator"} {
			t.Run(name+" of the "+who, func(t *testing.T) {
				v := newVenue(t, 6, usualLink, 1, 2)
				server := v.serve(hosted.ServerOptions{})
				clients := []*machine{v.join(1, hosted.Options{}), v.join(2, hosted.Options{Lockstep: true}), v.join(3, hosted.Options{}, watchOnly)}
				clients[0].Shoot, clients[1].Shoot = every(4, 0), every(4, 0)
				v.Run(2 * time.Second)
				upset(v.machines[i])
				v.Run(6 * time.Second)
				v.settle()
				v.wantSteady(server, 2*time.Second, clients...)
				v.check(server, clients...)
				for _, c := range clients {
					if server.Tick()-c.Confirmed() > 10 || len(c.Told(session.PeerDropped)) > 0 {
						t.Errorf("peer %d has confirmed %d of %d ticks, and was told %v", c.ID, c.Confirmed(), server.Tick(), c.Seen)
					}
				}
			})
		}
	}
}

func TestJoinerWhoseClockJumpsStillGetsIn(t *testing.T) {
	for frames := 8; frames < 24; frames += 2 {
		v := newVenue(t, 7, usualLink, peer.None)
		server := v.serve(hosted.ServerOptions{})
		v.Run(3 * time.Second)
		joiner := v.join(1, hosted.Options{AnySeat: true})
		v.Run(time.Duration(frames) * joiner.Frame)
		joiner.Offset = time.Hour
		v.until(2*time.Second, fmt.Sprint("it plays after a jump on frame ", frames), joiner.playing)
		v.Run(4 * time.Second)
		v.wantSteady(server, time.Second, joiner)
	}
}

func TestClientFollowsAChangeOfRoute(t *testing.T) {
	v := newVenue(t, 8, oneWay(10*time.Millisecond, 0), 1)
	server, clients := v.underWay(hosted.ServerOptions{})
	for _, latency := range []time.Duration{300 * time.Millisecond, 10 * time.Millisecond} {
		v.Net.SetAll(oneWay(latency, 0))
		v.Run(4 * time.Second)
		v.wantSteady(server, time.Second, clients...)
	}
	if ahead := clients[0].Tick() - server.Tick(); ahead > 5 {
		t.Errorf("on the short route the client is still %d ticks ahead", ahead)
	}
}

func TestChangeOfDelayLosesNoInput(t *testing.T) {
	v := newVenue(t, 9, usualLink, serverID, 1)
	server, clients := v.underWay(hosted.ServerOptions{})
	for _, delay := range []int{3, session.MaxDelay, 0} {
		testkit.OK(t, server.SetDelay(delay))
		testkit.OK(t, clients[0].SetDelay(delay))
		v.Run(5 * time.Second)
		if lag := kernel.Tick(len(clients[0].Pulled[1])) - clients[0].Tick(); lag != kernel.Tick(delay) {
			t.Errorf("with a delay of %d the client shows its inputs after %d ticks", delay, lag)
		}
	}
	v.check(server, clients...)
	for _, p := range server.Played {
		if p.Inputs[0].Stick != v.sticks(0, p.Tick) || p.Inputs[1].Stick != v.sticks(1, p.Tick) {
			t.Fatalf("tick %d played %v", p.Tick, p.Inputs)
		}
	}
}

func TestServerSaysWhenItIsTooSlow(t *testing.T) {
	v := newVenue(t, 10, usualLink, 1)
	server, clients := v.underWay(hosted.ServerOptions{})
	client := clients[0]
	blamesServer := func(w session.Wait) bool { return w.Peer == serverID && w.Cause == session.CauseCPU }
	server.Cost = 25 * time.Millisecond
	v.Run(10 * time.Second)
	stats := serverStats(server)
	if !stats.Overloaded || stats.LostTicks < 100 || stats.TickRate.Value > 45 || !slices.ContainsFunc(server.Waiting(), blamesServer) {
		t.Errorf("a server that can run 40 ticks a second has %v, and waits for %v", stats, server.Waiting())
	}
	v.until(time.Second, "the client blames the server's CPU", func() bool { return slices.ContainsFunc(client.Waiting(), blamesServer) })

	server.Cost = 0
	v.Run(5 * time.Second)
	v.wantSteady(server, time.Second, client)
	v.check(server, client)
	if stats := serverStats(server); stats.Overloaded || stats.TickRate.Value < 59 || len(client.Waiting())+len(server.Waiting()) > 0 {
		t.Errorf("once it is quick again the server has %v, and the client waits for %v", stats, client.Waiting())
	}
}
