package session_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/session"
)

// checkSafety checks what every process has confirmed and recorded, the dead ones too.
func (c *chaos) checkSafety() error {
	for _, p := range c.all {
		if c.excuses(p.Err) {
			p.Err = nil
		}
		if err := errors.Join(p.VerifyCalls(), c.checkReplay(p)); err != nil {
			return fmt.Errorf("peer %d: %w", p.ID, err)
		}
	}
	return c.checkHistories()
}

// excuses reports whether the faults may rightly end a session with this error.
func (c *chaos) excuses(err error) bool {
	if errors.Is(err, session.ErrDesync) {
		if c.lie != nil && c.lie.wrongHash {
			return true
		}
		// Under a memory cap, the state that a repair needs may be gone.
		return c.hasDesync() && c.Config.MaxEvidence > 0
	}
	return errors.Is(err, session.ErrRemoved) || errors.Is(err, session.ErrUnreachable) || errors.Is(err, session.ErrClosed)
}

func (c *chaos) checkReplay(p *process) error {
	// A spectator that has to skip ticks ends its replay early.
	if told := p.Told(session.RecordFailed); len(told) > 0 && !c.isSpectator(p.ID) {
		return told[0].Err
	}
	if p.replay.Len() == 0 {
		return nil
	}
	replay, err := replays.Open(bytes.NewReader(p.replay.Bytes()), int64(p.replay.Len()))
	if err != nil {
		return err
	}
	err = replays.Verify(c.Game, replay)
	if err != nil && c.hasDesync() {
		// The planted fault stays in the replay of a peer that had nobody to repair it.
		faulty := setup{Game: c.Game}
		plant(c.desyncTick)(&faulty)
		return replays.Verify(faulty.Game, replay)
	}
	return err
}

// branch is a forward run of one history.
type branch struct {
	*kernel.Sim[tally, uint16]
	played seats.Set // the seats that have been present
}

func (b *branch) clone() *branch { return &branch{b.Clone(), b.played} }

// segment is a stretch of ticks that one process confirmed without loading a snapshot.
type segment struct {
	*process
	first, next, end int     // indices in Ticks
	sim              *branch // the forward run that the segment is compared with; nil before its first tick
}

func (s *segment) firstTick() kernel.Tick { return s.Ticks[s.first].Tick }

func (c *chaos) segments() []*segment {
	var segments []*segment
	for _, p := range c.all {
		ends := append(slices.Clone(p.loads[1:]), len(p.Ticks))
		for i, first := range p.loads {
			if ends[i] > first {
				segments = append(segments, &segment{process: p, first: first, next: first, end: ends[i]})
			}
		}
	}
	return segments
}

// checkHistories checks that each confirmed tick is one plain step, on its owners' inputs, from the tick that the process
// confirmed before. Partitions make the histories a tree, and a process that loads a snapshot may land on any branch.
func (c *chaos) checkHistories() error {
	root, err := kernel.New(c.Game, c.Config.Match)
	if err != nil {
		return err
	}
	branches := []*branch{{Sim: root}}
	segments := c.segments()
	for t := kernel.Tick(0); len(segments) > 0; t++ {
		// Copies are dear, so the branches are kept only for a tick on which some segment begins.
		keepBranches := slices.ContainsFunc(segments, func(s *segment) bool { return s.firstTick() == t+1 })
		var nextBranches []*branch
		for _, s := range segments {
			if s.firstTick() > t {
				continue
			}
			if !c.continuesAnyBranch(s, t, branches) {
				return fmt.Errorf("peer %d's tick %d is not that of a forward run; it was told %v", s.ID, t, s.Seen)
			}
			s.next++
			if keepBranches {
				nextBranches = append(nextBranches, s.sim.clone())
			}
		}
		branches = nextBranches
		segments = slices.DeleteFunc(segments, func(s *segment) bool { return s.next == s.end })
	}
	return nil
}

// continuesAnyBranch steps a segment's forward run. On its first tick, a segment takes the first branch that fits.
func (c *chaos) continuesAnyBranch(s *segment, t kernel.Tick, branches []*branch) bool {
	if s.sim != nil {
		return c.stepMatches(s, t)
	}
	for _, b := range branches {
		s.sim = b.clone()
		if c.stepMatches(s, t) {
			return true
		}
	}
	return false
}

// stepMatches runs tick t in a segment's forward run, and reports whether the process confirmed the same.
func (c *chaos) stepMatches(s *segment, t kernel.Tick) bool {
	confirmed := s.Ticks[s.next]
	for seat := range confirmed.Present.All() {
		if confirmed.Inputs[seat] != c.Input(kernel.Seat(seat), t) {
			return false
		}
	}
	// No seat changes hands here, so a seat is fresh on exactly the first tick on which it is present.
	if confirmed.Fresh != confirmed.Present.Difference(s.sim.played) {
		return false
	}
	s.sim.played = s.sim.played.Union(confirmed.Present)
	arena.Step(s.sim.Sim, confirmed)
	if confirmed.Tick != t || s.sim.State().Sum != s.sums[s.next] {
		return false
	}
	// A planted fault changes the hash and not the sum.
	return c.hasDesync() || s.sim.Hash() == confirmed.Hash
}

// checkAgreement checks that the players who have stayed together confirm the same ticks.
func (c *chaos) checkAgreement() error {
	for _, p := range c.latest {
		for _, link := range p.Stats().Peers {
			if link.Dropped || !c.running(p.ID) || !c.running(link.Peer) {
				continue
			}
			other := c.latest[link.Peer]
			tick := min(p.Confirmed(), other.Confirmed())
			if p.sumBefore(tick) != other.sumBefore(tick) {
				return fmt.Errorf("peers %d and %d confirmed tick %d differently", p.ID, other.ID, tick-1)
			}
		}
	}
	return nil
}

// sumBefore returns Tally.Sum before a tick, which depends on all the earlier ticks.
func (p *process) sumBefore(tick kernel.Tick) uint64 {
	ticksSince := int(p.Confirmed() - tick)
	return p.sums[len(p.sums)-1-ticksSince]
}
