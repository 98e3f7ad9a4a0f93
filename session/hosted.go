package session

import (
	"errors"

	"github.com/isotick/isotick/internal/engine/star/server"
	"github.com/isotick/isotick/peer"
)

// star is what either side of a hosted match adds to a topology.
type star interface {
	Server() peer.ID
	Successors() []peer.ID
	SetSuccessors(ids []peer.ID) error
	Release(id peer.ID) error
}

var errNotHosted = errors.New("session: only a hosted match has a server")

// Server returns the server of a hosted match, which may be this peer, and otherwise peer.None.
func (s *Session[S, I]) Server() peer.ID {
	if side, hosted := s.engine.Topology.(star); hosted {
		return side.Server()
	}
	return peer.None
}

// Successors returns who takes over a hosted match when its server goes, in order.
func (s *Session[S, I]) Successors() []peer.ID {
	if side, hosted := s.engine.Topology.(star); hosted {
		return side.Successors()
	}
	return nil
}

// SetSuccessors lets the server of a hosted match change who takes over, from the next Update on.
func (s *Session[S, I]) SetSuccessors(ids ...peer.ID) error {
	if side, hosted := s.engine.Topology.(star); hosted {
		return side.SetSuccessors(ids)
	}
	return errNotHosted
}

// Release lets the server of a hosted match free a peer's seats for others to take, in the next Update. If the peer is
// connected, its session ends with [ErrRemoved], and its commands are dropped. Unlike [Session.Remove], Release lets it come
// again as a stranger.
func (s *Session[S, I]) Release(id peer.ID) error {
	if side, hosted := s.engine.Topology.(star); hosted {
		return side.Release(id)
	}
	return errNotHosted
}

// ServerStats describes the server of a hosted match.
type ServerStats struct {
	// TickRate is how many ticks it ran in the last second. Overloaded says that those were too few, and LostTicks counts the
	// ticks that it has been too slow for so far. The match is then slower for everyone.
	TickRate   Measured[float64]
	Overloaded bool
	LostTicks  int64

	// Players are present, and Joiners are loading or catching up to play.
	Players, Joiners, Spectators int
	// Inputs counts the ticks that clients' seats have played, and Replaced those whose input was not in time.
	Inputs, Replaced int64
	// Commands counts those that were played in the whole match, and Expired those that were handed back.
	Commands, Expired int64
	// Reloads counts the snapshots for clients that had desynced or fallen too far behind.
	Reloads int64

	// These count what package replica has sent to all clients: Snapshots, the Updates of entities and rows in them, and their
	// Bytes. Deferred counts the updates that had to wait for room, and SplitCores the cores that went in pieces.
	Snapshots, Updates, Bytes int64
	Deferred, SplitCores      int64
}

func (s *Session[S, I]) serverStats() *ServerStats {
	side, serves := s.engine.Topology.(*server.Server)
	if !serves {
		return nil
	}
	stats := side.Stats()
	return &ServerStats{
		TickRate:   measured(stats.TickRate, stats.TickRateKnown),
		Overloaded: stats.Overloaded,
		LostTicks:  stats.LostTicks,
		Players:    stats.Players,
		Joiners:    stats.Joiners,
		Spectators: stats.Spectators,
		Inputs:     stats.Inputs,
		Replaced:   stats.Replaced,
		Commands:   stats.Commands,
		Expired:    stats.Expired,
		Reloads:    stats.Reloads,
		Snapshots:  stats.Replication.Rounds,
		Updates:    stats.Replication.Updates,
		Bytes:      stats.Replication.Bytes,
		Deferred:   stats.Replication.Deferred,
		SplitCores: stats.Replication.Downloads,
	}
}
