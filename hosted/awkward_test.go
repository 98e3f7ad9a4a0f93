package hosted_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// playWithInputs plays a game of any input type over a link that loses packets, and returns the ticks that the server played.
func playWithInputs[I any](t *testing.T, give func(kernel.Tick) I) []arena.Confirmed[I] {
	game := kernel.Game[int32, I]{
		Name: "anything", TickRate: 60,
		Init: func(*int32, kernel.Match) error { return nil },
		Step: func(ticks *int32, _ *kernel.Frame[I]) { *ticks++ },
	}
	a := arena.New(t, 1, game, arena.With(hosted.Join[int32, I], hosted.Options{Server: serverID}), oneWay(30*time.Millisecond, 0.02), 1, serverID)
	a.Input = func(_ kernel.Seat, tick kernel.Tick) I { return give(tick) }
	server := a.Join(serverID, func(s *arena.Setup[int32, I]) { s.Mode = arena.With(hosted.Serve[int32, I], hosted.ServerOptions{}) })
	client := a.Join(1)
	a.Reach(200, 5*time.Second)
	if len(client.Seen) != 1 || len(server.Seen) != 1 {
		t.Errorf("the client was told %v, and the server %v", client.Seen, server.Seen)
	}
	return server.Ticks[:200]
}

func TestInputOfNoBytesPlays(t *testing.T) {
	if ticks := playWithInputs(t, func(kernel.Tick) struct{} { return struct{}{} }); ticks[199].Present.Len() != 2 {
		t.Errorf("the last tick is %v", ticks[199])
	}
}

func TestHeldInputLargerThanADatagramPlays(t *testing.T) {
	give := func(tick kernel.Tick) (pose [300]uint32) {
		for i := range pose {
			pose[i] = uint32(arena.Noise(1, kernel.Seat(i), tick))
		}
		return pose
	}
	onTime := 0
	for _, played := range playWithInputs(t, give) {
		if played.Inputs[0] == give(played.Tick) {
			onTime++
		}
	}
	if onTime < 150 {
		t.Errorf("%d of 200 inputs were in time", onTime)
	}
}

func TestOnceValuesAtAnyDepthPlayOnce(t *testing.T) {
	type hand struct {
		Grip  uint8
		Throw bool `isotick:"once"`
		Say   string
	}
	type body struct {
		Hands  [2]hand
		Target *uint16
		Trade  map[uint8]int32
	}
	commands := []body{{Hands: [2]hand{1: {Throw: true}}}, {Hands: [2]hand{{Say: "hi"}}}, {Target: new(uint16)}, {Trade: map[uint8]int32{1: 0}}}
	var counts [4]int
	for _, played := range playWithInputs(t, func(tick kernel.Tick) body {
		if tick < 100 {
			return commands[tick%4]
		}
		return body{Trade: map[uint8]int32{}}
	}) {
		in := played.Inputs[0]
		for i, given := range []bool{in.Hands[1].Throw, in.Hands[0].Say != "", in.Target != nil, len(in.Trade) > 0} {
			if given {
				counts[i]++
			}
		}
	}
	if counts != [4]int{25, 25, 25, 25} {
		t.Errorf("each kind was given 25 times, and they were played %v times", counts)
	}
}

func TestClientWhoseInitGivesAnotherStateGetsTheServers(t *testing.T) {
	v := newVenue(t, 1, usualLink, 1)
	server := v.serve(hosted.ServerOptions{})
	client := v.join(1, hosted.Options{}, func(s *setup) {
		s.Game.Init = func(w *world, _ kernel.Match) error {
			w.Sum = 12345
			return nil
		}
	})
	v.Run(time.Second)
	v.check(server, client)
	if len(client.Captures) > 0 || client.Played[0].Tick != 0 {
		t.Errorf("the client was told %v", client.Seen)
	}
}

func TestClientWithASlowCPUHoldsUpNobodyAndRecovers(t *testing.T) {
	v := newVenue(t, 2, usualLink, 1, 2)
	server, clients := v.underWay(hosted.ServerOptions{})
	quick, slow := clients[0], clients[1]
	slow.Cost, slow.Shoot = 25*time.Millisecond, every(5, 0)
	v.Run(20 * time.Second)
	if progress := slow.Progress(); progress.Phase != session.CatchingUp || progress.Behind < 200 {
		t.Errorf("the slow client is %+v", progress)
	}
	slow.Cost = 0
	v.settle()
	v.wantSteady(server, time.Second, clients...)
	v.check(server, clients...)
	if quick.Stats().Stalls > 0 || serverStats(server).LostTicks > 0 {
		t.Errorf("the other client has %v, and the server %v", quick.Stats(), serverStats(server))
	}
}

func TestServersUnevenFramesMakeNoInputLate(t *testing.T) {
	for _, frames := range []time.Duration{24, 30, 45, 50, 60, 75} {
		v := newVenue(t, 3, usualLink, 1, 2)
		server := v.serve(hosted.ServerOptions{})
		server.Frame, server.Jitter = time.Second/frames, 3*time.Millisecond
		v.joinOwners()
		v.Run(10 * time.Second)
		if stats := serverStats(server); stats.Replaced > 0 || stats.LostTicks > 0 {
			t.Errorf("at %d frames a second the server has %v", frames, stats)
		}
	}
}

func TestMessageOfAClientThatTurnsOutToWatchIsNotSent(t *testing.T) {
	v := newVenue(t, 5, usualLink, 1)
	server, _ := v.underWay(hosted.ServerOptions{})
	viewer := v.join(5, hosted.Options{})
	testkit.OK(t, viewer.Send(session.Everyone, []byte("hello")))
	v.Run(3 * time.Second)
	v.check(server, viewer)
	if rejected := server.Stats().Rejected; rejected > 0 || len(server.Mail) > 0 {
		t.Errorf("the server has rejected %d messages, and got %v", rejected, server.Mail)
	}
}

func TestClientThatFallsBehindAllTheLogIsReloaded(t *testing.T) {
	v := newVenue(t, 6, usualLink, serverID, 1)
	v.Config.Timeout = time.Second
	server := v.serve(hosted.ServerOptions{})
	client := v.join(1, hosted.Options{}, keepAsking)
	client.Shoot = every(3, 0)
	v.Run(time.Second)
	server.Shoot = every(1, 5000)
	v.outage(1, 3*time.Second)
	server.Shoot = nil
	v.until(2*time.Second, "the client is back", func() bool { return len(server.Told(session.PeerJoined)) > 0 })
	v.settle()
	v.check(server, client)
	if len(client.Told(session.Started)) != 2 || len(client.HandedBack) == 0 {
		t.Errorf("the client got %d commands back, and was told %v", len(client.HandedBack), client.Seen)
	}
}

func TestJoinerThatIsRemovedWhileItLoadsLeavesNoTrace(t *testing.T) {
	v := newVenue(t, 7, usualLink, 1, peer.None)
	server, clients := v.underWay(hosted.ServerOptions{})
	joiner := v.join(2, hosted.Options{AnySeat: true})
	v.until(time.Second, "the joiner loads", func() bool { return serverStats(server).Joiners == 1 })
	testkit.OK(t, server.Remove(2))
	v.wantEnd(joiner, time.Second, session.ErrRemoved, "has removed")
	next := v.join(3, hosted.Options{AnySeat: true})
	v.until(time.Second, "the next plays", next.playing)
	if len(clients[0].Told(session.PeerDropped)) > 0 {
		t.Errorf("the player was told %v", clients[0].Seen)
	}
}
