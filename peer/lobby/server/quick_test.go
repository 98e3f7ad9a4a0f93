package server

import (
	"fmt"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
)

func rated(rating int32) protocol.Join {
	return protocol.Join{Quick: &protocol.Quick{Rating: rating}, Ready: true}
}

func TestQuickMatchWidensWithTheWait(t *testing.T) {
	run(t, instant, func(t *testing.T, w *world) {
		low, high := w.join(rated(1000)), w.join(rated(1300))
		time.Sleep(9 * time.Second)
		equal(t, "the welcome at a range of 280", low.now().Welcome, nil)
		between := w.join(rated(1150)) // in the range of both, but neither is in its own
		equal(t, "the newcomer's welcome", between.now().Welcome, nil)
		time.Sleep(time.Second)
		equal(t, "the match", low.now().Start.MatchID, high.now().Start.MatchID)
		equal(t, "the match of near ratings", w.join(rated(1250)).now().Start.MatchID, between.now().Start.MatchID)
		w.metric("lobby_queued 0")
	})
}

func TestQuickMatchKeepsKindsApart(t *testing.T) {
	run(t, Options{Limits: Limits{Idle: time.Minute}}, func(t *testing.T, w *world) {
		quick := &protocol.Quick{}
		var users []*user
		for _, j := range []protocol.Join{
			{Quick: quick, Version: "1.4"}, {Quick: quick, Game: "chess"}, {Quick: &protocol.Quick{Mode: "ranked"}},
			{Quick: quick, Seats: 3}, {Quick: quick, Seats: 3}, rated(-1 << 31), rated(1<<31 - 1),
		} {
			users = append(users, w.join(j))
		}
		w.join(rated(0)).crash()
		first := w.join(rated(0))
		users = append(users, w.connect(first.id).join(rated(0))) // nor does a key meet itself
		first.refused(protocol.Replaced)
		time.Sleep(time.Minute)
		for _, u := range users {
			equal(t, "the welcome", u.now().Welcome, nil)
			u.refused(protocol.Expired, "no match")
		}
	})
}

func TestAQuickMatchClosesWhenAPlayerBacksOut(t *testing.T) {
	run(t, Options{}, func(t *testing.T, w *world) {
		j := protocol.Join{Quick: &protocol.Quick{}, Seats: 3, Ready: true}
		ann := w.join(j)
		bob := w.join(j)
		cat := w.join(j)
		equal(t, "the phase", ann.now().Room.Phase, protocol.Countdown)
		bob.quit()
		time.Sleep(DefaultCountdown)
		ann.refused(protocol.Abandoned)
		equal(t, "the start", cat.now().Start, nil)
	})
}

// slow joins a quick match with a round trip to the server, and a limit on the ping.
func (w *world) slow(roundTrip time.Duration, maxPing int32) *user {
	u := w.connect(identity.New())
	u.now()
	time.Sleep(roundTrip)
	return u.join(protocol.Join{Quick: &protocol.Quick{MaxPing: maxPing}, Ready: true})
}

func TestQuickMatchKeepsToEachPlayersLimitOnThePing(t *testing.T) {
	run(t, instant, func(t *testing.T, w *world) {
		w.slow(90*time.Millisecond, 80).refused(protocol.NotAllowed, "90ms", "80ms")
		strict, far := w.slow(20*time.Millisecond, 80), w.slow(70*time.Millisecond, 0)
		stricter := w.slow(30*time.Millisecond, 40)
		time.Sleep(time.Minute)
		w.metric("lobby_queued 3")
		equal(t, "the near player's match", w.slow(55*time.Millisecond, 100).now().Start.MatchID, strict.now().Start.MatchID)
		equal(t, "the far player's match", w.slow(200*time.Millisecond, 0).now().Start.MatchID, far.now().Start.MatchID)
		equal(t, "the strictest player's welcome", stricter.now().Welcome, nil)
	})
}

func TestQuickMatchKeepsRegionsApartAndPartiesTogether(t *testing.T) {
	run(t, instant, func(t *testing.T, w *world) {
		party := func(players int, region string) *user {
			return w.join(protocol.Join{Quick: &protocol.Quick{}, Ready: true, Seats: 4, Players: players, Setup: protocol.Setup{Region: region}})
		}
		three, abroad, pair := party(3, "eu"), party(1, "us"), party(2, "eu")
		w.metric("lobby_queued 3")
		party(1, "eu")
		equal(t, "the owners", fmt.Sprint(three.now().Start.Owners), "[1 1 1 2]")
		party(2, "eu")
		equal(t, "the pair's owners", fmt.Sprint(pair.now().Start.Owners), "[1 1 2 2]")
		equal(t, "the welcome in another region", abroad.now().Welcome, nil)
	})
}
