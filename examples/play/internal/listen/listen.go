// Package listen serves a room's hunt on its owner's machine. The owner plays through a client like everyone else, and so sees no more
// than the others do.
package listen

import (
	"crypto/rand"
	"encoding/binary"
	"math"
	"slices"

	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// PlayerID is the owner's client, as the server and the other clients know it. A room gives this ID to no member.
const PlayerID peer.ID = math.MaxUint16

// Server is the session that serves the match.
type Server = session.Session[hunt.State, hunt.Input]

// Serve starts the server of a config that lobby.Configure has filled in, and returns the transport of the owner's client. The server
// plays the bots' seats, and that client gets the owner's other seat. Both must be updated on one goroutine.
func Serve(config session.Config[hunt.State, hunt.Input], botSeats []kernel.Seat) (server *Server, player peer.Transport, err error) {
	// The room's seed is known to all, and would let them work out what they cannot see.
	var secret [8]byte
	rand.Read(secret[:])
	seed := binary.LittleEndian.Uint64(secret[:]) | 1

	bots := map[kernel.Seat]*hunt.Bot{}
	for _, seat := range botSeats {
		bots[seat] = hunt.NewBot(seat, seed)
	}
	config.Input = func(seat kernel.Seat, _ kernel.Tick) hunt.Input { return bots[seat].Input(server.State()) }
	config.Owners = slices.Clone(config.Owners)
	for seat, owner := range config.Owners {
		if owner == config.Transport.Self() && bots[kernel.Seat(seat)] == nil {
			config.Owners[seat] = PlayerID
		}
	}
	config.Transport, player = splice(config.Transport)
	server, err = replica.Serve(hunt.Game, hunt.Rules, config, replica.ServerOptions{Seed: seed})
	return server, player, err
}
