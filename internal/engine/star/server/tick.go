package server

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/star/commands"
	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/peer"
)

const (
	// commandLifetime is how long after its own tick a command may still be played.
	commandLifetime = 2 * time.Second
	// longestCatchUp is the longest hitch whose ticks are made up for. The clients have predicted that far, and their inputs
	// are waiting. The rest of a longer hitch is lost time.
	longestCatchUp = 250 * time.Millisecond
	// The first tick waits for the slowest round trip and leadTicks more, but no longer than longestLead.
	leadTicks   = 4
	longestLead = time.Second
	// A state is kept for two of the slowest round trips and evidenceSlack more, but no longer than longestEvidence, in case
	// a client says that it differs.
	evidenceSlack   = 300 * time.Millisecond
	longestEvidence = 2 * time.Second
)

// awaitOwners begins the match once every owner has loaded it, or the wait is over.
func (s *Server) awaitOwners() {
	limit := s.Config.StartTimeout
	overdue := limit >= 0 && s.Pacer.Awake >= limit
	if !overdue && slices.ContainsFunc(s.Ledger.Owners, s.isLoading) {
		return
	}
	s.seatSelf()
	for _, c := range s.connections {
		if c.stage == expected {
			s.close(c, protocol.TimedOut, membership.Silent)
		}
	}
	s.seatLoaded()
	s.write(ledger.Entry{Kind: ledger.Begin})
}

// seatLoaded seats the joiners that have loaded the match while no ticks ran, and holds the next tick back for their inputs.
func (s *Server) seatLoaded() {
	seated := false
	for _, c := range s.connections {
		if c.awaitsSeat() {
			s.join(c)
			seated = true
		}
	}
	if seated {
		s.firstTickAt = s.Pacer.Now + min(s.slowestRoundTrip()+leadTicks*s.Pacer.Clock.Period(), longestLead)
	}
}

// reportReady tells the game of each joiner that only a pause keeps from playing.
func (s *Server) reportReady() {
	for _, c := range s.connections {
		if c.awaitsSeat() && !c.reportedReady {
			c.reportedReady = true
			s.Status.Notify(status.Notice{Kind: status.PeerReady, Peer: c.id(), Seats: c.seats})
		}
	}
}

// isLoading reports whether an owner has yet to load the match.
func (s *Server) isLoading(id peer.ID) bool {
	if id == peer.None || id == s.Port.Self {
		return false
	}
	c := s.byPeer[id]
	return c == nil || !c.hasMatch()
}

func (s *Server) loadingOwners() []peer.ID {
	return slices.DeleteFunc(match.Players(s.Ledger.Owners), func(id peer.ID) bool { return !s.isLoading(id) })
}

func (s *Server) slowestRoundTrip() time.Duration {
	var slowest time.Duration
	for _, c := range s.connections {
		slowest = max(slowest, c.link.RoundTrip(), c.link.Records.QuickestAck())
	}
	return slowest
}

// seatSelf begins to play this peer's own seats, if it has any. They go the way of a client's, with no network in between.
func (s *Server) seatSelf() {
	owned := s.ownSeats()
	if s.Outbox != nil && s.Outbox.Seats != owned {
		s.Outbox.HandBackAll(commands.ErrSeatLost)
		s.Outbox = nil
	}
	if owned.Empty() || !s.Config.HasInput {
		return
	}
	if !s.Ledger.Plays(s.Port.Self) {
		s.write(ledger.Entry{Kind: ledger.Join, Peer: s.Port.Self, Seats: owned})
	}
	if s.Outbox == nil {
		s.MakeOutbox(s.Match.Game, owned)
	}
	if !s.Outbox.IsOpen() {
		s.Outbox.Open(s.Ledger.Tick)
	}
	s.Outbox.Resend()
	s.local = commands.NewInbox(s.Match.Game, owned, s.Ledger)
	s.sequencer.Attach(s.local)
}

// running reports whether the clock that the clients follow runs.
func (s *Server) running() bool { return s.Ledger.Begun && !s.Pacer.Paused && !s.Ledger.Ended }

// position returns the next tick. During the wait for the first tick it counts up to that one.
func (s *Server) position() int64 {
	wait := max(s.firstTickAt-s.Pacer.Now, 0)
	period := s.Pacer.Clock.Period()
	return s.Ledger.Tick - int64((wait+period-1)/period)
}

func (s *Server) catchUpTicks() int { return int(max(s.Pacer.TicksIn(longestCatchUp), 2)) }

func (s *Server) passTickTime() {
	p := s.Pacer
	if !s.running() || p.Now <= s.firstTickAt {
		return
	}
	elapsed := min(p.Elapsed, p.Now-s.firstTickAt)
	p.Clock.Pass(elapsed, 1, s.catchUpTicks())
	s.furtherTicks = int64(p.TicksPerFrame() - 1)
	s.pace.pass(elapsed, p.Clock.Period())
}

// Simulate plays the ticks that are due.
func (s *Server) Simulate(chores bool) {
	if !s.Ledger.Begun {
		return
	}
	due := 0
	if s.Pacer.Now >= s.firstTickAt {
		due = s.Pacer.Clock.Due(s.catchUpTicks())
	}
	s.Advance(engine.Run{Reason: engine.Live, Due: due})
	if s.Outbox != nil && !s.Failed() {
		s.Outbox.Settle(s.Ledger)
		if s.Ledger.Ended {
			s.Outbox.Finish()
		}
	}
	if chores || s.HasLargeState() {
		kept := min(2*s.slowestRoundTrip()+evidenceSlack, longestEvidence)
		s.Match.Game.Release(s.Ledger.Tick - s.Pacer.TicksIn(kept) - 2)
	}
}

// BeginTick decides the inputs of the next tick, from those that have come.
func (s *Server) BeginTick() bool {
	tick := s.Ledger.Tick
	if s.local != nil {
		if err := s.pullLocal(tick); err != nil {
			s.Status.Fail(fmt.Errorf("session: %w", err))
			return false
		}
	}
	s.admitArrivals(tick)
	s.sequencer.Expire(tick-s.Pacer.TicksIn(commandLifetime), s.expire)
	changes := s.sequencer.Order(s.Ledger)
	s.tick = s.Ledger.AppendTick(s.tick[:0], changes)
	rows := s.Match.Game.Log()
	s.Ledger.Play(changes, rows.Next())
	rows.Commit()
	s.Pacer.TickRan(true)
	s.pace.ran++
	return true
}

func (s *Server) expire(seat, count int) {
	s.write(ledger.Entry{Kind: ledger.Expire, Seat: seat, Count: count})
}

func (s *Server) pullLocal(tick int64) error {
	s.Outbox.Settle(s.Ledger)
	for s.Outbox.End() <= tick+int64(s.Pacer.Delay) {
		if err := s.Outbox.Pull(); err != nil {
			return err
		}
	}
	s.message = s.Outbox.Pack(s.message[:0], math.MaxInt, 1, nil)
	if err := s.local.Receive(s.message, tick); err != nil {
		return err
	}
	s.ack = s.local.AppendAck(s.ack[:0])
	s.Outbox.Acknowledge(s.ack)
	return nil
}

// admitArrivals makes each joiner present on the tick of its first input, which it sends once it has caught up.
func (s *Server) admitArrivals(tick int64) {
	for _, c := range s.connections {
		if !c.awaitsSeat() {
			continue
		}
		if first, ok := c.inbox.First(); ok && first <= tick {
			s.join(c)
		}
	}
}

// Obey adds a tick that has been run to the log, with its hash.
func (s *Server) Obey(int64, bool) bool {
	s.tick = s.Ledger.SealTick(s.tick, s.Match.History.Last().Chains, s.Match.Ended)
	s.appendToStream(s.tick)
	return false
}

// Known returns the first tick whose inputs are not decided.
func (s *Server) Known() int64 { return s.Match.Game.Log().Known() }

// Verified returns the first tick that has not been run, since the server's hash is the one that counts.
func (s *Server) Verified() int64 { return s.Match.Confirmed() }
