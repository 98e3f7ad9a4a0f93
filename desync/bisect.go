package desync

import (
	"errors"
	"fmt"

	"github.com/isotick/isotick/kernel"
)

// Bisect explains a capture. It runs the first bad tick many times, from fresh loads of the last agreed snapshot and
// with scratch fields as play leaves them, and compares the results with the peers'. It refuses a capture of another
// game or version. A panic in the game is noted in the report. So is a write to const data, which Bisect undoes;
// do not run a game that makes such writes on another goroutine meanwhile.
func Bisect[S, I any](g kernel.Game[S, I], c *Capture) (*Report, error) {
	t, err := newAnalysis(c)
	if err != nil {
		return nil, err
	}
	if t.Game != g.Name || t.Version != g.Version {
		return nil, fmt.Errorf("desync: the capture is of %.255q version %.255q and this is %q version %q; bisect it with the version that made it",
			t.Game, t.Version, g.Name, g.Version)
	}
	l, err := newRerunner(g, t)
	if err != nil {
		return nil, err
	}
	err = l.investigate()
	lacking := errors.As(err, new(lackError))
	if err != nil && !lacking {
		return nil, err
	}
	t.elsewhere = l.probeOtherTicks()
	t.leveled = l.levelStates()
	if lacking {
		t.note("there was no re-run here from the state that the peers agreed on: %v", err)
		return t.conclude(nil)
	}
	return t.conclude(l.writers)
}

// Inspect is Bisect without the game's code. It reads the fields by the schema in the capture, and has only the
// re-runs that the peers made themselves, so more faults are of an Unknown kind.
func (c *Capture) Inspect() (*Report, error) {
	t, err := newAnalysis(c)
	if err != nil {
		return nil, err
	}
	return t.conclude(nil)
}

// Fields returns the first MaxFields places where the peers' states differ. It needs no game code.
func (c *Capture) Fields() ([]Diff, error) {
	r, err := c.Inspect()
	if err != nil {
		return nil, err
	}
	return r.Fields, nil
}
