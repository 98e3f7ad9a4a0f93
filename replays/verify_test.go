package replays_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

// editChunks is rewrite for every chunk of one kind.
func editChunks(data []byte, kind replayfile.Kind, edit func(payload []byte) []byte) []byte {
	return rewrite(data, func(_ int, l *replayfile.Label, payload []byte) []byte {
		if l.Kind == kind {
			return edit(payload)
		}
		return payload
	})
}

func editHeader(data []byte, edit func(*replayfile.Header)) []byte {
	return editChunks(data, replayfile.KindHeader, func(payload []byte) []byte {
		h := testkit.Must(replayfile.ParseHeader(testkit.Must(open(data)).Info().Format, payload))
		edit(&h)
		return h.Append(nil)
	})
}

// resumed records a session that resumes on tick 0, from what Init gave with a bonus added.
func resumed(g kernel.Game[state, uint16], bonus uint64) []byte {
	sim := testkit.Must(kernel.New(g, kernel.Match{Seats: 2}))
	sim.State().Sum += bonus
	var file bytes.Buffer
	testkit.Must(0, live(g, testkit.Must(sim.MarshalBinary()), &file, 9).Close())
	return file.Bytes()
}

func TestInfoSaysWhetherAMatchBeganFromInit(t *testing.T) {
	g := newGame(4, 3, nil)
	late := play(g, 5, 9, buttons).finish()
	for name, c := range map[string]struct {
		file []byte
		want bool
	}{
		"new":                     {play(g, 0, 9, buttons).finish(), true},
		"resumed without an edit": {resumed(g, 0), true},
		"edited on tick 0":        {resumed(g, 1000), false},
		"late":                    {late, false},
		"late, with the flag set": {editHeader(late, func(h *replayfile.Header) { h.Fresh = true }), false},
	} {
		if got := testkit.Must(open(c.file)).Info().FromInit; got != c.want {
			t.Errorf("%s: FromInit is %t", name, got)
		}
	}
}

func TestVerifyStrictRefusesWhatVerifyTakesOnTrust(t *testing.T) {
	g := newGame(4, 3, nil)
	whole := play(g, 0, 9, buttons).finish()
	faulty := func(message string) []byte {
		rec := play(g, 0, 9, buttons)
		testkit.Must(0, rec.Fault(9, seats.Of(0), [][]byte{{0, 0}}, message))
		return rec.finish()
	}
	for name, c := range map[string]struct {
		file []byte
		want replays.StrictError
	}{
		"edited on tick 0":        {resumed(g, 1000), replays.StrictError{Flaw: replays.FlawResumed}},
		"late":                    {play(g, 5, 9, buttons).finish(), replays.StrictError{Flaw: replays.FlawResumed, Tick: 5}},
		"repaired":                {repaired(g, 9, false, 3, 6).finish(), replays.StrictError{Flaw: replays.FlawRepaired, Tick: 3}},
		"cut":                     {whole[:len(whole)-1], replays.StrictError{Flaw: replays.FlawCut, Tick: 9}},
		"fault":                   {faulty("boom"), replays.StrictError{Flaw: replays.FlawFault, Tick: 9}},
		"fault without a message": {faulty(""), replays.StrictError{Flaw: replays.FlawFault, Tick: 9}},
		"faster":                  {editHeader(whole, func(h *replayfile.Header) { h.TickRate *= 2 }), replays.StrictError{Flaw: replays.FlawTickRate}},
	} {
		r := testkit.Must(open(c.file))
		testkit.OK(t, replays.Verify(g, r))
		err := replays.VerifyStrict(g, r)
		if got, ok := errors.AsType[*replays.StrictError](err); !ok || *got != c.want {
			t.Errorf("%s: got %v, want %v", name, err, &c.want)
		}
	}
	testkit.OK(t, replays.VerifyStrict(g, testkit.Must(open(whole))))
	testkit.WantError(t, replays.VerifyStrict(g, nil), "no replay")
}

func TestVerifyStrictRunsInitWhateverTheFileSays(t *testing.T) {
	g := newGame(4, 3, nil)
	honest := editHeader(resumed(g, 0), func(h *replayfile.Header) { h.Fresh = false })
	testkit.OK(t, replays.VerifyStrict(g, testkit.Must(open(honest))))

	forged := editHeader(resumed(g, 1000), func(h *replayfile.Header) { h.Fresh = true })
	testkit.WantError(t, replays.VerifyStrict(g, testkit.Must(open(forged))), "before tick 0")
}

func TestVerifyChecksWhatInfoStates(t *testing.T) {
	g := newGame(4, 3, nil)
	claimsEnd := editChunks(play(g, 0, 3, buttons).finish(), replayfile.KindTicks, func(payload []byte) []byte {
		payload[12] = 1
		return payload
	})
	r := testkit.Must(open(claimsEnd))
	if !r.Info().Ended {
		t.Fatal("the edit missed the flag")
	}
	testkit.WantError(t, replays.Verify(g, r), "on tick 2")

	for _, edit := range []func(*replayfile.Header){
		func(h *replayfile.Header) { h.Match.Seed++ },
		func(h *replayfile.Header) { h.Match.Options = []byte("hill") },
	} {
		otherMatch := editHeader(play(g, 5, 9, buttons).finish(), edit)
		testkit.WantError(t, replays.Verify(g, testkit.Must(open(otherMatch))), "another tick or match")
	}
}

func TestKeyframesAreComparedByWhatTheyHold(t *testing.T) {
	g := newGame(4, 3, nil)
	file := play(g, 0, 45, buttons).finish()

	// The format's number in two bytes makes another envelope around the same values, as another format would.
	respelled := editChunks(file, replayfile.KindKeyframe, func(payload []byte) []byte {
		const at = len("ISOTSNAP")
		return snapshot.Seal(slices.Replace(payload[:len(payload)-8], at, at+1, payload[at]|0x80, 0), 0)
	})
	testkit.OK(t, replays.VerifyStrict(g, testkit.Must(open(respelled))))

	for name, edit := range map[string]func(h *snapshot.Header, state []byte){
		"state":    func(_ *snapshot.Header, state []byte) { state[0]++ },
		"seed":     func(h *snapshot.Header, _ []byte) { h.Seed++ },
		"presence": func(h *snapshot.Header, _ []byte) { h.Present = h.Present.Toggled(0) },
		"end":      func(h *snapshot.Header, _ []byte) { h.Ended = true },
		"const":    func(h *snapshot.Header, _ []byte) { h.ConstHash++ },
	} {
		edited := editChunks(file, replayfile.KindKeyframe, func(payload []byte) []byte {
			h, state, err := snapshot.Parse(payload)
			testkit.OK(t, err)
			if h.Tick == 40 {
				edit(&h, state)
			}
			return snapshot.Seal(append(h.Append(nil), state...), 0)
		})
		err := replays.Verify(g, testkit.Must(open(edited)))
		if m, ok := errors.AsType[*replays.MismatchError](err); !ok || m.Tick != 40 {
			t.Errorf("a keyframe with another %s gave %v", name, err)
		}
	}
}
