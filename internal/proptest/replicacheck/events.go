package replicacheck

import (
	"slices"

	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/probe"
	"github.com/isotick/isotick/kernel"
)

// owedEvent is one that a client hears, and has yet to confirm. Its values are those that the client is to get.
type owedEvent struct {
	layout.Values
	probe.Event
	// own says that the event is the seat's, whose tick may move. One from before the first round is optional.
	own, optional bool
}

// asSent returns an event of a rule as the client of a round is to get it.
func (s *subject) asSent(rule int, e probe.Event, r *round, seat int) owedEvent {
	l, at := s.eventLayouts[rule], addressOfCopy(e.Value)
	owner := l.Owner(at, s.seats)
	sent := owedEvent{Values: read(&l.Record, at, r.allies.Has(owner)), Event: e, own: owner == seat && owner != layout.Nobody}
	if !sent.own {
		sent.Values = rounded(&l.Record, sent.Values)
	}
	return sent
}

// owe takes the events of the rounds that are new.
func (a *audit) owe() {
	for ; a.owedTo < len(a.rounds); a.owedTo++ {
		r := a.rounds[a.owedTo]
		for rule, heard := range r.heard {
			for _, e := range heard {
				owed := a.asSent(rule, e, r, a.seat)
				owed.optional = a.owedTo == 0
				a.owed[rule] = append(a.owed[rule], owed)
			}
		}
	}
}

// checkEvents requires that each event is shown once and then settled once, and that each confirmed one was owed.
func (a *audit) checkEvents() *Fault {
	a.owe()
	for i, rule := range a.rules {
		for _, stage := range []kernel.Status{kernel.Shown, kernel.Confirmed, kernel.Cancelled} {
			for _, e := range rule.Read(a.source, stage) {
				if problem := a.advance(i, e, stage); problem != "" {
					return faultf(Audience, a.seat, e.Tick, rule.Type().Name(), "%+v %s", e.Value, problem)
				}
			}
		}
	}
	return nil
}

// advance notes that an event has reached a stage, and returns what is wrong with that.
func (a *audit) advance(rule int, e probe.Event, stage kernel.Status) (problem string) {
	isOpen, wasShown := a.stages[rule][e.ID]
	a.stages[rule][e.ID] = stage == kernel.Shown
	switch {
	case stage == kernel.Shown && wasShown:
		return "is shown twice"
	case stage != kernel.Shown && !isOpen:
		return "is " + stage.String() + ", and has not been shown or was settled before"
	case stage != kernel.Confirmed:
		return ""
	}
	l := a.eventLayouts[rule]
	got := read(&l.Record, addressOfCopy(e.Value), true)
	matches := func(owed owedEvent) bool {
		return (owed.own || owed.Tick == e.Tick) && differ(&l.Record, got, owed.Values) == nil
	}
	index := slices.IndexFunc(a.owed[rule], func(owed owedEvent) bool { return !owed.optional && matches(owed) })
	if index < 0 {
		index = slices.IndexFunc(a.owed[rule], matches)
	}
	if index < 0 {
		return "is shown, though the client does not hear such an event of this tick, or has shown it before"
	}
	a.owed[rule] = slices.Delete(a.owed[rule], index, index+1)
	return ""
}

// unshown returns a fault if an event is still owed, or is neither confirmed nor cancelled.
func (a *audit) unshown() *Fault {
	a.owe()
	for i, rule := range a.rules {
		for _, e := range a.owed[i] {
			if !e.optional {
				return faultf(Audience, a.seat, e.Tick, rule.Type().Name(), "the client hears %+v, and has not shown it", e.Value)
			}
		}
		for _, isOpen := range a.stages[i] {
			if isOpen {
				return faultf(Audience, a.seat, a.held.CoreTick(), rule.Type().Name(), "a predicted event is neither confirmed nor cancelled")
			}
		}
	}
	return nil
}
