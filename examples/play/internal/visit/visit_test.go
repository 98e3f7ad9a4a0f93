package visit

import (
	"errors"
	"testing"

	"github.com/isotick/isotick/examples/play/internal/lobbytest"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
)

var ready = Call((*lobby.Room).SetReady, true)

func begin(t *testing.T, config lobby.Config) *Visit {
	v := Enter(config)
	t.Cleanup(func() { _ = v.Close() })
	return v
}

func await(t *testing.T, v *Visit, what string, holds func(Status) bool) Status {
	t.Helper()
	testkit.Eventually(t, what, func() bool { return holds(v.Status()) })
	return v.Status()
}

func entered(s Status) bool { return s.Entered }
func playing(s Status) bool { return s.Match != nil }
func ended(s Status) bool   { return s.Ended != nil }

// pair returns two visits in one room. Unless it is a quick match, the first is the owner's.
func pair(t *testing.T, config lobby.Config) (ann, bob *Visit) {
	ann = begin(t, config)
	if config.Quick == nil {
		config.Room = await(t, ann, "Ann has entered", entered).Code
	}
	bob = begin(t, config)
	await(t, ann, "Ann sees Bob", func(s Status) bool { return len(s.Members) == 2 })
	await(t, bob, "Bob has entered", entered)
	return ann, bob
}

func play(t *testing.T, visits ...*Visit) (matchID uint64) {
	t.Helper()
	for _, v := range visits {
		await(t, v, "it waits in the room", func(s Status) bool { return !s.Returning })
		v.Ask(ready)
	}
	for _, v := range visits {
		matchID = await(t, v, "the match has begun", playing).Match.MatchID
	}
	return matchID
}

func TestARematchIsANewMatchWithTheOldChat(t *testing.T) {
	ann, bob := pair(t, lobby.Config{Server: lobbytest.Start(t), Game: "g"})
	ann.Ask(Call((*lobby.Room).Say, "good luck"))
	first := play(t, ann, bob)
	ann.Rematch()
	ann.Rematch() // A second press must not decline the next match in advance.
	bob.Rematch()
	if second := play(t, ann, bob); second == first {
		t.Error("the match is the same")
	}
	if chat := bob.Status().Chat; len(chat) != 1 || chat[0].Text != "good luck" {
		t.Errorf("the chat is %v", chat)
	}
}

func TestAQuickMatchSearchesAgainWhenItLosesAPlayer(t *testing.T) {
	config := lobby.Config{Server: lobbytest.Start(t), Game: "g", Quick: &lobby.Quick{}}
	ann, bob := pair(t, config)
	testkit.OK(t, bob.Close())
	await(t, ann, "Ann searches", func(s Status) bool { return !s.Entered && s.Progress.Stage == lobby.Searching })
	cy := begin(t, config)
	await(t, cy, "Cy has entered", entered)
	await(t, ann, "Ann has entered", entered)
	play(t, ann, cy)

	ann.Rematch()
	await(t, ann, "Ann waits", func(s Status) bool { return !s.Returning })
	cy.Rematch()
	await(t, cy, "Cy waits", func(s Status) bool { return !s.Returning })
	testkit.OK(t, cy.Close())
	if err := await(t, ann, "the room has closed", ended).Ended; !errors.Is(err, lobby.ErrDeclined) {
		t.Errorf("got %v", err)
	}
}

func TestClosingEndsASearch(t *testing.T) {
	v := begin(t, lobby.Config{Server: lobbytest.Start(t), Game: "g", Quick: &lobby.Quick{}})
	await(t, v, "it searches", func(s Status) bool { return s.Progress.Stage == lobby.Searching })
	testkit.OK(t, v.Close())
	if v.Status().Ended == nil {
		t.Error("the search goes on")
	}
}

func TestTheRoomOutlastsTheLackOfAWorker(t *testing.T) {
	ann, bob := pair(t, lobby.Config{Server: lobbytest.Start(t), Game: "g", Netcode: lobby.Hosted, Dedicated: true})
	ann.Ask(ready)
	bob.Ask(ready)
	await(t, bob, "Bob is told", func(s Status) bool { return errors.Is(s.Err, lobby.ErrNoWorker) })
	ann.Ask(Call((*lobby.Room).Kick, bob.Status().Members[1].Fingerprint))
	if err := await(t, bob, "Bob's visit has ended", ended).Ended; !errors.Is(err, lobby.ErrKicked) {
		t.Errorf("got %v", err)
	}
}

func TestAKickIsNoticedDuringAMatch(t *testing.T) {
	ann, bob := pair(t, lobby.Config{Server: lobbytest.Start(t), Game: "g", Netcode: lobby.Hosted})
	play(t, ann, bob)
	ann.Ask(Call((*lobby.Room).Kick, bob.Status().Members[1].Fingerprint))
	await(t, bob, "Bob is out", func(s Status) bool { return errors.Is(s.Ended, lobby.ErrKicked) })
}

func TestAFailedRequestShowsUntilTheNext(t *testing.T) {
	_, bob := pair(t, lobby.Config{Server: lobbytest.Start(t), Game: "g"})
	bob.Ask(Call((*lobby.Room).SetPassword, "not the owner's"))
	await(t, bob, "the refusal shows", func(s Status) bool { return errors.Is(s.Err, lobby.ErrRefused) })
	bob.Ask(ready)
	if err := bob.Status().Err; err != nil {
		t.Errorf("got %v", err)
	}
}
