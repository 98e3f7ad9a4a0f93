package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/huntview"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/practice"
	"github.com/isotick/isotick/examples/play/internal/roster"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
	"github.com/isotick/isotick/view"
)

// replicaMatch is the scene of a hunt. The view is made when the first snapshot has come, and again if the seat changes.
type replicaMatch struct {
	app     *app
	client  *huntview.Client
	view    *huntview.View
	seat    kernel.Seat // that the view was made for
	roster  roster.Roster
	overlay overlay
	result  string // "" while the match runs

	// A match has either a server in this process, with its recording, or a link to one elsewhere.
	practice  *practice.Server
	recording *recording
	link      io.Closer
}

// join starts the client, and shows the scene.
func (m *replicaMatch) join(config session.Config[hunt.State, hunt.Input], options replica.Options) (err error) {
	config.Input = m.input
	// The player can click again for a rocket that came too late.
	config.OnOverBudget = func(kernel.Seat, kernel.Tick, hunt.Input) {}
	m.client, err = replica.Join(hunt.Game, hunt.Rules, config, options)
	if err != nil {
		return err
	}
	m.roster.Match = m.client
	m.roster.Self = config.Transport.Self()
	m.overlay = overlay{online: m.practice == nil, alertsAt: 8}
	m.overlay.watch(m.client, &m.roster, m.app.settings)
	m.app.show(m)
	return nil
}

func (m *replicaMatch) input(seat kernel.Seat, _ kernel.Tick) hunt.Input {
	// The first call may come in the very Update that gives the seat.
	if m.view == nil || seat != m.seat {
		return hunt.Input{}
	}
	return m.view.Input(seat)
}

func (m *replicaMatch) Update(f *controls.Frame) (err error) {
	if m.result != "" && f.Hit("Enter", controls.PadStart) {
		m.app.show(m.app.menu)
		return nil
	}
	now := m.app.now
	if m.practice != nil {
		if f.Hit("P", controls.PadStart) {
			m.practice.TogglePause()
		}
		if f.Unplugged {
			m.practice.Pause()
		}
		now, err = m.practice.Pass(f.Elapsed())
		if err != nil {
			return err
		}
	}
	// Input first, so that a tick that is due in this frame already has it.
	if m.view != nil {
		m.view.Update(f)
	}
	if err := m.client.Update(now); err != nil || !m.client.Started() {
		return err
	}
	m.takeSeat()
	m.view.Observe(now)
	m.overlay.update(f)
	m.overlay.readNotices()
	m.judge()
	return nil
}

// takeSeat makes the view for the client's seat, unless it has one.
func (m *replicaMatch) takeSeat() {
	seat := hunt.Nobody
	if seats := m.client.LocalSeats(); len(seats) > 0 {
		seat = seats[0]
	}
	if m.view != nil && seat == m.seat {
		return
	}
	m.seat = seat
	m.view = huntview.New(view.OfReplica(m.client), seat, m.labels(), &m.app.mixer)
	if m.practice != nil {
		list(m.practice, m.roster.Names(), m.app.now)
	}
}

// labels marks only the player's own seat, since the view keeps them while others come and go.
func (m *replicaMatch) labels() []string {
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
	if m.practice != nil {
		listResult(m.practice, m.result)
	}
}

func (m *replicaMatch) stake() (s stake, atStake bool) {
	if m.result != "" || m.view == nil || m.seat == hunt.Nobody {
		return s, false
	}
	if m.practice != nil {
		return stake{warning: endsHere, clock: m.practice}, true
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
		drawResult(c, m.result)
	case !m.client.Paused() || m.app.asking():
	case m.practice != nil:
		drawPause(c, "")
	default:
		drawServerPause(c)
	}
	m.overlay.draw(c, m.figures)
}

// figures returns the lines of the overlay.
func (m *replicaMatch) figures() []string {
	s := m.client.Stats()
	lines := []string{
		fmt.Sprintf("ping %d ms, loss %.0f%%, %.0f frames/s", s.Link.RoundTrip.Value.Milliseconds(), 100*s.Link.Loss.Value, ebiten.ActualFPS()),
		fmt.Sprintf("%.0f snapshots and %.1f kB a second", s.Rate.Value, s.BytesPerSecond.Value/1000),
		fmt.Sprintf("others drawn %d ms behind", s.Delay.Milliseconds()),
		fmt.Sprintf("predicted %d ticks, spawns withdrawn %d", s.Predicted, s.Withdrawn),
		fmt.Sprintf("corrections %d, largest %.2f m", s.Corrections, s.LargestCorrection),
	}
	for _, t := range s.Tables {
		if t.Name != "" {
			lines = append(lines, fmt.Sprintf("%s: %d held, age %d ms, %.1f kB",
				strings.ToLower(t.Name), t.Entities, t.MeanAge.Milliseconds(), float64(t.Bytes)/1000))
		}
	}
	return lines
}

func (m *replicaMatch) Close() {
	err := m.client.Close()
	if m.practice != nil {
		played := m.practice.Confirmed() > 0
		serverErr := m.practice.Close()
		m.recording.finish(played && serverErr == nil)
		err = errors.Join(err, serverErr)
	}
	if m.link != nil {
		err = cmp.Or(err, m.link.Close())
	}
	logError(err)
}
