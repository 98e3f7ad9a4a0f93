package verify_test

import (
	"testing"

	"github.com/isotick/isotick/internal/engine/verify"
	"github.com/isotick/isotick/internal/hashchain"
)

// play confirms the ticks up to end. Tick 150 gets the given faults.
func play(h *verify.History, end int64, state, inputs uint64) *verify.History {
	for tick := h.Confirmed(); tick < end; tick++ {
		if tick == 150 {
			h.Add(150^state, inputs)
		} else {
			h.Add(uint64(tick), 0)
		}
	}
	return h
}

func from100() *verify.History {
	var h verify.History
	h.Reset(100, hashchain.Point{Hash: 1})
	return &h
}

func TestAFaultOnOneTickIsFoundByAnyLaterReport(t *testing.T) {
	ours := play(from100(), 300, 0, 0)
	for _, fault := range [][2]uint64{{1, 0}, {0, 1}, {1 << 63, 1 << 63}} {
		theirs := play(from100(), 300, fault[0], fault[1])
		if a, b := ours.Last().Chains, theirs.Last().Chains; (a.State != b.State) != (fault[0] != 0) || (a.Inputs != b.Inputs) != (fault[1] != 0) {
			t.Errorf("fault %x shows in the wrong chain", fault)
		}
		for report := int64(151); report <= 300; report++ {
			w := verify.NewWitness(100)
			w.Claim(150, theirs.At(150).Chains.Fold())
			w.Claim(report, theirs.At(report).Chains.Fold())
			if tick, differs := w.Check(ours); !differs || tick != report || w.Verified() != 150 {
				t.Fatalf("fault %x, report %d: Check = %d, %v; verified %d", fault, report, tick, differs, w.Verified())
			}
		}
	}
}

func TestReportsWaitForTheHistoryAndTheNewestIsKept(t *testing.T) {
	ours := from100()
	theirs := play(from100(), 900, 0, 0)
	w := verify.NewWitness(100)
	for tick := int64(101); tick <= 900; tick++ {
		w.Claim(tick, theirs.At(tick).Chains.Fold())
		w.Claim(tick-1, 0) // overtaken, so not read
	}
	for _, end := range []int64{100, 110, 900} {
		if _, differs := w.Check(play(ours, end, 0, 0)); differs || w.Verified() != end || w.Confirmed() != 900 {
			t.Fatalf("at %d: differs %v, verified %d, confirmed %d", end, differs, w.Verified(), w.Confirmed())
		}
	}
}

func TestTrimmedAndForgottenReportsProveNothing(t *testing.T) {
	h, w := play(from100(), 200, 0, 0), verify.NewWitness(100)
	want := h.At(180)
	h.Trim(180)
	h.Trim(120)
	rightRange := h.Oldest() == 180 && h.Confirmed() == 200
	if !rightRange || h.At(180) != want || want.Hash != 179 {
		t.Fatalf("ticks %d to %d are kept, from %+v", h.Oldest(), h.Confirmed(), h.At(180))
	}
	w.Claim(170, 0)
	w.Claim(210, 0)
	_, trimmed := w.Check(h)
	w.Forget()
	if _, forgotten := w.Check(play(h, 220, 0, 0)); trimmed || forgotten || w.Verified() != 100 {
		t.Errorf("differs: %v, %v; verified %d", trimmed, forgotten, w.Verified())
	}
}
