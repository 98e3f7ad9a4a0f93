package pause

import (
	"testing"

	"github.com/isotick/isotick/internal/wire"
)

func TestOrderEncoding(t *testing.T) {
	for o, valid := range map[Order]bool{{8, 3, 0}: true, {0, 0, MaxSpeed}: true, {Speed: MinSpeed - 1}: false, {Speed: MaxSpeed + 1}: false} {
		r := wire.NewReader(o.Append(nil))
		if got := ReadOrder(&r); (r.Finish() == nil) != valid || valid && got != o {
			t.Errorf("%+v reads as %+v: %v", o, got, r.Err())
		}
	}
}

func TestTwoHasOrderGiveOnePause(t *testing.T) {
	var s Schedule
	s.AskPause()
	o := s.Take(4)
	s.Apply(10, 2, 1, o)
	s.Apply(12, 1, 1, o)
	if s.Holds(14) || !s.Holds(15) || s.LastPause().By != 2 {
		t.Errorf("the pause is %+v", s.LastPause())
	}
	s.AskUnpause(1)
	if s.Busy() || s.Passed(15) || !s.Passed(16) {
		t.Errorf("after the unpause: %+v", s)
	}
}

func TestUnpauseOvertakesItsOwnOrder(t *testing.T) {
	var s Schedule
	s.AskPause()
	o := s.Take(0)
	s.AskUnpause(1)
	s.Apply(10, 1, 1, o)
	if s.Holds(11) {
		t.Error("the pause holds")
	}
}

func TestWordOfALaterUnpauseEndsThisPause(t *testing.T) {
	var s Schedule
	s.Apply(10, 2, 1, Order{Pause: 1})
	s.Unpause(1<<40, 2)
	if s.Holds(11) || s.Passed(12) {
		t.Errorf("after the word: %+v", s)
	}
	s.Apply(20, 2, 1, Order{Pause: 2})
	s.Apply(30, 2, 1, Order{Pause: 3})
	if !s.Holds(31) || !s.Passed(31) {
		t.Error("one word has ended every pause to come")
	}
}

func TestLaterSpeedWins(t *testing.T) {
	var s Schedule
	s.Apply(10, 1, 1, Order{Lead: 8, Speed: 2000})
	s.Apply(11, 2, 1, Order{Lead: 2, Speed: 500})
	if _, ok := s.Reach(13); ok || s.Speed() != Normal {
		t.Error("the speed changed early")
	}
	if c, _ := s.Reach(14); c != (Change{14, 2, 500}) || s.Speed() != 500 || s.Busy() {
		t.Errorf("changed to %+v", c)
	}
}
