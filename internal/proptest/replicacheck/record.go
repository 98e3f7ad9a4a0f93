package replicacheck

import (
	"slices"

	"github.com/isotick/isotick/internal/replication/probe"
	"github.com/isotick/isotick/internal/replication/publish"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
)

func (m *match[S, I]) log(f *kernel.Frame[I], after *S) {
	if m.frozen {
		return
	}
	m.notePages(after)
	var present, fresh seats.Bitmap
	for seat := range f.Inputs {
		if f.Present(kernel.Seat(seat)) {
			present.Add(seat)
		}
		if f.Tick > 0 && f.Fresh(kernel.Seat(seat)) {
			fresh.Add(seat)
		}
	}
	m.Log = append(m.Log, Tick[I]{Inputs: f.Inputs, Present: present.Set(), Fresh: fresh.Set(), hash: m.stateType.Hash(after)})
}

// collect takes the server's events of the present Update, unless it has them.
func (m *match[S, I]) collect() {
	for i, rule := range m.rules {
		for _, e := range rule.Read(m.server, kernel.Shown) {
			if known := m.emitted[i]; len(known) == 0 || e.ID > known[len(known)-1].ID {
				m.emitted[i] = append(known, e)
			}
		}
	}
}

// eventsIn returns, by rule, the events from one tick up to another.
func (m *match[S, I]) eventsIn(from, end int64) (events [][]probe.Event) {
	byTick := func(e probe.Event, tick int64) int { return int(e.Tick - tick) }
	for _, emitted := range m.emitted {
		first, _ := slices.BinarySearchFunc(emitted, from, byTick)
		after, _ := slices.BinarySearchFunc(emitted, end, byTick)
		events = append(events, emitted[first:after])
	}
	return events
}

// see is the server's Rules.See. It asks the game's rules, and records the round.
func (m *match[S, I]) see(state *S, v *replica.View) {
	m.collect()
	m.looking = int(v.Seat())
	viewer, tick := m.viewers[m.looking], int64(m.server.Tick())
	before := m.stateType.Hash(state)
	if m.Rules.See != nil {
		m.Rules.See(state, v)
	}
	r := m.observe(state, (*publish.View)(v), tick, m.eventsIn(viewer.hearsFrom, tick))
	if m.stateType.Hash(state) != before {
		m.blame(faultf(ReadOnly, viewer.seat, tick, "", "See, or the rule of an event, has changed the state"))
	}
	m.looking = noClient
	r.viewer, viewer.hearsFrom = viewer, tick
	viewer.pastFirstCore = viewer.pastFirstCore || (*publish.View)(v).PastFirstCore()
	viewer.rounds = append(viewer.rounds, r)
	m.rounds = append(m.rounds, r)
}
