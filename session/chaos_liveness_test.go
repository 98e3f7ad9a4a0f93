package session_test

import (
	"errors"
	"fmt"
	"time"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// recoveryLimit is how long each stage of a recovery may take.
const recoveryLimit = 45 * time.Second

// checkRecovery checks liveness: once the faults stop, the peers that run get back to full speed, and all the others can
// come back.
func (c *chaos) checkRecovery() error {
	// The first round may turn peers away: those that were joining during the faults, and those that relied on them.
	allAtOnce := !c.oneIn(4)
	c.restartStopped(func(id peer.ID) bool { return allAtOnce || id == 1 || c.oneIn(2) })
	if err := c.awaitFullSpeed(); err != nil {
		return err
	}

	processes := len(c.all)
	c.restartStopped(func(peer.ID) bool { return true })
	if len(c.all) > processes {
		if err := c.awaitFullSpeed(); err != nil {
			return err
		}
	}
	if len(c.removed) > 0 {
		return nil // a removed peer may have been another's only way in
	}
	for _, id := range c.ids {
		if err := c.latest[id].Err; err != nil {
			return fmt.Errorf("peer %d could not come back: %w", id, err)
		}
	}
	return nil
}

// restartStopped starts the chosen ones of the peers that neither run nor have been removed.
func (c *chaos) restartStopped(chosen func(peer.ID) bool) {
	for _, id := range c.ids {
		if !c.running(id) && !c.removed[id] && chosen(id) {
			c.start(id)
		}
	}
}

// awaitFullSpeed plays until there have been three seconds in which every running peer kept within a tenth of the tick rate.
func (c *chaos) awaitFullSpeed() error {
	const span = 3 * time.Second
	var samples []sample
	return c.await(recoveryLimit, func() error {
		c.restoreTempo()
		samples = append(samples, c.sample())
		first := len(samples) - 1 - int(span/awaitStep)
		if first < 0 {
			return errTooSoon
		}
		return c.checkFullSpeed(samples[first], span)
	})
}

var errTooSoon = errors.New("too little time has passed to tell")

// sample holds how far each peer that has arrived has confirmed.
type sample map[peer.ID]kernel.Tick

func (c *chaos) sample() sample {
	ticks := sample{}
	for id, p := range c.latest {
		if arrived(p.player) {
			ticks[id] = p.Confirmed()
		}
	}
	return ticks
}

func (c *chaos) checkFullSpeed(before sample, span time.Duration) error {
	for _, id := range c.ids {
		if !c.running(id) {
			continue
		}
		p := c.latest[id]
		start, hadArrived := before[id]
		share := float64(p.Confirmed()-start) / span.Seconds() / float64(c.Game.TickRate)
		if !hadArrived || outside(share, 0.9, 1.1) {
			return p.errorf("runs at %.2f of full speed", share)
		}
	}
	return nil
}

// checkReunion checks that under Config.Reunite the players come together on one side, with no restart.
func (c *chaos) checkReunion() error {
	if !c.Config.Reunite {
		return nil
	}
	// A side does not join a peer that it has removed, so a removed peer that plays on can keep the sides apart.
	for _, p := range c.players() {
		if c.removed[p.ID] {
			p.Stopped = true
		}
	}
	return c.await(recoveryLimit, func() error {
		c.restoreTempo()
		return c.checkOneSide()
	})
}

func (c *chaos) checkOneSide() error {
	players := c.players()
	for _, p := range players {
		if !playing(p.player) {
			return p.errorf("does not play")
		}
		for _, other := range players {
			if other != p && !p.Trusts(other.Session) {
				return p.errorf("has not reunited with peer %d", other.ID)
			}
		}
		if len(p.loads) > 1 && p.Ticks[0].Tick == 0 && p.loads[1] > 0 {
			c.note("a reunion")
		}
	}
	return nil
}

// checkAllFinish checks that in a game with a last tick, every running session is Done or fails.
func (c *chaos) checkAllFinish() error {
	return c.await(recoveryLimit, func() error {
		c.restoreTempo()
		for _, id := range c.ids {
			if c.running(id) && !c.latest[id].Done() {
				return c.latest[id].errorf("does not finish")
			}
		}
		return nil
	})
}

// restoreTempo undoes the pauses, speeds and delays that the faults have set.
func (c *chaos) restoreTempo() {
	for _, p := range c.latest {
		p.Unpause()
		if p.Speed() != 1 {
			_ = p.SetSpeed(1)
		}
		p.SetAutoDelay()
	}
}
