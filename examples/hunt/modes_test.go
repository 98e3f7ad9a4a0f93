package hunt

import (
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

type match = session.Session[State, Input]

func TestTheSameGameRunsUnderRollbackAndHosted(t *testing.T) {
	const seats, ticks = 4, 15 * TickRate
	for _, mode := range []string{"rollback", "hosted"} {
		t.Run(mode, func(t *testing.T) {
			net := netsim.New(1, netsim.Link{Latency: 30 * time.Millisecond, Loss: 0.05})
			shared := config{Match: Options{Ticks: ticks}.Match(seats, 1), Owners: owners(seats)}
			peers := make([]*match, seats)
			for seat, bot := range newBots(seats) {
				c := shared
				c.Transport = net.Endpoint(c.Owners[seat])
				c.Input = func(kernel.Seat, kernel.Tick) Input { return bot.Input(peers[seat].State()) }
				if mode == "rollback" {
					peers[seat] = testkit.Must(rollback.New(Game, c, rollback.Options{}))
				} else {
					peers[seat] = testkit.Must(hosted.Join(Game, c, hosted.Options{Server: serverID}))
				}
			}
			if mode == "hosted" {
				shared.Transport = net.Endpoint(serverID)
				peers = append(peers, testkit.Must(hosted.Serve(Game, shared, hosted.ServerOptions{})))
			}
			for range 2 * ticks {
				net.Advance(time.Second / TickRate)
				for _, p := range peers {
					testkit.OK(t, p.Update(net.Now()))
				}
			}
			first := peers[0]
			if slices.ContainsFunc(peers, func(p *match) bool { return !p.Done() || p.Hash() != first.Hash() }) {
				t.Error("the peers have not all ended on one hash")
			}
			killed := slices.ContainsFunc(first.State().Scores, func(s Score) bool { return s.Kills > 0 })
			if !killed || first.Stats().Rollbacks == 0 {
				t.Errorf("after %d rollbacks: %s", first.Stats().Rollbacks, first.State().Summary())
			}
		})
	}
}
