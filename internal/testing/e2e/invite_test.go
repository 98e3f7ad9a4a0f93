package e2e

import (
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

func TestInvitedGuestsReachEachOtherThroughTheHost(t *testing.T) {
	t.Parallel()
	host, err := quicnet.Listen(quicnet.Config{Self: 1})
	testkit.OK(t, err)
	var matches []*session.Session[arena.Tally, uint16]
	for _, id := range arena.Owners(3) {
		end := host
		if id != 1 {
			invitation, err := host.Invite(id, "", nil)
			testkit.OK(t, err)
			end, err = invitation.Accept(quicnet.Config{})
			testkit.OK(t, err)
		}
		defer func() { testkit.OK(t, end.Close()) }()
		match, err := rollback.New(arena.Counting(30), session.Config[arena.Tally, uint16]{
			Match: kernel.Match{Seats: 3}, Owners: arena.Owners(3), Transport: end, Input: arena.Held(1, 6), Timeout: 10 * time.Second,
		}, rollback.Options{})
		testkit.OK(t, err)
		matches = append(matches, match)
	}
	for done := 0; done < len(matches); time.Sleep(4 * time.Millisecond) {
		done = 0
		for _, match := range matches {
			testkit.OK(t, match.Update(time.Now()))
			if match.Done() {
				done++
			}
		}
	}
	if link := matches[1].Stats().Peers[1]; link.Via != 1 || link.Dropped || matches[1].Hash() != matches[2].Hash() {
		t.Errorf("from one guest to the other: %+v", link)
	}
}
