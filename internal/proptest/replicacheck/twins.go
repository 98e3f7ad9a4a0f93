package replicacheck

import (
	"bytes"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/replication/probe"
	"github.com/isotick/isotick/internal/replication/publish"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/sim/events"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
)

// twin plays the log of a match again under a publisher of its own, which serves the same rounds. One twin has the true state.
// Each of the others has a state that differs in what one viewer may not see, and must send that viewer the same bytes.
type twin[S, I any] struct {
	*match[S, I]
	// target is the viewer that must not notice, or nil. With a scrambler the twin shows it what the server did, whatever the
	// rules would make of the scrambled state. Without one the game's Vary changes the state, and the game's rules are asked.
	target    *viewer
	scrambler *scrambler

	sim, saved *kernel.Sim[S, I]
	publisher  *publish.Publisher
	source     eventSource
	links      map[*viewer]*link
	serving    *round
	// noticed is the first way in which Vary has changed what the target sees or hears.
	noticed *Fault
	encoded []byte // scratch
}

type eventSource struct{ control.Handle }

// compareTwins requires that nothing leaks to any viewer.
func (m *match[S, I]) compareTwins() *Fault {
	m.dropRepeatedRounds()
	truth := m.newTwin(nil, nil)
	if f := truth.play(); f != nil {
		return f
	}
	for _, c := range m.clients {
		want := truth.links[c.viewer]
		if want == nil {
			continue
		}
		if f := m.compareScrambled(c.viewer, want); f != nil {
			return f
		}
		if f := m.compareVaried(c.viewer, want); f != nil {
			return f
		}
		m.Checked[NoLeak] = len(m.Log)
	}
	return nil
}

// dropRepeatedRounds keeps each viewer's first round on the tick after the end. A publisher reads the state once for a tick, so a
// twin could not disguise it anew for the others.
func (m *match[S, I]) dropRepeatedRounds() {
	m.rounds = slices.DeleteFunc(m.rounds, func(r *round) bool { return r != r.viewer.roundsAt(r.tick)[0] })
	for _, c := range m.clients {
		c.rounds = slices.CompactFunc(c.rounds, func(a, b *round) bool { return a.tick == b.tick })
	}
}

// compareScrambled names a leak by scrambling one field at a time.
func (m *match[S, I]) compareScrambled(v *viewer, want *link) *Fault {
	all := newScrambler(&m.subject, m.Seed, "")
	f := m.newTwin(v, all).compare(want)
	if f == nil || f.Property != NoLeak {
		return f
	}
	if f := m.newTwin(v, newScrambler(&m.subject, m.Seed, noPath)).compare(want); f != nil {
		f.Detail += " when the events that it does not hear are left out"
		return f
	}
	for _, path := range all.paths() {
		if alone := m.newTwin(v, newScrambler(&m.subject, m.Seed, path)).compare(want); alone != nil {
			f, alone.Field = alone, path
			break
		}
	}
	f.Detail += " when what the tags or the view hide from it is scrambled"
	return f
}

func (m *match[S, I]) compareVaried(v *viewer, want *link) *Fault {
	if m.Vary == nil {
		return nil
	}
	t := m.newTwin(v, nil)
	f := t.compare(want)
	if f == nil || f.Property != NoLeak {
		return f
	}
	if t.noticed != nil && t.noticed.Tick <= f.Tick {
		return t.noticed
	}
	f.Detail += " after Vary"
	return f
}

func (m *match[S, I]) newTwin(target *viewer, s *scrambler) *twin[S, I] {
	t := &twin[S, I]{match: m, target: target, scrambler: s, sim: m.start.Clone(), saved: m.start.Clone(), links: map[*viewer]*link{}}
	control.Of(&t.source).Journal = &events.Journal{Manual: true}
	rules := replica.Rules[S]{See: t.see}
	if m.Sabotage.Twins != nil {
		m.Sabotage.Twins(&rules)
	}
	state := t.sim.State()
	g := publish.Game{Layout: m.layout, State: plan.AddressOf(state), Seats: m.seats, Rate: m.rate, Bytes: m.bytes}
	g.See = func(v *publish.View) { rules.See(state, (*replica.View)(v)) }
	for i, rule := range m.rules {
		hears := func(v *publish.View, e any) bool { return t.replays() || rule.Hears(state, v, e) }
		g.Feeds = append(g.Feeds, rule.NewFeed(m.eventLayouts[i], &t.source, hears))
	}
	t.publisher = publish.New(g)
	return t
}

// compare plays the twin, and looks for a round in which its target is sent other bytes than a link was.
func (t *twin[S, I]) compare(want *link) *Fault {
	if f := t.play(); f != nil {
		return f
	}
	for i, got := range t.links[t.target].sent {
		if !bytes.Equal(got, want.sent[i]) {
			return faultf(NoLeak, t.target.seat, t.target.rounds[i].tick, "", "the client is sent other bytes")
		}
	}
	return nil
}

func (t *twin[S, I]) play() *Fault {
	rounds := t.rounds
	for n := 0; ; n++ {
		count := 0
		for count < len(rounds) && rounds[count].tick == int64(t.sim.Tick()) {
			count++
		}
		t.serve(rounds[:count])
		rounds = rounds[count:]
		if n == len(t.Log) {
			return nil
		}
		if f := t.step(&t.Log[n]); f != nil {
			return f
		}
	}
}

// step runs a tick on the true state, and gives its events to the publisher.
func (t *twin[S, I]) step(k *Tick[I]) *Fault {
	tick := int64(t.sim.Tick())
	k.seat(control.Of(t.sim))
	t.publisher.BeforeStep()
	t.beforeDecide = t.publisher.AfterStep
	t.sim.Step(k.Inputs)
	t.beforeDecide = nil
	if t.stateType.Hash(t.sim.State()) != k.hash {
		return faultf(Repeat, noClient, tick, "", "the server's inputs give another state when they are played again")
	}
	for i, list := range t.eventsOf(tick) {
		for _, e := range list {
			t.rules[i].Show(&t.source, e)
		}
	}
	t.publisher.Collect()
	control.Of(&t.source).Journal.Clear()
	return nil
}

// eventsOf returns the events of a tick, by rule. A scrambled twin has only those that its target heard.
func (t *twin[S, I]) eventsOf(tick int64) [][]probe.Event {
	if t.scrambler == nil {
		return t.eventsIn(tick, tick+1)
	}
	next := t.target.roundsUpTo(tick)
	if next == len(t.target.rounds) {
		return nil
	}
	return t.scrambler.events(t.target.rounds[next], tick)
}

// serve serves the rounds of one tick, on a state that is disguised meanwhile.
func (t *twin[S, I]) serve(rounds []*round) {
	if len(rounds) == 0 {
		return
	}
	if t.target != nil {
		t.saved.CopyFrom(t.sim)
		defer t.sim.CopyFrom(t.saved)
		t.disguise(rounds[0].tick)
	}
	period := time.Second / time.Duration(t.tickRate)
	moment := &publish.Moment{Tick: rounds[0].tick, Now: time.Duration(rounds[0].tick) * period, Period: period, Running: true}
	for _, r := range rounds {
		l := t.links[r.viewer]
		if l == nil {
			l = newLink(t.publisher.Subscribe(r.viewer.seat, r.tick, moment.Now), hashchain.Link(t.Seed, uint64(len(t.links))))
			l.downloadPages(t.publisher, moment)
			t.links[r.viewer] = l
		}
		t.serving, t.looking = r, r.viewer.seat
		l.serve(moment)
		t.looking = noClient
	}
}

// disguise changes the state before a tick in ways that the target must not notice.
func (t *twin[S, I]) disguise(tick int64) {
	// Step may have put const data or a package's table into the state, so the state first moves to memory of its own.
	// A value that saves itself would lose what its constructor has set up.
	if !t.stateType.Plain() && !t.stateType.SelfSaving() {
		t.encoded = t.stateType.Append(t.encoded[:0], t.sim.State())
		_ = t.stateType.Decode(t.encoded, t.sim.State()) // What has just been encoded is valid.
	}
	switch {
	case t.scrambler != nil:
		t.scrambler.state(plan.AddressOf(t.sim.State()), tick, t.target.rounds[:t.target.roundsUpTo(tick)])
	case t.target.roundAt(tick) != nil:
		t.Vary(t.sim.State(), kernel.Seat(t.target.seat), hashchain.Link(t.Seed, uint64(tick)))
	}
}

// replays reports whether the round that is being served takes its view from the record, and not from the game's rules.
func (t *twin[S, I]) replays() bool {
	return t.scrambler != nil || t.target != nil && t.serving.viewer != t.target
}

func (t *twin[S, I]) see(state *S, v *replica.View) {
	if t.replays() {
		t.replay(t.serving, plan.AddressOf(state), (*publish.View)(v))
		return
	}
	if t.Rules.See != nil {
		t.Rules.See(state, v)
	}
	if t.target == nil || t.noticed != nil {
		return
	}
	// The first round of a twin offers no events.
	want, from := *t.serving, t.serving.tick
	if before := t.target.roundsUpTo(want.tick - 1); before > 0 {
		from = t.target.rounds[before-1].tick
	} else {
		want.heard = make([][]probe.Event, len(t.rules))
	}
	t.noticed = t.notice(t.observe(state, (*publish.View)(v), want.tick, t.eventsIn(from, want.tick)), &want)
}
