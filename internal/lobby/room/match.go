package room

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

// How long a place is held.
const (
	// goodbyeHold is for a player who has said goodbye. A client of the first release does that just before it asks for a rematch.
	goodbyeHold = 3 * time.Second
	// absenceHold is for a member who has lost its connection, while it or the others wait for a match.
	absenceHold = 20 * time.Second
	// reloadHold is for a page that has gone while it waited for a match. The server cannot tell a reload from a closed tab.
	reloadHold = 10 * time.Second
	// decisionHold is for a player who is still in a match that is over, while the others want a rematch.
	decisionHold = time.Minute
)

// match is what was fixed at a start.
type match struct {
	ID, Seed uint64
	Options  []byte
	Owners   []peer.ID
	Lineup   []protocol.Place
	Server   peer.ID
	// Taken marks the seats that have had an owner in this match. A latecomer gets none of those, even if their owner was kicked.
	Taken []bool
	// OverAt is since when the match is over and a player wants the next, or zero.
	OverAt time.Time
}

// launch ends the countdown.
func (r *Room) launch(now time.Time) {
	if !r.Settings.Dedicated {
		r.start(now)
		return
	}
	r.Seeking = true
	r.Round++
	r.announce(now)
	c := &r.Opened
	game := protocol.Game{Name: c.Game, Version: c.Version, Netcode: c.Setup.Netcode}
	r.emit(WorkerWanted{Job: protocol.Job{Room: c.Code, Game: game, Region: c.Setup.Region, Seats: r.Settings.Seats, Round: r.Round}})
}

// Seeks reports whether the room still waits for a worker to take a job.
func (r *Room) Seeks(job *protocol.Job) bool { return r.Seeking && r.Round == job.Round }

// FoundNoWorker gives a job up, unless that is no longer sought. The players must get ready again.
func (r *Room) FoundNoWorker(now time.Time, job *protocol.Job, workers []protocol.Worker) []Event {
	if !r.Seeks(job) {
		return nil
	}
	r.unreadyOthers(nil)
	r.changed(now)
	r.emit(Failed{Reason: job.Refusal(workers)})
	return r.takeEvents()
}

// addWorker takes the first worker that answers the present job. The server has checked its secret.
func (r *Room) addWorker(a *Applicant) (*member, *protocol.Error) {
	if !r.Seeking || a.Join.Serve.Round != r.Round || r.Knows(a.Key) {
		return nil, protocol.Fatalf(protocol.NoRoom, "room %s no longer waits for a worker", r.Opened.Code)
	}
	m := r.add(a.Key, protocol.WorkerID, nil)
	m.Address = a.Join.Serve.Address
	return m, nil
}

func (r *Room) start(now time.Time) {
	view := r.View(now)
	m := &match{Options: r.Settings.Options, Lineup: view.Lineup()}
	m.ID, m.Seed = r.drawMatch()
	bots := r.botDriver()
	for _, place := range m.Lineup {
		owner := place.Peer
		if place.Kind == protocol.Bot {
			owner = bots
		}
		m.Owners = append(m.Owners, owner)
		m.Taken = append(m.Taken, owner != peer.None)
	}
	switch {
	case r.Settings.Dedicated:
		m.Server = protocol.WorkerID
	case r.Settings.Netcode.HasServer():
		m.Server = r.Owner
	}
	r.Match, r.Founder = m, r.Owner
	r.Phase, r.Seeking = protocol.Running, false
	r.Played++
	r.ActiveAt = now
	r.forgetSwaps()
	entering := slices.DeleteFunc(slices.Clone(r.Members), func(member *member) bool { return !isWaiting(member) })
	for _, member := range entering {
		member.Match, member.StartEntry = m.ID, member.Entry
	}
	r.announce(now)
	for _, member := range entering {
		if member.Online {
			r.admit(member, protocol.Start{})
		}
	}
	r.emit(Started{MatchID: m.ID})
}

// drawMatch returns the next match's ID, which is not 0, and its seed.
func (r *Room) drawMatch() (id, seed uint64) {
	if r.Played == 0 {
		return max(r.Opened.MatchID, 1), r.Opened.Seed
	}
	drawn := sha256.Sum256(fmt.Appendf(nil, "match %d %s", r.Played, r.Opened.Secret))
	return max(binary.LittleEndian.Uint64(drawn[:]), 1), binary.LittleEndian.Uint64(drawn[8:])
}

// botDriver returns who plays the bots' seats: the owner, unless its client is too old to know of them.
func (r *Room) botDriver() peer.ID {
	knowsBots := func(m *member) bool { return m.Plays() && m.Level >= protocol.Level }
	if owner := r.byPeer(r.Owner); owner != nil && knowsBots(owner) {
		return owner.Peer
	}
	if other := r.find(knowsBots); other != nil {
		return other.Peer
	}
	return peer.None
}

// admit adds the settings of the running match to a member's start.
func (r *Room) admit(to *member, start protocol.Start) {
	m := r.Match
	start.MatchID, start.Seed, start.Options = m.ID, m.Seed, m.Options
	start.Owners, start.Server = m.Owners, m.Server
	if to.Level < protocol.Level {
		start.Lineup = nil
	}
	r.emit(Admitted{Peer: to.Peer, Start: start})
}

// over reports whether the running match can no longer be going on among several members. The room cannot see the game's own end.
func (r *Room) over() bool {
	playing := r.count(func(m *member) bool { return isPlayerInMatch(m) && m.Online })
	server := r.byPeer(r.Match.Server)
	switch {
	case r.Match.Server == peer.None:
		return playing <= 1
	case server != nil && server.Online && !isWaiting(server):
		return !r.Settings.Dedicated && playing <= 1
	}
	// A successor may have taken a member's match over, so it takes half of the players to show that none has.
	return r.Settings.Dedicated || playing <= r.count(isWaitingPlayer)
}

// followMatch ends the match once no player is in it, and otherwise notes whether it is over.
func (r *Room) followMatch(now time.Time) {
	switch awaited := r.over() && r.has(isWaitingPlayer); {
	case !r.has(isPlayerInMatch):
		r.Previous, r.Match, r.Phase = r.Match.ID, nil, protocol.Waiting
		if worker := r.byPeer(protocol.WorkerID); worker != nil {
			r.disconnect(worker, protocol.Fatalf(protocol.Abandoned, "every player has left the match in room %s", r.Opened.Code))
			r.remove(worker)
		}
	case !awaited:
		r.Match.OverAt = time.Time{}
	case r.Match.OverAt.IsZero():
		r.Match.OverAt = now
	}
}

// releaseOverdue removes the members whose places have been held for long enough, and reports whether there were any.
func (r *Room) releaseOverdue(now time.Time) (released bool) {
	// Spectators who wait for a rematch must learn that every player has gone, but must not hurry any.
	awaited := r.running() && (!r.Match.OverAt.IsZero() || !r.has(isRemainingPlayer) && r.has(isWaiting))
	for i := 0; i < len(r.Members); {
		m := r.Members[i]
		if !r.overdue(m, now, awaited) {
			i++
			continue
		}
		r.disconnect(m, protocol.Fatalf(protocol.Expired,
			"the others in room %s have waited %v for this player to ask for a rematch, and its seat is free", r.Opened.Code, decisionHold))
		r.remove(m)
		released = true
	}
	return released
}

func (r *Room) overdue(m *member, now time.Time, awaited bool) bool {
	absent := now.Sub(m.OfflineAt)
	switch {
	case isWaiting(m) && m.Browser && !r.Opened.Durable:
		return !m.Online && absent >= reloadHold
	case isWaiting(m):
		return !m.Online && absent >= absenceHold
	case !m.Plays() || !awaited:
		return false
	case m.Left:
		return absent >= goodbyeHold
	case m.Online:
		return now.Sub(r.Match.OverAt) >= decisionHold
	}
	return absent >= absenceHold
}
