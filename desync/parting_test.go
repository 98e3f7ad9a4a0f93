package desync_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

// running returns a game whose bad tick runs the systems of a list, each under its mark. Any other tick runs none.
func running(list string) game {
	g := battle(nil)
	g.Step = func(s *world, f *frame) {
		if f.Tick != bad {
			return
		}
		for word := range strings.FieldsSeq(list) {
			mark, faulty := strings.CutSuffix(word, "!")
			if mark != "unmarked" {
				f.Mark(mark)
			}
			switch mark {
			case "idle":
			case "prime":
				s.Seen = 5
			case "flash":
				s.Flash = 1
			case "fade":
				s.Flash = 0
			case "gold":
				s.Gold++
			case "double":
				s.Score *= 2
			case "spend":
				s.Score += s.Seen
			case "end":
				f.End()
			default:
				s.Score++
			}
			if faulty {
				s.Score += 1000
			}
		}
	}
	return g
}

func TestPeersThatPassDifferentMarks(t *testing.T) {
	many := strings.Repeat("think move ", 150)
	loop := strings.Repeat("unit ", 300)
	long := strings.Repeat("é", 3000)
	for _, c := range []struct{ name, one, two, want, note string }{
		{"last", "move score", "move score cheat", "[cheat] true", `"cheat" ran 0 times on peer 1 and once on peer 2`},
		{"first", "move score", "cheat move score", "[cheat] true", ""},
		{"between", "move score", "move cheat score", "[cheat] true", ""},
		{"the only mark", "unmarked", "unmarked cheat", "[cheat] true", ""},
		{"two in a row", "move", "move cheat gold", "[cheat] true", ""},
		{"after the end", "move end", "move end cheat", "[cheat] true", ""},
		{"it ends the match", "move", "move end", "[end] true", ""},
		{"once more", "move move score", "move move move score", "[move] true", `"move" ran 2 times on peer 1 and 3 times on peer 2`},
		{"once more, last", "move score", "move score score", "[score] true", ""},
		{"once more, later", "move score", "move score move", "[move] true", ""},
		{"after an idle one", "move score", "idle move cheat score", "[cheat] true", ""},
		{"an idle one after the fault", "move score", "move! score idle", "[move] true", ""},
		{"a difference that fades", "fade move", "flash fade move cheat", "[cheat] true", ""},
		{"a harmless order", "gold move score", "move gold score!", "[score] true", ""},
		{"another order", "move double", "double move", "[double move] false", `"double" and "move" in different orders`},
		{"another order, with effects", "score move double", "score double move", "[move double] false", "in different orders"},
		{"another order, through scratch", "prime spend", "spend prime", "[spend prime] false", "in different orders"},
		{"another branch", "move gold", "move cheat", "[gold cheat] false", ""},
		{"inside another system", "move unmarked score", "move cheat! unmarked score", "[move cheat] false", ""},
		{"through scratch", "move spend", "prime move spend", "[spend prime] false", ""},
		{"past the limit", many, "idle " + many + "cheat", "[(later marks)] false", ""},
		{"after a mark in a loop", loop + "score", loop + "score!", "[score] true", ""},
		{"a longer loop", "unit score", loop + "score", "[unit] true", "once on peer 1 and at least 16 times on peer 2"},
		{"a long name", long + " move", long + " move cheat", "[cheat] true", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			evidence := playToDesync(t, "lockstep", 2, running(c.one), running(c.two))[0]
			reports := map[string]fmt.Stringer{}
			for _, list := range []string{c.one, c.two} {
				r := bisect(running(list), evidence)
				reports[fmt.Sprint(r.Systems, r.Reproduced)] = r
			}
			r := testkit.Must(evidence.Inspect())
			reports[fmt.Sprint(r.Systems, r.Reproduced)] = r
			for got, r := range reports {
				if got != c.want {
					t.Errorf("got %s, want %s\n%.600v", got, c.want, r)
				}
				wantText(t, r, c.note)
			}
		})
	}
}

func TestSystemThatOnlyTheFirstPeerRunsIsNamed(t *testing.T) {
	everywhere(t, func(t *testing.T, mode string, peers int) {
		c := playToDesync(t, mode, peers, running("move score cheat"), running("move score"))[0]
		wantVerdict(t, bisect(running("move score cheat"), c), "40 peer differs[Score] [cheat] true [2]")
	})
}

func TestLongMarkSaysThatItWasCut(t *testing.T) {
	long := strings.Repeat("é", 3000)
	c := playToDesync(t, "lockstep", 2, running(long+"a"), running(long+"a "+long+"b"))[0]
	r := bisect(running(long+"a"), c)
	if !r.Reproduced || strings.Contains(r.String(), `\x`) {
		t.Errorf("the name was cut inside a letter, or two names were confused: %v", r)
	}
	wantText(t, r.Systems, "é… (cut from 6001 bytes")
	wantText(t, r, "ran 0 times on peer 1")
}
