package forfeit

import (
	"testing"
	"time"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

const (
	frame = time.Second / 60

	ann, bob peer.ID = 1, 2
)

// room is a duel on a virtual network, refereed for Ann. A player with no session is not running the game.
type room struct {
	t        *testing.T
	network  *netsim.Network
	sessions [bob + 1]*session.Session[duel.State, duel.Input]
	referee  *Duel
	standing Standing
}

func newRoom(t *testing.T) *room {
	r := &room{t: t, network: netsim.New(1, netsim.Link{Latency: 20 * time.Millisecond})}
	r.enter(ann)
	r.enter(bob)
	r.referee = NewDuel(r.sessions[ann], 0)
	r.pass(time.Second)
	return r
}

func (r *room) enter(id peer.ID) {
	r.sessions[id] = testkit.Must(rollback.New(duel.Game, session.Config[duel.State, duel.Input]{
		Match:     duel.Options{}.Match(1),
		Owners:    []peer.ID{ann, bob},
		Transport: r.network.Endpoint(id),
		Input:     func(kernel.Seat, kernel.Tick) duel.Input { return 0 },
		Rules:     session.Rules{Pauses: 2, PauseLength: 30 * time.Second},
	}, rollback.Options{Delay: 1}))
}

func (r *room) bobLeaves() {
	testkit.OK(r.t, r.sessions[bob].Close())
	r.sessions[bob] = nil
}

func (r *room) pass(d time.Duration) {
	for range d / frame {
		r.network.Advance(frame)
		for _, s := range r.sessions {
			if s != nil {
				testkit.OK(r.t, s.Update(r.network.Now()))
			}
		}
		r.standing = r.referee.Update(frame)
	}
}

// want checks the status after some time, and whether the match is paused.
func (r *room) want(after time.Duration, status Status, paused bool) {
	r.t.Helper()
	r.pass(after)
	if got := r.sessions[ann].Paused(); r.standing.Status != status || got != paused {
		r.t.Fatalf("got %+v and paused %v, want status %d and paused %v", r.standing, got, status, paused)
	}
}

func TestAnOpponentWhoLeavesForfeitsAfterTheGrace(t *testing.T) {
	r := newRoom(t)
	r.want(0, Contested, false)
	r.bobLeaves()
	r.want(DuelGrace-time.Second, Awaited, true)
	r.want(2*time.Second, Forfeited, true)
	if r.standing.Opponent != 1 {
		t.Errorf("seat %d has forfeited", r.standing.Opponent)
	}
}

func TestAnOpponentWhoCrashesForfeitsToo(t *testing.T) {
	r := newRoom(t)
	r.sessions[bob] = nil
	r.want(session.DefaultTimeout+time.Second, Awaited, true)
	r.want(DuelGrace, Forfeited, true)
}

func TestAReturnEndsTheWaitButDoesNotRefillTheGrace(t *testing.T) {
	r := newRoom(t)
	r.bobLeaves()
	r.want(DuelGrace*3/4, Awaited, true)
	r.enter(bob)
	r.want(DuelGrace, Contested, false)
	r.bobLeaves()
	r.want(DuelGrace/4+time.Second, Forfeited, true)
}

func TestAnOpponentLeavesAndReturnsWithinAPause(t *testing.T) {
	r := newRoom(t)
	r.sessions[bob].Pause()
	r.want(time.Second, Contested, true)
	r.bobLeaves()
	r.want(2*time.Second, Awaited, true)
	r.enter(bob)
	r.want(5*time.Second, Contested, false)
	if left, _ := r.sessions[ann].PausesLeft(ann); left != 2 {
		t.Errorf("Ann has %d pauses left, and needed none", left)
	}
}

func TestAnOpponentIsSilentInAPauseAndAnswersAgain(t *testing.T) {
	r := newRoom(t)
	r.sessions[ann].Pause()
	r.pass(time.Second)
	frozen := r.sessions[bob]
	r.sessions[bob] = nil
	r.want(session.DefaultTimeout+time.Second, Awaited, true)
	r.sessions[bob] = frozen
	r.want(time.Second, Contested, true)
}

func TestWithNoPauseLeftTheFightGoesOnThroughTheGrace(t *testing.T) {
	r := newRoom(t)
	for range 2 {
		r.sessions[ann].Pause()
		r.want(time.Second, Contested, true)
		r.sessions[ann].Unpause()
		r.want(time.Second, Contested, false)
	}
	r.bobLeaves()
	r.want(time.Second, Awaited, false)
	r.want(DuelGrace, Forfeited, false)
}

func TestAnOpponentWhoRestartsAtOnceIsLetBackIn(t *testing.T) {
	for _, gap := range []time.Duration{0, 3 * frame, 10 * frame, 20 * frame} {
		r := newRoom(t)
		r.bobLeaves()
		r.pass(gap)
		r.enter(bob)
		r.want(5*time.Second, Contested, false)
	}
}
