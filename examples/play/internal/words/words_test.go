package words

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/session"
)

var bob, me = Who{Name: "Bob"}, Who{Name: "Ann", Self: true}

type pause struct {
	left    int
	time    time.Duration
	limited bool
}

func (pause) PausedBy() peer.ID                      { return 2 }
func (p pause) PauseTimeLeft() (time.Duration, bool) { return p.time, p.limited }
func (p pause) PausesLeft(peer.ID) (int, bool)       { return p.left, p.limited }

func TestSentences(t *testing.T) {
	for _, c := range [][2]string{
		{Notice(session.Notice{Kind: session.PeerDropped, Reason: session.Left}, bob), "Bob has left the match."},
		{Notice(session.Notice{Kind: session.PeerLeaving, Reason: session.TimedOut}, bob), "Bob has lost the connection."},
		{Notice(session.Notice{Kind: session.PeerDropped, Reason: 200}, bob), "Bob is no longer in the match."},
		{Notice(session.Notice{Kind: session.Substituted}, me), "You take another player's place in the saved game."},
		{Notice(session.Notice{Kind: 200}, bob), ""},
		{Wait(session.Wait{Cause: session.CauseLink, For: time.Second}, bob), "Bob has a connection problem."},
		{Wait(session.Wait{Cause: 200, For: 3 * time.Second}, bob), "Bob is holding up the match. This has lasted 3 seconds."},
		{Pause(pause{}, bob), "Bob has paused the match."},
		{Pause(pause{2, 29500 * time.Millisecond, true}, bob), "Bob has paused the match, and has 2 pauses left.\nPlay goes on in 30 seconds."},
		{Pause(pause{0, 0, true}, me), "You have paused the match, and have no pauses left.\nPlay goes on in 1 second."},
		{Progress(session.Progress{Phase: session.Loading, Received: 600_000, Size: 2_400_000}), "Downloading the match: 25% of 2.4 MB."},
		{Progress(session.Progress{Phase: session.Loading, Received: 900, Size: 800}), "Downloading the match: 100% of 1 kB."},
		{Progress(session.Progress{Phase: session.Playing}), ""},
		{Lobby(lobby.Progress{Stage: lobby.Waiting, Have: 1, Need: 3}), "Waiting for 2 more players. They join with this code."},
		{Result(1, []string{"Ann", "Bob"}), "Bob wins"},
		{Result(-1, []string{"Ann", "Bob"}), "A draw"},
		{Players([]string{"Ann", "Bob", "Cy", "Di"}), "Ann, Bob and 2 others"},
		{Clock(65 * time.Second), "1:05"},
	} {
		if got, want := c[0], c[1]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnErrorIsNeverQuoted(t *testing.T) {
	raw := errors.New("dial tcp: connection refused")
	for want, err := range map[string]error{
		unexpected:           raw,
		"Ours.":              Explain(fmt.Errorf("a: %w", Explain(raw, "Ours.")), "Vaguer."),
		"out of sync":        fmt.Errorf("a: %w", &session.DesyncError{}),
		crashed:              &session.PanicError{Stack: "goroutine 1"},
		"That room is full.": Explain(errors.Join(lobby.ErrRefused, lobby.ErrFull), "Vaguer."),
		"replay is damaged":  &replays.DamageError{},
	} {
		if got := Error(err); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := Explain(raw, "Ours.").Error(); got != raw.Error() {
		t.Errorf("the log gets %q", got)
	}
	if Explain(nil, "Ours.") != nil {
		t.Error("success has become an error")
	}
}
