package main

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/forfeit"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/roster"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// match is the scene of a live match: offline, in a room, or under a server.
type match[S, I any] struct {
	app       *app
	game      *game[S, I]
	session   *session.Session[S, I]
	roster    roster.Roster
	overlay   overlay
	recording *recording
	link      io.Closer // nil offline
	bots      map[kernel.Seat]func(*S) I

	// The state and the seats are known only once the session has started, so the player is nil until then.
	player player[I]
	people []kernel.Seat // that the player was made for
	labels []string      // shared with the player

	refereed bool
	referee  forfeit.Referee // nil unless refereed
	standing forfeit.Standing
	result   string // "" while the match runs
	closed   bool
}

// open makes the session, and shows the scene. If that fails, the link is still the caller's to close.
func (m *match[S, I]) open(config session.Config[S, I], newSession func(session.Config[S, I]) (*session.Session[S, I], error)) error {
	err := m.begin(config, newSession)
	if err == nil {
		m.app.show(m)
	}
	return err
}

// begin is open for a caller that shows the scene itself.
func (m *match[S, I]) begin(config session.Config[S, I], newSession func(session.Config[S, I]) (*session.Session[S, I], error)) (err error) {
	m.recording = record(m.app.settings.Record)
	config.Record = m.recording.writer()
	m.session, err = newSession(config)
	if err != nil {
		m.recording.finish(false)
		return err
	}
	m.roster.Match = m.session
	m.overlay.online = m.link != nil
	m.overlay.watch(m.session, &m.roster, m.app.settings)
	return nil
}

func (m *match[S, I]) input(seat kernel.Seat, _ kernel.Tick) (in I) {
	if bot := m.bots[seat]; bot != nil {
		return bot(m.session.State())
	}
	// The first call comes in the very Update that gives the seat.
	if slices.Contains(m.people, seat) {
		in = m.player.Input(seat)
	}
	return in
}

func (m *match[S, I]) Update(f *controls.Frame) error {
	if m.result != "" && m.app.leavesResult(f) {
		return nil
	}
	// Input first, so that a tick that is due in this frame already has it.
	if m.player != nil {
		m.obey(f)
		m.player.Update(f)
	}
	m.overlay.update(f)
	if m.closed {
		return nil
	}
	if err := m.session.Update(m.app.now); err != nil {
		return err
	}
	noteLatecomers(&m.roster, m.link)
	m.overlay.readNotices()
	if !m.session.Started() {
		return nil
	}
	m.takeSeats()
	m.player.Observe(m.app.now)
	m.judge(f.Elapsed())
	return nil
}

// obey carries out the commands that are for the session, and not for the game.
func (m *match[S, I]) obey(f *controls.Frame) {
	if m.result != "" || len(m.people) == 0 {
		return
	}
	if f.Hit("P", controls.PadStart) {
		m.togglePause()
	}
	if f.Hit("F5") && m.canSave() {
		m.save()
	}
	if f.Unplugged && m.link == nil {
		m.session.Pause()
	}
}

func (m *match[S, I]) togglePause() {
	left, limited := m.session.PausesLeft(m.roster.Self)
	switch {
	case m.session.Paused():
		m.session.Unpause()
	case limited && left == 0:
		m.overlay.news.Post(words.NoPausesLeft)
	default:
		m.session.Pause()
	}
}

// takeSeats makes the player for this machine's seats, unless they are the same as before, and renews the names.
func (m *match[S, I]) takeSeats() {
	people := slices.DeleteFunc(m.session.LocalSeats(), func(seat kernel.Seat) bool { return m.bots[seat] != nil })
	if m.player != nil && slices.Equal(people, m.people) {
		copy(m.labels, m.roster.Labels())
		return
	}
	m.people = people
	m.labels = m.roster.Labels()
	m.player = m.game.newPlayer(m.session, people, m.labels, &m.app.mixer)
	if m.refereed && len(people) > 0 {
		m.referee = m.game.newReferee(m.session, people[0])
	}
	list(m.session, m.roster.Names(), m.app.now)
}

// judge notes the result, once the game has ended or the last opponent has forfeited.
func (m *match[S, I]) judge(elapsed time.Duration) {
	if m.result != "" {
		return
	}
	if m.referee != nil {
		m.standing = m.referee.Update(elapsed)
	}
	switch {
	case m.standing.Status == forfeit.Forfeited:
		m.result = words.Forfeit(m.roster.Names()[m.people[0]])
		listResult(m.session, m.result)
		// A duel would run on, and let the opponent back in.
		m.Close()
	case m.session.Done():
		m.result = words.Result(m.game.winner(m.session.State()), m.roster.Names())
		listResult(m.session, m.result)
	}
}

func (m *match[S, I]) outcome() string { return m.result }

func (m *match[S, I]) serves() bool { return m.link != nil && m.session.Server() == m.roster.Self }

func (m *match[S, I]) stake() (s stake, atStake bool) {
	if m.result != "" || len(m.people) == 0 {
		return s, false
	}
	switch {
	case m.link == nil:
		s = stake{warning: endsHere, clock: m.session}
	case m.serves():
		s = stake{warning: endsForAll}
	case m.standing.Status == forfeit.Awaited:
		s = stake{warning: "You have not won by forfeit yet, so the match ends without a result."}
	case m.refereed:
		s = stake{warning: "The match goes on without you, and you forfeit it unless you soon return."}
	default:
		s = stake{warning: goesOn}
	}
	if m.canSave() {
		s.save = m.save
	}
	return s, true
}

func (m *match[S, I]) Draw(c *paint.Canvas) {
	if m.player == nil {
		m.app.drawJoining(c, m.session.Progress())
		m.overlay.drawNews(c)
		return
	}
	m.player.Draw(c)
	if m.result != "" {
		m.app.drawResult(c, m.result)
		return
	}
	if !m.app.asking() {
		m.drawInterruption(c)
	}
	m.overlay.draw(c, func() []string { return m.overlay.figures(m.session.Stats()) })
}

func (m *match[S, I]) drawInterruption(c *paint.Canvas) {
	switch {
	case m.standing.Status == forfeit.Awaited:
		drawGrace(c, m.roster.Names()[m.standing.Opponent], m.standing.Left, m.session.Paused())
	case !m.session.Paused():
	case m.link == nil, m.serves():
		drawPause(c, "")
	case m.session.Server() != peer.None:
		drawServerPause(c)
	default:
		drawPause(c, words.Pause(m.session, m.roster.Who(m.session.PausedBy())))
	}
}

func (m *match[S, I]) Close() {
	if m.closed {
		return
	}
	m.closed = true
	played := m.session.Confirmed() > 0
	err := m.session.Close()
	m.recording.finish(played && err == nil)
	if m.link != nil {
		err = cmp.Or(err, m.link.Close())
	}
	logError(err)
}
