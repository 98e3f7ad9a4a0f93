package desync_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

func TestOnePeerDiffers(t *testing.T) {
	for want, bug := range map[string]func(*world){
		"[Units[1].HP] [combat]":             wound,
		"[Flash] [combat]":                   func(s *world) { s.Flash = 1 },
		"[Units[0].X] [combat]":              func(s *world) { s.Units[0].X++ }, // "move" writes it too, but earlier
		"[Units[0].HP Score] [combat score]": func(s *world) { s.Units[0].HP++ },
	} {
		everywhere(t, func(t *testing.T, mode string, peers int) {
			for _, c := range playToDesync(t, mode, peers, battle(nil), battle(bug)) {
				wantVerdict(t, bisect(battle(nil), c), "40 peer differs"+want+" true [2]")
			}
		})
	}
}

func TestReportAsTextAndJSON(t *testing.T) {
	r := bisect(battle(nil), planted(t, 2, wound))
	r.Tick = 4312
	if want := `first difference on tick 4,312, in "combat"
  Units[1].HP    peer 1: 37    peer 2: 36
peer 2 disagrees with a re-run here; the inputs were the same`; r.String() != want {
		t.Errorf("got:\n%v", r)
	}
	var back desync.Report
	data := testkit.Must(json.Marshal(r))
	if err := json.Unmarshal(data, &back); err != nil || !reflect.DeepEqual(&back, r) || strings.Contains(string(data), "null") {
		t.Errorf("%v: %s", err, data)
	}
	wantText(t, string(data), `"kind":"peer differs"`, `"systems":["combat"]}`, `"go":"go1`)
	r.Peers[1].Program = "\x1b[2J"
	r.Lacks = []string{"a\nb\u202e"}
	wantText(t, r, `peer 2 runs go1`, `\x1b[2J`, `lacking: a\nb\u202e`)
}

func TestMapOrderIsNotRepeatable(t *testing.T) {
	g := battle(nil)
	clean := g.Step
	g.Step = func(s *world, f *frame) {
		clean(s, f)
		f.Mark("loot")
		for k := range map[int32]bool{1: true, 2: true} {
			s.Flash = k
		}
	}
	everywhere(t, func(t *testing.T, mode string, peers int) {
		c := playToDesync(t, mode, peers, g, g)[0]
		r := bisect(g, c)
		r.Tick = 0
		wantVerdict(t, r, "0 not repeatable[Flash] [loot] true []")
		wantText(t, desync.Recheck(g, c), "not repeatable", `"loot"`)
	})
}

// A counter never gives a recorded result again.
func TestUnreproducedSystemsAreCandidates(t *testing.T) {
	n := int32(0)
	g := battle(func(s *world) {
		n++
		s.Flash = n
	})
	c := playToDesync(t, "lockstep", 2, g, g)[0]
	r := bisect(g, c)
	wantVerdict(t, r, "40 not repeatable[Flash] [combat] false []")
	wantText(t, r, `perhaps in "combat"`)
}

func TestScratchIsOutsideTheSnapshot(t *testing.T) {
	g := battle(func(s *world) { s.Flash = s.Seen })
	everywhere(t, func(t *testing.T, mode string, peers int) {
		// The second peer behaves as one that has just loaded a snapshot.
		c := playToDesync(t, mode, peers, g, battle(nil))[0]
		want := map[int]string{2: "[1]", 3: "[1 3]"}[peers]
		for _, r := range []*desync.Report{bisect(g, c), bisect(battle(nil), c), testkit.Must(c.Inspect())} {
			wantVerdict(t, r, "40 outside the snapshot[Flash] [combat] true "+want)
		}
		wantText(t, desync.Recheck(g, c), "outside the snapshot", "scratch")
	})
}

func TestCacheIsOutsideTheSnapshot(t *testing.T) {
	cached := func(filled bool) game {
		return battle(func(s *world) {
			if !filled {
				s.Flash = 1
				filled = true
			}
		})
	}
	c := playToDesync(t, "lockstep", 2, cached(true), cached(false))[0]
	r := bisect(cached(false), c)
	wantVerdict(t, r, "40 outside the snapshot[Flash] [combat] true [2]")
	wantText(t, r, "cache")
}

func TestViewWritesBetweenTicks(t *testing.T) {
	everywhere(t, func(t *testing.T, mode string, peers int) {
		a := join(newArena(t, mode, peers, battle(nil)), battle(nil))
		a.Reach(20, 3*time.Second)
		// A rollback would undo a single write.
		a.Peers[1].After = func() { a.Peers[1].State().Gold = 7 }
		for _, c := range captures(a) {
			r := bisect(battle(nil), c)
			onlyGold := len(r.Fields) == 1 && r.Fields[0].Path == "Gold"
			noSystem := !r.Reproduced && len(r.Systems) == 0
			if !onlyGold || !noSystem || !slices.Equal(r.Suspects, []peer.ID{2}) {
				t.Errorf("%s\n%v", verdict(r), r)
			}
			wantText(t, r, "Config.Audit")
		}
	})
}

func TestUnknownIsNotAGuess(t *testing.T) {
	other := battle(func(s *world) { s.Flash = 9 })
	wantVerdict(t, bisect(other, planted(t, 2, wound)), "40 unknown[Units[1].HP] [combat] true []")
	c := planted(t, 3, wound)
	wantVerdict(t, bisect(other, c), "40 unknown[Units[1].HP] [combat] true [2]")
	wantVerdict(t, testkit.Must(c.Inspect()), "40 unknown[Units[1].HP] [combat] true [2]")
	// The majority is not always right.
	wantVerdict(t, bisect(battle(wound), c), "40 peer differs[Units[1].HP] [combat] true [1 3]")
	for i := range 3 {
		capture.Of(c).Sides[i].Reruns = nil
	}
	wantVerdict(t, bisect(battle(nil), c), "40 peer differs[Units[1].HP] [combat] false [2]")
	capture.Of(c).Agreed, capture.Of(c).Earliest = nil, nil
	wantText(t, bisect(battle(nil), c), "unknown", "no re-run here")
	wantText(t, desync.Recheck(battle(nil), c), "cannot be run again")
}

// A peer that ran another input than the seat's owner reports may have been sent it, and the owner may be honest too.
func TestInputsThatDifferBlameNobody(t *testing.T) {
	c := planted(t, 3, wound)
	seats := capture.Of(c).Sides[0].Inputs.Seats
	seats[2] = []byte{seats[2][0] + 1, seats[2][1]}
	for _, r := range []*desync.Report{bisect(battle(nil), c), testkit.Must(c.Inspect())} {
		if r.Kind != desync.InputsDiffered || len(r.Suspects) > 0 {
			t.Errorf("%s\n%v", verdict(r), r)
		}
		wantText(t, r, "tick 40\n  Inputs[2]", "for peer 3's seat 2, peer 1 reported one input, and peers 2 and 3 another")
	}
}

func TestPanicIsAFinding(t *testing.T) {
	c := planted(t, 2, wound)
	g := battle(func(*world) { panic("no such unit") })
	wantText(t, bisect(g, c), "unknown", "panic: no such unit", "Units[1].HP")
	wantText(t, desync.Recheck(g, c), "panic: no such unit")
}

func TestOtherGamesAreRefused(t *testing.T) {
	c := planted(t, 2, wound)
	g := battle(nil)
	g.Version = "2"
	_, err := desync.Bisect(g, c)
	wantText(t, err, `"battle" version "1"`, `"battle" version "2"`)
	if err := desync.Recheck(g, c); err != nil {
		t.Errorf("a fixed game has a new version: %v", err)
	}
	_, err = desync.Bisect(kernel.Game[unit, uint16]{Name: "battle", Version: "1"}, c)
	wantText(t, err, "another state type")
	_, err = desync.Bisect(g, nil)
	wantText(t, err, "no capture")
}

func TestFieldsOfThreeDifferentStates(t *testing.T) {
	a := newArena(t, "lockstep", 3, battle(nil))
	for i, bug := range []func(*world){
		func(s *world) { s.Units = append(s.Units, unit{X: 3 << 31}) },
		func(s *world) { s.Units = append(s.Units, unit{X: 1 << 30}) },
		nil,
	} {
		a.Join(a.Config.Owners[i], func(s *setup) { s.Game = battle(bug) })
	}
	wantText(t, testkit.Must(captures(a)[0].Fields()), "{Units[3].X [{1 1.5} {2 0.25} {3 absent}]", "{Units [{1 length 4} {2 length 4} {3 length 3}]")
}

func TestManyFieldsAreCapped(t *testing.T) {
	c := planted(t, 2, func(s *world) { s.Units = append(s.Units, make([]unit, 2000)...) })
	r := bisect(battle(nil), c)
	if len(r.Fields) != desync.MaxFields || !r.MoreFields || strings.Count(r.String(), "\n") > 25 {
		t.Errorf("%d fields:\n%v", len(r.Fields), r)
	}
	wantText(t, r, "only the first 1,000")
}

func TestAWriteBetweenTicksBlamesNoSystem(t *testing.T) {
	everywhere(t, func(t *testing.T, mode string, peers int) {
		a := join(newArena(t, mode, peers, battle(nil)), battle(nil))
		a.Reach(20, 3*time.Second)
		a.Peers[1].After = func() { a.Peers[1].State().Units[1].HP = 7 } // "combat" writes it too
		r := bisect(battle(nil), captures(a)[0])
		r.Tick = 0
		wantVerdict(t, r, "0 outside the snapshot[Units[1].HP] [] false [2]")
		wantText(t, r, "outside Step", "Config.Audit")
		wantText(t, r.Fields, "}] []}")
	})
}

func TestSharedMemoryIsOutsideTheSnapshot(t *testing.T) {
	g := battle(nil)
	clean := g.Step
	g.Step = func(s *world, f *frame) {
		clean(s, f)
		f.Mark("squad")
		if f.Tick > bad {
			s.Flash = s.Squad[0].HP
		}
		s.Squad = s.Units[1:2]
	}
	c := playToDesync(t, "rollback", 2, g, g)[0]
	r := bisect(g, c)
	if r.Kind != desync.OutsideSnapshot || len(r.Suspects) != 1 {
		t.Errorf("%s\n%v", verdict(r), r)
	}
	wantText(t, r, `in "move"`, "Flash", "straight from earlier ticks", "share memory")
	wantText(t, desync.Recheck(g, c), "share memory")

	// The peers' own re-runs still show that neither build is at fault.
	capture.Of(c).Earliest = nil
	r = bisect(g, c)
	if r.Kind != desync.OutsideSnapshot || len(r.Systems) > 0 {
		t.Errorf("%s\n%v", verdict(r), r)
	}
}

func TestAnEndIsBlamedOnTheSystemThatCalledIt(t *testing.T) {
	for _, system := range []string{"victory", "cleanup"} {
		ending := func(early bool) game {
			g := battle(nil)
			clean := g.Step
			g.Step = func(s *world, f *frame) {
				clean(s, f)
				for _, mark := range []string{"victory", "cleanup"} {
					f.Mark(mark)
					if early && mark == system && f.Tick == bad {
						f.End()
					}
				}
			}
			return g
		}
		c := playToDesync(t, "lockstep", 2, ending(false), ending(true))[0]
		wantVerdict(t, bisect(ending(false), c), "40 peer differs[(ended)] ["+system+"] true [2]")
		wantVerdict(t, testkit.Must(c.Inspect()), "40 unknown[(ended)] ["+system+"] true []")
		for i := range 2 {
			capture.Of(c).Sides[i].Reruns = nil
		}
		wantVerdict(t, bisect(ending(true), c), "40 peer differs[(ended)] ["+system+"] false [1]")
		wantVerdict(t, bisect(ending(false), c), "40 peer differs[(ended)] [] false [2]")
	}
}

// forgetful saves one of its two fields.
type forgetful struct{ kept, lost uint8 }

func (f *forgetful) AppendState(b []byte) []byte { return append(b, f.kept) }
func (f *forgetful) LoadState(b []byte) error    { f.kept = b[0]; return nil }

func TestScratchIsNotBlamedWhereThereIsNone(t *testing.T) {
	remembering := func(memory uint8) kernel.Game[forgetful, uint16] {
		return kernel.Game[forgetful, uint16]{
			Name: "forgetful", TickRate: 60, Init: func(*forgetful, kernel.Match) error { return nil },
			Step: func(s *forgetful, f *frame) {
				if f.Tick == bad {
					s.kept = s.lost
				}
				s.lost = memory
			},
		}
	}
	mode := arena.With(lockstep.New[forgetful, uint16], lockstep.Options{})
	a := arena.New(t, 1, remembering(1), mode, netsim.Link{}, arena.Owners(2)...)
	a.Input = arena.Held(1, 6)
	a.Join(1, func(*arena.Setup[forgetful, uint16]) {})
	a.Join(2, func(s *arena.Setup[forgetful, uint16]) { s.Game = remembering(0) })
	c := captures(a)[0]
	for _, memory := range []uint8{0, 1} { // the peer's re-runs show it, or those here do
		r := bisect(remembering(memory), c)
		wantText(t, r, "outside the snapshot", "AppendState")
		if strings.Contains(r.String(), "scratch") {
			t.Error(r)
		}
	}
	wantText(t, testkit.Must(c.Inspect()), "scratch", "AppendState")
}
