package script_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/format/script"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

const cleanLines = `{"seed":7}` + "\n" + `{"inputs":[{"X":-0.5,"Fire":true,"N":1234}]}` + "\n" + `{"inputs":[{"X":1.25}]}`

func wantLine(t *testing.T, text string, err error, line int) {
	t.Helper()
	if placed, ok := errors.AsType[*script.Error](err); !ok || placed.Line != line {
		t.Errorf("%.80q: got %v, want an error on line %d", text, err, line)
	}
}

func TestLineThatCouldBeATickOrASettingIsNoTitle(t *testing.T) {
	for cause, lines := range map[string][]string{
		"could be a tick": {
			"2,0", "18", "2;0", "2\t0", "2|0", ",,0", "2 0", "0x12,", "-0,5;", "1 234", "1E+03", `"2","0"`, `2,"0`, "TRUE,FALSE,",
			"0,oops,1", "[2,0]", `"[1,2]","[]"`, `"{""X"":1}",`, `"""hi"""`, "null", "Random number,7",
			`"tick":0,"inputs":[2,0]}`, `[{"tick":0,"inputs":[2,0]},`, `x{"inputs":[2,0]}`,
		},
		"could be a setting": {
			"sead,7", "Sead;7;;", `"sead","7"`, "sead\t7", "sead: 7", "sead=7", "sead 7", "sede , 7", "match sead,7", "match_seeed,7",
			"gmae,duel", "gmae,duel,a note", "Game name,duel", "verison: 1.3", "optoins, big map", `option,"{""a"":1, ""b"":2}"`, //nolint:misspell // These are the typing errors under test.
			"Random seed: 7", "Number of seats,2", "strat,00ff", "map,cave", "rng=7", "{sead: 7}", "{'sead': 7}", "# sead,7", //nolint:misspell // These are the typing errors under test.
		},
	} {
		for _, line := range lines {
			for _, body := range []string{clean, cleanLines} {
				text := "My combo\n" + line + "\n" + body
				_, err := play(keeper[pad](), text, 0, script.Run{})
				wantLine(t, text, err, 2)
				if err != nil && !strings.Contains(err.Error(), cause) {
					t.Errorf("%q: got %v, want %q", line, err, cause)
				}
			}
		}
	}
}

func TestTitlesAndNotesAreStillSkipped(t *testing.T) {
	want := testkit.Must(play(keeper[pad](), clean, 0, script.Run{}))
	for _, title := range []string{
		"Values,,,", "Take 3", "Combo for Ryu, round 2", "Combo, second try", `"Combo, 2",,`, `"Ryu,Ken"`, "Source: Ryu", "Name: Ryu",
		"Game plan: rush down", "Exported: 2024-01-02", "2024-01-02", "Player 1,,Player 2", "[Draft] combo", "```csv", "sep=,", `"sep=;"`,
		"# 2,0", "# map,cave", "// sead,7", "// Random seed,7", "// tick,seat0", "// exported, 2024", "=== Round 1 ===",
	} {
		for _, body := range []string{clean, cleanLines} {
			if got, err := play(keeper[pad](), title+"\n"+body, 0, script.Run{}); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%q gives another replay, and the error %v", title, err)
			}
		}
	}
}

func TestTextThatIsAValidTickIsNoTitle(t *testing.T) {
	const text = "good game,well played\nseat0,seat1\nhi,there\n"
	_, err := play(keeper[string](), text, 0, script.Run{})
	wantLine(t, text, err, 1)
	_, err = play(keeper[string](), "# "+text, 0, script.Run{})
	testkit.OK(t, err)
}

func TestEveryRefusalNamesItsLine(t *testing.T) {
	picky := keeper[pad]()
	picky.Init = func(_ *[]pad, m kernel.Match) error {
		if string(m.Options) == "bad" {
			return errors.New("no such map")
		}
		return nil
	}
	file := testkit.Must(play(picky, clean, 0, script.Run{}))
	from := script.Run{From: testkit.Must(replays.Open(bytes.NewReader(file), int64(len(file))))}
	const row = "0,1,1,1\n"
	for _, c := range []struct {
		text string
		run  script.Run
		line int
	}{
		{text: "", line: 1},
		{text: "My combo\nseed,7\n", line: 2},
		{text: "\nPK\x03\x04", line: 2},
		{text: strings.Repeat("title\n", 200), line: 100},
		{text: strings.Repeat("title ", 20_000) + "\n" + clean, line: 1},
		{text: "\n" + header + "\n", line: 2},
		{text: "\ntick,present0\n0,1", line: 2},
		{text: "\n" + `{"inputs":[]}`, line: 2},
		{text: "\nstart,00\n" + clean, line: 2},
		{text: "options,bad\n" + header + row, line: 2},
		{text: "\nstart,00\n" + clean, run: from, line: 2},
		{text: "seats,1\nseed,8\n" + header + row, run: from, line: 2},
		{text: "\n\n" + `{"options":"x"}` + "\n" + cleanLines, run: from, line: 3},
	} {
		_, err := play(picky, c.text, 0, c.run)
		wantLine(t, c.text, err, c.line)
	}
	_, err := play(picky, "options,bad\n"+clean, 0, script.Run{})
	testkit.WantError(t, err, "no such map", "the options on line 1")
}

func TestJSONLinesTakesAnExponentWhereverAnIntegerBelongs(t *testing.T) {
	const plain = `{"seed":1000,"seats":2}` + "\n" + `{"tick":0,"inputs":[{"N":1000},null],"absent":[1]}`
	const exponents = `{"seed":1E+03,"seats":2e0}` + "\n" + `{"tick":0E+00,"inputs":[{"N":1E+03},null],"absent":[1E+00]}`
	got, err := play(keeper[pad](), exponents, 0, script.Run{})
	if err != nil || !bytes.Equal(got, testkit.Must(play(keeper[pad](), plain, 0, script.Run{}))) {
		t.Errorf("it gives another replay, and the error %v", err)
	}
	// A spreadsheet shows 1,234 like this too.
	_, err = play(keeper[pad](), header+"0,1,1,1E+03", 0, script.Run{})
	testkit.WantError(t, err, "looks rounded by a spreadsheet")
}
