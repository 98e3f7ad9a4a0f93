package hosted_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// wantMail fails the test unless a machine has got these messages, each written as its sender, a colon and its text.
func wantMail(t *testing.T, m *machine, want ...string) {
	t.Helper()
	var got []string
	for _, message := range m.Mail {
		got = append(got, fmt.Sprintf("%d:%s", message.From, message.Data))
	}
	if !slices.Equal(got, want) {
		t.Errorf("peer %d got %q, want %q", m.ID, got, want)
	}
}

func TestMessagesReachThoseTheyAreForInOrder(t *testing.T) {
	v := newVenue(t, 1, oneWay(30*time.Millisecond, 0.1), 1, 2, 3)
	viewer := v.join(9, hosted.Options{}, watchOnly)
	server, clients := v.underWay(hosted.ServerOptions{})
	server.Pause()
	sender := clients[0]
	testkit.OK(t, errors.Join(
		sender.Send(session.Everyone, []byte("all")),
		sender.Send(2, []byte("whisper")),
		sender.Send(serverID, []byte("report")),
		sender.Send(session.Everyone, nil),
	))
	v.Run(2 * time.Second)
	testkit.OK(t, errors.Join(server.Send(3, []byte("warning")), server.Send(session.Everyone, []byte("news"))))
	v.Run(2 * time.Second)
	wantMail(t, server, "1:all", "1:report", "1:")
	wantMail(t, sender, "2000:news")
	wantMail(t, clients[1], "1:all", "1:whisper", "1:", "2000:news")
	wantMail(t, clients[2], "1:all", "1:", "2000:warning", "2000:news")
	wantMail(t, viewer)
	for _, m := range []*machine{server, sender} {
		testkit.WantError(t, m.Send(m.ID, nil), "not another peer")
		testkit.WantError(t, m.Send(77, nil), "peer 77")
		testkit.WantError(t, m.Send(2, make([]byte, session.MaxMessage+1)), "the limit is 16384")
	}
}

func TestMessagesFromBeforeTheStartWaitForTheirReceivers(t *testing.T) {
	v := newVenue(t, 2, usualLink, 1, 2)
	server := v.serve(hosted.ServerOptions{})
	early := v.join(1, hosted.Options{})
	testkit.OK(t, errors.Join(server.Send(session.Everyone, []byte("welcome")), early.Send(2, []byte("where are you?"))))
	v.Run(8 * time.Second)
	late := v.join(2, hosted.Options{})
	v.Run(time.Second)
	wantMail(t, early, "2000:welcome")
	wantMail(t, late, "2000:welcome", "1:where are you?")
}

func TestSenderThatFloodsIsSlowedAndLosesNothing(t *testing.T) {
	v := newVenue(t, 3, usualLink, 1, 2, 3)
	server, clients := v.underWay(hosted.ServerOptions{})
	sender, sent := clients[0], 0
	sender.After = func() {
		var err error
		for err == nil {
			err = sender.Send(session.Everyone, binary.BigEndian.AppendUint32(make([]byte, 4000), uint32(sent)))
			sent++
		}
		sent--
		if !errors.Is(err, peer.ErrBusy) {
			t.Fatal(err)
		}
	}
	v.Run(2 * time.Second)
	testkit.OK(t, clients[1].Send(3, []byte("me too")))
	v.until(200*time.Millisecond, "another's message gets through", func() bool {
		return slices.ContainsFunc(clients[2].Mail, func(m session.Message) bool { return m.From == 2 })
	})
	v.wantSteady(server, 6*time.Second, clients[1:]...)
	sender.After = nil
	v.until(20*time.Second, "all have come", func() bool { return len(clients[1].Mail) == sent })
	for i, m := range clients[1].Mail {
		if number := binary.BigEndian.Uint32(m.Data[4000:]); int(number) != i {
			t.Fatalf("message %d came in place of message %d", number, i)
		}
	}
	v.check(server, clients...)
}

func TestLastWordsArrive(t *testing.T) {
	v := newVenue(t, 4, usualLink, 1, 2, 3)
	v.Game = newGame(180)
	server, clients := v.underWay(hosted.ServerOptions{})
	testkit.OK(t, errors.Join(clients[2].Send(session.Everyone, []byte("must go")), clients[2].Close()))
	v.until(3*time.Second, "the server has played the last tick", func() bool { return server.Confirmed() == 180 })
	testkit.OK(t, errors.Join(server.Send(session.Everyone, []byte("scores")), clients[0].Send(serverID, []byte("gg"))))
	// Each game stops calling Update as soon as it is done.
	staying := []*machine{server, clients[0], clients[1]}
	for _, m := range staying {
		m.After = func() { m.Stopped = m.Done() }
	}
	v.until(time.Second, "all are done", allDone(staying...))
	wantMail(t, server, "3:must go", "1:gg")
	wantMail(t, clients[1], "3:must go", "2000:scores")
}

func TestServersLastWordsArriveBeforeItsGoodbye(t *testing.T) {
	v := newVenue(t, 5, usualLink, 1)
	server, clients := v.underWay(hosted.ServerOptions{})
	testkit.OK(t, errors.Join(server.Send(1, []byte("closing for the night")), server.Close()))
	v.wantEnd(clients[0], time.Second, session.ErrUnreachable, "has closed the match")
	wantMail(t, clients[0], "2000:closing for the night")
	if clients[0].Confirmed() != server.Confirmed() {
		t.Errorf("the client has confirmed %d of %d ticks", clients[0].Confirmed(), server.Confirmed())
	}
}
