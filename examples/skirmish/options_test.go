package skirmish

import (
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

func typed(options string) kernel.Match { return kernel.Match{Seats: 2, Options: []byte(options)} }

func TestBadOptionsAreNamed(t *testing.T) {
	for _, c := range []struct {
		match kernel.Match
		want  string
	}{
		{Options{}.Match(1, 0), "Match.Seats is 1;"},
		{Options{}.Match(17, 0), "Match.Seats is 17"},
		{Options{Units: -1}.Match(2, 0), "Options.Units is -1"},
		{Options{Units: MaxUnits + 1}.Match(2, 0), "use 0 to 200000"},
		{Options{Ticks: -1}.Match(2, 0), "Options.Ticks is -1"},
		{typed(`{"unit":1}`), `unknown field "unit"`},
		{typed(`{"units":20}{"ticks":5}`), "after the closing brace"},
		{typed(`{"units":20},"ticks":5}`), "after the closing brace"},
		{typed(`{"units":20}}`), "after the closing brace"},
		{typed(`{"units":20`), "ends before its closing brace"},
		{typed(" "), "ends before its closing brace"},
	} {
		_, err := kernel.New(Game, c.match)
		testkit.WantError(t, err, c.want)
	}
}

func TestOptionsSavedOnWindows(t *testing.T) {
	got, err := readOptions(typed("\uFEFF{\r\n\t\"units\": 20\r\n}\r\n"))
	if err != nil || got != (Options{Units: 20}) {
		t.Errorf("got %+v, %v", got, err)
	}
}
