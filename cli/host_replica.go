package cli

import (
	"crypto/rand"
	"encoding/binary"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// hostReplicas starts the server of a replicated match, or its standby.
func (g GameOf[S, I]) hostReplicas(config session.Config[S, I], s hostSetup) (*session.Session[S, I], error) {
	options := replica.ServerOptions{MaxLag: s.flags.maxLag, Accept: s.options.Accept, ReleaseAfter: s.options.ReleaseAfter}
	if s.sources != nil {
		return replica.Standby(g.rules, *g.replication, config, replica.Options{Server: s.sources[0], AsServer: options})
	}
	// The seed is a new one, because a Demo.Match may have put the one that it was given into the options, which are public.
	options.Seed = secretSeed()
	options.CommandBytes, options.Standbys = s.options.CommandBytes, s.options.Successors
	return replica.Serve(g.rules, *g.replication, config, options)
}

// admitsToReplica is the Config.Admit of a replicated match. A spectator may see more than a player, and could tell one. So there
// are none unless the operator asks for them.
func (f *hostFlags) admitsToReplica(_ peer.ID, seats []kernel.Seat) bool {
	watchable := f.given("spectators") && f.spectators > 0
	return watchable || len(seats) > 0
}

// secretSeed returns a seed that no client can guess. It is never 0.
func secretSeed() uint64 {
	var random [8]byte
	_, _ = rand.Read(random[:]) // it never fails
	return max(binary.LittleEndian.Uint64(random[:]), 1)
}

// checkReplication refuses the flags that do not suit the way in which a game is served.
func (f *hostFlags) checkReplication(game Game) error {
	name := game.identity().name
	switch {
	case game.replicated() && f.given("seed"):
		return usageErrorf("%s is replicated, and its seed is a secret that the server draws; leave --seed out", name)
	case !game.replicated() && f.given("max-lag"):
		return usageErrorf("--max-lag is for a replicated game, and %s has no replica.Rules; leave it out", name)
	}
	return nil
}
