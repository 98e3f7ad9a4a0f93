package roomlist

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/examples/play/internal/lobbytest"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
)

// clocked is a list on a virtual clock.
type clocked struct {
	List
	now time.Time
}

// answerTo lets so much time pass, and returns the codes of the answer to the request that must then be due.
func (l *clocked) answerTo(t *testing.T, q Query, due time.Duration) (codes []string) {
	t.Helper()
	l.Update(l.now, q)
	l.Update(l.now.Add(due-1), q)
	if l.pending != nil {
		t.Fatal("a request was sent early")
	}
	l.now = l.now.Add(due)
	l.Update(l.now, q)
	testkit.Eventually(t, "the answer has come", func() bool {
		l.Update(l.now, q)
		return l.pending == nil
	})
	for _, room := range l.Rooms {
		codes = append(codes, room.Code)
	}
	return codes
}

func TestTheListIsFilteredAndRefreshed(t *testing.T) {
	server := lobbytest.Start(t)
	enter := func(code, title, password string) *lobby.Room {
		return lobbytest.Enter(t, lobby.Config{Server: server, Game: "g", Room: code, Password: password, Listing: lobby.Listing{Public: true, Title: title}})
	}
	enter("A", "Friday", "")
	enter("B", "Monday", "secret")
	for _, room := range []*lobby.Room{enter("C", "Sunday", ""), enter("C", "", "")} {
		testkit.OK(t, room.SetReady(t.Context(), true))
	}
	watcher := lobbytest.Enter(t, lobby.Config{Server: server, Game: "g", Room: "C", Spectate: true})
	testkit.Eventually(t, "C runs", func() bool { return watcher.State().Stage >= lobby.Connecting })

	var l clocked
	for q, want := range map[Query][]string{
		{Title: "mon"}: {"B"}, {Unlocked: true}: {"A", "C"}, {Vacant: true}: {"A", "B"}, {Waiting: true}: {"A", "B"}, {After: "B"}: {"C"},
	} {
		q.Server, q.Game = server, "g"
		if got := l.answerTo(t, q, Settle); !slices.Equal(got, want) {
			t.Errorf("%+v: got %v, want %v", q, got, want)
		}
	}
	all := Query{Server: server, Game: "g"}
	l.answerTo(t, all, Settle)
	enter("D", "", "")
	if got := l.answerTo(t, all, Interval); len(got) != 4 {
		t.Errorf("after a refresh the list is %v", got)
	}
}

func TestAFailureIsAnAnswer(t *testing.T) {
	var server string
	t.Run("a lobby that ends", func(t *testing.T) { server = lobbytest.Start(t) })
	var l clocked
	l.answerTo(t, Query{Server: server, Game: "g"}, Settle)
	if !l.Answered || !errors.Is(l.Err, lobby.ErrServer) {
		t.Errorf("got %+v", l.Answer)
	}
}
