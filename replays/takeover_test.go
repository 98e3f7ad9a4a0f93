package replays_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

type (
	liveConfig = session.Config[state, uint16]
	liveMatch  = session.Session[state, uint16]
)

// endingAfter returns a game of four ticks a second that ends after so many, and in which new owners leave a mark.
func endingAfter(ticks kernel.Tick) kernel.Game[state, uint16] {
	return newGame(4, 3, func(s *state, f *kernel.Frame[uint16]) {
		s.Blink = f.Fresh(1)
		if f.Tick == ticks-1 {
			f.End()
		}
	})
}

// hostedReplay records a server whose second seat is taken by one stranger, who leaves, and then by another.
func hostedReplay(g kernel.Game[state, uint16]) []byte {
	var file bytes.Buffer
	network := netsim.New(1, netsim.Link{Latency: 10 * time.Millisecond})
	input := func(seat kernel.Seat, t kernel.Tick) uint16 { return uint16(t)*3 + uint16(seat) }
	server := testkit.Must(hosted.Serve(g, liveConfig{
		Match: kernel.Match{Seats: 2}, Owners: []peer.ID{1, peer.None}, Transport: network.Endpoint(1), Input: input, Record: &file,
		Admit: func(peer.ID, []kernel.Seat) bool { return true },
	}, hosted.ServerOptions{}))
	for id, leaves := range []kernel.Tick{25, 1000} {
		config := liveConfig{Transport: network.Endpoint(peer.ID(id + 2)), Input: input}
		client := testkit.Must(hosted.Join(g, config, hosted.Options{Server: 1, AnySeat: true}))
		for server.Tick() < leaves && !server.Done() {
			network.Advance(frameAt60)
			testkit.Must(0, errors.Join(server.Update(network.Now()), client.Update(network.Now())))
		}
		testkit.Must(0, client.Close())
		_ = server.Release(peer.ID(id + 2)) // After the end there is nothing to release.
	}
	testkit.Must(0, server.Close())
	return file.Bytes()
}

// takeOver plays a match on from where a player stands to its end, on the recorded inputs. It returns the sums after each tick.
func takeOver(t *testing.T, p *replays.Player[state, uint16], begin func(liveConfig) (*liveMatch, error)) (sums []uint64) {
	var file bytes.Buffer
	match := testkit.Must(begin(liveConfig{
		Resume: testkit.Must(p.Snapshot()), Record: &file,
		Input: func(seat kernel.Seat, t kernel.Tick) uint16 {
			input, _ := p.InputAt(seat, t)
			return input
		},
		OnConfirm: func(f *kernel.Frame[uint16], after *state) {
			if !f.Present(0) || !f.Present(1) {
				t.Errorf("a seat is absent on tick %d", f.Tick)
			}
			sums = append(sums, after.Sum)
		},
	}))
	if match.Tick() != p.Tick() || match.State().Sum != p.State().Sum {
		t.Fatalf("the takeover of tick %d begins on tick %d", p.Tick(), match.Tick())
	}
	for now := time.Unix(1, 0); !match.Done(); now = now.Add(time.Second / 4) {
		testkit.OK(t, match.Update(now))
	}
	testkit.OK(t, match.Close())
	testkit.OK(t, replays.Verify(endingAfter(60), testkit.Must(open(file.Bytes()))))
	return sums
}

func TestEveryTickOfAnyReplayCanBeTakenOver(t *testing.T) {
	g := endingAfter(60)
	local := map[string]func(liveConfig) (*liveMatch, error){
		"rollback": func(c liveConfig) (*liveMatch, error) { return rollback.New(g, c, rollback.Options{}) },
		"lockstep": func(c liveConfig) (*liveMatch, error) { return lockstep.New(g, c, lockstep.Options{}) },
	}
	var plain bytes.Buffer
	testkit.OK(t, live(g, nil, &plain, 60).Close())
	for name, file := range map[string][]byte{
		"plain":             plain.Bytes(),
		"no first keyframe": strip(plain.Bytes()),
		"begun late":        play(g, 17, 60, buttons).finish(),
		"repaired":          repaired(g, 60, true, 0, 30, 59).finish(),
		"drops, new owners": hostedReplay(g),
	} {
		t.Run(name, func(t *testing.T) {
			r := testkit.Must(open(file))
			if name == "drops, new owners" {
				checkOwnersChange(t, r)
			}
			v := watch(t, g, file)
			for tick := r.End() - 1; tick >= r.Start(); tick-- {
				testkit.OK(t, v.Seek(tick))
				for mode, begin := range local {
					sums := takeOver(t, v.Player, begin)
					same := int(firstDifference(r, tick) - tick)
					if len(sums) != int(60-tick) || !slices.Equal(sums[:same], v.sums[tick-r.Start()+1:][:same]) {
						t.Fatalf("in %s, the match that goes on from tick %d leaves the recording", mode, tick)
					}
				}
			}
			testkit.OK(t, v.Seek(r.End()))
			_, err := local["rollback"](liveConfig{Resume: testkit.Must(v.Snapshot())})
			testkit.WantError(t, err, "a match that ended after 60 ticks")
		})
	}
}

// firstDifference returns the first tick, from one on, that a local session cannot repeat: a repair, or one with an absent seat.
func firstDifference(r *replays.Replay, from kernel.Tick) kernel.Tick {
	for f, err := range replays.Frames[uint16](r, from) {
		if !testkit.Must(f, err).Present(1) || slices.Contains(r.Info().Repairs, f.Tick) {
			return f.Tick
		}
	}
	return r.End()
}

func checkOwnersChange(t *testing.T, r *replays.Replay) {
	var fresh, absent int
	for f, err := range replays.Frames[uint16](r, 0) {
		if testkit.Must(f, err).Fresh(1) {
			fresh++
		}
		if !f.Present(1) && fresh == 1 {
			absent++
		}
	}
	if fresh != 2 || absent == 0 {
		t.Fatalf("the seat has %d owners, and is absent for %d ticks between them", fresh, absent)
	}
}

func TestInputAtReadsAnyTickInAnyOrder(t *testing.T) {
	g := newGame(4, 0, nil)
	r := testkit.Must(open(play(g, 5, 200, buttons).finish()))
	want := map[kernel.Tick][]uint16{}
	for f, err := range replays.Frames[uint16](r, 5) {
		want[f.Tick] = slices.Clone(testkit.Must(f, err).Inputs)
	}
	p, rng := testkit.Must(replays.NewPlayer(g, r)), kernel.NewRand(1)
	for i, tick := 0, kernel.Tick(5); i < 2000; i++ {
		seat := kernel.Seat(rng.IntN(2))
		if got, err := p.InputAt(seat, tick); err != nil || got != want[tick][seat] || p.Tick() != 5 {
			t.Fatalf("seat %d gave %d on tick %d, want %d: %v", seat, got, tick, want[tick][seat], err)
		}
		tick = 5 + (tick+188+kernel.Tick(rng.IntN(12)))%195
	}
	if input, err := p.InputAt(0, 200); input != 0 || !errors.Is(err, io.EOF) {
		t.Errorf("past the end there is the input %d: %v", input, err)
	}
	_, tickErr := p.InputAt(0, 4)
	testkit.WantError(t, tickErr, "no tick 4")
	_, seatErr := p.InputAt(2, 10)
	testkit.WantError(t, seatErr, "no seat 2")
}
