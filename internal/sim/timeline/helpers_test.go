package timeline_test

import (
	"testing"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/roster"
	"github.com/isotick/isotick/internal/sim/timeline"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// state spells out the inputs so far: after the inputs 1, 2 and 3, Digits is 123.
type state struct {
	Digits  uint64
	Scratch int `isotick:"-"`
}

const (
	stateSize = 8
	endInput  = 9 // ends the match
	boomInput = 8 // makes the game panic
)

var spell = kernel.Game[state, uint8]{
	Name: "spell", TickRate: 10,
	Init: func(*state, kernel.Match) error { return nil },
	Step: func(s *state, f *kernel.Frame[uint8]) {
		f.Mark("spell")
		s.Digits = s.Digits*10 + uint64(f.Inputs[0])
		switch f.Inputs[0] {
		case endInput:
			f.End()
		case boomInput:
			panic("boom")
		}
	},
}

// leaky returns a game whose result depends on its scratch field, so a tick that is run again comes out differently.
func leaky() kernel.Game[state, uint8] {
	g := spell
	g.Step = func(s *state, f *kernel.Frame[uint8]) {
		f.Mark("leak")
		s.Scratch++
		s.Digits += uint64(s.Scratch)
	}
	return g
}

type config = timeline.Config[state, uint8]

// match is a timeline with one seat.
type match struct {
	*timeline.Timeline[state, uint8]
	stream *roster.Stream
	hashes map[int64]uint64 // from before each confirmed tick
}

func newMatch(g kernel.Game[state, uint8], c config) *match {
	if c.MaxMemory == 0 {
		c.MaxMemory = 1 << 20
	}
	sim := testkit.Must(kernel.New(g, kernel.Match{Seats: 1}))
	line := testkit.Must(timeline.New(g, sim, c))
	return &match{Timeline: line, stream: line.Roster().Add(seats.Of(0), 0), hashes: map[int64]uint64{0: sim.Hash()}}
}

// eachWayOfSaving runs a test with a snapshot on every tick, and again with a sparse timeline.
func eachWayOfSaving(t *testing.T, test func(t *testing.T, c config)) {
	t.Run("every tick", func(t *testing.T) { test(t, config{Window: 8}) })
	t.Run("sparse", func(t *testing.T) { test(t, config{Window: 8, Sparse: true}) })
}

func (m *match) receive(inputs ...uint8) {
	for _, in := range inputs {
		m.stream.Log.Append([]byte{in})
	}
}

func (m *match) advanceTo(tick int64) {
	for m.Tick() < tick {
		m.Keep()
		m.Advance()
	}
}

// play receives, runs and confirms a tick for each input.
func (m *match) play(inputs ...uint8) {
	for _, in := range inputs {
		tick := m.Tick()
		m.receive(in)
		m.advanceTo(tick + 1)
		m.hashes[tick+1] = m.Confirm(tick).State
	}
}

func (m *match) hash(tick int64) uint64 { return m.hashes[tick] }

func (m *match) wantView(t *testing.T, previous, current uint64) {
	t.Helper()
	if m.Previous().Digits != previous || m.State().Digits != current {
		t.Errorf("the view goes from %d to %d, want %d to %d", m.Previous().Digits, m.State().Digits, previous, current)
	}
}

// plainRun returns a simulation that has run the inputs with no timeline.
func plainRun(inputs ...uint8) *kernel.Sim[state, uint8] {
	sim := testkit.Must(kernel.New(spell, kernel.Match{Seats: 1}))
	for _, in := range inputs {
		sim.Step([]uint8{in})
	}
	return sim
}
