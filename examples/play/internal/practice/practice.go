// Package practice runs a match of hunt against bots in one process. It is a real server and a real client, with a virtual network
// between them, so the player sees, predicts and is corrected as in a match on the internet.
package practice

import (
	"io"
	"time"

	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// The peers of a practice.
const (
	ServerID peer.ID = 1
	playerID peer.ID = 2
)

// Server plays every seat but the first with a bot.
type Server struct {
	*session.Session[hunt.State, hunt.Input]
	network *netsim.Network
}

// New starts the server of a match, whose seed must not be 0. record may be nil.
func New(m kernel.Match, ping time.Duration, record io.Writer) (*Server, error) {
	s := &Server{network: netsim.New(m.Seed, netsim.Link{Latency: ping / 2})}
	bots := map[kernel.Seat]*hunt.Bot{}
	config := session.Config[hunt.State, hunt.Input]{
		Match:     m,
		Owners:    []peer.ID{playerID},
		Transport: s.network.Endpoint(ServerID),
		Input:     func(seat kernel.Seat, _ kernel.Tick) hunt.Input { return bots[seat].Input(s.State()) },
		Record:    record,
	}
	for seat := kernel.Seat(1); int(seat) < m.Seats; seat++ {
		config.Owners = append(config.Owners, ServerID)
		bots[seat] = hunt.NewBot(seat, m.Seed)
	}
	var err error
	s.Session, err = replica.Serve(hunt.Game, hunt.Rules, config, replica.ServerOptions{Seed: m.Seed})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Transport returns the player's end of the network.
func (s *Server) Transport() peer.Transport { return s.network.Endpoint(playerID) }

// Pass lets a frame's time go by on the server, and returns the time that the client should be updated with.
func (s *Server) Pass(elapsed time.Duration) (time.Time, error) {
	// A server sends at most one snapshot in an Update, so a slow frame is cut into ticks.
	const tick = time.Second / hunt.TickRate
	for left := elapsed; left > 0; left -= tick {
		s.network.Advance(min(left, tick))
		if err := s.Update(s.network.Now()); err != nil {
			return time.Time{}, err
		}
	}
	return s.network.Now(), nil
}
