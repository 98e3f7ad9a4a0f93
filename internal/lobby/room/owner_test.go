package room_test

import (
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/lobby/room"
)

func (s *script) kick(name, whom string, ban bool) outcome {
	return s.request(name, protocol.Request{Kick: &protocol.Kick{Key: keyOf(whom), Ban: ban}})
}

func TestAKickedMemberMayComeAgainAndABannedOneMayNot(t *testing.T) {
	s := open(t, room.Config{Seats: 3})
	s.accounts = map[string]protocol.Account{"bob": {ID: "7"}, "bob's other key": {ID: "7"}}
	s.join("ann", unready)
	s.join("bob", unready)
	s.kick("bob", "ann", false).isRefused(protocol.NotAllowed, "owner")
	s.kick("ann", "ann", true).isRefused(protocol.NotAllowed, "itself")
	s.kick("ann", "bob", false).gives("disconnect bob: kicked", "remove bob", "waiting: ann*")
	s.join("bob", unready)
	s.kick("ann", "bob", true)
	s.kick("ann", "eve", true)
	for _, name := range []string{"bob", "bob's other key", "eve"} {
		s.join(name, unready).isRefused(protocol.Kicked, "banned")
		s.join(name, spectator).isRefused(protocol.Kicked, "banned")
	}
	s.request("ann", protocol.Request{Unban: new(keyOf("bob"))})
	s.join("bob's other key", unready).ends("waiting: ann* bob's other key")
	s.join("eve", spectator).isRefused(protocol.Kicked, "banned")
}

func TestABanCoversTheAccountHoweverItComes(t *testing.T) {
	for name, before := range map[string]func(*script){
		"after a kick":         func(s *script) { s.kick("ann", "bob", false) },
		"after it has left":    func(s *script) { s.quit("bob") },
		"with its twin inside": func(s *script) { s.join("twin", spectator) },
		"after it has tried to turn into a guest": func(s *script) {
			delete(s.accounts, "bob")
			s.join("bob", unready).isRefused(protocol.BadTicket, "another account")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, room.Config{})
			s.accounts = map[string]protocol.Account{"bob": {ID: "7"}, "twin": {ID: "7"}}
			s.join("ann", unready)
			s.join("bob", unready)
			before(s)
			s.kick("ann", "bob", true).ends("waiting: ann*")
			s.join("twin", unready).isRefused(protocol.Kicked, "banned")
		})
	}
}

func TestAGuestInAMatchStaysOne(t *testing.T) {
	s := running(t)
	s.accounts = map[string]protocol.Account{"bob": {ID: "7"}}
	if s.join("bob", ready); s.seen.Members[1].Account.ID != "" {
		t.Errorf("Bob is now %+v", s.seen.Members[1])
	}
}

func TestBansAreBounded(t *testing.T) {
	s := open(t, room.Config{})
	s.join("ann", unready)
	for i := range protocol.MaxBans {
		s.kick("ann", string(rune(1000+i)), true)
	}
	s.kick("ann", "eve", true).isRefused(protocol.NotAllowed, "256 bans")
}

func TestAnOwnerWhoPlaysAmongPeersKicksOnlySpectators(t *testing.T) {
	s := running(t)
	s.join("eve", spectator)
	s.kick("ann", "bob", true).isRefused(protocol.NotAllowed, "Remove")
	s.kick("ann", "eve", true).gives("disconnect eve: kicked", "remove eve", "running: ann*+ bob+")
	if removed := s.events[1].(room.Removed); !removed.Kicked {
		t.Error("the players keep their links to the spectator")
	}
}

func TestAPasswordIsAskedOfStrangersAlone(t *testing.T) {
	s := open(t, room.Config{Password: "sesame", Countdown: noCountdown})
	s.join("ann", protocol.Join{Password: "sesame", Ready: true})
	s.join("bob", ready).isRefused(protocol.BadPassword, "needs a password")
	s.join("eve", protocol.Join{Spectator: true, Password: "barley"}).isRefused(protocol.BadPassword, "not the password")
	s.request("ann", protocol.Request{Password: new("barley")})
	s.join("bob", protocol.Join{Password: "barley", Ready: true}).ends("started")
	s.crash("bob")
	s.join("bob", ready).ends("admit bob late")
	if saved := string(s.room.Save()); strings.Contains(saved, "sesame") || strings.Contains(saved, "barley") {
		t.Errorf("the saved room holds a password: %s", saved)
	}
	s.request("ann", protocol.Request{Password: new("")})
	s.join("eve", spectator).ends("admit eve late")
}

func TestTheOwnerOfAQuickMatchHasNoPowerOverTheOthers(t *testing.T) {
	s := open(t, room.Config{Quick: true})
	s.join("ann", unready)
	s.join("bob", unready)
	s.kick("ann", "bob", false).isRefused(protocol.NotAllowed, "quick match")
	s.begin("ann").isRefused(protocol.NotAllowed, "quick match")
	s.sit("bob").isRefused(protocol.NotAllowed, "quick match")
	s.swap("ann", 0, 1)
	s.wantSeats("ann bob")
}

func TestChatIsRationed(t *testing.T) {
	s := running(t)
	hello := protocol.Request{Chat: new("hello")}
	for range 8 {
		s.request("bob", hello).gives("bob says hello")
	}
	s.request("bob", hello).isRefused(protocol.TooFast, "one a second")
	s.request("ann", hello).gives("ann says hello")
	s.wait(time.Second)
	s.request("bob", hello).gives("bob says hello")
}

func TestOnlyMembersWhoMeasureTheirPingSignalBeforeTheStart(t *testing.T) {
	s := open(t, room.Config{Seats: 3})
	early := protocol.Join{Early: true}
	s.join("ann", early).ends("credentials for ann")
	s.join("bob", early)
	s.join("cat", unready)
	s.signal("ann", s.welcomes["bob"]).gives("signal from ann (generation 1) to bob")
	s.signal("ann", s.welcomes["cat"]).givesNothing()
	s.signal("cat", s.welcomes["ann"]).isRefused(protocol.NotAllowed, "not started")
}
