package session_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// These are the faults that the chaos simulation has found, each as a scenario.

func TestASpectatorNamesASourceThatAnswersAndSendsNoTicks(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1)
	a.Join(1)
	spectator := a.Join(2)
	a.Reach(60, 5*time.Second)
	a.Net.Filter(dropIf(func(_, _ peer.ID, lane peer.Lane) bool { return lane == peer.Bulk }))
	a.Run(2 * time.Second)
	waits := spectator.Waiting()
	if len(waits) != 1 || waits[0].Peer != 1 || waits[0].Cause != session.CauseLink {
		t.Errorf("the spectator waits for %v", waits)
	}
}

func TestAJoinerIsToldOfAMessageThatCannotArriveAfterTheEnd(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	a.Game = arena.Counting(60)
	players := a.JoinAll()
	a.Until(5*time.Second, done)
	joiner := restart(a, players[1])
	a.Until(5*time.Second, done)
	players[0].Stopped = true
	testkit.OK(t, joiner.Send(1, []byte("well played")))
	a.Run(2 * session.DefaultTimeout)
	if told := joiner.Told(session.PeerLeaving); len(told) != 1 || told[0].Peer != 1 {
		t.Errorf("the joiner was told %v", joiner.Seen)
	}
}

func TestAPlayerIsToldOfAMessageThatAJoinerDoesNotTakeAfterTheEnd(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	a.Game = arena.Counting(60)
	players := a.JoinAll()
	a.Until(5*time.Second, done)
	restart(a, players[1])
	a.Until(5*time.Second, done)
	a.Net.Filter(dropIf(func(from, _ peer.ID, lane peer.Lane) bool { return from == 1 && lane == peer.Reliable }))
	testkit.OK(t, players[0].Send(2, []byte("well played")))
	before := len(players[0].Seen)
	a.Run(3 * session.DefaultTimeout)
	if told := players[0].Seen[before:]; len(told) != 1 || !toldGone(told, 2) {
		t.Errorf("the player was told %v", told)
	}
}

func TestASpectatorThatGoesWrongOnTheLastTickIsNotDoneWithItsOwnState(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1)
	a.Game = arena.Counting(60)
	a.Config.Repairs = 1
	source := a.Join(1)
	spectator := a.Join(2, plant(59))
	a.Try(5*time.Second, spectator.Done)
	if !spectator.Done() || spectator.Hash() != source.Hash() {
		t.Errorf("the spectator has the hash %x and its source %x; done: %v", spectator.Hash(), source.Hash(), spectator.Done())
	}
}

func TestATrickleOfEvidenceToTwoPlayersHasADeadline(t *testing.T) {
	c := honestMatch(t, arena.Counting(0), 1, 2, 3)
	c.Reach(60, 5*time.Second)
	c.lie = &lie{name: "a trickle", wrongHash: true, noEvidence: true, trickles: true}
	l := c.startLying(c.latest[3], c.latest[1], c.latest[2])
	testkit.OK(t, c.outlast(l))
}

func TestAPlayerThatWithholdsTheInputsOfAPredictedEndIsNamedAndDropped(t *testing.T) {
	c := honestMatch(t, arena.Counting(120), 1, 2)
	honest := c.latest[1]
	c.Reach(110, 5*time.Second)
	c.Try(time.Second, func() bool { return honest.RecordsHeld(2) >= 117 })
	c.lie = &lie{name: "withheld inputs", noInputs: true}
	c.startLying(c.latest[2], honest)
	c.Run(700 * ms)
	if waits := honest.Waiting(); honest.Tick() != 120 || len(waits) != 1 || waits[0].Peer != 2 {
		t.Errorf("on tick %d the honest player waits for %v", honest.Tick(), waits)
	}
	if !c.Try(hangTimeouts*c.Config.Timeout, honest.Done) {
		t.Error(honest.errorf("does not finish"))
	}
}

func TestSyncPacketsLeaveAThinLinkFreeForTheAdmission(t *testing.T) {
	a := arena.NewTally(t, 1, plain, netsim.Link{Latency: 150 * ms, Bandwidth: 5000}, 1, 2)
	a.Input = arena.Held(1, 1)
	players := a.JoinAll()
	a.Reach(60, 5*time.Second)
	joiner := restart(a, players[1])
	if !a.Try(5*time.Second, func() bool { return len(players[0].Told(session.PeerJoined)) > 0 }) {
		t.Fatal("the joiner was not admitted")
	}
	joiner.Sleep(time.Second)
	before := a.Net.Traffic(1, 2, peer.Datagram).Bytes
	a.Run(time.Second)
	if sent := a.Net.Traffic(1, 2, peer.Datagram).Bytes - before; sent > 1250 {
		t.Errorf("%d bytes of datagrams in a second went to a joiner that cannot read them yet", sent)
	}
}

func TestSyncPacketsLeaveAThinLinkFreeForABacklog(t *testing.T) {
	a := arena.NewTally(t, 1, plain, netsim.Link{Latency: 30 * ms, Bandwidth: 5000}, 1, 2)
	a.Game = arena.WithBallast(a.Game, 14_000) // The long download gives the joiner a late first tick.
	a.Input = arena.Held(1, 1)
	players := a.JoinAll()
	a.Reach(60, 5*time.Second)
	restart(a, players[1])
	if !a.Try(10*time.Second, func() bool { return len(players[0].Told(session.PeerJoined)) > 0 }) {
		t.Fatal("the joiner was not admitted")
	}
	a.Net.Filter(dropIf(func(from, _ peer.ID, lane peer.Lane) bool { return from == 1 && lane != peer.Bulk }))
	a.Run(600 * ms)
	a.Net.Filter(dropIf(func(from, _ peer.ID, lane peer.Lane) bool { return from == 1 && lane == peer.Reliable }))
	a.Run(600 * ms)
	before := a.Net.Traffic(1, 2, peer.Datagram).Bytes
	a.Run(time.Second)
	if sent := a.Net.Traffic(1, 2, peer.Datagram).Bytes - before; sent > 1250 {
		t.Errorf("%d bytes of datagrams in a second went to a player that lacks the records before them", sent)
	}
}

func TestARelayThatStaysAfterTheEndNamesThePlayersThatItStaysFor(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2, 3)
	a.Game = arena.Counting(240)
	players := a.JoinAll()
	relay := players[0]
	a.Reach(30, 5*time.Second)
	cut(a, 2, 3)
	a.Reach(200, 10*time.Second)
	a.Try(5*time.Second, func() bool { return players[1].Confirmed() == 240 })
	a.Net.Cut(1, 3)
	a.Run(1500 * ms)
	if !relay.Done() && len(relay.Waiting()) == 0 {
		t.Error("the relay is not done, and waits for nobody")
	}
}

func TestMessagesArriveOnceAfterAnAdmissionThatTheJoinerMissed(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	a.Config.Timeout = time.Second
	players := a.JoinAll()
	host := players[0]
	a.Reach(60, 5*time.Second)
	host.Pause()
	a.Until(time.Second, paused)
	joiner := restart(a, players[1])
	testkit.OK(t, joiner.Send(1, []byte("first")))
	a.Run(2 * time.Second)
	host.Unpause()
	a.Try(5*time.Second, func() bool { return len(host.Told(session.PeerJoined)) > 0 })
	a.Net.Cut(1, 2)
	a.Net.Reset(1, 2)
	a.Run(3 * time.Second)
	a.Net.Reset(1, 2)
	a.Net.Heal(1, 2)
	a.Until(10*time.Second, playing)
	testkit.OK(t, joiner.Send(1, []byte("second")))
	a.Run(time.Second)
	admissions := len(host.Told(session.PeerJoined))
	if admissions < 2 || len(host.Mail) != 2 || string(host.Mail[1].Data) != "second" {
		t.Errorf("after %d admissions the host has got %v", admissions, host.Mail)
	}
}

func TestTheLoserOfAReunionIsToldOfAMessageThatItGaveUp(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2, 3, 4)
	a.Config.Reunite = true
	sender := a.JoinAll()[2]
	a.Reach(60, 5*time.Second)
	sameSide := func(from, to peer.ID) bool { return (from > 2) == (to > 2) }
	a.Net.Filter(dropIf(func(from, to peer.ID, _ peer.Lane) bool { return !sameSide(from, to) }))
	a.Run(3 * session.DefaultTimeout)
	a.Net.Filter(dropIf(func(from, to peer.ID, lane peer.Lane) bool { return from == 3 && to == 4 && lane == peer.Reliable }))
	a.Peers[3].Sleep(2 * time.Second)
	testkit.OK(t, sender.Send(4, []byte("hello")))
	before := len(sender.Seen)
	a.Try(5*time.Second, func() bool { return len(sender.Told(session.Started)) == 2 })
	if told := sender.Seen[before:]; !hasKind(told, session.Started) || !toldGone(told, 4) {
		t.Errorf("the sender was told %v", told)
	}
}

func dropIf(lost func(from, to peer.ID, lane peer.Lane) bool) func(peer.ID, peer.ID, peer.Lane, []byte) netsim.Verdict {
	return func(from, to peer.ID, lane peer.Lane, _ []byte) netsim.Verdict {
		if lost(from, to, lane) {
			return netsim.Drop
		}
		return netsim.Deliver
	}
}

// honestMatch starts a simulation with no faults, in which a test can make a player lie.
func honestMatch(t *testing.T, g kernel.Game[tally, uint16], owners ...peer.ID) *chaos {
	c := newChaos(t, 1)
	c.field = arena.NewTally(t, 1, nil, near, owners...)
	c.Game = g
	c.Config.Timeout = time.Second
	c.Config.Repairs = 1
	c.rollback = true
	c.desyncTick = -1
	c.latecomer = peer.ID(len(owners) + 1)
	c.ids = arena.Owners(len(owners) + 1)
	for _, id := range owners {
		c.start(id)
	}
	return c
}

func TestAPlayerThatOwesItsLastHashStaysNamedWhileOthersLeave(t *testing.T) {
	delayed := arena.With(rollback.New[tally, uint16], rollback.Options{Delay: 10})
	a := arena.NewTally(t, 1, delayed, near, arena.Owners(6)...)
	a.Game = arena.Counting(60)
	players := a.JoinAll()
	waiter, debtor := players[0], players[1]
	a.Try(5*time.Second, func() bool { return debtor.Tick() >= 53 })
	debtor.Stopped = true
	a.Run(time.Second)
	for _, leaver := range players[2:] {
		leave(leaver)
		a.Run(300 * ms)
		if waits := waiter.Waiting(); len(waits) != 1 || waits[0].Peer != 2 || waits[0].Cause != session.CauseHash {
			t.Fatalf("after peer %d has left, peer 1 waits for %v", leaver.ID, waits)
		}
	}
}

func TestAJoinerThatNeverPlaysIsToldOfASuspectWhoseEndingWasNotCompared(t *testing.T) {
	warned := 0
	// In one of these matches the joiner is admitted on the last tick.
	for end := kernel.Tick(110); end < 120; end++ {
		delayed := arena.With(rollback.New[tally, uint16], rollback.Options{Delay: 10})
		a := arena.NewTally(t, 1, delayed, near, 1, 2, peer.None)
		a.Game = arena.Counting(end)
		a.Config.Timeout = time.Second
		a.Config.Admit = func(peer.ID, []kernel.Seat) bool { return true }
		players := a.JoinAll()
		a.Reach(80, 5*time.Second)
		joiner := a.Join(3, func(s *setup) { s.Claim, s.Sources = []kernel.Seat{2}, []peer.ID{1} })
		a.Try(5*time.Second, func() bool { return players[1].Tick() >= end-9 })
		players[1].Stopped = true
		a.Until(20*time.Second, done)
		if !joiner.Knows(players[1].Session) {
			continue
		}
		warned++
		if !toldGone(joiner.Seen, 2) {
			t.Errorf("with %d ticks the joiner was told %v", end, joiner.Seen)
		}
	}
	if warned == 0 {
		t.Error("the joiner was never admitted")
	}
}

// The joiner may be following the player that has gone, whose ending is not known.
func TestAJoinerAdmittedOnTheLastTickIsNotTakenToAgreeWhileAPlayerIsLost(t *testing.T) {
	admitted := 0
	for end := kernel.Tick(70); end < 110; end++ {
		delayed := arena.With(rollback.New[tally, uint16], rollback.Options{Delay: 10})
		a := arena.NewTally(t, 1, delayed, near, 1, 2, peer.None)
		a.Game = arena.Counting(end)
		a.Config.Timeout = time.Second
		a.Config.Admit = func(peer.ID, []kernel.Seat) bool { return true }
		players := a.JoinAll()
		a.Reach(50, 5*time.Second)
		joiner := a.Join(3, func(s *setup) { s.Claim = []kernel.Seat{2} })
		a.Try(5*time.Second, func() bool { return players[1].Tick() >= end-9 })
		players[1].Stopped, joiner.Stopped = true, true
		a.Until(20*time.Second, done)
		if !hasKind(players[0].Seen, session.PeerJoined) {
			continue
		}
		admitted++
		if !toldGone(players[0].Seen, 3) {
			t.Errorf("with %d ticks the player was told %v", end, players[0].Seen)
		}
	}
	if admitted == 0 {
		t.Error("the joiner was never admitted")
	}
}

func TestAPlayerThatPartedInAgreementIsAnnouncedWhenARepairChangesTheEnding(t *testing.T) {
	const end = 100
	a := arena.NewTally(t, 1, rolling(rollback.Options{Delay: 10}), near, 1, 2, 3)
	a.Game = arena.Counting(end)
	a.Config.Repairs = 1
	late, leaver, stayer := a.Join(1), a.Join(2, plant(end-1)), a.Join(3, plant(end-1))
	// Peer 1 has sent its last inputs by then, so the others end without its hashes.
	await(a, "peer 1 nears the end", func() bool { return late.Tick() >= end-9 })
	late.Sleep(2 * time.Second)
	a.Run(time.Second)
	leaversEnding := leaver.Hash()
	leave(leaver)
	a.Run(500 * ms)
	if toldGone(stayer.Seen, 2) {
		t.Fatalf("while their endings agreed, peer 3 was told %v", stayer.Seen)
	}
	a.Until(20*time.Second, done)
	if stayer.Hash() == leaversEnding {
		t.Fatalf("peer 3 was not repaired: %v", stayer.Seen)
	}
	if !toldGone(stayer.Seen, 2) {
		t.Errorf("peer 3 was told %v", stayer.Seen)
	}
}
