package meshpeer

import (
	"errors"
)

// Pause asks for a pause in this peer's next record, if the rules allow one.
func (p *Peer) Pause() {
	tempo := &p.Match.Tempo
	switch {
	case p.isLocal():
		tempo.PauseBefore(p.Match.Head.Tick, p.Port.Self)
	case tempo.MayPause(&p.Port.Terms.Rules, p.Port.Self):
		tempo.AskPause()
	}
}

// Unpause ends the pause. A follower cannot, and only takes back its own request for one.
func (p *Peer) Unpause() {
	p.steps = 0
	if p.role.follows() {
		p.Match.Tempo.Withdraw()
	} else {
		p.Match.Tempo.AskUnpause(p.Port.Self)
	}
}

// expirePause ends a pause that has lasted as long as the rules allow. Each player times it for itself, and the first to find
// it over tells the others.
func (p *Peer) expirePause() {
	if left, limited := p.PauseLeft(); limited && left == 0 {
		p.Match.Tempo.Expire()
	}
}

// Unpaused restarts the timers that a pause has held.
func (p *Peer) Unpaused() { p.Mesh.Unpaused() }

// SetSpeed asks for a speed in this peer's next record.
func (p *Peer) SetSpeed(speed int) error {
	switch {
	case p.isLocal():
		p.Match.Tempo.SetSpeedBefore(p.Match.Head.Tick, p.Port.Self, speed)
	case p.Port.Terms.Rules.NoSpeed:
		return errors.New("session: Config.Rules.NoSpeed forbids a change of speed in this match")
	default:
		p.Match.Tempo.AskSpeed(speed)
	}
	return nil
}
