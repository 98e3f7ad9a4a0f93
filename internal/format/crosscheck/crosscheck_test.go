package crosscheck_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/format/crosscheck"
	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
)

const length = 300

// story is what one peer claims of a match of three seats.
type story struct {
	game       kernel.Game[arena.Tally, uint16]
	match      kernel.Match
	meta       recorder.Meta
	start, end kernel.Tick
	before     func(sim *kernel.Sim[arena.Tally, uint16], inputs []uint16) // runs before each tick
	hashFlip   uint64                                                      // is applied to each recorded hash
	hideEnd    bool                                                        // hashes are recorded as if the match had not ended
}

func open(file *bytes.Buffer) *replays.Replay {
	return testkit.Must(replays.Open(bytes.NewReader(file.Bytes()), int64(file.Len())))
}

func record(self peer.ID, changes ...func(*story)) *replays.Replay {
	s := story{
		game: arena.Counting(length), match: kernel.Match{Seats: 3, Seed: 7}, end: length,
		meta:   recorder.Meta{MatchID: 1, Self: self, Owners: arena.Owners(3)},
		before: func(*kernel.Sim[arena.Tally, uint16], []uint16) {},
	}
	for _, change := range changes {
		change(&s)
	}
	var file bytes.Buffer
	var rec *recorder.Recorder[arena.Tally, uint16]
	sim := testkit.Must(kernel.New(s.game, s.match))
	for tick := range s.end {
		inputs := slices.Repeat([]uint16{uint16(tick % 100)}, s.match.Seats)
		s.before(sim, inputs)
		if tick == s.start {
			rec = testkit.Must(recorder.New(&file, s.game, sim, s.meta))
		}
		if rec != nil {
			rec.SetFresh(control.Of(sim).Fresh)
		}
		sim.Step(inputs)
		var encoded [][]byte
		for _, input := range inputs {
			encoded = append(encoded, []byte{byte(input), 0})
		}
		hashed := sim.Clone()
		control.Of(hashed).Ended = sim.Ended() && !s.hideEnd
		if rec != nil {
			testkit.Must(0, rec.Tick(encoded, sim, hashed.Hash()^s.hashFlip))
		}
	}
	testkit.Must(0, rec.Close())
	return open(&file)
}

func on(tick kernel.Tick, do func(sim *kernel.Sim[arena.Tally, uint16], inputs []uint16)) func(*story) {
	return func(s *story) {
		s.before = func(sim *kernel.Sim[arena.Tally, uint16], inputs []uint16) {
			if sim.Tick() == tick {
				do(sim, inputs)
			}
		}
	}
}

func editState(tick kernel.Tick) func(*story) {
	return on(tick, func(sim *kernel.Sim[arena.Tally, uint16], _ []uint16) { sim.State().Sum++ })
}

func drop(seat kernel.Seat, tick kernel.Tick) func(*story) {
	return on(tick, func(sim *kernel.Sim[arena.Tally, uint16], _ []uint16) { sim.SetPresent(seat, false) })
}

func part(start, end kernel.Tick) func(*story) { return func(s *story) { s.start, s.end = start, end } }

func describe(f crosscheck.Finding) string {
	d := f.Difference
	switch {
	case f.Err != nil:
		return "unchecked"
	case f.Dropped:
		return fmt.Sprint("dropped ", f.Until)
	case f.Superseded:
		return fmt.Sprint("superseded ", f.Until)
	case d == nil:
		return "agrees"
	}
	text := string(d.Topic)
	if d.Seat != nil {
		text += fmt.Sprint(" of ", *d.Seat)
	}
	if d.Tick != nil {
		text += fmt.Sprint(" ", *d.Tick)
	}
	if d.Tied {
		text += ", tied"
	}
	return text
}

func expect(t *testing.T, all []*replays.Replay, want ...string) crosscheck.Report {
	t.Helper()
	report := crosscheck.Compare(all)
	var got []string
	for _, f := range report.Findings {
		got = append(got, describe(f))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	return report
}

func TestTheReplayThatDepartsIsNamedWithItsTick(t *testing.T) {
	second, third := record(2), record(3)
	for want, change := range map[string]func(*story){
		"game":           func(s *story) { s.game.Version = "2" },
		"match ID":       func(s *story) { s.meta.MatchID++ },
		"seats":          func(s *story) { s.match.Seats++ },
		"seed":           func(s *story) { s.match.Seed++ },
		"options":        func(s *story) { s.match.Options = []byte("easy") },
		"owners":         func(s *story) { s.meta.Owners = []peer.ID{2, 1, 3} },
		"first state 0":  editState(0),
		"hash 123":       editState(123),
		"hash 59":        func(s *story) { s.hashFlip = 1 << 40 },
		"hash 199":       func(s *story) { s.game, s.end = arena.Counting(200), 200 },
		"presence 290":   drop(1, 290),
		"input of 2 123": on(123, func(_ *kernel.Sim[arena.Tally, uint16], inputs []uint16) { inputs[2]++ }),
	} {
		odd := record(1, change)
		report := expect(t, []*replays.Replay{odd, second, third}, want, "agrees", "agrees")
		if d := report.Findings[0].Difference; d != nil && (d.Says == d.OthersSay || !slices.Equal(d.Others, []int{1, 2})) {
			t.Errorf("%s: %+v", want, d)
		}
		expect(t, []*replays.Replay{second, odd}, want+", tied", want+", tied")
	}
}

func TestCopiesOfOneReplayOutvoteNobody(t *testing.T) {
	odd := record(1, editState(50))
	expect(t, []*replays.Replay{odd, odd, record(2)}, "hash 50, tied", "hash 50, tied", "hash 50, tied")
}

func TestPartsOfAMatchAreComparedWhereTheyOverlap(t *testing.T) {
	report := expect(t, []*replays.Replay{record(3, part(170, length)), record(1), record(2, part(0, 100))}, "agrees", "agrees", "agrees")
	want := []crosscheck.Span{{Start: 0, End: 100, Witnesses: 2}, {Start: 100, End: 170, Witnesses: 1}, {Start: 170, End: length, Witnesses: 2}}
	if !slices.Equal(report.Spans, want) || report.Findings[1].Shared != 230 {
		t.Errorf("got %+v", report)
	}
	expect(t, []*replays.Replay{record(1), record(2), record(3, part(170, length), editState(170))}, "agrees", "agrees", "first state 170")
	expect(t, []*replays.Replay{record(1, part(0, 100)), record(2, part(100, length))}, "unchecked", "unchecked")
}

func TestOnlyALeaversLastMomentIsVoid(t *testing.T) {
	survivor := record(1, drop(1, 100))
	expect(t, []*replays.Replay{survivor, record(2, part(0, 105))}, "agrees", "dropped 100")

	disputed := []string{"presence 100, tied", "presence 100, tied"}
	expect(t, []*replays.Replay{survivor, record(2, part(0, 250))}, disputed...)
	expect(t, []*replays.Replay{survivor, record(3, part(0, 105))}, disputed...)
	expect(t, []*replays.Replay{record(1, drop(1, 100), part(0, 105)), record(2, part(0, 105))}, disputed...)
	expect(t, []*replays.Replay{record(1, drop(1, 295)), record(2)}, "presence 295, tied", "presence 295, tied")
}

// The match has an empty seat, a spectator, and a player whose last inputs are lost, who crashes and then returns.
func TestHonestPeersOfAnEventfulMatchAgree(t *testing.T) {
	link := netsim.Link{Latency: 30 * time.Millisecond, Loss: 0.03}
	modes := []arena.Mode[arena.Tally, uint16]{
		arena.With(rollback.New[arena.Tally, uint16], rollback.Options{}),
		arena.With(lockstep.New[arena.Tally, uint16], lockstep.Options{}),
	}
	dropped := 0
	for seed := range uint64(6) {
		a := arena.NewTally(t, seed, modes[seed%2], link, 1, 2, 3, peer.None)
		a.Game = arena.Counting(900)
		var files []*bytes.Buffer
		join := func(id peer.ID) *arena.Peer[arena.Tally, uint16] {
			file := new(bytes.Buffer)
			files = append(files, file)
			return a.Join(id, func(s *arena.Setup[arena.Tally, uint16]) { s.Record = file })
		}
		join(1)
		join(2)
		join(9)
		leaver := join(3)
		a.Run(3 * time.Second)
		for _, id := range []peer.ID{1, 2, 9} {
			a.Net.SetLink(3, id, netsim.Link{Loss: 1})
		}
		a.Run(1500 * time.Millisecond)
		leaver.Stopped = true
		a.Run(7 * time.Second)
		for _, id := range []peer.ID{1, 2, 9} {
			a.Net.SetLink(3, id, link)
		}
		join(3)
		a.Until(time.Minute, func(p *arena.Peer[arena.Tally, uint16]) bool { return p.Done() })
		for _, p := range a.Peers {
			if !p.Stopped {
				testkit.OK(t, p.Close())
			}
		}
		var all []*replays.Replay
		for _, file := range files {
			all = append(all, open(file))
		}
		for i, f := range crosscheck.Compare(all).Findings {
			if f.Difference != nil || f.Err != nil || f.Shared == 0 {
				t.Errorf("seed %d, replay %d: %s: %+v", seed, i, describe(f), f.Difference)
			}
			if f.Dropped {
				dropped++
			}
		}
		if all[4].Start() == 0 {
			t.Errorf("seed %d: the returning player began with the others", seed)
		}
	}
	if dropped == 0 {
		t.Error("no leaver had confirmed a tick that the others played without it")
	}
}

func TestPlayersAgreeOnARepairedHistory(t *testing.T) {
	mode := arena.With(rollback.New[arena.Tally, uint16], rollback.Options{})
	a := arena.NewTally(t, 1, mode, netsim.Link{Latency: 30 * time.Millisecond}, arena.Owners(3)...)
	a.Game = arena.Counting(length)
	a.Config.Repairs = 1
	files := make([]bytes.Buffer, 3)
	for i, id := range a.Config.Owners {
		a.Join(id, func(s *arena.Setup[arena.Tally, uint16]) {
			s.Record = &files[i]
			s.Game.Step = func(state *arena.Tally, f *kernel.Frame[uint16]) {
				a.Game.Step(state, f)
				if id == 2 && f.Tick == 100 {
					state.Sum++
				}
			}
		})
	}
	a.Until(time.Minute, func(p *arena.Peer[arena.Tally, uint16]) bool { return p.Done() })
	var all []*replays.Replay
	for i, p := range a.Peers {
		testkit.OK(t, p.Close())
		all = append(all, open(&files[i]))
	}
	if all[1].Info().RepairCount == 0 {
		t.Fatal("nothing was repaired")
	}
	expect(t, all, "agrees", "agrees", "agrees")
}

func TestAnEndingThatOnlyOneClaimsDiffers(t *testing.T) {
	endless := func(s *story) { s.game = arena.Counting(0) }
	// Its hash is that of a match that goes on, so only the ending gives it away.
	early := record(1, func(s *story) { s.game, s.end, s.hideEnd = arena.Counting(200), 200, true })
	expect(t, []*replays.Replay{early, record(2, endless), record(3, endless)}, "ending 199", "agrees", "agrees")
}

func TestReplayThatInventsANewOwnerIsNamed(t *testing.T) {
	invents := on(40, func(sim *kernel.Sim[arena.Tally, uint16], _ []uint16) { sim.SetFresh(1) })
	expect(t, []*replays.Replay{record(1, invents), record(2), record(3)}, "new owners 40", "agrees", "agrees")
}

func TestOnlyALostServersLastMomentsAreVoid(t *testing.T) {
	hosted := func(s *story) { s.meta.Mode, s.meta.Owners = "hosted", []peer.ID{s.meta.Self, peer.None, peer.None} }
	otherInput := on(100, func(_ *kernel.Sim[arena.Tally, uint16], inputs []uint16) { inputs[2]++ })
	successor, client := record(2, hosted), record(3, hosted)
	for want, server := range map[string]*replays.Replay{
		"superseded 100": record(9, hosted, otherInput, part(0, 110)),
		"input of 2 100": record(9, hosted, otherInput, part(0, 250)),
		"hash 100":       record(9, hosted, editState(100), part(0, 110)),
	} {
		expect(t, []*replays.Replay{server, successor, client}, want, "agrees", "agrees")
	}
}

func TestOfManySeatsOnlyThoseThatDifferAreListed(t *testing.T) {
	many := func(s *story) { s.game.MaxSeats, s.match.Seats, s.end = 200, 200, 10 }
	report := expect(t, []*replays.Replay{record(1, many, drop(150, 5)), record(2, many)}, "presence 5, tied", "presence 5, tied")
	d := report.Findings[0].Difference
	if d.Says != "the 199 shared seats alone" || d.OthersSay != "seats [150] besides the 199 shared ones" {
		t.Errorf("%+v", d)
	}
}
