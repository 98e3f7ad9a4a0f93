package server

import (
	"slices"

	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/star/commands"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/replication/publish"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

// counts holds the figures that outlast a connection.
type counts struct{ inputs, replaced, reloads int64 }

func (c *counts) addInbox(in *commands.Inbox) {
	c.inputs += in.Inputs
	c.replaced += in.Replaced
}

// Stats are a server's own figures. Package session documents them.
type Stats struct {
	TickRate      float64
	TickRateKnown bool
	Overloaded    bool
	LostTicks     int64

	Players, Joiners, Spectators int
	Inputs, Replaced             int64
	Commands, Expired            int64
	Reloads                      int64
	Replication                  publish.Stats
}

// Stats returns the figures so far.
func (s *Server) Stats() Stats {
	stats := Stats{TickRate: s.pace.rate, TickRateKnown: s.pace.known, Overloaded: s.pace.slow(), LostTicks: s.pace.lost}
	if s.published != nil {
		stats.Replication = s.published.Stats
	}
	total := s.counts
	if s.local != nil {
		stats.Players++
	}
	for _, c := range s.connections {
		switch {
		case c.closed:
			continue
		case c.present:
			stats.Players++
		case !c.plays():
			stats.Spectators++
			continue
		case c.linked():
			stats.Joiners++
		}
		total.addInbox(c.inbox)
	}
	stats.Inputs, stats.Replaced, stats.Reloads = total.inputs, total.replaced, total.reloads
	for seat := range s.Ledger.Tallies {
		stats.Commands += s.Ledger.Tallies[seat].Played
		stats.Expired += s.Ledger.Tallies[seat].Expired
	}
	return stats
}

// Links describes the link to each client.
func (s *Server) Links() []engine.Link {
	var links []engine.Link
	for _, c := range s.connections {
		if !c.linked() {
			continue
		}
		described := engine.Link{Link: c.link, Interrupted: c.interrupted, Margin: c.margin, MarginKnown: c.hasMargin}
		if c.plays() {
			described.Inputs, described.Replaced = c.inbox.Inputs, c.inbox.Replaced
		}
		if c.replica != nil && c.replica.subscriber != nil {
			described.Allowance, described.AllowanceKnown = c.replica.subscriber.Scale(), true
		}
		links = append(links, described)
	}
	return links
}

// Done reports whether the match has ended, and every client has the ending or has gone.
func (s *Server) Done() bool {
	return s.Ledger.Ended && !slices.ContainsFunc(s.connections, (*connection).awaitsEnding)
}

// Progress returns whether the match has begun.
func (s *Server) Progress() status.Progress {
	if !s.Ledger.Begun {
		return status.Progress{Phase: status.Connecting}
	}
	return status.Progress{Phase: status.Playing}
}

// Waiting returns the owners that the start waits for, the clients that the end waits for, or this peer if it is too slow.
func (s *Server) Waiting() []status.Wait {
	var waits []status.Wait
	switch {
	case !s.Ledger.Begun:
		for _, id := range s.loadingOwners() {
			waits = append(waits, status.Wait{Peer: id, Cause: status.CauseLink, For: s.Pacer.Awake})
		}
	case s.Ledger.Ended:
		for _, c := range s.connections {
			if c.awaitsEnding() {
				waits = append(waits, status.Wait{Peer: c.id(), Cause: status.CauseHash, For: s.Pacer.Now - s.Pacer.RanAt})
			}
		}
	case s.pace.slow() && !s.Pacer.Paused:
		waits = append(waits, status.Wait{Peer: s.Port.Self, Cause: status.CauseCPU, For: s.pace.slowFor})
	}
	return waits
}

// LocalSeats returns the seats of a listen host.
func (s *Server) LocalSeats() seats.Set { return s.Ledger.SeatsOf(s.Port.Self) }

// Spectators returns the clients that have no seats.
func (s *Server) Spectators() []peer.ID {
	var ids []peer.ID
	for _, c := range s.connections {
		if c.linked() && !c.plays() {
			ids = append(ids, c.id())
		}
	}
	return ids
}

// Delay returns the input delay of a listen host.
func (s *Server) Delay() int { return s.Pacer.Delay }

// Alpha returns how much of the next tick has passed.
func (s *Server) Alpha() float64 { return s.Pacer.Clock.Alpha() }

// Server returns this peer.
func (s *Server) Server() peer.ID { return s.Port.Self }
