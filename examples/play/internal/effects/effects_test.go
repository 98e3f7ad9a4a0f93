package effects

import (
	"testing"
	"time"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/play/internal/sound"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

type tally struct{ played, stopped map[uint64]int }

func (s tally) Play(id uint64, _ sound.Clip) { s.played[id]++ }
func (s tally) Stop(id uint64)               { s.stopped[id]++ }

func TestRollbacksNeitherDoubleNorLeaveEffects(t *testing.T) {
	network := netsim.New(1, netsim.Link{Latency: 100 * time.Millisecond, Loss: 0.1})
	var matches [2]*session.Session[duel.State, duel.Input]
	for seat := range kernel.Seat(2) {
		bot := duel.NewBot(seat, 3)
		var err error
		matches[seat], err = rollback.New(duel.Game, session.Config[duel.State, duel.Input]{
			Match: duel.Options{Rematch: true, TickLimit: 6000}.Match(1), Owners: []peer.ID{1, 2}, Transport: network.Endpoint(peer.ID(seat + 1)),
			Input: func(kernel.Seat, kernel.Tick) duel.Input { return bot.Input(matches[seat].State()) },
		}, rollback.Options{})
		if err != nil {
			t.Fatal(err)
		}
	}
	speaker := tally{map[uint64]int{}, map[uint64]int{}}
	list := List{Speaker: speaker}
	var sparks, cancelledSparks int
	var cancelledSounds []uint64
	for ours := matches[0]; !ours.Done(); {
		network.Advance(time.Second / 144)
		for _, m := range matches {
			if err := m.Update(network.Now()); err != nil {
				t.Fatal(err)
			}
		}
		list.Duel(ours)
		sparks += len(kernel.ConfirmedEvents[duel.Spark](ours))
		cancelledSparks += len(kernel.CancelledEvents[duel.Spark](ours))
		for _, e := range kernel.CancelledEvents[duel.Sound](ours) {
			cancelledSounds = append(cancelledSounds, e.ID)
		}
	}
	if cancelledSparks == 0 || len(cancelledSounds) == 0 || len(speaker.played) == 0 {
		t.Fatal("nothing was cancelled or nothing played, so the match proves nothing")
	}
	if len(list.Live) != sparks {
		t.Errorf("%d sparks were left on the screen, and %d happened", len(list.Live), sparks)
	}
	for id, n := range speaker.played {
		if n != 1 {
			t.Errorf("sound %d played %d times", id, n)
		}
	}
	for _, id := range cancelledSounds {
		if speaker.stopped[id] != 1 {
			t.Errorf("cancelled sound %d was stopped %d times", id, speaker.stopped[id])
		}
	}
	list.Age(1)
	if len(list.Live) != 0 {
		t.Errorf("%d sparks outlive a second", len(list.Live))
	}
}
