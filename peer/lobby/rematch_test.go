package lobby_test

import (
	"errors"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
)

func TestRematchIsANewMatchUnderTheSameCode(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		guest, _ := in.serve()
		owner, watcher := guest, guest
		owner.Options = []byte("dune")
		guest.Existing = true
		watcher.Spectate = true
		c := connect(t, owner, guest)
		fans := []*lobby.Room{enter(t, watcher), enter(t, watcher)}
		testkit.Must(fans[0].Wait(bounded(t)))
		if _, err := fans[0].Rematch(bounded(t)); !errors.Is(err, lobby.ErrNoRoom) {
			t.Errorf("a spectator that comes first got %v", err)
		}

		first, err := c[1].Room.Rematch(bounded(t))
		testkit.OK(t, err)
		t.Cleanup(func() { _ = first.Close() })
		_, err = first.Rematch(bounded(t))
		testkit.WantError(t, err, "before the match has started")
		testkit.OK(t, first.SetReady(t.Context(), true))
		time.Sleep(30 * time.Second) // the other player looks at the score
		second, err := c[0].Rematch(bounded(t))
		testkit.OK(t, err)
		t.Cleanup(func() { _ = second.Close() })
		newMatch := !second.Late && second.MatchID != c[0].MatchID
		sameRoom := string(second.Match.Options) == "dune" && second.Room.State().Code == "TEST"
		if !newMatch || !sameRoom {
			t.Errorf("the rematch is %+v", second)
		}
		agree(t, play(t, testkit.Must(first.Wait(bounded(t)))), play(t, second))
		if err := fans[1].State().Err; err != nil {
			t.Errorf("a spectator of the old match was told %v", err)
		}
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
