package room_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/lobby/room"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
)

var (
	rematch   = protocol.Join{After: matchID, Ready: true}
	dedicated = protocol.Setup{Netcode: protocol.Hosted, Dedicated: true}
)

func TestARematchKeepsTheOwnerTheSeatsAndTheSpectators(t *testing.T) {
	s := open(t, room.Config{Countdown: noCountdown})
	s.join("ann", unready)
	s.join("bob", protocol.Join{Data: []byte("monk")})
	s.swap("ann", 0, 1)
	s.join("eve", spectator)
	s.setReady("ann", true)
	s.setReady("bob", true).ends("started")

	s.join("bob", rematch).ends("running: ann*+ bob+(waits) eve")
	s.join("cat", ready).isRefused(protocol.RoomFull, "other keys")
	s.join("eve", protocol.Join{After: matchID, Spectator: true}).ends("running: ann*+ bob+(waits) eve(waits)")
	// A client of the first release says goodbye first.
	s.quit("ann").ends("running: ann+(left) bob*+(waits) eve(waits)")
	s.wait(time.Second).givesNothing()
	s.wantGivesWay("cat", ready, false)
	s.join("ann", rematch).gives("ann is peer 1", "running: ann*+ bob+ eve", "admit ann", "admit bob", "admit eve", "started")
	start := s.start("eve")
	if start.MatchID == matchID || start.Seed == seed || !slices.Equal(start.Owners, []peer.ID{2, 1}) || string(s.seen.Members[1].Data) != "monk" {
		t.Errorf("the rematch is %+v, among %+v", start, s.seen.Members)
	}
}

func TestASeatIsFreedWhenItsPlayerDoesNotWantARematch(t *testing.T) {
	for name, c := range map[string]struct {
		act  func(*script, string) outcome
		hold time.Duration
	}{
		"it declines":        {(*script).quit, 3 * time.Second},
		"it has crashed":     {(*script).crash, 20 * time.Second},
		"it does not decide": {(*script).refresh, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			s := running(t)
			s.join("bob", rematch)
			c.act(s, "ann")
			s.wait(c.hold - 1).givesNothing()
			s.wait(1).ends("waiting: bob*+")
			s.join("cat", ready).ends("started")
		})
	}
}

func TestOneWhoWantsARematchDoesNotDisturbThoseWhoStillPlay(t *testing.T) {
	s := open(t, room.Config{Seats: 4, Countdown: noCountdown})
	for _, name := range []string{"ann", "bob", "cat", "dan"} {
		s.join(name, ready)
	}
	s.join("ann", rematch)
	s.crash("dan")
	s.wait(time.Hour).givesNothing()
	s.signal("bob", s.welcomes["cat"]).gives("signal from bob (generation 2) to cat")
	s.signal("bob", s.welcomes["ann"]).givesNothing()
	s.join("dan", ready).ends("admit dan late")
	s.kick("ann", "dan", false)
	if removed := s.events[1].(room.Removed); removed.Kicked || !removed.MayPlayOn {
		t.Error("the owner has cut the links of a match that it has left")
	}
}

func TestASpectatorWhoWaitsHurriesNobodyAndLearnsThatAllHaveGone(t *testing.T) {
	s := running(t)
	s.join("eve", protocol.Join{After: matchID, Spectator: true})
	s.crash("bob")
	s.wait(time.Hour).givesNothing()
	s.join("bob", ready)
	s.quit("ann")
	s.quit("bob")
	s.wait(3*time.Second).gives("remove ann", "remove bob", "disconnect eve: abandoned", "closed")
}

func TestADeclinedRematchEndsAQuickMatch(t *testing.T) {
	s := open(t, room.Config{Quick: true, Countdown: noCountdown})
	s.join("ann", ready)
	s.join("bob", ready)
	s.join("ann", rematch)
	s.quit("ann")
	s.join("bob", rematch).gives("disconnect bob: replaced", "bob is peer 2", "disconnect bob: abandoned", "closed")
}

func TestARoomWithNoNetcodeRefusesAClientThatNeedsAServer(t *testing.T) {
	s := open(t, room.Config{})
	s.join("ann", unready)
	s.join("bob", protocol.Join{Setup: protocol.Setup{Netcode: protocol.Hosted}}).isRefused(protocol.WrongGame, "without a server")
	s.join("bob", protocol.Join{Setup: protocol.Setup{Netcode: protocol.Lockstep}}).ends("waiting: ann* bob")
}

func TestTheOwnerServesAHostedRoom(t *testing.T) {
	s := open(t, room.Config{Setup: protocol.Setup{Netcode: protocol.Replica}, Countdown: noCountdown})
	s.join("ann", ready)
	s.join("old", protocol.Join{Level: 1}).isRefused(protocol.WrongProtocol, "too old")
	s.join("bob", protocol.Join{Setup: protocol.Setup{Netcode: protocol.Lockstep}}).isRefused(protocol.WrongGame, "replica")
	s.join("bob", ready)
	if server := s.start("bob").Server; server != 1 {
		t.Errorf("peer %d serves", server)
	}
	s.kick("ann", "bob", false).ends("running: ann*+")
}

func serves(round int64) protocol.Join {
	return protocol.Join{Serve: &protocol.Serve{Round: round, Address: "192.0.2.1:7790"}}
}

func TestADedicatedRoomStartsWhenAWorkerJoins(t *testing.T) {
	s := open(t, room.Config{Setup: dedicated, Countdown: noCountdown})
	s.join("ann", ready)
	s.join("bob", ready).ends("job 1 for 2 seats")
	job := s.events[2].(room.WorkerWanted).Job
	s.outcome(s.room.FoundNoWorker(s.now, &job, nil), nil).gives("waiting: ann* bob", "failed: no_worker")
	s.join("late", serves(1)).isRefused(protocol.NoRoom, "no longer waits")

	s.setReady("ann", true)
	s.setReady("bob", true).ends("job 2 for 2 seats")
	s.outcome(s.room.FoundNoWorker(s.now, &job, nil), nil).givesNothing()
	s.join("late", serves(1)).isRefused(protocol.NoRoom, "no longer waits")
	s.join("rack", serves(2)).gives("rack is peer 65535", "running: ann*+ bob+ rack", "admit ann", "admit bob", "admit rack", "started")
	s.join("late", serves(2)).isRefused(protocol.NoRoom, "no longer waits")
	s.kick("ann", "rack", false).isRefused(protocol.NotAllowed, "server")
	s.request("ann", protocol.Request{Abort: new("no")}).isRefused(protocol.NotAllowed, "only a dedicated server")

	s.join("ann", rematch)
	s.wait(time.Hour).givesNothing()
	s.join("bob", rematch).gives("disconnect bob: replaced", "bob is peer 2", "disconnect rack: abandoned", "remove rack",
		"countdown: ann*+ bob+", "job 3 for 2 seats")
}

func (s *script) restore() {
	s.room = testkit.Must(room.Restore(s.room.Save(), s.now))
	s.seen = s.room.View(s.now)
}

func TestARoomGoesOnAtAnotherServer(t *testing.T) {
	back := protocol.Join{Return: true, Entry: 5}
	s := open(t, room.Config{Durable: true, Password: "sesame"})
	s.join("ann", protocol.Join{Password: "sesame", Ready: true})
	s.join("bob", protocol.Join{Password: "sesame", Ready: true}).ends("countdown 3000 ms: ann*+ bob+")
	before := s.welcomes["bob"]
	s.restore()
	s.join("cat", back).isRefused(protocol.NoRoom, "no longer holds")
	s.join("bob", back).gives("bob is peer 2", "waiting: ann*+(offline) bob+")
	if s.welcomes["bob"].Generation <= before.Generation+1 {
		t.Errorf("the generation went from %d to %d", before.Generation, s.welcomes["bob"].Generation)
	}
	s.join("ann", back).ends("countdown 3000 ms: ann*+ bob+")
	s.wait(3 * time.Second).ends("started")

	s.restore()
	s.join("ann", protocol.Join{Return: true, Match: matchID}).ends("admit ann late")
	s.join("bob", protocol.Join{Return: true, Match: matchID + 1}).isRefused(protocol.NoRoom, "no longer holds")
	s.join("bob", back).ends("admit bob") // It never heard of the start.
	s.join("eve", spectator).isRefused(protocol.BadPassword, "password")
	s.join("bob", protocol.Join{Entry: 5}).ends("admit bob") // nor did the node that repeats its join
	s.join("bob", protocol.Join{Entry: 6}).ends("admit bob late")
	// It had asked for a rematch at a node that died before it could save that.
	s.join("bob", protocol.Join{Return: true, Entry: 7, After: matchID}).ends("running: ann*+ bob(waits)")
}

func TestThoseWhoPlayOnUnderASuccessorKeepTheirSeats(t *testing.T) {
	s := open(t, room.Config{Seats: 4, Setup: protocol.Setup{Netcode: protocol.Hosted}, Countdown: noCountdown})
	for _, name := range []string{"ann", "bob", "cat", "dan"} {
		s.join(name, ready)
	}
	s.join("ann", rematch)
	s.wait(time.Hour).givesNothing()
	s.join("bob", rematch)
	s.wait(time.Minute).ends("waiting: ann*+ bob+")
}

func TestAReplicaRoomGivesAMemberOneSeat(t *testing.T) {
	s := open(t, room.Config{Seats: 4, Setup: protocol.Setup{Netcode: protocol.Replica, Dedicated: true}})
	s.join("ann", unready)
	s.join("bob", protocol.Join{Players: 2}).isRefused(protocol.NotAllowed, "has one seat")
	s.sit("ann", 0, 1).isRefused(protocol.NotAllowed, "has one seat")
	s.mark("ann", 1, protocol.Bot).isRefused(protocol.NotAllowed, "no seats for the owner's bots")
}

func TestADurableRoomHoldsTheSeatOfOneWhoWaitsForAWhile(t *testing.T) {
	s := open(t, room.Config{Durable: true, Seats: 3})
	s.join("ann", ready)
	s.join("bob", ready)
	s.join("old", protocol.Join{Level: 1})
	s.crash("old").ends("waiting: ann*+ bob+")
	s.crash("ann").ends("waiting: ann*+(offline) bob+")
	s.wait(19 * time.Second).givesNothing()
	s.wait(time.Second).gives("remove ann", "waiting: bob*+")
}

func TestAChangeToALargeRoomIsToldInFewBytes(t *testing.T) {
	s := open(t, room.Config{Seats: protocol.MaxSeats, Setup: protocol.Setup{Netcode: protocol.Hosted}})
	small := func(what string, act func()) {
		t.Helper()
		before := s.room.View(s.now)
		act()
		if size := len(testkit.Must(json.Marshal(protocol.Diff(&before, new(s.room.View(s.now)))))); size > 1200 {
			t.Fatalf("%s takes %d bytes", what, size)
		}
	}
	for i := range protocol.MaxSeats {
		small("a join", func() { s.join(fmt.Sprint(i), ready) })
	}
	small("new options", func() { s.setOptions("0", "pit") })
	for i := range protocol.MaxSeats {
		small("getting ready", func() { s.setReady(fmt.Sprint(i), true) })
	}
	small("the start", func() { s.wait(3 * time.Second).ends("started") })
	small("a crash", func() { s.crash("7") })
	small("a kick", func() { s.kick("0", "8", true) })
}

// TestAnyRequestsLeaveTheRoomSound plays random members. The script checks each update, and a restore checks the whole state.
func TestAnyRequestsLeaveTheRoomSound(t *testing.T) {
	names := []string{"ann", "bob", "cat", "dan", "eve"}
	starts := 0
	for seed := range testkit.SeedCount(60, 20_000) {
		r := rand.New(rand.NewPCG(seed, 0))
		setup := []protocol.Setup{{}, {Netcode: protocol.Hosted}, dedicated}[r.IntN(3)]
		s := open(t, room.Config{Seats: 2 + r.IntN(3), Setup: setup, Durable: r.IntN(2) == 0, Countdown: time.Duration(r.IntN(2)*1e9 - 1)})
		s.join("ann", ready)
		matches, round := map[uint64]bool{}, int64(0)
		for range 300 {
			s.actAtRandom(r, names[r.IntN(len(names))], names[r.IntN(len(names))], round)
			closed := false
			for _, event := range s.events {
				switch e := event.(type) {
				case room.Started:
					if matches[e.MatchID] {
						t.Fatalf("seed %d: match %d starts twice", seed, e.MatchID)
					}
					matches[e.MatchID] = true
					starts++
				case room.WorkerWanted:
					round = e.Job.Round
				case room.Closed:
					closed = true
				}
			}
			if closed {
				break
			}
			s.checkSound(seed)
		}
	}
	if starts < 30 {
		t.Errorf("only %d matches started", starts)
	}
}

func (s *script) actAtRandom(r *rand.Rand, name, other string, round int64) {
	seat := func() int { return r.IntN(5) }
	acts := []func(){
		func() { s.join(name, protocol.Join{Ready: true, Players: r.IntN(3), Level: 1 + min(r.IntN(6), 1)}) },
		func() { s.join(name, protocol.Join{Spectator: r.IntN(3) == 0, Ready: true, After: s.seen.MatchID}) },
		func() { s.join(name, protocol.Join{Return: true, Match: s.seen.MatchID * uint64(r.IntN(2))}) },
		func() { s.join("rack", serves(round)) },
		func() { s.setReady(name, r.IntN(5) > 0) },
		func() { s.setReady(other, true) },
		func() { s.sit(name, r.Perm(5)[:r.IntN(3)]...) },
		func() { s.swap(name, seat(), seat()) },
		func() { s.mark(name, seat(), protocol.SeatKind(r.IntN(4))) },
		func() { s.resize(name, seat()) },
		func() { s.begin(name) },
		func() { s.kick(name, other, r.IntN(9) == 0) },
		func() { s.outcome(s.room.Leave(s.now, s.welcomes[name].Self, r.IntN(2) == 0), nil) },
		func() { s.wait(time.Duration(r.IntN(8)) * time.Second) },
	}
	acts[r.IntN(len(acts))]()
}

func (s *script) checkSound(seed uint64) {
	s.t.Helper()
	if _, err := room.Restore(s.room.Save(), s.now); err != nil {
		s.t.Fatalf("seed %d: %v: %s", seed, err, s.room.Save())
	}
	view := s.room.View(s.now)
	held := map[int]bool{}
	for _, m := range view.Members {
		for _, seat := range m.Seats {
			if kind := view.Kinds[seat]; held[seat] || kind == protocol.Bot || kind == protocol.Closed {
				s.t.Fatalf("seed %d: seat %d is held twice, or is not for a player: %s", seed, seat, s.room.Save())
			}
			held[seat] = true
		}
		if m.Plays() && m.Match != 0 && m.Match != view.MatchID {
			s.t.Fatalf("seed %d: a player is in a match that is over: %s", seed, s.room.Save())
		}
	}
}

func TestADamagedRoomIsNotRestored(t *testing.T) {
	for _, saved := range []string{
		``, `{}`, `{"Settings":{"seats":2,"kinds":"AAA="},"Members":[null]}`,
		`{"Settings":{"seats":2,"kinds":"AAA="},"Members":[{"seat":5,"seats":[5]}]}`,
		`{"Settings":{"seats":2,"kinds":"AAA="},"Phase":"running"}`,
	} {
		if _, err := room.Restore([]byte(saved), time.Time{}); err == nil {
			t.Errorf("%s was restored", saved)
		}
	}
}

func TestAMatchIsListedOnlyWhileSomebodyCouldLetANewcomerIn(t *testing.T) {
	s := open(t, room.Config{Countdown: noCountdown, Listing: protocol.Listing{Public: true}})
	s.join("ann", ready)
	s.join("bob", ready)
	s.join("eve", spectator)
	s.crash("ann")
	listed := []bool{s.room.Public("duel")}
	s.crash("bob")
	listed = append(listed, s.room.Public("duel"))
	s.join("bob", ready)
	listed = append(listed, s.room.Public("duel"))
	if !slices.Equal(listed, []bool{true, false, true}) {
		t.Errorf("with one player, none and one again, the room is listed: %v", listed)
	}
}
