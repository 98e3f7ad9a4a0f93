package desync

import (
	"errors"
	"fmt"
	"strings"

	"github.com/isotick/isotick/kernel"
)

// Recheck makes a capture a regression case. It runs the bad tick as Bisect does, and returns nil if every run gives
// the same result, from fresh loads and with filled scratch fields, none panics and none writes to const data or to a
// closed page of a kernel.Paged.
//
// A fix changes the rules, so the game may have another version and its result need match no peer's. Its types and
// const data must be the capture's.
//
// Recheck sees only this machine and this tick. It cannot show that another platform or build agrees, that the inputs
// arrive intact or that the view leaves the state alone, and it sees a package-level cache only if the process has not
// filled it yet. So check that it fails before the fix.
func Recheck[S, I any](g kernel.Game[S, I], c *Capture) error {
	t, err := newAnalysis(c)
	if err != nil {
		return err
	}
	if t.Game != g.Name {
		return fmt.Errorf("desync: the capture is of %.255q and this is %q; pass the game that made it", t.Game, g.Name)
	}
	g.Version = t.Version
	l, err := newRerunner(g, t)
	if err != nil {
		return err
	}
	// After a stale write no snapshot leads to the recorded hashes, least of all with the fix.
	t.anyStart = len(t.findUnhashed().peers) > 0
	err = l.investigate()
	f := &t.here
	switch {
	case len(f.constWrites) > 0:
		return fmt.Errorf("desync: %s", describeConstWrites(f.constWrites, nil))
	case f.stale != nil:
		return fmt.Errorf("desync: %s", f.stale)
	case errors.As(err, new(lackError)):
		return fmt.Errorf("desync: tick %d cannot be run again: %w; use another peer's capture", t.Tick, err)
	case err != nil:
		return err
	case f.kind != Unknown && len(f.diverged) > 0:
		return fmt.Errorf("desync: on tick %d, in %s, %s", t.Tick, strings.Join(quoted(f.diverged), " or "), f.finding)
	case f.kind != Unknown:
		return fmt.Errorf("desync: on tick %d, %s", t.Tick, f.finding)
	case f.clean.panicked != "":
		return fmt.Errorf("desync: tick %d ends in a %s", t.Tick, f.clean.panicked)
	}
	return nil
}
