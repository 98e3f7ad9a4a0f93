package timeline_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/timeline"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

func TestFreezeRebuildsEveryTickThatHasNoSnapshot(t *testing.T) {
	eachWayOfSaving(t, func(t *testing.T, c config) {
		c.MaxMemory = 4 * stateSize
		m := newMatch(spell, c)
		m.play(slices.Repeat([]uint8{1, 2, 3, 4}, 10)...)
		for tick := int64(40); tick >= 0; tick-- {
			snapshot, exact, err := m.Freeze(tick, m.hash(tick))
			testkit.OK(t, err)
			if !exact || testkit.Must(kernel.Load(spell, snapshot.Bytes())).Hash() != m.hash(tick) {
				t.Fatalf("tick %d was not rebuilt", tick)
			}
		}
	})
}

func TestFreezeFallsBackWhenATickCannotBeRebuilt(t *testing.T) {
	m := newMatch(leaky(), config{Window: 8, Sparse: true})
	m.play(make([]uint8, 40)...)
	snapshot, exact, err := m.Freeze(35, m.hash(35))
	testkit.OK(t, err)
	if tick := testkit.Must(kernel.Load(leaky(), snapshot.Bytes())).Tick(); exact || tick != 32 {
		t.Errorf("got tick %d with exact %t, want the checkpoint of tick 32", tick, exact)
	}
}

func TestWarmRerunKeepsTheScratchAndPutsTheStateBack(t *testing.T) {
	eachWayOfSaving(t, func(t *testing.T, c config) {
		m := newMatch(leaky(), c)
		m.play(0, 0, 0)
		for warm, wantSame := range map[bool]bool{false: true, true: false} {
			stages := testkit.Must(m.Rerun(0, warm)).Stages
			last := stages[len(stages)-1]
			if same := last.Hash == m.hash(1); same != wantSame || last.System != "leak" {
				t.Errorf("with warm %t, the stages are %v and play gave %d", warm, stages, m.hash(1))
			}
		}
		if m.State().Digits != 1+2+3 || m.Final().Hash() != m.hash(3) {
			t.Error("a re-run changed the timeline")
		}
	})
}

func TestPanicInARerunIsAnError(t *testing.T) {
	m := newMatch(spell, config{})
	m.receive(boomInput)
	_, err := m.Rerun(0, false)
	testkit.WantError(t, err, "panicked", "boom")
}

func TestStressPassesAGameThatSurvivesARollback(t *testing.T) {
	m := newMatch(spell, config{})
	m.play(1, 2, 3)
	m.Advance()
	_, differences := m.Stress(2, m.hash)
	if differences != "" || m.State().Digits != 1233 {
		t.Errorf("it found %q and left the state %d", differences, m.State().Digits)
	}
}

func TestStressNamesTheTickFieldAndSystemThatDiffer(t *testing.T) {
	m := newMatch(leaky(), config{})
	m.play(0, 0, 0)
	bad, differences := m.Stress(2, m.hash)
	if bad != 1 || !strings.Contains(differences, `Digits is written in "leak"`) {
		t.Errorf("tick %d differs %s", bad, differences)
	}
}

func TestListOfDifferencesSaysWhenItIsCut(t *testing.T) {
	differences := make([]schema.Difference, timeline.MaxListed+1)
	if text := timeline.ListDifferences(differences[1:]); strings.Contains(text, "more") {
		t.Errorf("a whole list reads %q", text)
	}
	if text := timeline.ListDifferences(differences); !strings.Contains(text, "only the first 8") || strings.Count(text, "from") != 8 {
		t.Errorf("a cut list reads %q", text)
	}
}
