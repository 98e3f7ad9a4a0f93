package session_test

import (
	"errors"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

// These scenarios have a join or a spectator's subscription meet a second fault: a partition, a desync or a stray packet.

// lose drops every message of one kind on one link, until the filter is replaced.
func lose(a *field, kind packet.Kind, from, to peer.ID) {
	a.Net.Filter(func(sender, receiver peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
		if sender == from && receiver == to && packet.KindOf(data) == kind {
			return netsim.Drop
		}
		return netsim.Deliver
	})
}

// await runs until a step of a scenario has happened, and fails the test if it does not happen.
func await(a *field, step string, happened func() bool) {
	a.T.Helper()
	if !a.Try(10*time.Second, happened) {
		a.T.Fatalf("after ten seconds, the scenario still waits until %s", step)
	}
}

func awaitNotice(a *field, p *player, kind session.NoticeKind) session.Notice {
	a.T.Helper()
	await(a, "a notice comes", func() bool { return len(p.Told(kind)) > 0 })
	return p.Told(kind)[0]
}

// knowsItsAdmission reports whether a joiner has left its source to play.
func knowsItsAdmission(p *player) bool {
	progress := p.Progress()
	return progress.Source == peer.None && (progress.Phase == session.CatchingUp || progress.Phase == session.Playing)
}

func TestSpectatorReloadsFromASourceWithAnotherHistory(t *testing.T) {
	inBothModes(t, 1, near, 2, func(t *testing.T, a *field) {
		a.Config.Timeout = time.Second
		one, two := a.Join(1), a.Join(2)
		reconnect := cut(a, 2, 9)
		watcher := a.Join(9)
		a.Run(time.Second)

		// The players part, and each plays on alone. The spectator follows peer 1's side.
		cut(a, 1, 2)
		a.Run(3 * time.Second)
		a.Check(one, watcher)

		// Peer 1 dies. Peer 2 holds the spectator's next tick, but on top of other ticks than those it has seen.
		one.Stopped = true
		reconnect()
		a.Run(6 * time.Second)

		if watcher.Err != nil || len(watcher.Told(session.Started)) != 2 {
			t.Fatalf("the spectator has the error %v, and was told %v", watcher.Err, watcher.Seen)
		}
		last := watcher.Ticks[len(watcher.Ticks)-1]
		if behind(watcher, two) > 60 || last.Hash != two.Ticks[last.Tick].Hash {
			t.Errorf("the spectator is %d ticks behind peer 2, or not on its side", behind(watcher, two))
		}
	})
}

// A source that forgets a subscription and then gets its first request again begins its stream anew, under the
// same keys. The spectator must not take the rest of the new stream for that of the old.
func TestFeedThatBeganAnewIsGivenUp(t *testing.T) {
	inBothModes(t, 1, near, 1, func(t *testing.T, a *field) {
		one := a.Join(1)
		delayNextRequest := func(arrival time.Time) {
			delayed := false
			a.Net.Filter(func(_, _ peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
				if delayed || packet.KindOf(data) != packet.KindRequest {
					return netsim.Deliver
				}
				delayed = true
				return netsim.Delay(arrival.Sub(a.Net.Now()))
			})
			await(a, "the spectator subscribes", func() bool { return delayed })
		}

		// The first requests of a spectator's old process and of its new one are held up, and arrive in that order.
		arrival := a.Net.Now().Add(2 * time.Second)
		old := a.Join(9)
		delayNextRequest(arrival)
		watcher := restart(a, old)
		delayNextRequest(arrival.Add(ms))
		a.Run(10 * time.Second)

		a.Check(one, watcher)
		if one.Stats().Rejected == 0 || behind(watcher, one) > 60 {
			t.Errorf("the source has rejected %d acks, and the spectator is %d ticks behind", one.Stats().Rejected, behind(watcher, one))
		}
	})
}

// The drops in a feed were agreed without the players whom the source suspects, so those may have another history.
func TestJoinerDistrustsThePlayersThatItsSourceSuspects(t *testing.T) {
	inBothModes(t, 1, near, 3, func(t *testing.T, a *field) {
		a.Config.Owners = []peer.ID{1, 2, 3, peer.None}
		a.Config.Match.Seats = 4
		a.Config.Admit = admitAll
		a.Config.Timeout = time.Second
		ps := a.JoinAll()
		one, three := ps[0], ps[2]
		// With long delays, each of peers 1 and 2 has inputs of the other to play for seconds after they part.
		_ = one.SetDelay(90)
		_ = ps[1].SetDelay(240)
		a.Run(time.Second)

		// Peer 4 joins through peer 1, whose order to admit it reaches everyone.
		reconnect := cut(a, 2, 4)
		cut(a, 3, 4)
		joiner := a.Join(4, func(s *setup) { s.Claim = []kernel.Seat{3} })
		a.Run(time.Second)

		// Before that order is played, peers 1 and 2 part and peer 3 dies. They drop peer 3 on different ticks.
		cut(a, 1, 2)
		cut(a, 2, 3)
		a.Run(50 * ms)
		three.Stopped = true

		// Both sides admit the joiner. It hears peer 2, and for a while none of peer 1's votes against peer 2.
		reconnect()
		lose(a, packet.KindVote, 1, 4)
		await(a, "the joiner learns of its admission", func() bool { return knowsItsAdmission(joiner) })
		if dropOf(t, 3, one) == dropOf(t, 3, ps[1]) {
			t.Fatal("both sides have the same history")
		}
		a.Run(500 * ms)
		a.Net.Filter(nil)
		a.Run(5 * time.Second)

		a.Check(one, joiner)
		if !playing(joiner) || behind(joiner, one) > 10 {
			t.Errorf("the joiner is %v, and was told %v", joiner.Progress().Phase, joiner.Seen)
		}
	})
}

// The joiner's step goes wrong on each tick in turn, from its snapshot to its admission. The players have let go of the
// evidence for those ticks, so the joiner must load a new snapshot and trouble nobody.
func TestJoinerThatGoesWrongOnItsFeedLoadsAgainAndPlays(t *testing.T) {
	inBothModes(t, 1, near, 2, func(t *testing.T, first *field) {
		reloads := 0
		for bad := kernel.Tick(55); bad < 100; bad++ {
			a := another(first, 1)
			a.Config.Repairs = 1
			one, two := a.Join(1), a.Join(2)
			a.Run(time.Second)
			two.Stopped = true
			joiner := a.Join(2, plant(bad))
			joiner.Frame = 50 * ms // the admission may then arrive while the joiner is still capturing its desync
			a.Run(5 * time.Second)

			if err := errors.Join(one.VerifyCalls(), joiner.VerifyCalls()); err != nil {
				t.Fatalf("after a fault on tick %d: %v", bad, err)
			}
			isMended := joiner.State().Ticks == int64(joiner.Tick())
			if !isMended || !playing(joiner) || joiner.Confirmed() < 250 {
				t.Fatalf("after a fault on tick %d, the joiner is on tick %d and was told %v", bad, joiner.Confirmed(), joiner.Seen)
			}
			// A fault after the feed has ended is an ordinary desync, which is repaired without a reload.
			if len(joiner.Told(session.Started)) > 1 {
				reloads++
				if repairs := one.Told(session.Repaired); len(repairs) > 0 {
					t.Fatalf("the joiner has reloaded, and yet peer 1 was told %v", repairs)
				}
			}
		}
		if reloads == 0 {
			t.Error("no joiner went wrong on its feed")
		}
	})
}

// A joiner gives its first inputs while it still runs the ticks of its feed. If one of those goes wrong, it leaves, and
// the same session is admitted again. Config.Input then skips to the tick of the second admission.
func TestJoinerThatGoesWrongAfterItsFirstInputsIsAdmittedAgain(t *testing.T) {
	a := arena.NewTally(t, 1, turns(lockstep.Options{Delay: 60}), near, 1, 2)
	a.Config.Repairs = 1
	one, two := a.Join(1), a.Join(2)
	a.Run(time.Second)
	two.Stopped = true
	var joiner *player
	struck := false
	joiner = a.Join(2, func(s *setup) {
		s.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
			a.Game.Step(s, f)
			if !struck && len(joiner.Pulled[1]) > 0 {
				struck = true
				s.Ticks += 1000
			}
		}
	})
	a.Run(10 * time.Second)

	admissions := one.Told(session.PeerJoined)
	if len(admissions) != 2 || !playing(joiner) || len(one.Told(session.Repaired)) > 0 {
		t.Fatalf("the joiner is %v, and peer 1 was told %v", joiner.Progress().Phase, one.Seen)
	}
	if first := joiner.Pulled[1][0]; first != admissions[0].Tick {
		t.Errorf("the joiner was first admitted on tick %d, and its inputs begin on %d", admissions[0].Tick, first)
	}
	a.Check()
}

// A joiner that is fed after a repair has no evidence to send, since for it the resync never happened.
func TestSlowResyncDoesNotWaitForAJoinerThatCameInAfterIt(t *testing.T) {
	inBothModes(t, 1, near, 4, func(t *testing.T, a *field) {
		a.Config.Repairs = 1
		a.Config.Timeout = -1
		bad := kernel.Tick(-1)
		one := a.Join(1)
		two := a.Join(2, func(s *setup) {
			s.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
				a.Game.Step(s, f)
				if f.Tick == bad {
					s.Ticks += 1000
				}
			}
		})
		three, four := a.Join(3), a.Join(4)
		a.Run(time.Second)

		// Peer 4 restarts and is admitted, but its link fails before it learns of that.
		joiner := restart(a, four)
		admission := awaitNotice(a, one, session.PeerJoined)
		reconnect := []func(){cut(a, 1, 4), cut(a, 2, 4), cut(a, 3, 4)}

		// Peer 2 goes wrong before the joiner's first tick. Peer 3 cannot finish the resync, for want of peer 2's state.
		bad = admission.Tick - 2
		a.Net.Filter(func(from, to peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
			if from == 2 && to == 3 && packet.KindOf(data) == packet.KindFragment && two.Progress().Size > 0 {
				return netsim.Drop
			}
			return netsim.Deliver
		})
		awaitNotice(a, one, session.Repaired)
		a.Run(3 * time.Second)

		// The joiner subscribes again, to peer 1, and so learns of its admission and of the repair together.
		a.Net.Restart(4) // what was queued for the joiner is lost
		reconnect[0]()
		await(a, "the joiner learns of its admission", func() bool { return knowsItsAdmission(joiner) })
		reconnect[1]()
		reconnect[2]()
		a.Run(time.Second)
		if len(three.Told(session.Repaired)) > 0 {
			t.Fatal("peer 3 was not slow")
		}

		a.Net.Filter(nil)
		a.Reach(admission.Tick+60, 10*time.Second)
		if drops := three.Told(session.PeerDropped); len(drops) != 1 || !playing(joiner) {
			t.Errorf("the joiner is %v, and peer 3 was told %v", joiner.Progress().Phase, three.Seen)
		}
	})
}
