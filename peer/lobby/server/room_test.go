package server

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
)

var instant = Options{Countdown: -1}

func TestAFullAndReadyRoomCountsDownAndStarts(t *testing.T) {
	run(t, Options{}, func(t *testing.T, w *world) {
		ann := w.join(protocol.Join{Name: "Ann", Ready: true, Options: []byte("dojo")})
		code := ann.now().Welcome.Room
		equal(t, "the code's length", len(code), codeLength)
		bob := w.join(protocol.Join{Room: strings.ToLower(code), Name: "Bob", Options: []byte("ignored")})
		equal(t, "the phase", ann.now().Room.Phase, protocol.Waiting)
		equal(t, "the second name", ann.now().Room.Members[1].Name, "Bob")

		bob.send(protocol.Request{Ready: new(true)})
		equal(t, "the countdown", ann.now().Room.StartsIn, 3000)
		time.Sleep(2 * time.Second)
		ann.send(protocol.Request{Ready: new(false)})
		equal(t, "the phase", bob.now().Room.Phase, protocol.Waiting)
		ann.send(protocol.Request{Ready: new(true)})
		time.Sleep(2900 * time.Millisecond)
		equal(t, "the start on the canceled countdown", bob.now().Start, nil)

		time.Sleep(100 * time.Millisecond)
		a, b := ann.now().Start, bob.now().Start
		equal(t, "Bob's start", fmt.Sprint(b), fmt.Sprint(a))
		equal(t, "the owners", fmt.Sprint(a.Owners), fmt.Sprint([]peer.ID{ann.now().Welcome.Self, bob.now().Welcome.Self}))
		equal(t, "the options", string(b.Options), "dojo")
		equal(t, "Bob's key", a.Members[1].Fingerprint, bob.id.Fingerprint())
		w.metric("lobby_rooms 1", "lobby_connections 2", "lobby_matches_total 1", "lobby_joins_total 2")
	})
}

func TestOnlyTheOwnerSetsOptionsAndOwnershipPassesOn(t *testing.T) {
	run(t, Options{}, func(t *testing.T, w *world) {
		j := protocol.Join{Room: "A", Seats: 3, Ready: true}
		ann, eve := w.join(j), w.join(protocol.Join{Room: "A", Spectator: true})
		bob, cat := w.join(j), w.join(j)
		bob.send(protocol.Request{Options: new([]byte("pit"))})
		bob.refused(protocol.NotAllowed, "owner")
		ann.crash()
		equal(t, "the owner", cat.now().Room.Owner, bob.now().Welcome.Self)
		equal(t, "the phase", cat.now().Room.Phase, protocol.Waiting)

		bob.send(protocol.Request{Options: new([]byte("pit"))})
		room := eve.now().Room
		equal(t, "the options", string(room.Options), "pit")
		equal(t, "who is still ready", [2]bool{room.Members[1].Ready, room.Members[2].Ready}, [2]bool{true, false})
		bob.quit()
		cat.quit()
		eve.refused(protocol.Abandoned)
		w.metric("lobby_rooms 0")
	})
}

func TestAnotherVersionIsRefusedWithBothNamed(t *testing.T) {
	run(t, Options{Versions: map[string]string{"skirmish": "2"}}, func(_ *testing.T, w *world) {
		w.join(protocol.Join{Room: "A"})
		w.join(protocol.Join{Room: "A", Version: "1.4"}).refused(protocol.WrongGame, "duel 1.3", "duel 1.4")
		w.join(protocol.Join{Room: "A", Game: "chess", Spectator: true}).refused(protocol.WrongGame, "duel", "chess")
		w.join(protocol.Join{Game: "skirmish", Quick: &protocol.Quick{}}).refused(protocol.WrongGame, "skirmish 2", "skirmish 1.3")
		w.join(protocol.Join{Protocol: 7}).refused(protocol.WrongProtocol, "7", "1")
		w.join(protocol.Join{Room: "B", Spectator: true}).refused(protocol.NoRoom, "B")
		w.join(protocol.Join{Room: "B", Existing: true}).refused(protocol.NoRoom, "B")
	})
}

func TestASeatIsBoundToItsKey(t *testing.T) {
	run(t, instant, func(t *testing.T, w *world) {
		ann, bob := w.match("A")
		bob.crash()
		equal(t, "Bob being online", ann.now().Room.Members[1].Online, false)
		w.join(protocol.Join{Room: "A"}).refused(protocol.RoomFull, "other keys")

		// A proof that Bob once gave is of no use on another connection.
		old, err := bob.id.Sign(bob.now().Challenge.Nonce)
		testkit.OK(t, err)
		stranger := w.connect(identity.New())
		stranger.send(protocol.Request{Join: &protocol.Join{Protocol: protocol.Protocol, Game: "duel", Version: "1.3", Room: "A", Proof: old}})
		stranger.refused(protocol.BadProof)
		w.connect(bob.id).join(protocol.Join{Room: "A", Spectator: true}).refused(protocol.NotAllowed)

		back := w.connect(bob.id).join(protocol.Join{Room: "A"})
		start, first := back.now().Start, bob.now().Start
		equal(t, "the match", [2]uint64{start.MatchID, start.Seed}, [2]uint64{first.MatchID, first.Seed})
		equal(t, "being late", start.Late, true)
		equal(t, "the peer", back.now().Welcome.Self, bob.now().Welcome.Self)
		equal(t, "the generation", ann.now().Room.Members[1].Generation, back.now().Welcome.Generation)
		ann.signal(bob, "for the old generation")
		equal(t, "the stale signals", back.now().signals, 0)
		ann.reaches(back)

		// The server may not have noticed yet that the old process is dead.
		again := w.connect(bob.id).join(protocol.Join{Room: "A"})
		back.refused(protocol.Replaced)
		again.send(protocol.Request{Signal: &protocol.Signal{From: 9, FromGeneration: 9, To: 1, ToGeneration: 1}})
		got := ann.now().Signal
		equal(t, "the sender", protocol.Welcome{Room: "A", Self: got.From, Generation: got.FromGeneration}, *again.now().Welcome)
	})
}

func TestSpectatorsEnterARunningMatch(t *testing.T) {
	run(t, Options{Countdown: -1, Limits: Limits{Spectators: 1}}, func(t *testing.T, w *world) {
		ann, _ := w.match("A")
		watch := protocol.Join{Room: "A", Spectator: true}
		eve := w.join(watch)
		equal(t, "Eve owning a seat", slices.Contains(eve.now().Start.Owners, eve.now().Welcome.Self), false)
		equal(t, "the new member", ann.now().Room.Members[2].Fingerprint, eve.id.Fingerprint())
		eve.reaches(ann)
		ann.reaches(eve)
		w.join(watch).refused(protocol.RoomFull, "1 spectators")
		eve.crash()
		equal(t, "the next spectator's peer", w.join(watch).now().Welcome.Self, eve.now().Welcome.Self+1)
		equal(t, "the members", len(ann.now().Room.Members), 3)
	})
}

func TestAFinishedMatchFreesItsCode(t *testing.T) {
	run(t, instant, func(t *testing.T, w *world) {
		ann, bob := w.match("A")
		ann.quit()
		bob.crash()
		w.join(protocol.Join{Room: "A"}).refused(protocol.RoomFull)
		w.connect(bob.id).join(protocol.Join{Room: "A"}).quit()
		if next, _ := w.match("A"); next.now().Start.MatchID == ann.now().Start.MatchID {
			t.Fatal("the next match has the same ID")
		}
	})
}

func TestIdleRoomsExpire(t *testing.T) {
	run(t, Options{Countdown: -1, Limits: Limits{Idle: time.Minute, Deserted: 10 * time.Second}}, func(t *testing.T, w *world) {
		lonely, silent := w.join(protocol.Join{}), w.connect(identity.New())
		ann, bob := w.match("A")
		time.Sleep(59 * time.Second)
		silent.refused(protocol.Expired, "no join")
		equal(t, "the early error", lonely.now().Error, nil)
		time.Sleep(2 * time.Minute)
		lonely.refused(protocol.Expired, "1m0s")
		ann.reaches(bob)
		ann.crash()
		bob.crash()
		time.Sleep(8 * time.Second)
		w.metric("lobby_rooms 1")
		time.Sleep(3 * time.Second)
		w.metric("lobby_rooms 0", "lobby_connections 0")
	})
}

// The users of these tests state no level, as clients of the first release do not.
func TestAClientOfTheFirstReleaseHasItsRematchBesideANewOne(t *testing.T) {
	run(t, instant, func(t *testing.T, w *world) {
		modern := protocol.Join{Room: "A", Ready: true, Level: protocol.Level, Data: []byte("monk")}
		ann, old := w.join(modern), w.join(protocol.Join{Room: "A", Ready: true})
		first := old.now().Start
		equal(t, "the members in its start", len(first.Members), 2)
		equal(t, "the data that it is sent", len(first.Members[0].Data), 0)
		ann.send(protocol.Request{Chat: new("gg")})

		modern.After = first.MatchID
		ann = w.connect(ann.id).join(modern)
		equal(t, "the phase that it sees", old.now().Room.Phase, protocol.Running)
		equal(t, "the other having left", old.now().Room.Members[0].Left, true)
		old.quit()
		old = w.connect(old.id).join(protocol.Join{Room: "A", After: first.MatchID})
		equal(t, "its phase before the rematch", old.now().Room.Phase, protocol.Waiting)
		equal(t, "the owner", old.now().Room.Owner, ann.now().Welcome.Self)
		old.send(protocol.Request{Ready: new(true)})
		if second := old.now().Start; second.MatchID == first.MatchID || second.MatchID != ann.now().Start.MatchID || second.Late {
			t.Fatalf("the rematch is %+v", second)
		}
	})
}

func TestOnlyAWorkerServesOrDelivers(t *testing.T) {
	run(t, Options{Countdown: -1, WorkerSecret: "a secret of some length"}, func(t *testing.T, w *world) {
		w.join(protocol.Join{Room: "A", Level: protocol.Level, Serve: &protocol.Serve{Round: 1, Address: "192.0.2.1:7790"}}).refused(protocol.BadProof)
		for secret, want := range map[string]int{"a guess": http.StatusForbidden, "a secret of some length": http.StatusBadRequest} {
			request, answer := httptest.NewRequest(http.MethodPost, "/", strings.NewReader("{}")), httptest.NewRecorder()
			request.Header.Set(protocol.ResultHeader, "1")
			request.Header.Set(protocol.SecretHeader, secret)
			w.ServeHTTP(answer, request)
			equal(t, "the status", answer.Code, want)
		}
	})
}
