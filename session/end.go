package session

// fail ends the session with its first error.
func (d *driver) fail(err error) {
	if d.err == nil {
		d.err = err
		d.game.ReleaseRecording()
		d.write(d.history.Confirmed())
		d.game.Flush()
	}
}

func (d *driver) done() bool {
	for _, r := range d.players {
		if !d.finished(r) {
			return false
		}
	}
	return d.ended && d.hearing == nil
}

// finished reports whether the match has ended and a player is known to agree.
func (d *driver) finished(r *remote) bool {
	return d.ended && r.witness.Verified() >= d.history.Confirmed()
}

func (d *driver) close() {
	if d.closed {
		return
	}
	d.closed = true
	for _, r := range d.players {
		if r.shake.Nonce() != 0 {
			d.sendPost(r)
			d.sendLast(r, true)
		}
	}
	for _, g := range d.guests {
		d.feed(g, true)
		g.post[bulk].Flush()
		d.sendPost(g.remote)
	}
	if d.follower != nil {
		d.leaveSource()
	}
	if !d.started {
		d.game.StartRecording(d.owners, false) // an empty replay is still a replay
	}
	d.write(d.history.Confirmed())
	if h := d.hearing; h != nil && len(h.Sides) > 0 {
		d.game.RecordEvidence(h.Sides[0].State)
	}
	d.game.StopRecording(nil)
	d.fail(ErrClosed)
}
