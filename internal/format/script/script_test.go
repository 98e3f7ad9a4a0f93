package script_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/format/replayview"
	"github.com/isotick/isotick/internal/format/script"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

type odd struct {
	Say  string
	Big  int64
	ID   uint64
	Aim  [2]fixed.Q32
	Tags map[string][]int8
	Next *odd
	Deep **bool
	Nils []struct{}
	x, X fixed.Q16
}

type pad struct {
	X    fixed.Q16
	Fire bool
	N    int64
}

// keeper is a game in which every bit of every input reaches the hash.
func keeper[I any]() kernel.Game[[]I, I] {
	return kernel.Game[[]I, I]{
		Name: "=cmd|\x1b[2J", Version: "1.10", TickRate: 60,
		Init: func(*[]I, kernel.Match) error { return nil },
		Step: func(s *[]I, f *kernel.Frame[I]) {
			*s = append((*s)[:0], f.Inputs...)
			if f.Tick == 200 {
				f.End()
			}
		},
	}
}

func play[S, I any](g kernel.Game[S, I], text string, decimal rune, run script.Run) ([]byte, error) {
	r, err := script.NewReader(strings.NewReader(text), decimal)
	if err != nil {
		return nil, err
	}
	var replay bytes.Buffer
	_, err = script.Play(&replay, g, r, run)
	return replay.Bytes(), err
}

// roundTrip records ticks from first on, and wants the same file back from each format. It returns the CSV.
func roundTrip[S, I any](t *testing.T, g kernel.Game[S, I], m kernel.Match, first int, bot func(*S, int) I) (text string) {
	t.Helper()
	sim, input := testkit.Must(kernel.New(g, m)), testkit.Must(schema.For[I]())
	for range first {
		sim.Step(nil)
	}
	var file bytes.Buffer
	recorder := testkit.Must(recorder.New(&file, g, sim, recorder.Meta{Mode: "script"}))
	for tick := range 150 {
		sim.SetPresent(1, tick%50 < 40)
		if tick%50 == 7 {
			sim.SetFresh(kernel.Seat(m.Seats - 1))
			recorder.SetFresh(seats.Of(m.Seats - 1))
		}
		var inputs []I
		var encoded [][]byte
		for seat := range m.Seats {
			inputs = append(inputs, bot(sim.State(), seat))
			encoded = append(encoded, input.Append(nil, &inputs[seat]))
		}
		sim.Step(inputs)
		testkit.Must(0, recorder.Tick(encoded, sim, sim.Hash()))
	}
	testkit.Must(0, recorder.Close())
	replay := testkit.Must(replays.Open(bytes.NewReader(file.Bytes()), int64(file.Len())))
	view, run := testkit.Must(replayview.Of(replay)), script.Run{}
	if first > 0 {
		run.From = replay
	}
	for _, format := range []script.Format{script.JSONLines, script.CSV} {
		var out strings.Builder
		settings := script.Settings{Game: &g.Name, Version: &g.Version, Seats: &m.Seats, Seed: &m.Seed, Options: new(string(m.Options))}
		w := testkit.Must(script.NewWriter(&out, format, settings, view.Input))
		for tick, err := range view.Ticks(replay.Start()) {
			testkit.Must(0, err)
			testkit.Must(0, w.Write(script.Row{Tick: int64(tick.Tick), Present: tick.Present, Fresh: tick.Fresh, Inputs: tick.Inputs}))
		}
		testkit.Must(0, w.Flush())
		text = out.String()
		if got, err := play(g, text, 0, run); err != nil || !bytes.Equal(got, file.Bytes()) {
			t.Errorf("%s gives another replay, and the error %v:\n%.600s", format, err, text)
		}
	}
	return text
}

func TestExportedScriptPlaysBackToTheSameReplay(t *testing.T) {
	r := kernel.NewRand(1)
	for _, first := range []int{0, 77} {
		roundTrip(t, duel.Game, duel.Options{RoundsToWin: 3}.Match(5), first, func(*duel.State, int) duel.Input { return duel.Input(r.IntN(256)) })
	}
	roundTrip(t, skirmish.Game, skirmish.Options{Units: 30}.Match(3, 5), 0, func(*skirmish.State, int) skirmish.Input {
		return skirmish.Input{
			{Verb: skirmish.Verb(r.IntN(6)), Army: true, Pos: fixed.Vec2{X: r.Fixed() * 30, Y: r.Fixed() * 30}},
			{Verb: skirmish.Stop, Units: []kernel.Entity{kernel.Entity(r.Uint64())}},
		}[:r.IntN(3)]
	})
}

func TestOddInputsSurviveASpreadsheet(t *testing.T) {
	r := kernel.NewRand(1)
	words := []string{"", " a ", "=1+1", "@x", "-1", "a;=b", "\t\r\n", "\x1b[2J\u202e", "\xff\x00", `"é😀\`, "TRUE", "007", "[1]"}
	word := func() string { return words[r.IntN(len(words))] }
	m := kernel.Match{Seats: 2, Seed: math.MaxUint64, Options: []byte("=\xfe")}
	text := roundTrip(t, keeper[odd](), m, 0, func(*[]odd, int) odd {
		return []odd{{}, {Deep: new(new(true)), Big: math.MinInt64, ID: 1e18, x: fixed.MustParseQ16("1.125")}, {
			Say: word(), Big: int64(r.Uint64()), Aim: [2]fixed.Q32{fixed.Q32(r.Uint64()), r.Fixed()}, X: -1, Deep: new(*bool),
			Tags: map[string][]int8{word(): {-128}, word(): nil}, Next: &odd{Say: word()}, Nils: make([]struct{}, 2),
		}}[r.IntN(3)]
	})
	table := csv.NewReader(strings.NewReader(text))
	table.FieldsPerRecord = -1
	inert := regexp.MustCompile(`^(|-?\d{1,15}|-?[\d.]{1,16}|[a-z"\[{][ -:<-~]*)$`)
	for _, row := range testkit.Must(table.ReadAll()) {
		for _, cell := range row {
			if !inert.MatchString(cell) {
				t.Fatalf("a spreadsheet or a terminal would act on %q", cell)
			}
		}
	}
}

const (
	header = "tick,seat0.X,seat0.Fire,seat0.N\n"
	clean  = "match.seed,7\n" + header + "0,-0.5,true,1234\n1,1.25,false,0\n"
)

func TestScriptIsReadHoweverPeopleSaveIt(t *testing.T) {
	want := testkit.Must(play(keeper[pad](), clean, 0, script.Run{}))
	utf16 := func(title string, order unicode.Endianness, mark unicode.BOMPolicy) string {
		return testkit.Must(unicode.UTF16(order, mark).NewEncoder().String(title + clean))
	}
	seed := func(spelling string) string { return strings.Replace(clean, "match.seed", spelling, 1) }
	for name, text := range map[string]string{
		"mark": "\ufeff" + clean, "UTF-16": utf16("", unicode.LittleEndian, unicode.UseBOM), "unmarked": utf16("", unicode.BigEndian, unicode.IgnoreBOM),
		"unmarked, in Japanese":             utf16("コンボ\r\n", unicode.LittleEndian, unicode.IgnoreBOM),
		"unmarked, with a zero byte first":  utf16("一番\u3000最強\n", unicode.LittleEndian, unicode.IgnoreBOM),
		"unmarked, with a zero byte second": utf16("一番\n", unicode.BigEndian, unicode.IgnoreBOM),
		"braces":                            "{draft} combo\n{v2: faster},,\n{game 2}\n" + clean,
		"titles like settings":              "Match. Round 2\nMatch start,,\nMatch 3,Ryu\nGame 2\nCombo for seed 9\n" + clean,
		"match seed":                        seed("match seed"), "Match_Seed": seed("Match_Seed"), "matchseed": seed("matchseed"),
		"match. seed": seed(`"match. seed"`), "no-break space": seed("match\u00a0seed"),
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"tabs": strings.ReplaceAll(clean, ",", "\t"), "capitals": strings.ToUpper(clean), "spaces": strings.ReplaceAll(clean, ",", " , "),
		"empty": strings.ReplaceAll(clean, "\n", ",,\n\n,,,\n"), "title": "Seat 1's \"combo, v2\nTick\n" + clean,
		"scientific": strings.Replace(clean, "1234", "1.234E+03", 1),
		"floats":     `{"seed":7.0}` + "\n" + `{"tick":0.0,"inputs":[{"N":1234.0,"Fire":true,"X":-0.5}]}` + "\n" + `{"inputs":[{"X":"1.25"}]}`,
		"German":     "sep=;\nseed;7\nTick;Seat0.X;Seat0.Fire;Seat0.N\n0;-0,5;WAHR;1 234\n1;1,25;FALSCH;0,00",
		"reordered":  "seed,7\nseat0.N,# why,seat0.Fire,seat0.X\n0x4d2,\"a\nb\", \"1\" ,\u22120.5\n0,,no,\"1,25\"\n",
		"JSON":       "{\"Seed\":\"7\"}\n\n{\"inputs\":[{\"n\":1234,\"FIRE\":true,\"X\":-0.5}]}\r\n {\"tick\":1,\"inputs\":[{\"X\":1.25}]}",
	} {
		if got, err := play(keeper[pad](), text, 0, script.Run{}); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s gives another replay, and the error %v", name, err)
		}
	}
	for mark, cells := range map[rune][2]string{'.': {`"1,234"`, "1.250"}, ',': {"1.234", `"1,250"`}} {
		text := "seed,7\n" + header + "0,-5e-1,true," + cells[0] + "\n1," + cells[1] + ",false,0"
		if got, err := play(keeper[pad](), text, mark, script.Run{}); err != nil || !bytes.Equal(got, want) {
			t.Errorf("the mark %q gives another replay, and the error %v", mark, err)
		}
	}
}

func TestRefusalNamesThePlaceAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		header + `0,"1,234",1,1`:                   `line 2, column B "seat0.X": "1,234" could have a fraction or thousands`,
		header + "0,1,1,1.000":                     `line 2, column D "seat0.N": "1.000" could have`,
		header + "0,1,1,1.5":                       "not a whole number",
		header + "0,1,1,1.23457E+18":               "looks rounded",
		header + "0,1,1,1234567890123450000":       "looks rounded",
		header + "0,40000,1,1":                     "out of range",
		header + "0,1,,1":                          `column C "seat0.Fire": the cell is empty`,
		header + "0,1,5,1,1":                       `column E: "1" has no heading`,
		header + "0,1,1,\"1":                       "line 2: a quote is never closed",
		header + "1000000000000,1,1,1":             "line 2, tick: it begins at tick 1000000000000",
		header:                                     "it has no ticks",
		clean + "1,1,1,1":                          "line 5, tick: tick 1 comes twice",
		clean + "1000000000000,1,1,1":              "follows tick 1,",
		strings.Repeat("title\n", 100) + clean:     "in its first 100 lines",
		"match.sede,1\n" + clean:                   `line 1: there is no setting "sede"`,
		"seed,1\n" + clean:                         "line 2: the setting seed comes twice",
		"Seed: 1\n" + header:                       "write a setting as two cells",
		"match seed: 1\n" + header:                 "write a setting as two cells",
		"match.seed 1\n" + header:                  "write a setting as two cells: match.seed,",
		"Seed 1,,\n" + header:                      "write a setting as two cells: match.seed,",
		"Random seed;1\n" + header:                 "write a setting as two cells: match.seed,",
		"Setup,match.options,cave\n" + header:      "write a setting as two cells: match.options,",
		"match.game duel\n" + header:               "write a setting as two cells: match.game,",
		"{seed: 1}\n" + `{"inputs":[{}]}`:          "line 1: the JSON is not valid",
		"{\n" + `"inputs":[{}]}`:                   "line 1: the JSON is not valid",
		"PK\x03\x04\x14\x00\x06\x00\x08\x00":       "it is a workbook",
		"tick,seat0.X,SEAT0.x":                     `column C "SEAT0.x": it repeats column B`,
		"tick,seat0.Y":                             `column B "seat0.Y": there is no such column`,
		"tick,seat0.X":                             "seat0.Fire is missing",
		"present0," + header + "0,0,1,1,1":         "an absent seat has no input",
		`{"inputs":[{"N":1,"n":2}]}`:               `line 1, inputs[0]: the field "n" comes twice`,
		`{"inputs":[{}],"Inputs":[{}]}`:            "comes twice",
		`{"inputs":[{}],"absent":[1]}`:             "not a seat",
		`{"inputs":[{"X":[]}]}`:                    "X: this is not a fixed.Q16",
		strings.Repeat("{\"inputs\":[{}]}\n", 202): "line 202: the match ended on tick 200",
		header + strings.Repeat("0", 9<<20):        "line 2: a tick takes more than the limit",
	} {
		if _, err := play(keeper[pad](), text, 0, script.Run{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestDeepOrWideJSONIsRefused(t *testing.T) {
	deep := `{"inputs":[` + strings.Repeat(`{"Next":`, 5000) + "null" + strings.Repeat("}", 5000) + "]}"
	if _, err := play(keeper[odd](), deep, 0, script.Run{}); err == nil || !strings.Contains(err.Error(), "nested more than") {
		t.Errorf("deep: got %v", err)
	}
	wide := `{"inputs":[[` + strings.Repeat("{},", 1e5) + "{}]]}"
	if _, err := play(keeper[[]struct{ A [1 << 20]byte }](), wide, 0, script.Run{}); err == nil || !strings.Contains(err.Error(), "8 MiB") {
		t.Errorf("wide: got %v", err)
	}
}

// FuzzReader wants whatever the reader accepts to be a valid encoding, and to survive being written again.
func FuzzReader(f *testing.F) {
	f.Add("seed;1\ntick;seat0.Say;seat0.Big;seat0.ID;seat0.Aim[0];seat0.Aim[1];seat0.Tags;seat0.Next;seat0.Deep;seat0.Nils;seat0.x;seat0.X\n" +
		"0;hi;-1;0xff;1,5;2;\"[[\"\"a\"\",[1]]]\";{};[true];[{}];1;2\n")
	f.Add("{\"seed\":1}\n" + `{"tick":0,"inputs":[{"Say":[255],"Tags":[["b",null],["a",[1]]],"Next":{"Aim":[1,"2"]}}],"absent":[]}`)
	input := testkit.Must(schema.For[odd]()).Description()
	first := func(text string) (row script.Row, err error) {
		r, err := script.NewReader(strings.NewReader(text), 0)
		if err == nil {
			err = r.Bind(input, 1)
		}
		if err == nil {
			err = r.Next(&row)
		}
		var rest script.Row
		for err == nil {
			err = r.Next(&rest)
			if errors.Is(err, io.EOF) {
				return row, nil
			}
		}
		return row, err
	}
	f.Fuzz(func(t *testing.T, text string) {
		row, err := first(text)
		if err != nil {
			return
		}
		for _, format := range []script.Format{script.CSV, script.JSONLines} {
			var out strings.Builder
			w := testkit.Must(script.NewWriter(&out, format, script.Settings{Seats: new(1)}, input))
			row.Tick %= 1e15
			testkit.Must(0, errors.Join(w.Write(row), w.Flush()))
			if again, err := first(out.String()); err != nil || again.Present != row.Present || !bytes.Equal(again.Inputs[0], row.Inputs[0]) {
				t.Fatalf("%s changed the row, with the error %v:\n%s", format, err, &out)
			}
		}
	})
}
