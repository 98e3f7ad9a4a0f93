package cli

import (
	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// replicaBot is the client of a replicated match as a botPeer. It never has the whole state, so it has no hash, and cannot desync.
type replicaBot[S, I any] struct {
	*replica.Client[S, I]
	describe func(*S) string
}

// joinReplica starts the client of a replicated match. If it plays, a bot takes whichever seat the server gives it. The match's
// seed is the server's secret, so the bot has one of its own.
func (g GameOf[S, I]) joinReplica(config session.Config[S, I], options replica.Options, plays bool, botSeed uint64) (botPeer, error) {
	client := &replicaBot[S, I]{describe: g.setup.Status}
	if plays {
		g.seatBot(&config, func() *S { return client.State() }, func() uint64 { return botSeed })
	}
	var err error
	client.Client, err = replica.Join(g.rules, *g.replication, config, options)
	if err != nil {
		return nil, err
	}
	return client, nil
}

// seatBot gives a client's inputs to a bot, which is made when the server has given it a seat.
func (g GameOf[S, I]) seatBot(config *session.Config[S, I], state func() *S, seed func() uint64) {
	config.Input = g.botInputs(state, seed)
	// A bot decides afresh on each tick. With no such callback, an input past the server's limit would end the session.
	config.OnOverBudget = func(kernel.Seat, kernel.Tick, I) {}
}

func (b *replicaBot[S, I]) replicaStats() *replica.Stats {
	stats := b.Client.Stats()
	return &stats
}

// Stats has only what a session and a replica's client have in common.
func (b *replicaBot[S, I]) Stats() session.Stats {
	stats := b.Client.Stats()
	return session.Stats{Peers: []session.PeerStats{stats.Link}, Rejected: stats.Rejected}
}

func (b *replicaBot[S, I]) status() string {
	if b.describe == nil || !b.Started() {
		return ""
	}
	return b.describe(b.State())
}

// Unpause does nothing, because only the server can.
func (b *replicaBot[S, I]) Unpause() {}

func (b *replicaBot[S, I]) Hash() uint64 { return 0 }

func (b *replicaBot[S, I]) firstCapture() *desync.Capture { return nil }
