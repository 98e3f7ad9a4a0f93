package simtest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/session"
)

// loggedTick is a tick as the server played it.
type loggedTick[I any] struct {
	tick[I]
	inputsHash, stateHash uint64
}

// tickOf returns what a frame was given. It shares the frame's inputs.
func tickOf[I any](f *kernel.Frame[I]) tick[I] {
	var present, fresh seats.Bitmap
	for seat := range f.Inputs {
		if f.Present(kernel.Seat(seat)) {
			present.Add(seat)
		}
		if f.Tick > 0 && f.Fresh(kernel.Seat(seat)) {
			fresh.Add(seat)
		}
	}
	return tick[I]{inputs: f.Inputs, present: present.Set(), fresh: fresh.Set()}
}

func (m *hostedMatch[S, I]) logged(f *kernel.Frame[I], after *S) loggedTick[I] {
	k := loggedTick[I]{tick: tickOf(f), stateHash: m.t.stateType.Hash(after)}
	for seat := range k.present.All() {
		k.inputsHash = hashchain.Link(k.inputsHash, m.t.inputType.Hash(&k.inputs[seat]))
	}
	return k
}

// observe has a peer's confirmed ticks checked.
func (m *hostedMatch[S, I]) observe(p *hostedPeer[S, I], c *session.Config[S, I]) {
	check := m.checkClient
	if p.role == asServer {
		check = m.checkServer
	}
	c.OnConfirm = func(f *kernel.Frame[I], after *S) {
		if m.fault == nil && !m.late {
			check(p, f, after)
		}
	}
	// A client that finds its own hash wrong is repaired before it confirms the tick.
	c.OnDesync = func(evidence *desync.Capture) {
		fault := m.mismatch(p, "the hash is not the server's")
		own := capture.Of(evidence).Sides[0]
		if _, state, err := snapshot.Parse(own.State); err == nil && own.HasStateAfter(int64(evidence.Tick())) {
			fault.states = [][]byte{bytes.Clone(state)}
		}
		m.blame(fault, m.inLog(evidence.Tick()))
	}
}

func (m *hostedMatch[S, I]) mismatch(p *hostedPeer[S, I], what string, states ...*S) *hostedFault {
	fault := &hostedFault{Failure: Failure{Property: Network, Detail: fmt.Sprintf("%v, where %s", p, what)}}
	for _, state := range states {
		fault.states = append(fault.states, m.t.stateType.Append(nil, state))
	}
	return fault
}

// checkServer adds a tick to the log, and compares the server with a forward run of that.
func (m *hostedMatch[S, I]) checkServer(p *hostedPeer[S, I], f *kernel.Frame[I], after *S) {
	t := m.t
	at := len(m.log)
	if m.inLog(f.Tick) != at {
		m.blame(m.mismatch(p, fmt.Sprintf("tick %d was confirmed out of turn", f.Tick)), at)
		return
	}
	k := m.logged(f, after)
	m.log = append(m.log, k)
	p.confirmed = len(m.log)
	m.book.play(f.Tick, k.tick)

	// A session must not be unwound from inside its callback.
	err := t.guard(func() { t.step(m.forward, k.tick) })
	state := m.forward.State()
	switch {
	case errors.Is(err, errLate):
		m.late = true
	case err != nil:
		m.blame(m.mismatch(p, "a forward run of the log panics"), at)
	case t.stateType.Hash(state) != k.stateHash:
		m.blame(m.mismatch(p, "the state is not that of a forward run of the log", after, state), at)
	case t.Invariant != nil && !t.holds(state):
		m.blame(m.mismatch(p, "the invariant does not hold"), at)
	}
}

// checkClient compares a client's confirmed tick with the server's.
func (m *hostedMatch[S, I]) checkClient(p *hostedPeer[S, I], f *kernel.Frame[I], after *S) {
	at := m.inLog(f.Tick)
	if at < p.confirmed || at >= len(m.log) {
		m.blame(m.mismatch(p, fmt.Sprintf("tick %d was confirmed out of turn", f.Tick)), len(m.log)-1)
		return
	}
	p.confirmed = at + 1
	got, want := m.logged(f, after), m.log[at]
	switch {
	case got.present != want.present || got.fresh != want.fresh || got.inputsHash != want.inputsHash:
		m.blame(m.mismatch(p, "the inputs or the seats are not the server's"), at)
	case got.stateHash != want.stateHash:
		m.blame(m.mismatch(p, "the state is not the server's", after), at)
	}
}

// watch makes a peer's copy of the game keep the ticks that it runs, and fail the match if Predict writes to the state.
func (m *hostedMatch[S, I]) watch(p *hostedPeer[S, I], g *kernel.Game[S, I]) {
	t := m.t
	p.ran = map[int]tick[I]{}
	observe(&g.Step, func(state *S, f *kernel.Frame[I]) {
		k := tickOf(f)
		k.inputs = slices.Clone(k.inputs)
		for seat, in := range k.inputs {
			k.inputs[seat] = t.received(in)
		}
		p.ran[m.inLog(f.Tick)] = k
		t.game.Step(state, f)
	})
	if g.Predict == nil {
		return
	}
	var before, after []byte
	observe(&g.Predict, func(state *S, seat kernel.Seat, last I, age int) I {
		before = t.stateType.Append(before[:0], state)
		p.predicting = true
		guess := t.game.Predict(state, seat, last, age)
		p.predicting = false
		after = t.stateType.Append(after[:0], state)
		if !bytes.Equal(before, after) {
			field, detail := t.difference(before, after)
			detail += fmt.Sprintf("\n%v, for an input of seat %d that was %d ticks old", p, seat, age)
			m.blame(&hostedFault{Failure: Failure{Property: ReadOnly, Field: field, System: inPredict, Detail: detail}}, len(m.log)-1)
		}
		return guess
	})
}

// observe puts an observer in the place of one of a game's rules. The analyzer takes a function that is assigned there directly
// for a rule, and would report all that the observer notes.
func observe[F any](rule *F, observer F) { *rule = observer }

// adoptRuns replaces the end of the log by what a peer ran on its way to a panic, guesses included.
func (m *hostedMatch[S, I]) adoptRuns(p *hostedPeer[S, I], last int) {
	first := last + 1
	for first > p.confirmed && p.ran[first-1].inputs != nil {
		first--
	}
	if first > last || first > len(m.log) || p.predicting {
		return
	}
	m.log = m.log[:first]
	for at := first; at <= last; at++ {
		m.log = append(m.log, loggedTick[I]{tick: p.ran[at]})
	}
}
