package session_test

import (
	"encoding/binary"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// editingTransport lets a test edit a session's messages, as a modified client would. A nil result withholds the message.
type editingTransport struct {
	peer.Transport
	edit func(to peer.ID, data []byte) []byte
}

func (e editingTransport) Send(to peer.ID, lane peer.Lane, data []byte) error {
	data = e.edit(to, data)
	if data == nil {
		return nil
	}
	return e.Transport.Send(to, lane, data)
}

// joinEditing starts a peer whose messages pass through edit.
func joinEditing[S, I any](a *arena.Arena[S, I], id peer.ID, edit func(p *arena.Peer[S, I], to peer.ID, data []byte) []byte) *arena.Peer[S, I] {
	var p *arena.Peer[S, I]
	p = a.Join(id, func(s *arena.Setup[S, I]) {
		s.Transport = editingTransport{s.Transport, func(to peer.ID, data []byte) []byte { return edit(p, to, data) }}
	})
	return p
}

// editSync returns a message with a change made to it, if it is a sync packet.
func editSync(l *link.Link, data []byte, change func(*packet.Sync)) []byte {
	if packet.KindOf(data) != packet.KindSync {
		return data
	}
	body := packet.Body(data)
	var sync packet.Sync
	if sync.Parse(data[0], body, int64(binary.LittleEndian.Uint16(body[2:]))) != nil {
		return data
	}
	change(&sync)
	return l.Out.Seal(append(sync.AppendHead(nil), sync.Span...))
}

func withholding(kind packet.Kind) func(*player, peer.ID, []byte) []byte {
	return func(_ *player, _ peer.ID, data []byte) []byte {
		if packet.KindOf(data) == kind {
			return nil
		}
		return data
	}
}

func dropped[S, I any](p *arena.Peer[S, I]) []peer.ID {
	var ids []peer.ID
	for _, n := range p.Told(session.PeerDropped) {
		ids = append(ids, n.Peer)
	}
	slices.Sort(ids)
	return ids
}

// expectWaiting checks that a peer waits for exactly one other, for a cause.
func expectWaiting(t *testing.T, p *player, id peer.ID, cause session.Cause) {
	t.Helper()
	if waits := p.Waiting(); len(waits) != 1 || waits[0].Peer != id || waits[0].Cause != cause {
		t.Errorf("peer %d waits for %v, want peer %d and the cause %v", p.ID, waits, id, cause)
	}
}

// expectToPlayOnWithout checks that a peer soon has dropped exactly these peers, and confirms ticks again.
func expectToPlayOnWithout(t *testing.T, a *field, p *player, within time.Duration, ids ...peer.ID) {
	t.Helper()
	a.Try(within, func() bool { return len(dropped(p)) >= len(ids) })
	before := p.Confirmed()
	a.Run(time.Second)
	if !slices.Equal(dropped(p), ids) || p.Confirmed() < before+30 || p.Err != nil {
		t.Errorf("peer %d went from tick %d to %d with the error %v, and was told %v", p.ID, before, p.Confirmed(), p.Err, p.Seen)
	}
}

func TestPlayerThatNeverVotesIsNamedAndThenDropped(t *testing.T) {
	inBothModes(t, 1, near, 3, func(t *testing.T, a *field) {
		one, two := a.Join(1), a.Join(2)
		joinEditing(a, 3, withholding(packet.KindVote))
		a.Run(time.Second)
		leave(two)
		a.Run(3 * time.Second)
		expectWaiting(t, one, 3, session.CauseVote)
		expectToPlayOnWithout(t, a, one, 8*time.Second, 2, 3)
	})
}

// withholdsInputs makes a player answer as if its log ended on tick 60, and say that it is blocked, to gain all the time it can.
func withholdsInputs(from ...peer.ID) func(*player, peer.ID, []byte) []byte {
	return func(p *player, to peer.ID, data []byte) []byte {
		if !slices.Contains(from, to) {
			return data
		}
		if kind := packet.KindOf(data); kind == packet.KindFragment || kind == packet.KindRelay {
			return nil
		}
		return editSync(p.LinkTo(to), data, func(sync *packet.Sync) {
			if sync.End > 60 {
				sync.From, sync.End = 60, 60
				sync.Span = nil
				sync.Status = packet.Blocked | packet.Transferring
			}
		})
	}
}

func TestPlayerThatAnswersAndSendsNoInputsIsDropped(t *testing.T) {
	inBothModes(t, 1, near, 3, func(t *testing.T, a *field) {
		one, two := a.Join(1), a.Join(2)
		liar := joinEditing(a, 3, withholdsInputs(1, 2))
		a.Run(4 * time.Second)
		expectWaiting(t, one, 3, session.CauseLink)
		liar.Err = nil
		expectToPlayOnWithout(t, a, one, 8*time.Second, 3)
		a.Check(one, two)
	})
}

func TestTimeoutOffWaitsForEverAndNamesThePlayer(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	a.Config.Timeout = -1
	one := a.Join(1)
	joinEditing(a, 2, withholdsInputs(1))
	a.Run(time.Minute)
	expectWaiting(t, one, 2, session.CauseLink)
}

// repeatsAnOldHash makes a player report the same true hash from tick 30 on.
func repeatsAnOldHash[S, I any]() func(*arena.Peer[S, I], peer.ID, []byte) []byte {
	var old packet.Sync
	return func(p *arena.Peer[S, I], to peer.ID, data []byte) []byte {
		return editSync(p.LinkTo(to), data, func(sync *packet.Sync) {
			if old.Confirmed < 30 {
				old = *sync
			}
			sync.Confirmed, sync.Chains = old.Confirmed, old.Chains
		})
	}
}

func TestPlayerThatRepeatsAnOldHashIsDroppedAndTheSpectatorIsFed(t *testing.T) {
	inBothModes(t, 1, near, 2, func(t *testing.T, a *field) {
		one := a.Join(1)
		joinEditing(a, 2, repeatsAnOldHash[tally, uint16]())
		watcher := a.Join(9, func(s *setup) { s.Sources = []peer.ID{1} })
		expectToPlayOnWithout(t, a, one, 7*time.Second, 2)
		a.Run(3 * time.Second)
		if behind(watcher, one) > 60 {
			t.Errorf("the spectator is %d ticks behind, with the error %v", behind(watcher, one), watcher.Err)
		}
	})
}

func TestPlayerThatRepeatsAnOldHashCannotKeepAMatchFromBeingDone(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	a.Game = arena.Counting(100)
	one := a.Join(1)
	joinEditing(a, 2, repeatsAnOldHash[tally, uint16]())
	a.Run(4 * time.Second)
	expectWaiting(t, one, 2, session.CauseHash)
	if !a.Try(3*time.Second, one.Done) || len(one.Told(session.PeerLeaving)) != 1 {
		t.Errorf("done: %v; peer 1 was told %v", one.Done(), one.Seen)
	}
}

func TestWithheldHashesStopTheMatchBeforeTheyFillTheMemory(t *testing.T) {
	const size = 2000
	a := arena.New(t, 1, digest, arena.With(rollback.New[uint64, []byte], rollback.Options{}), near, 1, 2)
	a.Config.Timeout = -1
	a.Input = func(seat kernel.Seat, t kernel.Tick) []byte {
		return binary.LittleEndian.AppendUint64(make([]byte, size*int(seat)), uint64(t))
	}
	one := a.Join(1)
	joinEditing(a, 2, repeatsAnOldHash[uint64, []byte]())
	a.Run(time.Minute)
	waits := one.Waiting()
	if one.LogBytes() > 2048*size || len(waits) != 1 || waits[0].Cause != session.CauseHash {
		t.Errorf("peer 1 holds %d bytes on tick %d, and waits for %v", one.LogBytes(), one.Tick(), waits)
	}
}

func TestPlayerThatTricklesItsEvidenceIsDropped(t *testing.T) {
	for _, interval := range []time.Duration{20 * time.Second, 100 * ms} {
		a := arena.NewTally(t, 1, plain, near, 1, 2)
		a.Config.Repairs = 1
		one := a.Join(1)
		liar := joinEditing(a, 2, func(p *player, to peer.ID, data []byte) []byte {
			if packet.KindOf(data) == packet.KindFragment || packet.KindOf(data) == packet.KindVote {
				return nil
			}
			return editSync(p.LinkTo(to), data, func(sync *packet.Sync) {
				if sync.Confirmed > 50 {
					sync.Chains++
				}
			})
		})
		a.Run(2 * time.Second)
		expectWaiting(t, one, 2, session.CauseResync)

		// It sends the length of a large message, and then one byte at a time.
		stream := binary.AppendUvarint(nil, 1<<20)
		for offset := 0; len(dropped(one)) == 0; offset++ {
			if a.Net.Now().Sub(netsim.New(0, near).Now()) > 25*time.Second {
				t.Fatalf("at a byte in %v peer 1 is still %v", interval, one.Progress().Phase)
			}
			stream = append(stream, 0)
			fragment := binary.AppendUvarint([]byte{byte(packet.KindFragment), byte(link.BulkChannel), 0}, uint64(offset))
			testkit.OK(t, a.Net.Endpoint(2).Send(1, peer.Bulk, liar.Seal(1, append(fragment, stream[offset]))))
			a.Run(interval)
		}
		expectToPlayOnWithout(t, a, one, 0, 2)
	}
}

func TestEvidenceThatNoResyncAskedForIsNeverUnpacked(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2, 3)
	ps := a.JoinAll()
	a.Run(time.Second)
	bomb := testkit.Must((&capture.Contents{Sides: []capture.Side{{State: make([]byte, 15<<20)}}}).Marshal())
	for i := range 200 {
		kind := []byte{packet.BulkHashes, packet.BulkState}[i%2]
		ps[2].LinkTo(1).Bulk.Post(append([]byte{kind, 0}, bomb...))
	}
	allocated := testkit.Allocated(func() { a.Run(2 * time.Second) })
	if allocated > 15<<20 || ps[0].Stats().Rejected == 0 {
		t.Errorf("%d bytes were allocated, and %d messages rejected", allocated, ps[0].Stats().Rejected)
	}
	a.CheckWhole()
}

func TestRecordsThatDecodeToFarMoreThanTheirSizeAreSpreadOverUpdates(t *testing.T) {
	type input [60_000]byte
	game := kernel.Game[tally, input]{
		Name: "wide", Version: "1", TickRate: 60,
		Init: func(*tally, kernel.Match) error { return nil },
		Step: func(*tally, *kernel.Frame[input]) {},
	}
	a := arena.New(t, 1, game, arena.With(rollback.New[tally, input], rollback.Options{}), near, 1, 2)
	a.Input = func(kernel.Seat, kernel.Tick) (in input) { return in }
	one, two := a.Join(1), a.Join(2)
	a.Run(500 * ms)
	a.Input = func(_ kernel.Seat, t kernel.Tick) input { return input{byte(t)} }
	for range 900 {
		two.Order(nil)
	}
	most, held := 0, one.LogBytes()
	one.After = func() {
		most = max(most, one.LogBytes()-held)
		held = one.LogBytes()
	}
	a.Try(3*time.Second, func() bool { return held > 700*60_000 })
	if most > link.MaxWork*2 || held < 700*60_000 || one.Stats().Rejected > 0 {
		t.Errorf("one Update decoded %d bytes, of %d in all", most, held)
	}
}

func TestRecordsInATrustedPlayersNameAreRefused(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2, 3)
	ps := a.JoinAll()
	a.Run(time.Second)
	forged := packet.Records{Peer: 2, From: 50, End: 200}
	ps[2].LinkTo(1).Records.Post(forged.AppendHead(nil))
	a.Reach(250, 4*time.Second)
	a.CheckWhole()
}

func TestPlayerThatTakesNoMessagesIsDropped(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	one := a.Join(1)
	joinEditing(a, 2, withholding(packet.KindAck))
	a.Run(time.Second)
	testkit.OK(t, one.Send(2, []byte("hello")))
	expectToPlayOnWithout(t, a, one, 6*time.Second, 2)
}

func TestHitchInARepairFollowsTheTimeout(t *testing.T) {
	for _, hitch := range []time.Duration{6 * time.Second, 50 * time.Second} {
		a := arena.NewTally(t, 1, plain, near, 1, 2)
		a.Config.Timeout, a.Config.Repairs = time.Minute, 1
		one, two := a.Join(1), a.Join(2, plant(50))
		await(a, "the resync begins", func() bool { return one.Progress().Phase == session.Resyncing })
		two.Sleep(hitch)
		a.Reach(200, hitch+5*time.Second)
		if len(dropped(one))+len(dropped(two)) > 0 || len(two.Told(session.Repaired)) != 1 {
			t.Errorf("after a hitch of %v they were told %v and %v", hitch, one.Seen, two.Seen)
		}
	}
}

func TestSpectatorGoesOnAfterItsClockJumps(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	one, watcher := a.JoinAll()[0], a.Join(9)
	a.Run(2 * time.Second)
	watcher.Stopped = true
	var jump time.Duration
	one.After = func() {
		testkit.OK(t, watcher.Update(a.Net.Now().Add(jump)))
	}
	for range 20 {
		jump += 21 * time.Second
		a.Run(130 * ms)
	}
	if behind(watcher, one) > 60 {
		t.Errorf("the spectator is %d ticks behind", behind(watcher, one))
	}
}

func TestSpectatorGoesOnWhenItsNetworkWakesAfterIt(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	one, watcher := a.JoinAll()[0], a.Join(9)
	a.Run(2 * time.Second)
	heal := []func(){cut(a, 1, 9), cut(a, 2, 9)}
	a.Run(100 * ms)
	watcher.Sleep(25 * time.Second)
	a.Run(25*time.Second + 100*ms)
	heal[0]()
	heal[1]()
	a.Run(15 * time.Second)
	a.Check()
	if behind(watcher, one) > 60 {
		t.Errorf("the spectator is %d ticks behind", behind(watcher, one))
	}
}

func TestJoinerLeavesASourceThatSendsNoSnapshot(t *testing.T) {
	for _, honestOther := range []bool{true, false} {
		a := arena.NewTally(t, 1, plain, near, 1, 2, 3)
		joinEditing(a, 1, withholding(packet.KindFragment))
		two, three := a.Join(2), a.Join(3)
		a.Run(time.Second)
		if honestOther {
			a.Net.SetLink(2, 3, netsim.Link{Latency: 80 * ms})
		} else {
			leave(two)
		}
		joiner := restart(a, three)
		a.Try(25*time.Second, func() bool { return playing(joiner) || failed(joiner) })
		if honestOther != playing(joiner) || !honestOther && !errors.Is(joiner.Err, session.ErrUnreachable) {
			t.Errorf("with an honest source: %v; the joiner is %v with the error %v", honestOther, joiner.Progress().Phase, joiner.Err)
		}
	}
}

func TestPlayerThatWithholdsTheInputsOfAPredictedEndIsDropped(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	a.Game = arena.Counting(63)
	one := a.Join(1)
	joinEditing(a, 2, func(p *player, to peer.ID, data []byte) []byte {
		return editSync(p.LinkTo(to), withholdsInputs(1)(p, to, data), func(sync *packet.Sync) {
			sync.Confirmed = min(sync.Confirmed, 60)
			if len(p.Ticks) >= 60 {
				sync.Chains = p.ChainsBefore(60)
			}
		})
	})
	a.Run(3 * time.Second)
	expectWaiting(t, one, 2, session.CauseLink)
	if !a.Try(10*time.Second, one.Done) || one.Err != nil {
		t.Errorf("peer 1 is not done, has the error %v, and was told %v", one.Err, one.Seen)
	}
}

func TestNonsenseInPlaceOfEvidenceBuysNoTime(t *testing.T) {
	a := arena.NewTally(t, 1, plain, netsim.Link{Latency: 30 * ms, Bandwidth: 5000}, 1, 2)
	a.Config.Timeout, a.Config.Repairs = time.Second, 1
	one, liar := a.Join(1), a.Join(2, plant(50))
	a.Run(500 * ms)
	for range 100 {
		liar.LinkTo(1).Bulk.Post(append([]byte{packet.BulkHashes, 0}, make([]byte, 1000)...))
	}
	await(a, "the resync begins", func() bool { return one.Progress().Phase == session.Resyncing })
	if !a.Try(4*time.Second, func() bool { return len(dropped(one)) == 1 }) {
		t.Errorf("peer 1 is still %v", one.Progress().Phase)
	}
}

func TestAnotherPlayersLeavingDoesNotRenewTheWholeTimeForEvidence(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2, 3, 4)
	a.Config.Timeout, a.Config.Repairs = time.Second, 1
	one, two := a.Join(1), a.Join(2)
	a.Join(3, plant(50))
	joinEditing(a, 4, withholding(packet.KindFragment))
	await(a, "the resync begins", func() bool { return one.Progress().Phase == session.Resyncing })
	a.Run(2800 * ms) // The time for evidence is three timeouts, and the leaving gives back two.
	if toldGone(one.Seen, 4) {
		t.Fatalf("before anyone left, peer 1 was told %v", one.Seen)
	}
	leave(two)
	if !a.Try(2500*ms, func() bool { return toldGone(one.Seen, 4) }) {
		t.Errorf("peer 1 still waits for %v", one.Waiting())
	}
}

func TestEvidenceThatHasArrivedDoesNotExcuseAThirdPlayer(t *testing.T) {
	const ballast = 40_000
	a := arena.NewTally(t, 1, plain, netsim.Link{Latency: 30 * ms, Bandwidth: 200_000}, 1, 2, 3)
	a.Game = arena.WithBallast(a.Game, ballast)
	a.Config.Timeout, a.Config.Repairs = time.Second, 1
	one := a.Join(1)
	a.Join(2, func(s *setup) {
		s.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
			a.Game.Step(s, f)
			if f.Tick == 50 {
				slices.Reverse(s.Recent) // All of the state differs, and has to cross.
			}
		}
	})
	a.Config.Timeout = time.Minute // Peer 3 waits for answers that cannot come, and must not be the first to give up.
	joinEditing(a, 3, func(p *player, _ peer.ID, data []byte) []byte {
		if packet.KindOf(data) == packet.KindFragment && p.Progress().Size > 0 {
			return nil // It has sent its hashes, and withholds its state.
		}
		return data
	})
	await(a, "the resync begins", func() bool { return one.Progress().Phase == session.Resyncing })
	// The time for evidence is three timeouts, and the states of peers 1 and 2 cross in less than one.
	if !a.Try(4*time.Second, func() bool { return toldGone(one.Seen, 3) }) {
		t.Errorf("peer 1 still waits for %v", one.Waiting())
	}
}
