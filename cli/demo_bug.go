package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// Bug is a fault that demo --desync plants on one peer.
type Bug[S any] struct {
	// System is the name that Step or Decide gives to [kernel.Frame.Mark] where the bug is to sit.
	System string
	// Plant changes the state. From partway through the match on, it runs whenever that system begins.
	Plant func(state *S)
}

const buggyPeer peer.ID = 2

// plantedBug says in which system, and from which tick, a demo's bug runs.
type plantedBug struct {
	system string
	from   kernel.Tick
	// capture is what the bug has left in a hosted match.
	capture *desync.Capture
}

// cure keeps a hosted client's capture if it is the first of the peer with the bug, and reports whether it did. The bug then
// stops, so that the client can be reloaded and finish the match with the others.
func (p *plantedBug) cure(self peer.ID, c *desync.Capture) bool {
	if p == nil || self != buggyPeer || p.capture != nil {
		return false
	}
	p.capture = c
	return true
}

func (g GameOf[S, I]) bugSystem() (system string, ok bool) {
	return g.setup.Bug.System, g.setup.Bug.Plant != nil
}

// plant schedules the bug three seconds into the match, or halfway through a shorter one, so that some play precedes it.
func (p *demoPlan) plant() error {
	if p.mode == Replica {
		return usageErrorf("only the server simulates a replicated match, so --desync has nobody to desync; add --mode hosted")
	}
	system, ok := p.game.bugSystem()
	if !ok {
		return usageErrorf("%s has no bug for --desync to plant; give it one with Demo.Bug in package cli", p.name)
	}
	p.bug = &plantedBug{system: system, from: min(kernel.Tick(3*p.tickRate), p.ask.Ticks/2)}
	return nil
}

// rulesOf returns the game as one peer runs it.
func (g GameOf[S, I]) rulesOf(self peer.ID, bug *plantedBug) kernel.Game[S, I] {
	rules := g.rules
	if bug == nil || self != buggyPeer {
		return rules
	}
	rules.Step = g.withBug(rules.Step, bug)
	if rules.Decide != nil {
		rules.Decide = g.withBug(rules.Decide, bug)
	}
	return rules
}

// withBug returns a half of the tick that runs the bug whenever it marks the bug's system.
func (g GameOf[S, I]) withBug(half func(*S, *kernel.Frame[I]), bug *plantedBug) func(*S, *kernel.Frame[I]) {
	return func(state *S, f *kernel.Frame[I]) {
		if f.Tick >= bug.from && bug.capture == nil { //isotick:ignore the planted bug is meant to desync this peer
			control := control.Of(f)
			trace := control.OnMark
			defer func() { control.OnMark = trace }()
			control.OnMark = func(system string) {
				if trace != nil {
					trace(system) // first, so that the change counts toward this system and not the one before
				}
				if system == bug.system {
					g.setup.Bug.Plant(state)
				}
			}
		}
		half(state, f)
	}
}

// foundBy reports whether r names the planted bug's peer and system, and no tick before it.
func (p *plantedBug) foundBy(r *desync.Report) bool {
	return r.Tick >= p.from && slices.Equal(r.Suspects, []peer.ID{buggyPeer}) && slices.Contains(r.Systems, p.system)
}

// saveCapture writes STEM.capture, or STEM-N.capture with the first N that overwrites nothing, and returns the name.
func (t *tool) saveCapture(ctx context.Context, c *desync.Capture, stem string) (string, error) {
	path := stem + ".capture"
	for n := 2; exists(path); n++ {
		path = fmt.Sprintf("%s-%d.capture", stem, n)
	}
	return path, t.writeOutput(ctx, path, false, func(w io.Writer) error {
		_, err := c.WriteTo(w)
		return err
	})
}

// investigate saves a demo's capture beside its replays, and bisects the file as a developer would.
func (t *tool) investigate(ctx context.Context, c *desync.Capture, plan demoPlan, res *demoResult) error {
	path, err := t.saveCapture(ctx, c, strings.TrimSuffix(res.Peers[0].Replay, "-peer1.replay"))
	if err != nil {
		return err
	}
	res.Capture = path
	c, err = loadCapture(ctx, path)
	if err != nil {
		return err
	}
	found, err := t.bisectCapture(c)
	if err != nil {
		return err
	}
	res.Report = &found
	if plan.bug == nil {
		return nil
	}
	res.Found = plan.bug.foundBy(found.Report)
	if !res.Found {
		return errors.New("the report does not name the planted bug, so the game has a fault of its own; run the demo without --desync")
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
