package lobby

import (
	"context"

	"golang.org/x/time/rate"

	"github.com/isotick/isotick/internal/lobby/ice"
	"github.com/isotick/isotick/internal/lobby/protocol"
)

// usualRate is assumed of a server that does not say how many messages a second it takes.
const usualRate = 50

// pace keeps a connection's signals within the server's limit, however many the other members ask for. Spectators have a
// share of their own, so that they cannot hold up the paths between players. The rest is left for pings and requests.
//
// A match's server has a share for its clients. That lies within what the lobby lets any two members send each other for free.
type pace struct{ players, spectators, clients *rate.Limiter }

// newPace hands out six of the eight seconds' worth that the server takes at once.
func newPace(perSecond int) pace {
	if perSecond <= 0 {
		perSecond = usualRate
	}
	perSecond = min(perSecond, 1<<20)
	return pace{
		players:    rate.NewLimiter(rate.Limit(perSecond)/2, 4*perSecond),
		spectators: rate.NewLimiter(rate.Limit(perSecond)/4, 2*perSecond),
		clients:    rate.NewLimiter(protocol.MaxSeats, 8*protocol.MaxSeats),
	}
}

// signal sends a signal when its turn has come.
func (r *Room) signal(ctx context.Context, signal protocol.Signal) error {
	r.mu.Lock()
	s := r.socket
	to := r.room.Member(signal.To)
	toPlayer := to != nil && to.Plays()
	serves := r.view().server == r.welcome.Self
	r.mu.Unlock()
	if s != nil {
		share := s.pace.spectators
		switch {
		case toPlayer && serves:
			share = s.pace.clients
		case toPlayer:
			share = s.pace.players
		}
		if err := ice.AwaitToken(ctx, share); err != nil {
			return err
		}
	}
	return r.send(ctx, protocol.Request{Signal: &signal})
}
