package main

import (
	"fmt"
	"io"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/duelview"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/training"
)

// trainingScene is the screen of duel's training mode.
type trainingScene struct {
	app      *app
	training *training.Training
	view     *duelview.View
	names    []string  // shared with the view
	file     io.Closer // of the replay that was taken over, or nil
	onPad    bool      // a gamepad is plugged in
}

// train shows a training from the opening positions.
func (a *app) train() error {
	t, err := training.New(a.seed())
	if err != nil {
		return err
	}
	a.showTraining(t, nil)
	return nil
}

// showTraining shows a training, which then owns the file.
func (a *app) showTraining(t *training.Training, file io.Closer) {
	s := &trainingScene{app: a, training: t, names: make([]string, duel.Seats), file: file}
	s.view = duelview.New(t.Match(), s.names, &a.mixer)
	s.nameSides()
	a.show(s)
}

func (s *trainingScene) nameSides() {
	s.names[s.training.Seat()] = "You"
	s.names[1-s.training.Seat()] = "Dummy"
}

func (s *trainingScene) Update(f *controls.Frame) error {
	s.onPad = len(f.Pads) > 0
	s.view.Update(f)
	if err := s.training.Update(f, s.app.now); err != nil {
		return err
	}
	if s.training.Loaded() {
		s.view.Cut()
	}
	s.view.Observe(s.app.now)
	s.nameSides()
	return nil
}

func (s *trainingScene) Draw(c *paint.Canvas) {
	s.view.Draw(c)
	if s.training.ShowsBoxes() {
		s.view.DrawBoxes(c)
		drawBoxKey(c)
	}
	s.drawReadout(c)
	s.drawLegend(c)
	if s.training.Match().Done() {
		c.Banner("THE MATCH IS OVER", "Reset, or load a saved moment, to try again.")
	}
	for i, line := range s.training.News.Lines() {
		drawAlert(c, 190+alertHeight*float64(i), line, paint.White)
	}
}

func (s *trainingScene) drawReadout(c *paint.Canvas) {
	match := s.training.Match()
	state := match.State()
	line := geom.R(0, 112, geom.Width, 32)
	c.Rect(line, paint.Ink.Fade(0.75))
	c.Text(training.Readout(state, 0), line.At(0.037, 0.5), 19, paint.Left, paint.White)
	c.Text(training.Readout(state, 1), line.At(0.963, 0.5), 19, paint.Right, paint.White)
	tick := fmt.Sprint("Tick ", match.Tick())
	if state.HitStop > 0 {
		tick += fmt.Sprint(", hit-stop ", state.HitStop)
	}
	if match.Paused() {
		tick += ", paused"
	}
	c.Text(tick, line.At(0.5, 0.5), 19, paint.Center, paint.Gold)
}

func drawBoxKey(c *paint.Canvas) {
	for i, look := range duelview.BoxLooks {
		swatch := geom.R(48+90*float64(i), 154, 14, 14)
		c.Outline(swatch, 3, look.Color)
		c.Text(look.Name, swatch.At(1.5, 0.5), 15, paint.Left, paint.White)
	}
}

func (s *trainingScene) drawLegend(c *paint.Canvas) {
	const columns = 6
	panel := geom.R(0, 644, geom.Width, 76)
	c.Rect(panel, paint.Ink.Fade(0.85))
	hints := append(s.training.Legend(),
		training.Hint{Key: "F G H T", Button: "X Y A B", Text: "Attack"},
		training.Hint{Key: "Esc", Button: "Back", Text: "Menu"})
	for i, hint := range hints {
		column, row := i%columns, i/columns
		at := panel.At(float64(column)/columns, 0.26+0.48*float64(row))
		if s.onPad {
			c.Text(hint.Key, at.Off(64, -7), 12, paint.Right, paint.Gold)
			c.Text(hint.Button, at.Off(64, 7), 12, paint.Right, paint.Muted)
		} else {
			c.Text(hint.Key, at.Off(64, 0), 15, paint.Right, paint.Gold)
		}
		c.Text(hint.Text, at.Off(73, 0), 15, paint.Left, paint.White)
	}
}

func (s *trainingScene) Close() {
	logError(s.training.Close())
	if s.file != nil {
		_ = s.file.Close() // it was only read
	}
}
