package server

import (
	"bytes"
	"testing"
	"testing/synctest"
	"time"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/testing/testkit"
)

// These are WebSocket frames with no payload and a mask of zeros.
var (
	pingFrame     = []byte{0x89, 0x80, 0, 0, 0, 0}
	pongFrame     = []byte{0x8a, 0x80, 0, 0, 0, 0}
	firstFragment = []byte{0x01, 0x80, 0, 0, 0, 0}
	nextFragment  = []byte{0x00, 0x80, 0, 0, 0, 0}
)

// flood writes frames past the WebSocket library, and reports whether the server read them all.
func (u *user) flood(first, frame []byte) bool {
	u.pipe.muted.Store(true)
	taken := make(chan bool, 1)
	go func() {
		_, err := u.pipe.Conn.Write(append(bytes.Clone(first), bytes.Repeat(frame, 20000)...))
		taken <- err == nil
	}()
	time.Sleep(6 * time.Second)
	synctest.Wait()
	return <-taken
}

func TestAFloodOfFramesThatAreNoMessagesIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		first, frame []byte
		code         protocol.Code
	}{
		"pings":                  {nil, pingFrame, protocol.TooFast},
		"pongs":                  {nil, pongFrame, protocol.TooFast},
		"pings inside a message": {firstFragment, pingFrame, protocol.TooFast},
		"empty fragments":        {firstFragment, nextFragment, protocol.TooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, instant, func(t *testing.T, w *world) {
				stranger := w.connect(identity.New())
				equal(t, "a stranger's flood being read", stranger.flood(c.first, c.frame), false)
				stranger.refused(c.code)
				ann, bob := w.match("A")
				equal(t, "a member's flood being read", bob.flood(c.first, c.frame), false)
				bob.refused(c.code)
				equal(t, "being online", ann.now().Room.Members[1].Online, false)
				w.metric("lobby_connections 1")
			})
		})
	}
}

func TestAClientsOwnPingsFitInTheLowestRate(t *testing.T) {
	run(t, Options{Limits: Limits{Rate: 1}}, func(t *testing.T, w *world) {
		ann := w.join(protocol.Join{})
		time.Sleep(time.Second) // On a pipe, pings from both ends at the same instant would wait for each other.
		for range 100 {
			testkit.OK(t, ann.conn.Ping(t.Context()))
			time.Sleep(2 * time.Second)
		}
		equal(t, "the error", ann.now().Error, nil)
	})
}

func (u *user) signalAttempt(to *user, attempt int) {
	them := to.now().Welcome
	u.send(protocol.Request{Signal: &protocol.Signal{To: them.Self, ToGeneration: them.Generation, Attempt: uint32(attempt)}})
}

func (w *world) spectators(count int) []*user {
	var all []*user
	for range count {
		all = append(all, w.join(protocol.Join{Room: "A", Spectator: true}))
	}
	return all
}

var slowRate = Options{Countdown: -1, Limits: Limits{Rate: 10}}

func TestAnsweringOthersSignalsDoesNotCountAgainstAMember(t *testing.T) {
	run(t, slowRate, func(t *testing.T, w *world) {
		ann, bob := w.match("A")
		spectators := w.spectators(4)
		for attempt := 1; attempt <= 200; attempt++ {
			for _, spectator := range spectators {
				spectator.signalAttempt(ann, attempt)
				ann.signalAttempt(spectator, attempt)
			}
			time.Sleep(110 * time.Millisecond)
		}
		equal(t, "the error", ann.now().Error, nil)
		equal(t, "the answers that arrived", spectators[3].now().signals, 200)
		ann.reaches(bob)
	})
}

func TestRetriesTowardsManySpectatorsDoNotCountAgainstAMember(t *testing.T) {
	run(t, slowRate, func(t *testing.T, w *world) {
		ann, _ := w.match("A")
		spectators := w.spectators(16)
		for attempt := 1; attempt <= 30; attempt++ {
			for _, spectator := range spectators {
				ann.signalAttempt(spectator, attempt)
			}
			time.Sleep(time.Second)
		}
		equal(t, "the error", ann.now().Error, nil)
	})
}

func TestSignalsToThoseWhoCameAndWentDoNotCountAgainstAMember(t *testing.T) {
	run(t, slowRate, func(t *testing.T, w *world) {
		ann, _ := w.match("A")
		for range 100 {
			visitor := w.spectators(1)[0]
			visitor.quit()
			ann.signalAttempt(visitor, 1)
		}
		equal(t, "the error", ann.now().Error, nil)
	})
}

func TestGettingReadyAgainAfterNewOptionsDoesNotCountAgainstAMember(t *testing.T) {
	run(t, slowRate, func(t *testing.T, w *world) {
		owner, bob := w.join(protocol.Join{Room: "A"}), w.join(protocol.Join{Room: "A", Ready: true})
		for i := range 300 {
			owner.send(protocol.Request{Options: &[]byte{byte(i)}})
			bob.send(protocol.Request{Ready: new(true)})
			bob.send(protocol.Request{Options: &[]byte{}}) // This is a request of Bob's own, and within the rate.
			bob.refused(protocol.NotAllowed)
			time.Sleep(103 * time.Millisecond)
		}
		equal(t, "the owner's error", owner.now().Error, nil)
	})
}

func TestTwoMembersCannotEscapeTheRateByAnsweringEachOther(t *testing.T) {
	for name, attempt := range map[string]func(int) int{
		"one attempt":  func(int) int { return 1 },
		"new attempts": func(i int) int { return i },
	} {
		t.Run(name, func(t *testing.T) {
			run(t, slowRate, func(_ *testing.T, w *world) {
				ann, bob := w.match("A")
				for i := range 300 {
					ann.signalAttempt(bob, attempt(2*i))
					bob.signalAttempt(ann, attempt(2*i+1))
				}
				ann.refused(protocol.TooFast)
			})
		})
	}
}
