package hosted_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/session"
)

// callEveryMethod uses a session as a careless game would, without changing the match.
func callEveryMethod(t *testing.T, m *machine) {
	t.Helper()
	if m.State() == nil || m.Previous() == nil || m.Alpha() < 0 || m.Alpha() > 1 || m.Confirmed() > m.Tick() || m.Speed() != 1 || m.Server() != serverID {
		t.Fatalf("peer %d has an alpha of %v, ticks %d and %d, and the server %d", m.ID, m.Alpha(), m.Confirmed(), m.Tick(), m.Server())
	}
	text := fmt.Sprint(m.Hash(), m.Delay(), m.Match(), m.Done(), m.Owners(), m.LocalSeats(), m.Spectators(), m.Successors(), m.Progress(),
		m.Paused(), m.Waiting(), m.Notices(), m.Messages(), m.Stats(), kernel.Events[chime](m))
	if strings.Contains(text, "PANIC") {
		t.Fatal(text)
	}
	testkit.Must(json.Marshal(m.Stats()))
	if _, err := m.Snapshot(); m.Started() && err != nil {
		t.Fatal(err)
	}
	m.Unpause()
	m.SetAutoDelay()
	testkit.OK(t, m.SetDelay(0))
	if m.ID == serverID {
		return
	}
	m.Pause()
	for _, err := range []error{m.Remove(2), m.Release(2), m.SetSuccessors(2), m.SetSpeed(2)} {
		testkit.WantError(t, err, "only the server")
	}
}

func TestEveryMethodIsSafeWheneverASessionIsClosed(t *testing.T) {
	for frames := range 30 {
		v := newVenue(t, 1, usualLink, 1, peer.None)
		v.Config.Audit = true
		var recordings [2]bytes.Buffer
		v.serve(hosted.ServerOptions{}, func(s *setup) { s.Record = &recordings[0] })
		v.join(1, hosted.Options{Sparse: frames%2 == 0}, func(s *setup) { s.Record = &recordings[1] })
		for _, m := range v.machines {
			m.After = func() { callEveryMethod(t, m) }
			m.After()
		}
		v.Run(time.Duration(frames) * time.Second / 60)
		for i, m := range v.machines {
			testkit.OK(t, errors.Join(m.Err, m.Close(), m.Close()))
			m.Step()
			if !errors.Is(m.Err, session.ErrClosed) || !errors.Is(m.Send(session.Everyone, nil), session.ErrClosed) {
				t.Errorf("closed on frame %d, peer %d has the error %v", frames, m.ID, m.Err)
			}
			if knowsMatch := m.Match().Seats > 0; knowsMatch {
				wantReplay(t, v, &recordings[i], 0, m.Confirmed())
			}
		}
	}
}

// wantReplay fails the test unless a recording verifies, and holds these ticks.
func wantReplay(t *testing.T, v *venue, recording *bytes.Buffer, start, end kernel.Tick) {
	t.Helper()
	replay, err := replays.Open(bytes.NewReader(recording.Bytes()), int64(recording.Len()))
	testkit.OK(t, err)
	testkit.OK(t, replays.Verify(v.Game, replay))
	if replay.Start() != start || replay.End() != end {
		t.Errorf("the replay has ticks %d to %d, want %d to %d", replay.Start(), replay.End(), start, end)
	}
}

func TestEveryPeerRecordsAMatchInWhichSeatsChangeHands(t *testing.T) {
	v := newVenue(t, 2, usualLink, 1, 2)
	v.Game = newGame(400)
	var recordings [5]bytes.Buffer
	record := func(s *setup) { s.Record = &recordings[len(v.machines)-1] }
	server := v.serve(hosted.ServerOptions{}, record)
	v.join(1, hosted.Options{Sparse: true}, record).Shoot = every(3, 7)
	v.join(2, hosted.Options{}, record)
	v.Run(3 * time.Second)
	testkit.OK(t, server.Release(2))
	heir := v.join(3, hosted.Options{AnySeat: true}, record)
	viewer := v.join(4, hosted.Options{}, watchOnly, record)
	v.until(5*time.Second, "the match is over", allDone(server, v.machines[1], heir, viewer))
	for i, m := range v.machines {
		testkit.OK(t, m.Close())
		wantReplay(t, v, &recordings[i], m.Played[0].Tick, m.Confirmed())
	}
}

func TestClientsSavedGameStartsANewServer(t *testing.T) {
	v := newVenue(t, 3, usualLink, 1, 2)
	first, clients := v.underWay(hosted.ServerOptions{})
	saved, savedOn := testkit.Must(clients[0].Snapshot()), clients[0].Confirmed()
	if loaded := testkit.Must(kernel.Load(v.Game, saved)); loaded.Hash() != first.Played[savedOn-1].Hash {
		t.Fatal("the saved game is not the server's state")
	}
	next := newVenue(t, 4, usualLink, 2, 1)
	next.Config.Resume = saved
	server, clients := next.underWay(hosted.ServerOptions{})
	next.check(server, clients...)
	if clients[0].Played[0].Tick != savedOn || clients[0].Match().Seed != 3 || serverStats(server).Replaced > 0 {
		t.Errorf("the match went on from tick %d and not %d, with %v", clients[0].Played[0].Tick, savedOn, serverStats(server))
	}
}

func TestAuditCatchesAWriteOnEitherSide(t *testing.T) {
	for i := range 2 {
		v := newVenue(t, 5, usualLink, 1, peer.None)
		v.Config.Audit = true
		server, _ := v.underWay(hosted.ServerOptions{})
		v.Run(2 * time.Second)
		joiner := v.join(2, hosted.Options{AnySeat: true})
		v.Run(time.Second)
		v.check(server, joiner)
		writer := []*machine{server, joiner}[i]
		writer.State().Sum++
		v.wantEnd(writer, time.Second, session.ErrWritten, "Sum")
		callEveryMethod(t, writer)
	}
}

func panicOn(tick kernel.Tick) func(*setup) {
	return errOn(func(t kernel.Tick) bool {
		if t == tick {
			panic("out of cheese")
		}
		return false
	})
}

func TestPanicOnAClientEndsOnlyItsSession(t *testing.T) {
	v := newVenue(t, 6, usualLink, 1, 2)
	server := v.serve(hosted.ServerOptions{})
	sound, faulty := v.join(1, hosted.Options{}), v.join(2, hosted.Options{}, panicOn(50))
	v.wantEnd(faulty, 2*time.Second, nil, "predicted tick 50", "out of cheese")
	callEveryMethod(t, faulty)
	testkit.OK(t, faulty.Close())
	v.Run(200 * time.Millisecond)
	v.wantSteady(server, time.Second, sound)
	v.check(server, sound)
	if dropped := wantOne(t, sound, session.PeerDropped); dropped.Reason != session.Left {
		t.Errorf("the other was told %v", dropped)
	}
}

func TestPanicOnTheServerLeavesClientsWithTheTicksBeforeIt(t *testing.T) {
	v := newVenue(t, 7, usualLink, serverID, 1)
	server := v.serve(hosted.ServerOptions{}, panicOn(50))
	client := v.joinOwners()[0]
	v.wantEnd(server, 2*time.Second, nil, "panicked on tick 50", "out of cheese")
	callEveryMethod(t, server)
	testkit.OK(t, server.Close())
	v.wantEnd(client, time.Second, session.ErrUnreachable, "has closed the match")
	callEveryMethod(t, client)
	if client.Confirmed() != 50 || client.Hash() != server.Hash() {
		t.Errorf("the client has confirmed %d ticks", client.Confirmed())
	}
}

func TestPanicInPredictIsTheGamesOwn(t *testing.T) {
	v := newVenue(t, 8, usualLink, 1)
	server := v.serve(hosted.ServerOptions{}, func(s *setup) {
		s.Game.Predict = func(*world, kernel.Seat, input, int) input { panic("no idea") }
	})
	client := v.joinOwners()[0]
	v.Run(time.Second)
	client.Stopped = true
	v.wantEnd(server, time.Second, nil, "no idea")
	if panicked, _ := errors.AsType[*session.PanicError](server.Err); panicked == nil || panicked.Tick != server.Tick() {
		t.Errorf("on tick %d the server has the error %v", server.Tick(), server.Err)
	}
}

func TestClientOfACrashedServerSaysSo(t *testing.T) {
	v := newVenue(t, 9, usualLink, 1)
	server, clients := v.underWay(hosted.ServerOptions{})
	client := clients[0]
	v.crash(server)
	v.Run(2 * time.Second)
	waits := client.Waiting()
	if len(waits) != 1 || waits[0].Cause != session.CauseLink || len(client.Told(session.LinkInterrupted)) != 1 || len(client.Pulled[0]) > int(server.Tick())+60 {
		t.Errorf("the client waits for %v, has read %d inputs, and was told %v", waits, len(client.Pulled[0]), client.Seen)
	}
	v.wantEnd(client, 4*time.Second, session.ErrUnreachable, "has sent nothing for 5s")
}

func TestServerIsDoneOnceEachClientHasTheEndingOrHasTimedOut(t *testing.T) {
	v := newVenue(t, 10, usualLink, 1, 2, 3)
	v.Game = newGame(120)
	server, clients := v.underWay(hosted.ServerOptions{})
	v.crash(clients[2])
	v.outage(2, 3*time.Second)
	waitsFor := func(id peer.ID) bool {
		return slices.ContainsFunc(server.Waiting(), func(w session.Wait) bool { return w.Peer == id })
	}
	if !clients[0].Done() || clients[1].Done() || server.Done() || waitsFor(1) || !waitsFor(2) {
		t.Fatalf("in the outage the server waits for %v", server.Waiting())
	}
	if !server.Ended() || clients[2].Ended() {
		t.Errorf("the match has ended on the server: %v, and on the client that crashed: %v", server.Ended(), clients[2].Ended())
	}
	v.until(time.Second, "the second client is done", clients[1].Done)
	v.until(2*time.Second, "the server is done", server.Done)
	if gone := wantOne(t, server, session.PeerLeaving); gone.Peer != 3 {
		t.Errorf("the server was told %v", server.Seen)
	}
	// A results screen goes on calling Update, long after the server has gone.
	testkit.OK(t, server.Close())
	v.Run(10 * time.Second)
	if clients[0].Err != nil || !clients[0].Done() || clients[1].Hash() != server.Hash() {
		t.Errorf("after the end a client has the error %v", clients[0].Err)
	}
}

func TestClientsThatKeepComingAfterTheEndDoNotKeepTheServer(t *testing.T) {
	v := newVenue(t, 11, usualLink, peer.None)
	v.Game, v.Config.Timeout = newGame(30), time.Second
	server := v.serve(hosted.ServerOptions{})
	for range 10 {
		// Each session is answered, and dies before it has the ending.
		pest := v.join(1, hosted.Options{}, watchOnly)
		v.Run(50 * time.Millisecond)
		pest.Stopped = true
		v.Run(300 * time.Millisecond)
	}
	if !server.Done() {
		t.Errorf("three seconds after the end the server waits for %v", server.Waiting())
	}
	latecomer := v.join(2, hosted.Options{}, watchOnly)
	v.until(time.Second, "a latecomer has the ending", latecomer.Done)
}

func TestCloseFromACallbackEndsTheSessionAfterThatUpdate(t *testing.T) {
	v := newVenue(t, 12, usualLink, 1)
	var server *machine
	server = v.serve(hosted.ServerOptions{}, func(s *setup) {
		s.OnConfirm = func(f *kernel.Frame[input], _ *world) {
			if f.Tick == 20 {
				testkit.OK(t, server.Close())
			}
		}
	})
	client := v.joinOwners()[0]
	v.wantEnd(client, 2*time.Second, session.ErrUnreachable, "has closed the match")
	if !errors.Is(server.Err, session.ErrClosed) || client.Confirmed() != 21 {
		t.Errorf("the server has the error %v, and the client %d ticks", server.Err, client.Confirmed())
	}
}
