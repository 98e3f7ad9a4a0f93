package session_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

func TestMessagesArriveOnceAndInOrder(t *testing.T) {
	inBothModes(t, 3, rough, 3, func(t *testing.T, a *field) {
		ps := a.JoinAll()
		for i := range 100 {
			testkit.OK(t, ps[0].Send(session.Everyone, fmt.Append(nil, i)))
			a.Run(40 * ms)
			if i%25 == 20 {
				a.Net.Reset(1, 2)
			}
			if i == 50 {
				ps[1].Pause()
			}
		}
		testkit.OK(t, ps[0].Send(3, []byte("100")))
		a.Run(5 * time.Second)
		for i, want := range []int{0, 100, 101} {
			for n, m := range ps[i].Mail {
				if m.From != 1 || string(m.Data) != fmt.Sprint(n) {
					t.Fatalf("peer %d's message %d is %q from peer %d", i+1, n, m.Data, m.From)
				}
			}
			if len(ps[i].Mail) != want {
				t.Errorf("peer %d has %d messages", i+1, len(ps[i].Mail))
			}
		}
		a.CheckWhole()
	})
}

func TestSendRefusesWhatDoesNotFitAndDeliversTheRest(t *testing.T) {
	inBothModes(t, 1, near, 2, func(t *testing.T, a *field) {
		one, two := a.Join(1), a.Join(2)
		testkit.WantError(t, one.Send(2, make([]byte, session.MaxMessage+1)), "limit")
		testkit.WantError(t, one.Send(7, nil), "peer 7")
		taken := 0
		for one.Send(2, make([]byte, session.MaxMessage)) == nil {
			taken++
		}
		if err := one.Send(session.Everyone, make([]byte, session.MaxMessage)); !errors.Is(err, peer.ErrBusy) {
			t.Errorf("a full queue gives %v", err)
		}
		a.Run(2 * time.Second)
		err := errors.Join(one.Send(2, []byte("bye")), one.Close())
		one.Stopped = true
		a.Run(time.Second)
		if err != nil || taken != 15 || len(two.Mail) != taken+1 {
			t.Errorf("%d of %d messages came: %v", len(two.Mail), taken+1, err)
		}
	})
}
