package widget

import (
	"testing"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
)

// screen has a column of a button, a choice and a field, and beside them a list of 200 that shows 10.
type screen struct {
	Page
	list    List
	presses int
	size    int
	text    string
	chosen  int
}

func newScreen() *screen {
	return &screen{list: List{Box: geom.R(400, 0, 300, 10*RowHeight)}, size: 2, chosen: -1}
}

func (s *screen) widgets() []Widget {
	return append(
		Column(geom.R(0, 0, 300, 40),
			Button("Go", func() { s.presses++ }),
			Choice("Size", "", &s.size, 2, 4, 8),
			Text("Name", Field{Text: &s.text, Limit: 5}, nil)),
		s.list.Widget("list", 200, func(row int) { s.chosen = row }))
}

func (s *screen) frame(f controls.Frame) { s.Update(&f, s.widgets()) }

func pressed(key controls.Key) controls.Buttons {
	return controls.Buttons{Pressed: []controls.Key{key}}
}

func (s *screen) press(keys ...controls.Key) {
	for _, key := range keys {
		s.frame(controls.Frame{Buttons: pressed(key)})
	}
}

func (s *screen) click(at geom.Vec) {
	s.frame(controls.Frame{Buttons: pressed(controls.MouseLeft), Cursor: at})
}

func TestAGamepadReachesEveryWidget(t *testing.T) {
	s := newScreen()
	for _, key := range []controls.Key{
		controls.PadA, controls.PadDown, controls.PadLeft, controls.PadUp, controls.PadRight, controls.PadRB, controls.PadDown, controls.PadA,
		controls.PadB, controls.PadA,
	} {
		s.frame(controls.Frame{Pads: []controls.Pad{{Buttons: pressed(key)}}})
	}
	if s.presses != 2 || s.size != 8 || s.chosen != 11 {
		t.Errorf("%d presses, size %d, row %d", s.presses, s.size, s.chosen)
	}
}

func TestAHeldStickRepeatsAfterAPause(t *testing.T) {
	s := newScreen()
	s.Focus.Give("list")
	for _, want := range []int{1, 1, 2, 3} {
		s.frame(controls.Frame{Pads: []controls.Pad{{Left: geom.V(0, 1)}}, Seconds: 0.6 * firstRepeat})
		if s.list.Cursor() != want {
			t.Fatalf("the cursor is on %d, want %d", s.list.Cursor(), want)
		}
	}
}

func TestAFieldTakesWholePrintableLettersUpToItsLimit(t *testing.T) {
	s := newScreen()
	s.press("Tab", "Tab")
	s.frame(controls.Frame{Typed: "a\nää"})
	s.frame(controls.Frame{Typed: "b", Cursor: geom.V(5, 5), Moved: true})
	s.press("Backspace")
	if s.text != "aä" {
		t.Errorf("got %q", s.text)
	}
}

func TestTheMouseScrollsAndChooses(t *testing.T) {
	s := newScreen()
	secondRow := geom.V(450, 1.5*RowHeight)
	s.frame(controls.Frame{Cursor: secondRow, Wheel: -1})
	s.click(secondRow)
	if s.chosen != wheelRows+1 {
		t.Errorf("after the wheel, row %d was chosen", s.chosen)
	}
	s.click(s.list.Box.At(0.99, 1))
	if s.chosen != wheelRows+1 {
		t.Error("a click on the bar has chosen a row")
	}
	s.click(secondRow)
	if s.chosen != 191 {
		t.Errorf("at the end, row %d was chosen", s.chosen)
	}
	back, _ := s.widgets()[1].Arrows()
	s.click(back.At(0.5, 0.5))
	if s.size != 8 {
		t.Errorf("the size is %d", s.size)
	}
}

func TestADialogTakesAllInputUntilItCloses(t *testing.T) {
	s := newScreen()
	s.Open("", "", func() []Widget { return nil })
	s.click(geom.V(5, 5))
	s.press(controls.PadB, "Enter")
	if s.Dialog != nil || s.presses != 1 {
		t.Errorf("the dialog is %v, after %d presses", s.Dialog, s.presses)
	}
}
