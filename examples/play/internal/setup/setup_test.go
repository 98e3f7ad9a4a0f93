package setup

import (
	"io"
	"strings"
	"testing"
)

func TestFlagsSkipTheMenu(t *testing.T) {
	for args, want := range map[string]struct {
		game string
		mode Mode
		skip bool
	}{
		"--mute":          {"duel", Bot, false},
		"--game skirmish": {"skirmish", Bot, true},
		"--mode local":    {"duel", Local, true},
		"--room K7QD":     {"duel", Online, true},
	} {
		s, err := Parse(strings.Fields(args), io.Discard)
		if err != nil || s.Game != want.game || s.Mode != want.mode || s.SkipMenu != want.skip {
			t.Errorf("%s: got %+v, %v", args, s, err)
		}
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for args, want := range map[string]string{
		"--game chess":                 "use duel or skirmish",
		"--game skirmish --mode local": "[bot online]",
		"--room A --mode bot":          "--room is for playing online",
		"--seats 17":                   "use 2 to 16",
		"--units -1":                   "--units is -1",
		"--colour red":                 "--help",
		"a.replay":                     "use --replay",
	} {
		if _, err := Parse(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
