package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/huntview"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/practice"
	"github.com/isotick/isotick/examples/play/internal/roster"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// replicaMatch is the scene of a hunt. The view is made when the first snapshot has come, and again if the seat changes.
type replicaMatch struct {
	app     *app
	client  *huntview.Client
	view    *huntview.View
	seat    kernel.Seat // that the view was made for
	labels  []string    // shared with the view
	roster  roster.Roster
	overlay overlay
	result  string // "" while the match runs

	// A server in this process has a recording. It is that of a practice, or of a room that this player owns.
	server    *session.Session[hunt.State, hunt.Input]
	recording *recording
	practice  *practice.Server
	link      io.Closer // nil in a practice
}

// join starts the client, and shows the scene.
func (m *replicaMatch) join(config session.Config[hunt.State, hunt.Input], options replica.Options) error {
	err := m.begin(config, options)
	if err == nil {
		m.app.show(m)
	}
	return err
}

// begin is join for a caller that shows the scene itself.
func (m *replicaMatch) begin(config session.Config[hunt.State, hunt.Input], options replica.Options) (err error) {
	config.Input = m.input
	config.OnOverBudget = dropCommand
	m.client, err = replica.Join(hunt.Game, hunt.Rules, config, options)
	if err != nil {
		return err
	}
	m.follow(config.Transport.Self())
	return nil
}

// dropCommand gives up a rocket that came too late. The player can click again.
func dropCommand(kernel.Seat, kernel.Tick, hunt.Input) {}

// follow points the roster and the overlay at a new client.
func (m *replicaMatch) follow(self peer.ID) {
	m.roster.Match = m.client
	m.roster.Self = self
	m.overlay = overlay{online: m.practice == nil, alertsAt: 8}
	m.overlay.watch(m.client, &m.roster, m.app.settings)
}

func (m *replicaMatch) input(seat kernel.Seat, _ kernel.Tick) hunt.Input {
	// The first call may come in the very Update that gives the seat.
	if m.view == nil || seat != m.seat {
		return hunt.Input{}
	}
	return m.view.Input(seat)
}

func (m *replicaMatch) Update(f *controls.Frame) error {
	if m.result != "" && m.app.leavesResult(f) {
		return nil
	}
	now, err := m.runServer(f)
	if err != nil {
		return err
	}
	// Input first, so that a tick that is due in this frame already has it.
	if m.view != nil {
		m.view.Update(f)
	}
	if err := m.client.Update(now); err != nil || !m.client.Started() {
		return err
	}
	noteLatecomers(&m.roster, m.link)
	m.takeSeat()
	m.view.Observe(now)
	m.overlay.update(f)
	m.overlay.readNotices()
	m.judge()
	return nil
}

// runServer pauses the server in this process, if there is one, and returns the time for the client. It gives the frame to the server
// of a practice. That of a room is updated by its owner's client.
func (m *replicaMatch) runServer(f *controls.Frame) (time.Time, error) {
	if m.server == nil {
		return m.app.now, nil
	}
	toggles := f.Hit("P", controls.PadStart)
	switch {
	case toggles && m.server.Paused():
		m.server.Unpause()
	case toggles, f.Unplugged && m.practice != nil:
		m.server.Pause()
	}
	if m.practice != nil {
		return m.practice.Pass(f.Elapsed())
	}
	return m.app.now, nil
}

// takeSeat makes the view for the client's seat, unless it has one, and renews the names.
func (m *replicaMatch) takeSeat() {
	seat := hunt.Nobody
	if seats := m.client.LocalSeats(); len(seats) > 0 {
		seat = seats[0]
	}
	if m.view != nil && seat == m.seat {
		copy(m.labels, m.currentLabels())
		return
	}
	m.seat = seat
	m.labels = m.currentLabels()
	m.view = huntview.New(m.client, seat, m.labels, &m.app.mixer)
	if m.server != nil {
		list(m.server, m.roster.Names(), m.app.now)
	}
}

// currentLabels marks only the player's own seat, since the view shows only those who are present.
func (m *replicaMatch) currentLabels() []string {
	labels := m.roster.Names()
	if m.seat != hunt.Nobody {
		labels[m.seat] = m.roster.Labels()[m.seat]
	}
	return labels
}

// judge notes the result, once the game has ended.
func (m *replicaMatch) judge() {
	if m.result != "" || !m.client.Done() {
		return
	}
	m.result = words.Result(m.client.State().Leader(), m.roster.Names())
	if m.server != nil {
		listResult(m.server, m.result)
	}
}

func (m *replicaMatch) outcome() string { return m.result }

func (m *replicaMatch) stake() (s stake, atStake bool) {
	if m.result != "" || m.view == nil || m.seat == hunt.Nobody {
		return s, false
	}
	if m.practice != nil {
		return stake{warning: endsHere, clock: m.practice}, true
	}
	if m.server != nil {
		return stake{warning: endsForAll}, true
	}
	return stake{warning: goesOn}, true
}

func (m *replicaMatch) Draw(c *paint.Canvas) {
	// A server that waits for more players has run no tick, and so has sent no snapshot.
	if m.view == nil && m.client.Paused() {
		m.app.menu.backdrop.view.DrawScene(c)
		drawServerPause(c)
		return
	}
	if m.view == nil {
		m.app.drawJoining(c, m.client.Progress())
		return
	}
	m.view.Draw(c)
	switch {
	case m.result != "":
		m.app.drawResult(c, m.result)
	case !m.client.Paused() || m.app.asking():
	case m.server != nil:
		drawPause(c, "")
	default:
		drawServerPause(c)
	}
	m.overlay.draw(c, m.figures)
}

// figures returns the lines of the overlay.
func (m *replicaMatch) figures() []string {
	if m.server != nil && m.practice == nil {
		return []string{fmt.Sprintf("serving %d players, %.0f frames/s", m.server.Stats().Server.Players, ebiten.ActualFPS())}
	}
	s := m.client.Stats()
	lines := []string{
		fmt.Sprintf("ping %d ms, loss %.0f%%, %.0f frames/s", s.Link.RoundTrip.Value.Milliseconds(), 100*s.Link.Loss.Value, ebiten.ActualFPS()),
		fmt.Sprintf("%.0f snapshots and %.1f kB a second", s.Rate.Value, s.BytesPerSecond.Value/1000),
		fmt.Sprintf("others drawn %d ms behind", s.Delay.Milliseconds()),
		fmt.Sprintf("predicted %d ticks, spawns withdrawn %d", s.Predicted, s.Withdrawn),
		fmt.Sprintf("corrections %d, largest %.2f m", s.Corrections, s.LargestCorrection),
	}
	if room, inRoom := m.link.(roomLink); inRoom {
		lines = append(lines, fmt.Sprint("path to the server: ", room.Path(room.Server)))
	}
	for _, t := range s.Tables {
		if t.Name != "" {
			lines = append(lines, fmt.Sprintf("%s: %d held, age %d ms, %.1f kB",
				strings.ToLower(t.Name), t.Entities, t.MeanAge.Milliseconds(), float64(t.Bytes)/1000))
		}
	}
	return lines
}

// closeServer ends the server in this process and its recording, if there are any.
func (m *replicaMatch) closeServer() error {
	if m.server == nil {
		m.recording.finish(false)
		return nil
	}
	played := m.server.Confirmed() > 0
	err := m.server.Close()
	m.recording.finish(played && err == nil)
	return err
}

func (m *replicaMatch) Close() {
	err := errors.Join(m.client.Close(), m.closeServer())
	if m.link != nil {
		err = cmp.Or(err, m.link.Close())
	}
	logError(err)
}
