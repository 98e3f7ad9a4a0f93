package meshpeer

// Pause asks for a pause in this peer's next record.
func (p *Peer) Pause() { p.Match.Tempo.AskPause() }

// Unpause ends the pause. A follower cannot, and only takes back its own request for one.
func (p *Peer) Unpause() {
	if p.role.follows() {
		p.Match.Tempo.Withdraw()
	} else {
		p.Match.Tempo.AskUnpause(p.Port.Self)
	}
}

// Unpaused restarts the timers that a pause has held.
func (p *Peer) Unpaused() { p.Mesh.Unpaused() }

// SetSpeed asks for a speed in this peer's next record.
func (p *Peer) SetSpeed(speed int) error {
	p.Match.Tempo.AskSpeed(speed)
	return nil
}
