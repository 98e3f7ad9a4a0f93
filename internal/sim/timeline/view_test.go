package timeline_test

import "testing"

func TestPreviousIsOneTickBeforeState(t *testing.T) {
	eachWayOfSaving(t, func(t *testing.T, c config) {
		m := newMatch(spell, c)
		m.wantView(t, 0, 0)
		m.play(1, 2, 3)
		m.Release(3)
		m.wantView(t, 12, 123)
	})
}

func TestRunAheadMovesOnlyTheView(t *testing.T) {
	m := newMatch(spell, config{RunAhead: 3})
	m.play(1, 2)
	m.RunAhead(3)
	m.wantView(t, 1222, 12222)
	m.RunAhead(1)
	m.wantView(t, 12, 122)
	m.RunAhead(0)
	m.wantView(t, 1, 12)
}

func TestRunAheadStopsAtTheEndOfTheMatch(t *testing.T) {
	m := newMatch(spell, config{RunAhead: 5})
	m.receive(1, endInput)
	m.RunAhead(5)
	m.wantView(t, 1, 19)
	if m.Head().Ended {
		t.Error("the view ended the live simulation")
	}
}
