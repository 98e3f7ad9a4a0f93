package replica

import (
	"time"

	"github.com/isotick/isotick/internal/engine/star/client"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/session"
)

// remote is the picture of a client that has joined a server.
type remote[S, I any] struct {
	session  *session.Session[S, I]
	replica  *client.Replica
	layout   *layout.Layout
	settings kernel.Match
	rates    rates
}

func (c *remote[S, I]) newScene(g kernel.Game[S, I], rules *checked[S], first *kernel.Sim[S, I]) *scene.Scene {
	c.settings = first.Match()
	stepper, states := scene.NewStepper(g, first, c.layout)
	journal := control.Of(c.session).Journal
	return scene.New(scene.Game{
		Layout:     c.layout,
		States:     states,
		Simulation: stepper,
		Channels:   rules.newChannels(journal, &stepper.Journal, c.settings.Seats),
		Journal:    journal,
		Seats:      c.settings.Seats,
		TickRate:   g.TickRate,
	})
}

func (c *remote[S, I]) update(now time.Time) error {
	if c.started() {
		c.replica.Scene.ForgetChanges()
	}
	err := c.session.Update(now)
	if c.started() {
		c.rates.note(c.replica.Pacer.Now, &c.replica.Scene.Stats)
	}
	return err
}

func (c *remote[S, I]) state() *S { return c.session.State() }

func (c *remote[S, I]) seats() []kernel.Seat { return c.session.LocalSeats() }

func (c *remote[S, I]) started() bool { return c.session.Started() }

func (c *remote[S, I]) tick() kernel.Tick {
	if !c.started() {
		return 0
	}
	return kernel.Tick(c.replica.Scene.Head())
}

func (c *remote[S, I]) confirmed() kernel.Tick {
	if !c.started() {
		return 0
	}
	return kernel.Tick(c.replica.Scene.CoreTick())
}

func (c *remote[S, I]) viewTick() float64 {
	if !c.started() {
		return 0
	}
	tick, _ := c.replica.Scene.DrawnAt()
	return tick
}

func (c *remote[S, I]) match() kernel.Match { return c.settings }

func (c *remote[S, I]) speed() float64 { return c.replica.Speed() }

func (c *remote[S, I]) notices() []session.Notice { return c.session.Notices() }

func (c *remote[S, I]) changes(at plan.Address) *scene.ChangeLog {
	if table := c.tableAt(at); table != nil {
		return &table.ChangeLog
	}
	return nil
}

func (c *remote[S, I]) key(at plan.Address, id kernel.Entity) uint64 {
	if table := c.tableAt(at); table != nil {
		return table.Key(id)
	}
	return 0
}

func (c *remote[S, I]) tableAt(at plan.Address) *scene.Table {
	if c.replica.Scene == nil {
		return nil
	}
	return c.replica.Scene.TableAt(at)
}
