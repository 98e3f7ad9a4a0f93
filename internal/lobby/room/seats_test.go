package room_test

import (
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/lobby/room"
	"github.com/isotick/isotick/peer"
)

func (s *script) sit(name string, seats ...int) outcome {
	return s.request(name, protocol.Request{Sit: &seats})
}

func (s *script) swap(name string, from, to int) outcome {
	return s.request(name, protocol.Request{Swap: &protocol.Swap{From: from, To: to}})
}

func (s *script) mark(name string, seat int, kind protocol.SeatKind) outcome {
	return s.request(name, protocol.Request{Mark: &protocol.Mark{Seat: seat, Kind: kind}})
}

func (s *script) resize(name string, seats int) outcome {
	return s.request(name, protocol.Request{Resize: &seats})
}

func (s *script) begin(name string) outcome {
	return s.request(name, protocol.Request{Begin: &struct{}{}})
}

func TestAMemberBringsSeveralPlayers(t *testing.T) {
	s := open(t, room.Config{Seats: 4, Countdown: noCountdown})
	s.join("ann", ready)
	s.join("bob", protocol.Join{Ready: true, Players: 2})
	s.join("cat", protocol.Join{Players: 2}).isRefused(protocol.RoomFull, "seats for 1 more")
	s.join("dan", ready).ends("started")
	if got := s.start("dan").Owners; !slices.Equal(got, []peer.ID{1, 2, 2, 3}) {
		t.Errorf("the owners are %v", got)
	}
}

func TestAMemberChoosesAmongTheVacantSeats(t *testing.T) {
	s := open(t, room.Config{Seats: 4})
	s.join("ann", ready)
	s.join("bob", ready)
	s.mark("ann", 2, protocol.Closed)
	s.setReady("bob", true)
	s.sit("bob", 0).isRefused(protocol.NotAllowed, "is taken")
	s.sit("bob", 2).isRefused(protocol.NotAllowed, "closed")
	s.sit("bob", 4).isRefused(protocol.NotAllowed, "no seat 4")
	s.sit("bob", 3, 1).gives("waiting: ann*+ bob")
	s.wantSeats("ann bob closed bob")
	s.sit("bob")
	s.wantSeats("ann free closed free")
	s.sit("ann").isRefused(protocol.NotAllowed, "only player")
	s.sit("bob", 3)
	s.sit("ann").gives("waiting: ann bob*")
}

func TestASwapNeedsTheOwnerOrBothPlayers(t *testing.T) {
	s := open(t, room.Config{Seats: 4})
	for _, name := range []string{"ann", "bob", "cat"} {
		s.join(name, ready)
	}
	s.swap("bob", 0, 2).isRefused(protocol.NotAllowed, "not this member's")
	s.swap("bob", 1, 2).gives("waiting: ann*+ bob+ cat+")
	s.wantSeats("ann bob cat free")
	s.swap("cat", 2, 1).gives("waiting: ann*+ bob cat")
	s.wantSeats("ann cat bob free")

	s.swap("cat", 1, 2)
	s.swap("bob", 2, 3) // The swap that Cat has asked for was with Bob.
	s.join("dan", ready)
	s.swap("dan", 2, 1)
	s.wantSeats("ann cat dan bob")

	s.quit("dan")
	s.mark("ann", 2, protocol.Bot)
	s.swap("ann", 2, 3)
	s.wantSeats("ann cat bob bot")
}

func TestTheMatchStartsWithoutSeatsThatAreOpenClosedOrABots(t *testing.T) {
	s := open(t, room.Config{Seats: 5, Countdown: noCountdown})
	s.join("ann", ready)
	s.join("bob", ready)
	s.mark("bob", 2, protocol.Open).isRefused(protocol.NotAllowed, "owner")
	s.mark("ann", 1, protocol.Closed).isRefused(protocol.NotAllowed, "is taken")
	s.mark("ann", 2, protocol.Open)
	s.mark("ann", 3, protocol.Bot)
	s.mark("ann", 4, protocol.Closed).gives("waiting: ann*+ bob")
	s.setReady("bob", true).ends("started")
	want := []peer.ID{1, 2, peer.None, 1, peer.None}
	if got := s.start("bob").Owners; !slices.Equal(got, want) {
		t.Errorf("the owners are %v", got)
	}
	s.sit("bob", 2).isRefused(protocol.NotAllowed, "fixed")
	s.join("old", protocol.Join{Level: 1}).isRefused(protocol.RoomFull, "too old")

	s.join("cat", unready).gives("cat is peer 6", "running: ann*+ bob+ cat+", "admit cat late")
	s.wantSeats("ann bob cat bot closed")
	if start := s.start("cat"); !slices.Equal(start.Owners, want) || start.Lineup[2].Kind != protocol.Open || start.Lineup[1].Name != "bob" {
		t.Errorf("the latecomer was told %+v", start)
	}
	s.join("dan", unready).isRefused(protocol.RoomFull, "is full")
}

func TestNoLatecomerJoinsAClientOfTheFirstRelease(t *testing.T) {
	s := open(t, room.Config{Seats: 3, Countdown: noCountdown})
	s.join("ann", ready)
	s.mark("ann", 2, protocol.Open)
	s.join("old", protocol.Join{Level: 1, Ready: true}).ends("started")
	s.join("cat", ready).isRefused(protocol.RoomFull, "is full")
}

func TestTheOwnerStartsWithFewer(t *testing.T) {
	s := open(t, room.Config{Seats: 4})
	s.join("ann", unready)
	s.join("bob", unready)
	s.join("cat", ready)
	s.begin("bob").isRefused(protocol.NotAllowed, "owner")
	s.begin("ann").gives("waiting: ann*+ bob cat+")
	s.setReady("bob", true).gives("countdown 3000 ms: ann*+ bob+ cat+")
	s.quit("cat").ends("waiting: ann*+ bob+")
	s.begin("ann")
	s.wait(3 * time.Second).ends("started")
	s.join("dan", ready).isRefused(protocol.RoomFull, "is full")
}

func TestResizingMovesThePlayersWhoseSeatsGo(t *testing.T) {
	s := open(t, room.Config{Seats: 4, Setup: protocol.Setup{Netcode: protocol.Rollback}})
	s.join("ann", ready)
	s.join("bob", ready)
	s.sit("bob", 3)
	s.resize("ann", 9).isRefused(protocol.NotAllowed, "rollback room has 1 to 8 seats")
	s.resize("ann", 1).isRefused(protocol.NotAllowed, "do not fit")
	s.resize("ann", 2)
	s.wantSeats("ann bob")
	s.setReady("bob", true).ends("countdown 3000 ms: ann*+ bob+")
	s.resize("ann", 3).gives("waiting: ann*+ bob")
	s.wantSeats("ann bob free")
}

func TestNewDataStopsTheCountdownAndIsFixedInTheMatch(t *testing.T) {
	s := open(t, room.Config{})
	s.join("ann", ready)
	s.join("bob", protocol.Join{Ready: true, Data: []byte("knight")})
	monk := protocol.Request{Data: new([]byte("monk"))}
	s.request("bob", monk).gives("waiting: ann*+ bob")
	s.setReady("bob", true)
	s.wait(2 * time.Second)
	s.join("bob", protocol.Join{Ready: true, Data: []byte("thief")}).ends("countdown 3000 ms: ann*+ bob+")
	s.join("bob", protocol.Join{Ready: true, Data: []byte("monk")})
	s.wait(3 * time.Second)
	s.request("bob", protocol.Request{Data: new([]byte("thief"))}).isRefused(protocol.NotAllowed, "fixed")
	s.join("bob", protocol.Join{Data: []byte("thief")})
	if got := string(s.seen.Members[1].Data); got != "monk" || string(s.start("bob").Lineup[1].Data) != "monk" {
		t.Errorf("after a restart Bob plays %q", got)
	}
}
