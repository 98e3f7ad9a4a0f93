package engine

// Confirm makes final each tick that has been run on its true inputs. Wrong guesses must have been corrected.
func (e *Engine) Confirm() {
	m := e.Match
	known := e.Topology.Known()
	for !m.Ended {
		tick := m.Confirmed()
		switch {
		case tick >= known:
			decided := e.Topology.Decide(tick)
			if !decided {
				return
			}
			known = e.Topology.Known()
		case tick >= m.Head.Tick:
			return
		default:
			knownChanged := e.confirmTick(tick)
			if knownChanged {
				known = e.Topology.Known()
			}
		}
	}
}

func (e *Engine) confirmTick(tick int64) (knownChanged bool) {
	m := e.Match
	confirmation := m.Game.Confirm(tick)
	m.History.Add(confirmation.State, confirmation.Inputs)
	if confirmation.Ended {
		m.Ended = true
		e.Topology.Flush()
	}
	isNew := tick >= e.Obeyed
	if isNew {
		e.Obeyed++
		knownChanged = e.Topology.Obey(tick, confirmation.Orders)
	}
	if e.Recording.active && !e.Recording.Lags {
		e.Recording.Write(tick + 1)
	}
	if isNew && e.Config.Announces && tick >= m.FirstAnnounced {
		m.Game.Announce(tick)
	}
	return knownChanged
}
