package hosted_test

import (
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

func TestLateToggleTogglesOnceAndKeepsItsAim(t *testing.T) {
	v := newVenue(t, 1, usualLink, 1)
	v.sticks = func(_ kernel.Seat, tick kernel.Tick) uint16 { return uint16(tick) }
	server, clients := v.underWay(hosted.ServerOptions{})
	client := clients[0]

	// The input is late, and then every copy of it comes twice. Nothing follows, so the server repeats the last input.
	v.Net.SetLink(1, serverID, netsim.Link{Latency: 300 * time.Millisecond, Duplicate: 1})
	pressedOn := kernel.Tick(len(client.Pulled[0]))
	client.Shoot = nextInputs(1, 0)
	v.Run(100 * time.Millisecond)
	client.Sleep(time.Second)
	v.settle()
	v.check(server, client)
	at := slices.IndexFunc(server.Played, func(p played) bool { return p.Inputs[0].Shot != 0 })
	if at < 0 || server.Played[at].Tick <= pressedOn || server.Played[at].Inputs[0].Stick != uint16(pressedOn) {
		t.Errorf("the toggle of tick %d was played on tick %d, or with another aim", pressedOn, at)
	}
}

func TestCommandThatWaitsTwoSecondsIsHandedBack(t *testing.T) {
	for outage, expires := range map[time.Duration]bool{1500 * time.Millisecond: false, 2500 * time.Millisecond: true} {
		v := newVenue(t, 2, usualLink, 1)
		server, clients := v.underWay(hosted.ServerOptions{})
		client := clients[0]
		client.Shoot = nextInputs(3, 20)
		v.outage(1, outage)
		v.settle()
		v.check(server, client)
		want := 0
		if expires {
			want = 3
		}
		stats := serverStats(server)
		if len(client.HandedBack) != want || len(client.Told(session.OverBudget)) != want || stats.Expired != int64(want) || stats.Commands != int64(3-want) {
			t.Errorf("after an outage of %v, %d commands came back, and the server has %v", outage, len(client.HandedBack), stats)
		}
	}
}

func TestCommandsSurviveARoughLink(t *testing.T) {
	rough := netsim.Link{Latency: 80 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.2, Burst: 3, Duplicate: 0.1, Reorder: 0.1}
	v := newVenue(t, 3, rough, 1, 1, 1, 2)
	server, clients := v.underWay(hosted.ServerOptions{})
	// Small commands take datagrams, and large ones the reliable lane, so they overtake each other.
	clients[1].Shoot = func(tick kernel.Tick) (int, bool) { return []int{0, 3000, 5, 600}[tick/3%4], tick%3 == 0 }
	v.Run(8 * time.Second)
	v.settle()
	v.check(server, clients...)
	if given, back := len(clients[1].Given), len(clients[1].HandedBack); given < 150 || back > given/10 {
		t.Errorf("%d of %d commands came back", back, given)
	}
}

func TestBudgetHandsBackWhatASeatGivesTooFast(t *testing.T) {
	v := newVenue(t, 4, usualLink, 1, 2)
	v.Config.Budget, v.Config.MaxInput = 1000, 500
	server := v.serve(hosted.ServerOptions{})
	forget := func(s *setup) { s.Budget, s.MaxInput = 0, 0 }
	greedy, modest := v.join(1, hosted.Options{}, forget), v.join(2, hosted.Options{}, forget)
	v.until(time.Second, "both play", allPlay(greedy, modest))
	greedy.Shoot, modest.Shoot = every(1, 100), every(10, 100)
	v.Run(5 * time.Second)
	v.settle()
	v.check(server, greedy, modest)
	if got := len(shotsOf(server.Played, greedy)); got < 50 || got > 56 || len(modest.HandedBack) > 0 || serverStats(server).Expired > 0 {
		t.Errorf("the greedy seat played %d commands, the modest one got %d back, and the server has %v", got, len(modest.HandedBack), serverStats(server))
	}
}

func TestInputPastMaxInputIsHandedBackOrEndsTheSession(t *testing.T) {
	v := newVenue(t, 5, usualLink, 1, 2)
	v.Config.MaxInput = 100
	server := v.serve(hosted.ServerOptions{})
	careful := v.join(1, hosted.Options{})
	careless := v.join(2, hosted.Options{}, func(s *setup) { s.OnOverBudget = nil })
	careful.Shoot, careless.Shoot = nextInputs(1, 200), nextInputs(1, 200)
	v.wantEnd(careless, time.Second, nil, "the input of seat 1", "Config.MaxInput is 100")
	v.settle()
	v.check(server, careful)
	if len(careful.HandedBack) != 1 || server.Played[0].Inputs[0].Stick != v.sticks(0, 0) {
		t.Errorf("%d commands came back, and the first tick played %v", len(careful.HandedBack), server.Played[0].Inputs)
	}
}

func TestSeatsTakeTurnsAtATicksCommandBytes(t *testing.T) {
	v := newVenue(t, 6, usualLink, serverID, 1, 2, 3, 4, 5)
	server, clients := v.underWay(hosted.ServerOptions{CommandBytes: 250})
	players := slices.Concat(clients, []*machine{server})
	for _, p := range players {
		p.Shoot = every(1, 100)
	}
	clients[0].Shoot = every(1, 400) // Its commands are larger than the whole allowance.
	v.Run(5 * time.Second)
	v.settle()
	v.check(server, players...)
	for _, p := range server.Played {
		commands, cargo := 0, 0
		for _, in := range p.Inputs {
			commands, cargo = commands+min(len(in.Cargo), 1), cargo+len(in.Cargo)
		}
		if commands > 1 && cargo > 250 {
			t.Fatalf("tick %d played %d commands with %d bytes", p.Tick, commands, cargo)
		}
	}
	var shares []int
	for _, p := range players {
		shares = append(shares, len(shotsOf(server.Played, p)))
	}
	// A round of all the seats takes four ticks, and the commands last for seven seconds.
	if slices.Min(shares) < 100 {
		t.Errorf("the seats played %v commands", shares)
	}
}

func TestOneBacklogOfCommandsIsSpreadOverTicksAndDropsNobody(t *testing.T) {
	v := newVenue(t, 7, usualLink, append([]peer.ID{1, 1, 1}, arena.Owners(200)...)...)
	v.sticks = stillSticks
	server := v.serve(hosted.ServerOptions{})
	busy := v.join(1, hosted.Options{Lockstep: true})
	for _, id := range v.Config.Owners[4:] {
		v.join(id, hosted.Options{Lockstep: true}, keepNoTicks).Frame = time.Second / 10
	}
	v.until(3*time.Second, "the match runs", func() bool { return server.Tick() > 5 })

	// The client hangs for 100 ticks, and then its four seats give 400 commands at once.
	busy.Shoot = nextInputs(400, 30)
	busy.Sleep(100 * arena.Frame)
	v.Run(102 * arena.Frame)
	took := v.until(2*time.Second, "the backlog is played", func() bool { return server.Tick()%10 == 0 && serverStats(server).Commands == 400 })
	v.check(server, busy)
	if stats := serverStats(server); took < time.Second || stats.Players != 200 || stats.LostTicks > 0 || len(server.Told(session.PeerDropped)) > 0 {
		t.Errorf("it took %v, and the server has %v and was told %v", took, stats, server.Seen)
	}
	for _, m := range v.machines {
		if m.Err != nil || server.Tick()-m.Confirmed() > 30 {
			t.Fatalf("peer %d has confirmed %d of %d ticks, with the error %v", m.ID, m.Confirmed(), server.Tick(), m.Err)
		}
	}
}

func TestLargestCommandsReachEveryClient(t *testing.T) {
	v := newVenue(t, 8, oneWay(30*time.Millisecond, 0.01), 1, 2, 3)
	v.Config.MaxInput = 1 << 20
	server, clients := v.underWay(hosted.ServerOptions{CommandBytes: 1 << 20})
	clients[0].Shoot = nextInputs(1, 1<<20-20)
	clients[1].Shoot = every(4, 20<<10)
	v.Run(2 * time.Second)
	v.settle()
	v.Run(3 * time.Second)
	v.wantSteady(server, time.Second, clients...)
	v.check(server, clients...)
	if len(clients[0].HandedBack)+len(clients[1].HandedBack) > 0 {
		t.Errorf("%d and %d commands came back", len(clients[0].HandedBack), len(clients[1].HandedBack))
	}
}

func TestPredictStandsInForAMissingInputAndGivesNoCommand(t *testing.T) {
	v := newVenue(t, 9, usualLink, 1, 2)
	v.sticks = func(kernel.Seat, kernel.Tick) uint16 { return 1000 }
	v.Game.Predict = func(_ *world, _ kernel.Seat, last input, age int) input {
		return input{Stick: last.Stick - uint16(age), Shot: 1, Cargo: []byte("guessed")}
	}
	server, clients := v.underWay(hosted.ServerOptions{})
	v.outage(1, 500*time.Millisecond)
	v.Run(time.Second)
	v.check(server, clients...)
	var ages []uint16
	for _, p := range server.Played {
		in := p.Inputs[0]
		if in.Shot != 0 || len(in.Cargo) > 0 {
			t.Fatalf("tick %d played %+v", p.Tick, in)
		}
		if in.Stick != 1000 {
			ages = append(ages, 1000-in.Stick)
		}
	}
	if stats := serverStats(server); len(ages) < 25 || ages[0] != 1 || ages[24] != 25 || stats.Replaced != int64(len(ages)) || stats.Commands > 0 {
		t.Errorf("inputs were guessed at the ages %v, and the server has %v", ages, stats)
	}
}

func TestSanitizeGuardsStepOnEveryPeer(t *testing.T) {
	v := newVenue(t, 10, usualLink, serverID, 1)
	v.Game.Sanitize = func(in input) input { return input{Stick: in.Stick % 8, Shot: in.Shot} }
	step := v.Game.Step
	v.Game.Step = func(w *world, f *kernel.Frame[input]) {
		if slices.ContainsFunc(f.Inputs, func(in input) bool { return in.Stick >= 8 || len(in.Cargo) > 0 }) {
			t.Fatalf("Step got %v", f.Inputs)
		}
		step(w, f)
	}
	server, clients := v.underWay(hosted.ServerOptions{})
	clients[0].Shoot = every(2, 9)
	v.outage(1, 300*time.Millisecond)
	v.settle()
	v.check(server, clients...)
}

func TestClientThatNeverMispredictsItselfSeesWhatTheServerChanges(t *testing.T) {
	v := newVenue(t, 11, usualLink, 1, 2)
	v.sticks = stillSticks
	server, clients := v.underWay(hosted.ServerOptions{})
	idle := clients[0]
	if idle.Stats().Rollbacks > 0 {
		t.Fatalf("in a still match the client has %v", idle.Stats())
	}
	testkit.OK(t, server.Remove(2))
	v.Run(time.Second)
	server.Pause()
	v.Run(time.Second)
	v.check(server, idle)
	if idle.State().Sum != server.State().Sum || idle.Tick() != server.Tick() {
		t.Errorf("the client shows %v on tick %d, and the server %v on tick %d", idle.State(), idle.Tick(), server.State(), server.Tick())
	}
}

func TestOwnCommandsArePredictedOnTheTicksThatPlayThem(t *testing.T) {
	v := newVenue(t, 12, usualLink, 1, 1)
	server, clients := v.underWay(hosted.ServerOptions{})
	clients[0].Shoot = every(2, 10)
	v.Run(2 * time.Second)
	v.settle()
	v.check(server, clients...)
	if stats := clients[0].Stats(); stats.Rollbacks > 0 || serverStats(server).Commands < 100 {
		t.Errorf("alone in its match the client has %v, and the server %v", stats, serverStats(server))
	}
}

func TestCommandsPastTheEndAreHandedBack(t *testing.T) {
	v := newVenue(t, 13, usualLink, serverID, 1)
	v.Game = newGame(120)
	server := v.serve(hosted.ServerOptions{})
	testkit.OK(t, server.SetDelay(5))
	client := v.joinOwners()[0]
	server.Shoot, client.Shoot = every(1, 0), every(1, 0)
	v.until(4*time.Second, "the match is over", allDone(server, client))
	v.check(server, server, client)
	if len(server.HandedBack) != 5 || len(client.HandedBack) == 0 {
		t.Errorf("the host got %d commands back, and the client %d", len(server.HandedBack), len(client.HandedBack))
	}
}

func TestAThousandSeatsPlayFromAFewClients(t *testing.T) {
	owners := slices.Repeat([]peer.ID{1, 2, 1, serverID}, kernel.SeatLimit/4)
	owners[kernel.SeatLimit-1] = peer.None
	v := newVenue(t, 14, usualLink, owners...)
	server := v.serve(hosted.ServerOptions{})
	half, quarter := v.join(1, hosted.Options{Lockstep: true}), v.join(2, hosted.Options{Window: 2})
	v.Run(time.Second)
	last := v.join(3, hosted.Options{AnySeat: true, Lockstep: true})
	last.Shoot = nextInputs(5, 1)
	v.until(time.Second, "the last seat is played", last.playing)
	v.Run(300 * time.Millisecond)
	v.check(server, half, quarter, last)
	newest := server.Played[len(server.Played)-1]
	for seat, in := range newest.Inputs {
		if !newest.Present.Has(seat) || in.Stick != v.sticks(kernel.Seat(seat), newest.Tick) {
			t.Fatalf("seat %d played %v on tick %d; the server has %v", seat, in, newest.Tick, serverStats(server))
		}
	}
}

// phrase saves itself, and so is held unless it is tagged.
type phrase struct{ text string }

func (p *phrase) AppendState(b []byte) []byte { return append(b, p.text...) }

func (p *phrase) LoadState(b []byte) error {
	p.text = string(b)
	return nil
}

type speech struct {
	Mood  phrase
	Shout phrase `isotick:"once"`
}

func TestInputThatSavesItselfIsHeldUnlessItIsTagged(t *testing.T) {
	type minutes struct{ Moody, Shouts int32 }
	game := kernel.Game[minutes, speech]{
		Name: "debate", TickRate: 60,
		Init: func(*minutes, kernel.Match) error { return nil },
		Step: func(m *minutes, f *kernel.Frame[speech]) {
			m.Moody += int32(min(len(f.Inputs[0].Mood.text), 1))
			m.Shouts += int32(min(len(f.Inputs[0].Shout.text), 1))
		},
	}
	a := arena.New(t, 15, game, arena.With(hosted.Join[minutes, speech], hosted.Options{Server: serverID}), usualLink, 1)
	a.Input = func(_ kernel.Seat, tick kernel.Tick) (s speech) {
		s.Mood.text = "cross"[:1+tick/7%5]
		if tick%10 == 0 && tick < 100 {
			s.Shout.text = "order!"
		}
		if tick == 200 {
			s.Mood.text = string(make([]byte, 2000))
		}
		return s
	}
	server := a.Join(serverID, func(s *arena.Setup[minutes, speech]) {
		s.Mode = arena.With(hosted.Serve[minutes, speech], hosted.ServerOptions{})
	})
	client := a.Join(1)
	a.Reach(30, 2*time.Second)
	client.Sleep(500 * time.Millisecond)
	a.Reach(150, 3*time.Second)
	if got := *server.State(); got.Shouts != 10 || got.Moody != int32(server.Tick()) || client.Err != nil {
		t.Errorf("after %d ticks the minutes are %+v, and the client has the error %v", server.Tick(), got, client.Err)
	}
	a.Run(time.Second)
	testkit.WantError(t, client.Err, "seat 0 on tick 200", "without its once values", `isotick:"once"`)
}
