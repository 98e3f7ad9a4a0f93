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
	"github.com/isotick/isotick/internal/step"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// Bug is a fault that demo --desync plants on one peer.
type Bug[S any] struct {
	// System is the name that Step gives to [kernel.Frame.Mark] where the bug is to sit.
	System string
	// Plant changes the state. From partway through the match on, it runs whenever that system begins.
	Plant func(state *S)
}

const buggyPeer peer.ID = 2

// planting is where and when a demo's bug strikes.
type planting struct {
	system string
	from   kernel.Tick
}

func (g GameOf[S, I]) bugSystem() (system string, ok bool) {
	return g.setup.Bug.System, g.setup.Bug.Plant != nil
}

// plant has the bug wait three seconds, so that there is some play to show before it, or half of a shorter match.
func (p *demoPlan) plant() error {
	system, ok := p.game.bugSystem()
	if !ok {
		return usageErrorf("%s has no bug for --desync to plant; give it one with Demo.Bug in package cli", p.name)
	}
	p.bug = &planting{system, min(kernel.Tick(3*p.tickRate), p.ask.Ticks/2)}
	return nil
}

// rulesOf returns the game as one peer runs it.
func (g GameOf[S, I]) rulesOf(self peer.ID, bug *planting) kernel.Game[S, I] {
	rules := g.rules
	if bug == nil || self != buggyPeer {
		return rules
	}
	rules.Step = func(state *S, f *kernel.Frame[I]) {
		if f.Tick >= bug.from {
			control := step.Of(f)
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
		g.rules.Step(state, f)
	}
	return rules
}

// foundBy reports whether r names the planted bug's peer and system, and no tick before it.
func (p *planting) foundBy(r *desync.Report) bool {
	return r.Tick >= p.from && slices.Equal(r.Suspects, []peer.ID{buggyPeer}) && slices.Contains(r.Systems, p.system)
}

// investigate saves a demo's capture beside its replays, and bisects the file as a developer would.
func (t *tool) investigate(ctx context.Context, c *desync.Capture, plan demoPlan, res *demoResult) error {
	stem := strings.TrimSuffix(res.Peers[0].Replay, "-peer1.replay")
	path := stem + ".capture"
	for n := 2; exists(path); n++ {
		path = fmt.Sprintf("%s-%d.capture", stem, n)
	}
	err := t.writeOutput(ctx, path, false, func(w io.Writer) error {
		_, err := c.WriteTo(w)
		return err
	})
	if err != nil {
		return err
	}
	res.Capture = path
	if c, err = loadCapture(ctx, path); err != nil {
		return err
	}
	found, err := t.bisectCapture(c)
	if err != nil {
		return err
	}
	res.Report = &found
	if res.Found = plan.bug != nil && plan.bug.foundBy(found.Report); plan.bug != nil && !res.Found {
		return errors.New("the report does not name the planted bug, so the game has a fault of its own; run the demo without --desync")
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
