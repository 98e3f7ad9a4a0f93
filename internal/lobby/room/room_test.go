package room_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/lobby/room"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
)

func TestAFullAndReadyRoomCountsDownAndStarts(t *testing.T) {
	s := open(t, room.Config{})
	s.join("ann", ready).gives("ann is peer 1", "waiting: ann*+")
	s.join("bob", unready).gives("bob is peer 2", "waiting: ann*+ bob")
	s.setReady("bob", true).gives("countdown 3000 ms: ann*+ bob+")
	s.setReady("bob", true).givesNothing()
	s.wait(time.Second).givesNothing()
	s.join("eve", spectator).gives("eve is peer 3", "countdown 2000 ms: ann*+ bob+ eve")
	s.wait(2*time.Second - 1).givesNothing()
	s.wait(1).gives("running: ann*+ bob+ eve", "admit ann", "admit bob", "admit eve", "started")
	s.wait(time.Second).givesNothing()
}

func TestAPlayerWhoIsNoLongerReadyStopsTheCountdown(t *testing.T) {
	s := open(t, room.Config{})
	s.join("ann", ready)
	s.join("bob", ready)
	s.wait(2 * time.Second)
	s.setReady("ann", false).gives("waiting: ann* bob+")
	if deadline := s.room.Deadline(); !deadline.IsZero() {
		t.Errorf("a waiting room has the deadline %v", deadline)
	}
	s.setReady("ann", true).gives("countdown 3000 ms: ann*+ bob+")
	if left := s.room.Deadline().Sub(s.now); left != 3*time.Second {
		t.Errorf("the new deadline is in %v", left)
	}
	s.wait(2 * time.Second).givesNothing()
	s.crash("bob").gives("disconnect bob", "remove bob", "waiting: ann*+")
	s.wait(2 * time.Second).givesNothing()
}

func TestANewcomerTakesTheLowestFreeSeat(t *testing.T) {
	s := open(t, room.Config{Seats: 3, Countdown: noCountdown, Options: []byte("dojo")})
	s.join("ann", ready)
	s.join("bob", ready)
	s.quit("ann").gives("disconnect ann", "remove ann", "waiting on dojo: bob*+")
	s.join("cat", ready).gives("cat is peer 1", "waiting on dojo: bob*+ cat+")
	s.join("dan", ready).gives("dan is peer 3", "running on dojo: bob*+ cat+ dan+", "admit bob", "admit cat", "admit dan", "started")

	start := s.events[2].(room.Admitted).Start
	if start.MatchID != matchID || start.Seed != seed || string(start.Options) != "dojo" {
		t.Errorf("the settings are %+v", start)
	}
	if !slices.Equal(start.Owners, []peer.ID{1, 2, 3}) || s.seen.Members[1].Fingerprint != keyOf("cat") {
		t.Errorf("the seats belong to %v, among %+v", start.Owners, s.seen.Members)
	}
}

func TestNewOptionsComeFromTheOwnerAndMustBeAgreedTo(t *testing.T) {
	s := open(t, room.Config{})
	s.join("ann", ready)
	s.join("bob", ready)
	s.setOptions("bob", "pit").isRefused(protocol.NotAllowed, "owner")
	s.setOptions("ann", "pit").gives("waiting on pit: ann*+ bob")
	s.setReady("bob", true).gives("countdown 3000 ms on pit: ann*+ bob+")
	s.setOptions("ann", "pit").givesNothing()
}

func TestASpectatorNeitherOwnsNorStartsNorKeepsARoom(t *testing.T) {
	s := open(t, room.Config{})
	s.join("ann", ready)
	s.join("eve", protocol.Join{Spectator: true, Ready: true}).gives("eve is peer 3", "waiting: ann*+ eve")
	s.setReady("eve", true).givesNothing()
	s.join("bob", unready)
	s.crash("ann").gives("disconnect ann", "remove ann", "waiting: eve bob*")
	s.quit("bob").gives("disconnect bob", "remove bob", "disconnect eve: abandoned", "closed")
}

func TestAQuickMatchClosesWhenAPlayerBacksOut(t *testing.T) {
	s := open(t, room.Config{Quick: true})
	s.join("ann", ready)
	s.join("bob", ready)
	s.quit("bob").gives("disconnect bob", "remove bob", "disconnect ann: abandoned", "closed")
	s.wait(3 * time.Second).givesNothing()
}

func TestAnotherGameOrVersionIsRefused(t *testing.T) {
	s := open(t, room.Config{})
	s.join("ann", protocol.Join{Version: "1.4"}).isRefused(protocol.WrongGame, "runs duel 1.3 and this is duel 1.4")
	s.join("ann", protocol.Join{Game: "chess"}).isRefused(protocol.WrongGame, "chess")
	s.join("ann", unready).gives("ann is peer 1", "waiting: ann*")
}

func TestTheStartFixesReadyFlagsAndOptions(t *testing.T) {
	s := running(t)
	s.setReady("bob", false).givesNothing()
	s.setOptions("ann", "pit").isRefused(protocol.NotAllowed, "fixed")
}

func TestASeatInARunningMatchWaitsForItsKey(t *testing.T) {
	s := running(t)
	s.crash("ann").gives("disconnect ann", "running: ann*+(offline) bob+")
	s.join("cat", ready).isRefused(protocol.RoomFull, "other keys")
	s.join("ann", spectator).isRefused(protocol.NotAllowed, "both play and watch")
	s.join("ann", unready).gives("ann is peer 1", "running: ann*+ bob+", "admit ann late")
}

func TestASecondConnectionOfAKeyReplacesTheFirst(t *testing.T) {
	s := open(t, room.Config{})
	s.join("ann", ready)
	s.join("bob", ready)
	s.join("ann", unready).gives("disconnect ann: replaced", "ann is peer 1", "waiting: ann* bob+")
}

func TestOnlyAnOnlineMemberIsHeard(t *testing.T) {
	s := running(t)
	s.crash("bob")
	for _, name := range []string{"bob", "stranger"} {
		s.refresh(name).isRefused(protocol.NotAllowed, "not in the room")
		s.quit(name).givesNothing()
	}
}

func TestSignalsAndCredentialsWaitForTheStart(t *testing.T) {
	s := open(t, room.Config{})
	s.join("ann", ready)
	s.join("bob", ready)
	s.signal("ann", s.welcomes["bob"]).isRefused(protocol.NotAllowed, "not started")
	s.refresh("ann").isRefused(protocol.NotAllowed, "not started")
	s.wait(3 * time.Second)
	s.signal("ann", s.welcomes["bob"]).gives("signal from ann (generation 1) to bob")
	s.refresh("ann").gives("credentials for ann")
}

func TestASignalReachesOnlyTheGenerationThatItNames(t *testing.T) {
	s := running(t)
	oldBob := s.welcomes["bob"]
	s.signal("ann", s.welcomes["ann"]).givesNothing()
	s.signal("ann", s.welcomes["stranger"]).givesNothing()
	s.crash("bob")
	s.signal("ann", oldBob).givesNothing()
	s.join("bob", ready)
	s.signal("ann", oldBob).givesNothing()
	s.signal("ann", s.welcomes["bob"]).gives("signal from ann (generation 1) to bob")
	s.signal("bob", s.welcomes["ann"]).gives("signal from bob (generation 3) to ann")
}

func TestAnOfflineSpectatorKeepsAPlaceUntilItIsNeeded(t *testing.T) {
	s := running(t)
	s.join("eve", spectator).gives("eve is peer 3", "running: ann*+ bob+ eve", "admit eve late")
	s.join("fay", spectator).isRefused(protocol.RoomFull, "1 spectators")
	s.crash("eve").gives("disconnect eve", "running: ann*+ bob+ eve(offline)")
	s.join("fay", spectator).gives("remove eve", "fay is peer 4", "running: ann*+ bob+ fay", "admit fay late")
	s.quit("fay").gives("disconnect fay", "remove fay", "running: ann*+ bob+")
}

func TestSpectatorIDsWrapAroundPastThoseInUse(t *testing.T) {
	s := open(t, room.Config{MaxSpectators: 2})
	s.join("ann", unready)
	s.join("eve", spectator)
	for range math.MaxUint16 - 4 {
		events, _ := s.room.Join(s.now, &room.Applicant{Key: keyOf("fay"), Join: &protocol.Join{Game: "duel", Version: "1.3", Spectator: true}})
		s.room.Leave(s.now, events[0].(room.Joined).Welcome.Self, true)
	}
	s.join("fay", spectator).gives("fay is peer 4", "waiting: ann* eve fay")
}

func TestAMatchClosesWhenItsPlayersAreDoneAndNobodyWatches(t *testing.T) {
	s := running(t)
	s.quit("ann").gives("disconnect ann", "running: ann+(left) bob*+")
	s.crash("bob").gives("disconnect bob", "running: ann+(left) bob*+(offline)")
	s.join("bob", ready)
	s.join("eve", spectator)
	s.quit("bob").gives("disconnect bob", "running: ann+(left) bob*+(left) eve")
	s.crash("eve").gives("disconnect eve", "closed")
}

func TestAFinishedMatchGivesItsCodeToAnyPlayer(t *testing.T) {
	s := running(t)
	s.join("eve", spectator)
	s.quit("ann")
	s.wantGivesWay("cat", ready, false)
	s.quit("bob")
	s.wantGivesWay("cat", ready, true)
	s.wantGivesWay("fay", spectator, false)
}

func TestARoomExpiresAMinuteAfterItsLastChange(t *testing.T) {
	s := open(t, room.Config{})
	s.join("ann", unready)
	s.wait(59 * time.Second).givesNothing()
	s.setReady("ann", true)
	s.wait(59 * time.Second).givesNothing()
	s.wait(time.Second).gives("disconnect ann: expired", "closed")
}

func TestAnExpiryQuotesTheLimitThatWasReached(t *testing.T) {
	idle := open(t, room.Config{})
	idle.join("ann", unready)
	deserted := running(t)
	deserted.crash("ann")
	deserted.crash("bob")
	for want, s := range map[string]*script{"after 1m0s with nothing happening": idle, "after 10s with nobody connected": deserted} {
		s.wait(time.Hour)
		closed := s.events[len(s.events)-1].(room.Closed)
		testkit.WantError(t, closed.Reason, want)
	}
}

func TestAMatchIsKeptWhileAMemberIsOnlineOrTheRelayCarriesIt(t *testing.T) {
	s := running(t)
	s.crash("ann")
	s.wait(time.Hour).givesNothing()
	s.crash("bob")
	s.waitWhileRelaying(time.Hour).givesNothing()
	s.wait(9 * time.Second).givesNothing()
	s.wait(time.Second).gives("closed")
}
