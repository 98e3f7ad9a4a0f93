package replicacheck

import (
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/peer"
)

// Play plays a match of several clients on a bad network, and checks every property but NoCorrection. An error says that the
// match cannot be served.
func Play[S, I any](s *Setup[S, I]) (*Result[I], error) {
	m, err := newMatch(s)
	if err != nil {
		return nil, err
	}
	w := newWeather(s.Seed, s.Number, m.seats, s.Ticks)
	if err := m.open(w.owners(), s.Rules); err != nil {
		return nil, err
	}
	m.guard(func() *Fault { return m.playThrough(w) })
	m.guard(m.compareTwins)
	return &m.Result, nil
}

// patience is how long a match waits for what must come, besides the time that its bytes take. A link that has been congested
// takes about eight seconds to get the whole cap back.
const patience = 20 * time.Second

// playThrough plays the game in bad weather. Then the network calms and the game freezes, until every client has converged.
func (m *match[S, I]) playThrough(w *weather) *Fault {
	m.net.Filter(m.measure)
	frameUntil := func(limit time.Duration, done func() bool) {
		for end := m.net.Now().Add(limit); m.Fault == nil && !done() && m.net.Now().Before(end); {
			m.frame(w.between(m.frameTime()/2, m.frameTime()*3/2))
		}
	}
	frameUntil(patience+m.downloadTime(), func() bool { return len(m.Log) > 0 })
	frameUntil(patience+time.Duration(m.Ticks)*time.Second/time.Duration(m.tickRate), func() bool {
		m.direct(w)
		return m.Ended || len(m.Log) >= m.Ticks
	})

	// A seat that came in after the freeze would never have its fresh tick.
	m.net.SetAll(calmLink)
	frameUntil(patience+m.downloadTime(), func() bool { return m.Ended || m.unserved() == nil })
	if c := m.unserved(); c != nil && !m.Ended {
		return faultf(Convergence, c.seat, m.tick(), "", "the client has had no snapshot after %v on a good network", patience)
	}
	m.frozen = true
	limit := patience
	for _, c := range m.served() {
		// A core in pieces may be on its way already, and any part of a round may get only a quarter of the cap.
		limit = max(limit, patience+8*time.Duration(c.backlog())*time.Second/time.Duration(m.bytes))
	}
	frameUntil(limit, func() bool { return m.unconverged() == nil })
	if f := m.unconverged(); f != nil {
		f.Detail += fmt.Sprintf("\n%v after the game stood still on tick %d, on a good network", limit.Round(time.Second), m.tick())
		return f
	}
	for _, p := range []Property{TrueValues, Convergence, Entries, Audience, ByteCap, ReadOnly, NoPanic} {
		m.Checked[p] = len(m.Log)
	}
	return nil
}

// direct changes the links, and lets clients come and go.
func (m *match[S, I]) direct(w *weather) {
	for _, c := range m.clients {
		w.stir(m.net, c.id, m.bytes)
		if c.seat == w.leaver && c.seat != layout.Nobody && len(m.Log) >= w.leavesAt {
			m.blame(m.sessionFault(c.seat, c.Close()))
			c.gone, w.leaver = true, layout.Nobody
		}
	}
	if m.Ended {
		return
	}
	if m.Spectator && m.viewers[Spectator] == nil {
		m.blame(m.sessionFault(Spectator, m.join(spectatorID, Spectator)))
	}
	if w.newcomer != layout.Nobody && len(m.Log) >= w.arrivesAt && m.server.Owners()[w.newcomer] == peer.None {
		m.blame(m.sessionFault(w.newcomer, m.join(newcomerID, w.newcomer)))
		w.newcomer = layout.Nobody
	}
}

// served returns the clients that are in the match and have had a round.
func (m *match[S, I]) served() []*client[S, I] {
	return slices.DeleteFunc(slices.Clone(m.clients), func(c *client[S, I]) bool { return c.gone || len(c.rounds) == 0 })
}

// unserved returns a client that is in the match and has had no round, or nil.
func (m *match[S, I]) unserved() *client[S, I] {
	for _, c := range m.clients {
		if !c.gone && len(c.rounds) == 0 {
			return c
		}
	}
	return nil
}

// unconverged returns what keeps some client from showing the state after the log, or nil.
func (m *match[S, I]) unconverged() *Fault {
	for _, c := range m.served() {
		if !c.Started() || int64(c.Confirmed()) < m.tick() {
			return faultf(Convergence, c.seat, m.tick(), "", "the client has no core of this tick or a later one")
		}
		if f := c.unconverged(); f != nil {
			return f
		}
		if m.Ended && !c.Done() {
			return faultf(Convergence, c.seat, m.tick(), "", "the match has ended, and the client is not done")
		}
	}
	return nil
}
