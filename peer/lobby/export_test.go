package lobby

import (
	"context"
	"time"

	"github.com/pion/transport/v5"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

// On returns the configuration for a machine of a virtual network.
func (c Config) On(network transport.Net) Config {
	c.network = network
	return c
}

func (c Config) Loopback() bool { return c.loopback() }

// Generation grows each time the member comes back to the server.
func (r *Room) Generation() uint32 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.welcome.Generation
}

// HangUp breaks the connection to the server.
func (r *Room) HangUp() {
	r.mu.Lock()
	s := r.socket
	r.mu.Unlock()
	s.close()
}

// AskForAttempt asks a member to begin a new search for a path, with no regard for the pace of signals.
func (r *Room) AskForAttempt(ctx context.Context, to peer.ID, generation, attempt uint32) error {
	return r.send(ctx, protocol.Request{Signal: &protocol.Signal{
		To: to, ToGeneration: generation, FromGeneration: r.Generation(), Attempt: attempt,
		Ufrag: "some", Password: "a password of 128 bits or more",
	}})
}

// Impatient returns the worker with a short wait for players.
func (w Worker) Impatient(patience time.Duration) Worker {
	w.patience = patience
	return w
}
