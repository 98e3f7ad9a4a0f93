package lobby_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
	"github.com/isotick/isotick/peer/quicnet"
)

func TestARematchKeepsTheOwnerTheSeatsAndTheSpectators(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		guest, _ := in.serve()
		owner, watcher := guest, guest
		owner.Options = []byte("dune")
		guest.Existing = true
		watcher.Spectate = true
		c := connect(t, owner, guest)
		eager, slow := enter(t, watcher), enter(t, watcher)
		testkit.Must(eager.Wait(bounded(t)))
		eager = keep(t)(eager.Rematch(bounded(t)))

		first := keep(t)(c[1].Room.Rematch(bounded(t)))
		_, err := first.Rematch(bounded(t))
		testkit.WantError(t, err, "before the match has started")
		testkit.OK(t, first.SetReady(t.Context(), true))
		time.Sleep(30 * time.Second) // the other player looks at the score
		if s := c[0].Room.State(); s.Owner != s.Self || !s.Members[0].InMatch || s.Members[1].InMatch || first.State().Stage != lobby.Waiting {
			t.Errorf("the owner sees %+v", s)
		}
		if _, err := lobby.Join(bounded(t), guest); !errors.Is(err, lobby.ErrFull) {
			t.Errorf("a stranger got %v", err)
		}

		second, err := c[0].Rematch(bounded(t))
		testkit.OK(t, err)
		t.Cleanup(func() { _ = second.Close() })
		state := second.Room.State()
		newMatch := !second.Late && second.MatchID != c[0].MatchID && second.Match.Seed != c[0].Match.Seed
		sameRoom := string(second.Match.Options) == "dune" && state.Code == "TEST" && state.Owner == state.Self
		if !newMatch || !sameRoom || !slices.Equal(second.Owners, c[0].Owners) || state.Self != c[0].Transport.Self() {
			t.Errorf("the rematch is %+v, in %+v", second, state)
		}
		players := []*player{play(t, second), play(t, testkit.Must(first.Wait(bounded(t))))}
		agree(t, append(players, play(t, testkit.Must(eager.Wait(bounded(t)))))...)
		if err := slow.State().Err; err != nil {
			t.Errorf("a spectator of the old match was told %v", err)
		}
		if late := testkit.Must(keep(t)(slow.Rematch(bounded(t))).Wait(bounded(t))); late.MatchID != second.MatchID || !late.Late {
			t.Errorf("the slow spectator came to %+v", late)
		}
	})
}

func TestADeclinedRematchIsAnError(t *testing.T) {
	for name, quick := range map[string]*lobby.Quick{"in a room": nil, "in a quick match": {}} {
		t.Run(name, func(t *testing.T) {
			virtual(t, func(t *testing.T, in *internet) {
				config, _ := in.serve()
				if quick != nil {
					config.Room, config.Quick = "", quick
				}
				c := joinAll(t, config, config)
				time.AfterFunc(10*time.Second, func() { _ = c[1].Close() })
				began := time.Now()
				if _, err := c[0].Rematch(bounded(t)); !errors.Is(err, lobby.ErrDeclined) || time.Since(began) > 15*time.Second {
					t.Errorf("after %v: %v", time.Since(began), err)
				}
			})
		})
	}
}

func TestAPlayerWhoHasAskedForARematchMayStillDecline(t *testing.T) {
	for name, decline := range map[string]func(context.Context, *lobby.Room) error{
		"by leaving":  func(_ context.Context, room *lobby.Room) error { return room.Close() },
		"by watching": func(ctx context.Context, room *lobby.Room) error { time.Sleep(time.Second); return room.Sit(ctx) },
	} {
		t.Run(name, func(t *testing.T) {
			virtual(t, func(t *testing.T, in *internet) {
				config, _ := in.serve()
				c := connect(t, config, config)
				other := keep(t)(c[1].Room.Rematch(bounded(t)))
				go func() { _ = decline(t.Context(), other) }()
				time.Sleep(500 * time.Millisecond)
				if _, err := c[0].Rematch(bounded(t)); !errors.Is(err, lobby.ErrDeclined) {
					t.Errorf("got %v", err)
				}
			})
		})
	}
}

func TestARematchMakesTheRoomAgainIfTheServerHasRestarted(t *testing.T) {
	t.Parallel()
	var current atomic.Pointer[server.Server]
	first, kill := start(t, server.Options{})
	current.Store(first)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().ServeHTTP(w, r) }))
	t.Cleanup(web.Close)
	c := connect(t, roomAt(web.URL), roomAt(web.URL))
	second, _ := start(t, server.Options{})
	current.Store(second)
	kill()
	var asking sync.WaitGroup
	for _, old := range c {
		asking.Go(func() {
			if next, err := old.Rematch(bounded(t)); err != nil {
				t.Error(err)
			} else {
				t.Cleanup(func() { _ = next.Close() })
			}
		})
	}
	asking.Wait()
}

func TestAnOwnerThatServedCannotReturnToItsMatch(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		guest, _ := in.serve()
		guest.Netcode = lobby.Hosted
		owner := guest
		owner.Identity = quicnet.NewIdentity()
		connect(t, owner, guest)
		_, err := lobby.Join(bounded(t), owner)
		testkit.WantError(t, err, "served the match")
	})
}

func TestASpectatorDoesNotKeepTheCodeOfAFinishedMatch(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		config, _ := in.serve()
		watcher := config
		watcher.Spectate = true
		c := connect(t, config, config)
		enter(t, watcher)
		testkit.OK(t, errors.Join(c[0].Close(), c[1].Close()))
		time.Sleep(time.Second)
		if next := connect(t, config, config); next[0].MatchID == c[0].MatchID {
			t.Error("it is the same match")
		}
	})
}
