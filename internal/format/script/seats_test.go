package script_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/format/script"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

func TestScriptOfTheMostSeatsPlaysBack(t *testing.T) {
	g := keeper[uint8]()
	g.MaxSeats = kernel.SeatLimit
	r := kernel.NewRand(1)
	text := roundTrip(t, g, kernel.Match{Seats: kernel.SeatLimit}, 0, func(*[]uint8, int) uint8 { return uint8(r.IntN(2)) })

	_, rows, _ := strings.Cut(text, "tick,seat0")
	table := "tick,seat0" + rows
	_, err := play(keeper[uint8](), table, 0, script.Run{})
	testkit.WantError(t, err, "line 1", "1024 seats", "1 to 64", "Game.MaxSeats")
}

func TestScriptNamesANewOwner(t *testing.T) {
	g := keeper[uint8]()
	for _, text := range []string{
		"seat0,seat1,present1\n0,,no\n0,1, Fresh \n",
		`{"inputs":[0,null],"absent":[1]}` + "\n" + `{"inputs":[0,1],"fresh":[1]}`,
	} {
		file := testkit.Must(play(g, text, 0, script.Run{}))
		p := testkit.Must(replays.NewPlayer(g, testkit.Must(replays.Open(bytes.NewReader(file), int64(len(file))))))
		testkit.OK(t, p.Seek(2))
		if p.Fresh(0) || !p.Fresh(1) {
			t.Errorf("seat 1 alone should be fresh after\n%s", text)
		}
	}
	for text, want := range map[string]string{
		"seat0,present0\n0,new\n":                      "write fresh",
		`{"inputs":[0,null],"absent":[1],"fresh":[1]}`: "seat 1 is absent",
		`{"inputs":[0,0],"fresh":[2]}`:                 "not a seat from 0 to 1",
		`{"inputs":[0,0],"fresh":1}`:                   "not an array",
	} {
		_, err := play(g, text, 0, script.Run{})
		testkit.WantError(t, err, want)
	}
}
