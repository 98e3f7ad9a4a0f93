// Package training is duel's training mode, without its screen: a local session, a dummy, and the player's commands.
package training

import (
	"slices"
	"time"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/news"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// Session is a running duel.
type Session = session.Session[duel.State, duel.Input]

var speeds = []float64{1, 0.5, 0.25, 0.1}

// Training is one visit to the training mode.
type Training struct {
	// News answers the commands whose effect is not plain to see.
	News news.Board

	match *Session
	seat  kernel.Seat // the player's
	latch controls.Latch

	dummy     Dummy
	dummies   []Dummy
	bot       *duel.Bot
	recording Recording

	start, saved []byte
	loaded       bool // in the last Update
	boxes        bool
	refilling    bool
	refiller     refiller
}

// New begins a training from the opening positions, with the fight already called.
func New(seed uint64) (*Training, error) {
	t := &Training{dummy: Stand, refilling: true}
	options := duel.Options{RoundSeconds: 99, Rematch: true}
	if err := t.open(session.Config[duel.State, duel.Input]{Match: options.Match(seed)}); err != nil {
		return nil, err
	}
	err := t.match.Edit(func(s *duel.State) {
		s.Phase = duel.Fighting
		s.PhaseTicks = duel.TickRate
	})
	if err != nil {
		return nil, err
	}
	t.start, err = t.match.Snapshot()
	return t, err
}

// TakeOver begins a training from a replay's snapshot. It is paused, and the dummy plays the recorded inputs.
func TakeOver(snapshot []byte, recording Recording) (*Training, error) {
	t := &Training{dummy: Recorded, dummies: []Dummy{Recorded}, recording: recording, start: snapshot}
	if err := t.open(session.Config[duel.State, duel.Input]{Resume: snapshot}); err != nil {
		return nil, err
	}
	t.match.Pause()
	return t, nil
}

func (t *Training) open(config session.Config[duel.State, duel.Input]) (err error) {
	config.Input = t.input
	config.OnConfirm = func(_ *kernel.Frame[duel.Input], after *duel.State) { t.refiller.observe(after) }
	// With no input delay, what is held in a frame advance acts on that very tick.
	t.match, err = rollback.New(duel.Game, config, rollback.Options{})
	if err != nil {
		return err
	}
	t.dummies = append(t.dummies, Stand, Crouch, Block, Jump, Bot)
	t.boxes = true
	t.resetBot()
	return nil
}

// resetBot also makes the bot answer the same play in the same way after each load.
func (t *Training) resetBot() { t.bot = duel.NewBot(1-t.seat, t.match.Match().Seed) }

func (t *Training) input(seat kernel.Seat, tick kernel.Tick) duel.Input {
	if seat == t.seat {
		return t.latch.Take()
	}
	return t.dummyInput(seat, tick)
}

// Update carries out the frame's commands, and runs the ticks that are due.
func (t *Training) Update(f *controls.Frame, now time.Time) error {
	t.loaded = false
	t.News.Age(f.Seconds)
	t.latch.Set(withoutChords(f).Duel(0, 1))
	for _, c := range commands {
		if !c.given(f) {
			continue
		}
		if err := c.run(t); err != nil {
			return err
		}
	}
	if err := t.match.Update(now); err != nil {
		return err
	}
	if t.refilling && t.refiller.due(t.match.State()) {
		return t.refill()
	}
	return nil
}

// Match returns the session, for a view to draw.
func (t *Training) Match() *Session { return t.match }

// Seat returns the seat that the player controls.
func (t *Training) Seat() kernel.Seat { return t.seat }

// ShowsBoxes reports whether the player wants to see the boxes.
func (t *Training) ShowsBoxes() bool { return t.boxes }

// Loaded reports whether the last Update has loaded a state, so that a view should cut to it.
func (t *Training) Loaded() bool { return t.loaded }

func (t *Training) togglePause() error {
	if t.match.Paused() {
		t.match.Unpause()
	} else {
		t.match.Pause()
	}
	return nil
}

func (t *Training) advance() error {
	if t.match.Done() {
		return nil
	}
	return t.match.StepOnce()
}

func (t *Training) nextSpeed() error { return t.match.SetSpeed(next(speeds, t.match.Speed())) }

func (t *Training) nextDummy() error {
	t.dummy = next(t.dummies, t.dummy)
	return nil
}

func next[T comparable](among []T, current T) T {
	return among[(slices.Index(among, current)+1)%len(among)]
}

func (t *Training) toggleBoxes() error {
	t.boxes = !t.boxes
	return nil
}

func (t *Training) toggleRefill() error {
	t.refilling = !t.refilling
	if t.refilling {
		return t.refill()
	}
	return nil
}

// refill leaves a round that is decided as it is.
func (t *Training) refill() error {
	if t.match.State().Phase >= duel.RoundOver {
		return nil
	}
	return t.match.Edit(refill)
}

func (t *Training) swapSides() error {
	t.seat = 1 - t.seat
	t.resetBot()
	return nil
}

func (t *Training) save() (err error) {
	if t.match.State().Phase == duel.MatchOver {
		t.News.Post("The match is over, so there is nothing to save.")
		return nil
	}
	t.saved, err = t.match.Snapshot()
	t.News.Post("This moment is saved.")
	return err
}

func (t *Training) loadSaved() error {
	if t.saved == nil {
		t.News.Post("Save a moment first.")
		return nil
	}
	return t.load(t.saved)
}

func (t *Training) reset() error { return t.load(t.start) }

func (t *Training) load(snapshot []byte) error {
	t.loaded = true
	t.latch = controls.Latch{}
	t.refiller = refiller{}
	t.resetBot()
	return t.match.Load(snapshot)
}

// Close ends the session.
func (t *Training) Close() error { return t.match.Close() }
