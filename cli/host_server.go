package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/session"
)

// choreEvery is how often a host takes a reading and sweeps its guests.
const choreEvery = 100 * time.Millisecond

// host is a running server or standby. One goroutine uses it.
type host struct {
	hostPlan
	tool       *tool
	log        hostLog
	monitor    *monitor
	transport  *hostTransport
	guests     *guestList
	session    hostSession
	replay     replayFiles
	ticketText string
	// matchID is 0 on a standby until it has heard it in a roster.
	matchID uint64

	// waiting says that the first tick is held back for --wait-for.
	waiting     bool
	ready       map[peer.ID]bool // the players that have loaded the match meanwhile
	wrongTokens int64

	savedAt time.Time
	saving  sync.Mutex // is held while a save is being written
}

func (t *tool) openHost(plan hostPlan, log *slog.Logger) (*host, error) {
	f := plan.flags
	endpoint, err := quicnet.Listen(quicnet.Config{
		Self: plan.self, Identity: plan.identity, Address: f.listen, MaxStrangers: f.maxConnections, MaxPerAddress: f.maxPerAddress,
	})
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	h := &host{
		hostPlan: plan, tool: t, log: hostLog{Logger: log}, savedAt: time.Now(),
		monitor: newMonitor(plan.game.identity().tickRate),
		guests:  newGuestList(plan.allowed, endpoint.RemovePeer),
	}
	h.transport = &hostTransport{Endpoint: endpoint, onRoster: h.onRoster}
	if err := h.start(); err != nil {
		h.replay.discard()
		_ = endpoint.Close() // err is the failure to report
		return nil, err
	}
	h.takeReading(time.Now(), h.session.Stats())
	endpoint.Open(h.guests.admit)
	return h, nil
}

func (h *host) start() (err error) {
	f := h.flags
	if !h.standby {
		h.ticket.Servers[0].Address = f.publicAddress(h.transport.Addr())
	}
	h.ticketText, err = h.ticket.Encode()
	if err != nil {
		return usageErrorf("%w; check --public-address and --successor", err)
	}
	if err := h.addServers(); err != nil {
		return err
	}

	setup := hostSetup{
		flags: f, transport: h.transport, keys: h.allowed,
		options: hosted.ServerOptions{Accept: h.accept, ReleaseAfter: f.releaseAfter},
	}
	if f.out != "" {
		h.replay, err = createReplays(f.out, h.ticket.Game, h.self)
		if err != nil {
			return err
		}
		setup.record = h.replay[0]
	}
	if h.standby {
		setup.sources = h.transport.others
	} else {
		h.guests.openToStrangers()
		h.matchID = rand.Uint64() | 1 // so that the clients of an earlier run cannot take this match for theirs
		setup.matchID = h.matchID
		setup.match, setup.resume, setup.owners = h.match, h.saved.snapshot, h.saved.seatOwners(h.guests)
		setup.options.CommandBytes, setup.options.Successors = f.commandBytes, h.transport.others
	}
	h.session, err = h.game.host(setup)
	if err != nil {
		return exitError{err, exitUsage}
	}
	if !h.standby && f.waitFor > 0 {
		h.waiting, h.ready = true, map[peer.ID]bool{}
		h.session.Pause()
	}
	return nil
}

// addServers links the ticket's servers to each other. Of each two, the later one dials.
func (h *host) addServers() (err error) {
	for _, s := range h.ticket.Servers {
		other := quicnet.Peer{ID: s.ID, Fingerprint: s.Fingerprint}
		switch {
		case s.ID == h.self:
			continue
		case s.ID < h.self:
			other, err = s.Peer()
			if err != nil {
				return err
			}
		}
		if err := h.transport.AddPeer(other); err != nil {
			return err
		}
		h.transport.others = append(h.transport.others, s.ID)
	}
	return nil
}

func (h *host) accept(_ peer.ID, token string) bool {
	matches := tokenMatches(h.ticket.Token, token)
	if !matches {
		h.wrongTokens++
	}
	return matches
}

func (h *host) serves() bool { return h.session.Server() == h.self }

// onRoster believes only the server that this standby follows. After a crash that server may be back with a new match, whose
// roster would evict the very players that are about to turn here.
func (h *host) onRoster(from peer.ID, matchID uint64, r roster) {
	otherMatch := h.matchID != 0 && matchID != h.matchID
	if from != h.session.Server() || otherMatch {
		return
	}
	if h.session.Started() {
		h.matchID = matchID
	}
	h.guests.replace(r)
}

// run plays until the match is over or ctx ends.
func (h *host) run(ctx context.Context) error {
	if h.waiting {
		h.log.Info("waiting for players", "count", h.flags.waitFor)
	}
	return runSession(ctx, h.session, h.game.identity().tickRate, h.afterFrame)
}

func (h *host) afterFrame(now time.Time) (goOn bool) {
	hasJoiner := h.readNotices()
	// A standby should hear of a new player at once, or it could not let that player in after a crash.
	if hasJoiner || now.Sub(h.monitor.latest.Load().at) >= choreEvery {
		h.doChores(now)
	}
	return true
}

func (h *host) readNotices() (hasJoiner bool) {
	for _, n := range h.session.Notices() {
		h.log.notice(n, h.guests.keyOf(n.Peer))
		hasJoiner = hasJoiner || n.Kind == session.PeerJoined
		if n.Kind == session.PeerReady && h.waiting {
			h.ready[n.Peer] = true
		}
		if n.Kind == session.ServerChanged && n.Peer == h.self {
			h.guests.openToStrangers()
			// The only pause that a host makes is the wait for players, whose number is the first server's to know.
			h.session.Unpause()
		}
	}
	return hasJoiner
}

func (h *host) doChores(now time.Time) {
	stats := h.session.Stats()
	if h.serves() {
		h.transport.share(now, h.matchID, h.guests.sweep(now, h.placed(stats)))
	}
	if h.waiting && h.playersReady(stats) >= h.flags.waitFor {
		h.waiting = false
		h.session.Unpause()
		h.log.Info("the players have come", "count", h.playersReady(stats))
	}
	h.log.changes(h.takeReading(now, stats), h.transport.Endpoint)
	if every := h.flags.saveEvery; every > 0 && now.Sub(h.savedAt) >= every && h.session.Started() {
		h.saveInBackground(now)
	}
}

// playersReady counts the players that would be present on the first tick.
func (h *host) playersReady(stats session.Stats) int {
	count := 0
	for _, client := range stats.Peers {
		if h.ready[client.Peer] {
			count++
		}
	}
	return stats.Server.Players + min(count, stats.Server.Joiners)
}

// placed returns the peers that own a seat or follow the match.
func (h *host) placed(stats session.Stats) map[peer.ID]bool {
	placed := map[peer.ID]bool{}
	for _, id := range h.session.Owners() {
		placed[id] = true
	}
	for _, client := range stats.Peers {
		placed[client.Peer] = true
	}
	return placed
}

func (h *host) takeReading(now time.Time, stats session.Stats) *reading {
	r := newReading(now, h.session, stats)
	r.wrongTokens = h.wrongTokens
	switch {
	case h.waiting:
		r.phase = hostWaiting
	case h.serves():
		r.phase = hostServing
	case h.session.Progress().Phase == session.Connecting || !h.session.Started():
		r.phase = hostConnecting
	default:
		r.phase = hostFollowing
	}
	h.monitor.latest.Store(r)
	return r
}

// saveInBackground keeps the disk from holding up a tick. It does nothing while the last save is still being written.
func (h *host) saveInBackground(now time.Time) {
	if idle := h.saving.TryLock(); !idle {
		return
	}
	h.savedAt = now
	saved, err := newSavedMatch(h.session, h.guests.roster())
	go func() {
		defer h.saving.Unlock()
		if err == nil {
			err = h.tool.writeSavedMatch(h.flags.save, saved)
		}
		if err != nil {
			h.log.Error("the match was not saved", "why", oneLine(err.Error()))
		}
	}()
}

// stop hands the match to a successor or says goodbye, and completes the files. A match that has failed is not saved.
func (h *host) stop(sound bool) error {
	last := *h.monitor.latest.Load()
	last.phase = hostStopping
	h.monitor.latest.Store(&last)

	var saved savedMatch
	var saveErr error
	started, ended := h.session.Started(), h.session.Done()
	saves := h.flags.save != "" && sound && started && !ended
	if saves {
		saved, saveErr = newSavedMatch(h.session, h.guests.roster())
	}
	switch {
	case ended:
		h.log.Info("the match has ended", "ticks", h.session.Confirmed(), "hash", hashText(h.session.Hash()))
	case started && sound:
		h.log.Info("stopping", "ticks", h.session.Confirmed(), "hash", hashText(h.session.Hash()))
	}
	// The goodbye goes first, so that the players do not wait for the disk.
	closeErr := h.session.Close()
	h.saving.Lock()
	defer h.saving.Unlock()
	if saves && saveErr == nil {
		saveErr = h.tool.writeSavedMatch(h.flags.save, saved)
	}
	if !started {
		h.replay.discard()
		h.replay = nil
	}
	return errors.Join(closeErr, saveErr, h.replay.close(), h.transport.Close())
}
