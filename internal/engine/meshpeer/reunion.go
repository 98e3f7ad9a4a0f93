package meshpeer

// seekReunion gives way to another side of a split match, if this peer's side has lost.
func (p *Peer) seekReunion() {
	if p.role != playing || p.Match.Ended || p.resync.Active() {
		return
	}
	winners := p.reunion.Negotiate()
	if winners == nil {
		return
	}
	p.gaveWay = true
	p.rejoin()
	p.follower.Prefer(winners)
}

// rejoin leaves the match as a player, and asks for the same seats as a new joiner.
func (p *Peer) rejoin() {
	p.Mesh.Leave()
	p.Recording.End()
	p.Match.NoteAllAbsent(p.Match.Confirmed()) // This peer may have to go on alone from there.
	p.Port.RenewNonce()
	p.becomeFollower(p.newFollower(p.Match.Local.Seats))
}

// recoverStranded is for a peer that has given way and then lost the winners. If it had been admitted, it joins again. If it
// has looked for them in vain, it plays on alone, and so is a side that can reunite later.
func (p *Peer) recoverStranded() {
	if p.resync.Active() {
		return
	}
	p.stranded = false
	if !p.role.follows() {
		p.rejoin()
		return
	}
	p.restartAtConfirmed()
	p.becomeLonePlayer()
}

// restartAtConfirmed forgets all but the confirmed state, as if a feed had just brought it.
func (p *Peer) restartAtConfirmed() {
	m := p.Match
	tick, point := m.Confirmed(), m.History.Last()
	m.Game.RestartAtConfirmed()
	m.History.Reset(tick, point)
	m.Fed = tick
	callbacks{p}.Loaded()
}
