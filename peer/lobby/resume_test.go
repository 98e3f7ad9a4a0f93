package lobby_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/session"
)

func TestPlayersGetTheirSavedSeatsWhoeverEntersTheRoomFirst(t *testing.T) {
	for name, mark := range map[string]func(ann, bob *lobby.Config){
		"by key": func(ann, bob *lobby.Config) {
			ann.Identity, bob.Identity = quicnet.NewIdentity(), quicnet.NewIdentity()
		},
		"by name": func(ann, bob *lobby.Config) { ann.Name, bob.Name = "Ann", "Bob" },
	} {
		t.Run(name, func(t *testing.T) {
			virtual(t, func(t *testing.T, in *internet) {
				ann, _ := in.serve()
				bob := ann
				mark(&ann, &bob)
				c := connect(t, ann, bob)
				first := play(t, c[0])
				agree(t, first, play(t, c[1]))
				testkit.OK(t, errors.Join(c[0].Close(), c[1].Close()))
				saved := testkit.Must(first.Snapshot())
				time.Sleep(time.Second)

				c = connect(t, bob, ann)
				asBob := play(t, c[0])
				asAnn := play(t, c[1], func(config *session.Config[total, uint8]) { config.Resume = saved })
				agree(t, asBob, asAnn)
				if !slices.Equal(asBob.LocalSeats(), []kernel.Seat{1}) || !slices.Equal(asAnn.LocalSeats(), []kernel.Seat{0}) || !asBob.Resumed() {
					t.Errorf("Ann has the seats %v and Bob %v", asAnn.LocalSeats(), asBob.LocalSeats())
				}
			})
		})
	}
}
