package meshpeer

import (
	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/hashchain"
)

// A peer with no transport has nobody to agree with. So its game may step it in a pause, and replace its state between two Updates,
// when every tick that has been run is confirmed.

func (p *Peer) isLocal() bool { return p.Port.Transport == nil }

// StepOnce pauses, and has the next Update run one more tick.
func (p *Peer) StepOnce() {
	p.Pause()
	p.steps++
}

// runSteps runs the ticks that StepOnce has asked for. Those for which a player is not ready are forgotten.
func (p *Peer) runSteps() {
	steps := p.steps
	p.steps = 0
	p.Advance(engine.Run{Reason: engine.Stepped, Due: steps})
	p.Pacer.Clock.Grant(0) // The steps were not the clock's, so it owes nothing for them.
}

// Edit has change alter the state, and give its new hash. The replay stores the result of the next tick, as it does a repair's.
func (p *Peer) Edit(change func() (hash uint64, err error)) error {
	m := p.Match
	p.Recording.Write(m.Confirmed())
	hash, err := change()
	if err != nil {
		return err
	}
	m.History.Reset(m.Head.Tick, hashchain.Point{Hash: hash})
	if m.Started {
		p.Recording.Repaired(m.Head.Tick)
	}
	p.resetView()
	return nil
}

// Load has load replace the state with one of any tick, and give its hash. The replay ends before that, and the inputs that
// were read ahead are forgotten.
func (p *Peer) Load(load func() (hash uint64, err error)) error {
	m := p.Match
	p.Recording.Write(m.Confirmed())
	hash, err := load()
	if err != nil {
		return err
	}
	if m.Started {
		p.Recording.Stop()
	}
	p.Attach(m.Game, hash)
	m.Game.Reopen(m.Head.Tick)
	m.Ended = false
	m.Tempo.Jump(m.Head.Tick)
	p.seatOwners()
	p.runLimit = 0
	p.resetView()
	return nil
}

// resetView shows the simulation itself, until the next Update runs ahead of it again.
func (p *Peer) resetView() {
	p.view = view{}
	p.Match.Game.RunAhead(0)
}
