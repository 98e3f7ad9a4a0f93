package planted

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/planted/testdata/games"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// machine is what one peer has of its own: its build of the game, and what it does between updates.
type machine struct {
	game games.Game
	view func(*games.State)
}

// withGlobal gives a game its own value of a package variable, as a process of its own would have.
func withGlobal[T any](g games.Game, variable *T, own T) machine {
	step := g.Step
	g.Step = func(s *games.State, f *games.Frame) {
		*variable, own = own, *variable
		step(s, f)
		*variable, own = own, *variable
	}
	return machine{game: g}
}

// withOtherTies stands for a build by a Go version whose sort leaves ties in another order.
func withOtherTies(second bool) machine {
	g := games.Ties
	if second {
		g.Step = func(s *games.State, f *games.Frame) {
			games.Clean.Step(s, f)
			slices.SortFunc(s.Units, func(a, b games.Unit) int { return int(cmp.Or(a.HP-b.HP, b.ID-a.ID)) })
		}
	}
	return machine{game: g}
}

// verdicts holds what each tool said, or nothing where it found no fault.
type verdicts struct {
	vet, simtest, handshake, audit, bisect string

	capture *desync.Capture
	report  *desync.Report
}

// match plays five seconds between two machines, and notes the tool that stops it.
func (v *verdicts) match(t *testing.T, machines func(second bool) machine, audit bool) {
	both := [2]machine{machines(false), machines(true)}
	mode := arena.With(rollback.New[games.State, games.Input], rollback.Options{})
	a := arena.New(t, 1, both[0].game, mode, netsim.Link{Latency: 40 * time.Millisecond}, 1, 2)
	a.Config.Audit = audit
	a.Input = func(seat kernel.Seat, tick kernel.Tick) games.Input {
		r := kernel.NewRand(uint64(tick/5)<<8 | uint64(seat))
		return games.Input{Move: int8(r.Range(-2, 2)), Fire: tick > 20 && r.Chance(1, 3)}
	}
	for i, m := range both {
		p := a.Join(a.Config.Owners[i], func(s *arena.Setup[games.State, games.Input]) { s.Game = m.game })
		if m.view != nil {
			p.After = func() {
				if p.Tick() > 30 {
					m.view(p.State())
				}
			}
		}
	}
	peerErrors := func() error { return errors.Join(a.Peers[0].Err, a.Peers[1].Err) }
	a.Try(5*time.Second, func() bool { return peerErrors() != nil })
	err := peerErrors()

	switch e, desynced := errors.AsType[*session.DesyncError](err); {
	case errors.Is(err, session.ErrMismatch):
		v.handshake = err.Error()
	case errors.Is(err, session.ErrWritten):
		v.audit = err.Error()
	case desynced:
		r, err := desync.Bisect(both[0].game, e.Capture)
		if err != nil {
			t.Fatal(err)
		}
		v.capture, v.report = e.Capture, r
		var paths []string
		for _, d := range r.Fields {
			paths = append(paths, d.Path)
		}
		v.bisect = fmt.Sprintf("%v %v %v", paths, r.Systems, r.Kind)
	case err != nil:
		t.Fatal(err)
	case a.Peers[0].Confirmed() < 250:
		t.Fatalf("the match stands at tick %d", a.Peers[0].Confirmed())
	}
}
