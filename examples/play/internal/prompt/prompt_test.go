package prompt

import (
	"testing"

	"github.com/isotick/isotick/examples/play/internal/controls"
)

func TestKeysGiveAnAnswer(t *testing.T) {
	for _, c := range []struct {
		keys []controls.Key
		want Answer
	}{
		{[]controls.Key{"Enter"}, "stay"},
		{[]controls.Key{"ArrowLeft", "F", "Enter"}, "stay"},
		{[]controls.Key{"ArrowRight", "Enter"}, "save"},
		{[]controls.Key{controls.PadRight, controls.PadRight, controls.PadRight, controls.PadA}, "leave"},
		{[]controls.Key{"ArrowRight", "Escape"}, "stay"},
		{[]controls.Key{controls.PadRight, controls.PadBack}, "stay"},
	} {
		p := Prompt{Answers: []Answer{"stay", "save", "leave"}}
		for i, key := range c.keys {
			got, answered := p.Update(&controls.Frame{Buttons: controls.Buttons{Pressed: []controls.Key{key}}})
			last := i == len(c.keys)-1
			if answered != last || last && got != c.want {
				t.Errorf("%v, key %d: got %q, %v; want %q at the end", c.keys, i, got, answered, c.want)
			}
		}
	}
}

func TestTheMouseAnswersOnlyOnAButton(t *testing.T) {
	p := Prompt{Answers: []Answer{"stay", "leave"}}
	onLeave := p.Button(1).At(0.5, 0.5)
	click := controls.Buttons{Pressed: []controls.Key{controls.MouseLeft}}
	if _, answered := p.Update(&controls.Frame{Cursor: onLeave}); answered || p.Focus != 0 {
		t.Error("a cursor that only lay on a button has chosen it")
	}
	if _, answered := p.Update(&controls.Frame{Buttons: click}); answered {
		t.Error("a click beside the buttons is an answer")
	}
	if got, answered := p.Update(&controls.Frame{Buttons: click, Cursor: onLeave}); !answered || got != "leave" {
		t.Errorf("a click gave %q, %v", got, answered)
	}
}
