package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/quicnet"
)

// roomMatch is one match of a worker. One goroutine uses it.
type roomMatch struct {
	*worker
	room    *lobby.Match
	game    Game
	session hostSession
	log     hostLog

	keys     roster // of the room's members, at the last look
	choresAt time.Time
	// attendedAt is when a player was last present, or the match had yet to start.
	attendedAt time.Time
}

// serve is [lobby.Worker.Serve].
func (w *worker) serve(ctx context.Context, room *lobby.Match) (result lobby.Result, err error) {
	id := room.Connection.MatchID
	m := &roomMatch{worker: w, room: room, game: w.games[room.Game], log: hostLog{Logger: w.log.With("match", id)}}
	failed := true // until the end, so that a panic counts
	defer func() { w.monitor.finish(id, failed) }()
	m.session, err = m.game.host(hostSetup{
		flags: w.flags, room: room.Connection, record: room.Replay, options: hosted.ServerOptions{CommandBytes: w.flags.commandBytes},
	})
	if err != nil {
		return result, err
	}
	m.doChores(time.Now())
	err = runSession(ctx, m.session, m.game.identity().tickRate, m.afterFrame)
	if m.session.Started() {
		result = lobby.Result{Ticks: m.session.Confirmed(), Hash: m.session.Hash()}
	}
	// After a failure the state may be half-way through a tick, and is no outcome.
	if err == nil {
		result.Ended, result.Outcome = m.session.Ended(), m.session.status()
	}
	err = errors.Join(err, m.session.Close())
	failed = err != nil
	return result, err
}

func (m *roomMatch) afterFrame(now time.Time) (goOn bool) {
	for _, n := range m.session.Notices() {
		m.log.notice(n, m.keys[n.Peer])
	}
	if now.Sub(m.choresAt) < choreEvery {
		return true
	}
	m.doChores(now)
	why := m.reasonToGiveUp(now)
	if why == "" || m.session.Ended() {
		return true
	}
	m.log.Info("giving the match up", "why", why)
	return false
}

func (m *roomMatch) doChores(now time.Time) {
	m.choresAt = now
	m.followRoom()
	r := newReading(now, m.session, m.session.Stats())
	if r.Players > 0 || !m.session.Started() {
		m.attendedAt = now
	}
	m.log.overload(r)
	m.monitor.note(m.room.Connection.MatchID, r)
}

// followRoom frees the seats of players who are no longer members, as after a kick. The session would otherwise wait for them
// at the start, and play their last inputs until they time out.
func (m *roomMatch) followRoom() {
	m.keys = roster{}
	for _, member := range m.room.Connection.Room.State().Members {
		m.keys[member.ID] = member.Fingerprint
	}
	for _, owner := range m.session.Owners() {
		if owner == peer.None || m.keys[owner] != (quicnet.Fingerprint{}) {
			continue
		}
		if err := m.session.Release(owner); err != nil {
			m.log.Warn("the seats of a player who has left the room were not freed", "peer", owner, "error", err)
		}
	}
}

// reasonToGiveUp returns "" while the match has players, or may get them back.
func (m *roomMatch) reasonToGiveUp(now time.Time) string {
	switch patience := m.flags.worker.abandonAfter; {
	case m.room.Deserted():
		return "every player has left"
	case now.Sub(m.attendedAt) >= patience:
		return fmt.Sprintf("no player has been present for %v", patience)
	}
	return ""
}
