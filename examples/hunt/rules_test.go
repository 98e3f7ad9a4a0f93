package hunt

import (
	"bytes"
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
	"github.com/isotick/isotick/simtest"
)

var updateExposure = flag.Bool("update-exposure", false, "rewrite testdata/exposure.txt")

func TestExposure(t *testing.T) {
	const path = "testdata/exposure.txt"
	got := testkit.Must(replica.Exposure[State]())
	if *updateExposure {
		testkit.OK(t, os.WriteFile(path, []byte(got), 0o600))
	}
	if want := testkit.Must(os.ReadFile(path)); got != string(want) {
		t.Errorf("what leaves the server has changed; if that is meant, run the test with -update-exposure\n%s", got)
	}
}

func TestRulesHaveEveryPropertyOfAReplica(t *testing.T) {
	suite := simtest.NewReplica(Game, Rules)
	suite.Match = Options{}.Match(6, 0)
	suite.Bot = func(seat kernel.Seat, seed uint64) func(*State) Input { return NewBot(seat, seed).Input }
	suite.Spectator = true
	suite.Runs = 3
	suite.Vary = moveTheHidden
	suite.Check(t)
}

// moveTheHidden moves each thing that a seat cannot see to another place that it cannot see.
func moveTheHidden(s *State, seat kernel.Seat, seed uint64) {
	me := s.HunterOf(seat)
	if me == nil {
		return
	}
	random := kernel.NewSecretRand(seed)
	move := func(pos *fixed.Vec2) {
		to := s.Arena.streetPoint(&random)
		if !s.Arena.Visible(me.Pos, *pos) && !s.Arena.Visible(me.Pos, to) {
			*pos = to
		}
	}
	for _, h := range s.Hunters.All() {
		move(&h.Pos)
	}
	for _, r := range s.Rockets.All() {
		if r.Seat != seat {
			move(&r.Pos)
		}
	}
	for _, p := range s.Pickups.All() {
		move(&p.Pos)
	}
}

const serverID peer.ID = 1000

type config = session.Config[State, Input]

// slowLink has a round trip of 150 ms.
var slowLink = netsim.Link{Latency: 75 * time.Millisecond, Jitter: 5 * time.Millisecond}

// replicated is a server and a client for each seat, on a virtual network.
type replicated struct {
	t       *testing.T
	net     *netsim.Network
	server  *session.Session[State, Input]
	clients []*client
	replay  bytes.Buffer
}

// client is one seat's client, with the events that it has been shown.
type client struct {
	*replica.Client[State, Input]
	play  func(*State) Input
	heard []any
}

// replicate starts a match and runs it for two seconds. Any places are where the hunters begin.
func replicate(t *testing.T, m kernel.Match, link netsim.Link, places ...fixed.Vec2) *replicated {
	game := Game
	game.Decide = func(s *State, f *kernel.Frame[Input]) {
		decide(s, f)
		for seat, place := range places {
			if f.Fresh(kernel.Seat(seat)) {
				s.HunterOf(kernel.Seat(seat)).Pos = place
			}
		}
	}
	r := &replicated{t: t, net: netsim.New(1, link)}
	server := config{Match: m, Owners: owners(m.Seats), Transport: r.net.Endpoint(serverID), Record: &r.replay}
	r.server = testkit.Must(replica.Serve(game, Rules, server, replica.ServerOptions{Seed: 0x5ec2e7}))
	for _, id := range server.Owners {
		c := &client{play: hold(Input{})}
		input := func(kernel.Seat, kernel.Tick) Input { return c.play(c.State()) }
		c.Client = testkit.Must(replica.Join(game, Rules, config{Transport: r.net.Endpoint(id), Input: input}, replica.Options{Server: serverID}))
		r.clients = append(r.clients, c)
	}
	r.run(2 * TickRate)
	return r
}

func owners(seats int) (ids []peer.ID) {
	for seat := range seats {
		ids = append(ids, peer.ID(seat+1))
	}
	return ids
}

func hold(in Input) func(*State) Input { return func(*State) Input { return in } }

func (r *replicated) run(frames int) {
	r.t.Helper()
	for range frames {
		r.net.Advance(time.Second / TickRate)
		testkit.OK(r.t, r.server.Update(r.net.Now()))
		for _, c := range r.clients {
			testkit.OK(r.t, c.Update(r.net.Now()))
			listen[Shot](c)
			listen[Launched](c)
			listen[Burst](c)
			listen[Hit](c)
			listen[Killed](c)
			listen[Took](c)
		}
	}
}

func listen[E comparable](c *client) {
	for _, e := range kernel.Events[E](c) {
		c.heard = append(c.heard, e.Value)
	}
}

func count[E any](c *client) (n int) {
	for _, e := range c.heard {
		if _, ok := e.(E); ok {
			n++
		}
	}
	return n
}

// drawn returns a seat's hunter in a client's state, or nil.
func drawn(s *State, seat kernel.Seat) *Hunter {
	for _, h := range s.Hunters.All() {
		if h.Seat == seat {
			return h
		}
	}
	return nil
}

func walkToStreet(seat kernel.Seat, held Input) func(*State) Input {
	return func(s *State) Input {
		held.Y = stickTowards(onStreet(0).Y - s.HunterOf(seat).Pos.Y)
		return held
	}
}

func TestAWallHidesAHunterAndItsShotsUntilItStepsOut(t *testing.T) {
	west, east := acrossAWall()
	r := replicate(t, Options{}.Match(2, 0), slowLink, west, east)
	watcher, hider := r.clients[0], r.clients[1]
	hider.play = hold(Input{Rifle: true})
	r.run(TickRate)
	if drawn(watcher.State(), 1) != nil || count[Shot](watcher) > 0 || count[Shot](hider) == 0 {
		t.Fatalf("through the wall, the watcher has %d hunters and hears %v", watcher.State().Hunters.Len(), watcher.heard)
	}
	watcher.play = walkToStreet(0, Input{})
	hider.play = walkToStreet(1, Input{Rifle: true})
	r.run(2 * TickRate)
	seen := drawn(watcher.State(), 1)
	if seen == nil || count[Shot](watcher) == 0 {
		t.Fatalf("in the open, the watcher has %d hunters and hears %v", watcher.State().Hunters.Len(), watcher.heard)
	}
	if seen.Health != 0 || seen.Rockets != 0 || drawn(watcher.State(), 0).Health != FullHealth {
		t.Errorf("the watcher sees that the other has %d health and %d rockets", seen.Health, seen.Rockets)
	}
}

func TestEachEventHasItsAudience(t *testing.T) {
	const shooter, victim, onlooker, faraway = 0, 1, 2, 3
	r := replicate(t, Options{}.Match(4, 0), slowLink, onStreet(4), onStreet(10), onStreet(1), point(31, 31))
	r.clients[shooter].play = hold(Input{Rocket: true})
	r.run(RocketReload + 2)
	r.clients[shooter].play = hold(Input{})
	r.run(TickRate)
	for seat, want := range map[int][4]int{shooter: {2, 2, 2, 1}, victim: {2, 2, 2, 1}, onlooker: {2, 2, 0, 1}, faraway: {0, 0, 0, 1}} {
		c := r.clients[seat]
		if got := [...]int{count[Launched](c), count[Burst](c), count[Hit](c), count[Killed](c)}; got != want {
			t.Errorf("seat %d has %v launches, bursts, hits and kills, want %v", seat, got, want)
		}
	}
}

func TestShotsAtADrawnRunnerHitOverASlowLink(t *testing.T) {
	r := replicate(t, Options{}.Match(2, 0), slowLink, onStreet(2), onStreet(8))
	shooter, runner := r.clients[0], r.clients[1]
	// The runner dodges to and fro across the street.
	runner.play = func(*State) Input { return Input{Y: int8(1 - 2*((runner.Tick()+5)/14%2))} }
	r.run(TickRate / 2)
	shooter.play = func(s *State) Input {
		target := drawn(s, 1)
		if target == nil || count[Shot](shooter) == 3 {
			return Input{}
		}
		return Input{Rifle: true, Aim: AimAlong(target.Pos.Sub(s.HunterOf(0).Pos))}
	}
	r.run(2 * TickRate)
	if shots, hits := count[Shot](shooter), count[Hit](shooter); shots != 3 || hits != 3 {
		t.Errorf("%d of %d shots hit", hits, shots)
	}
}

func TestARocketIsDrawnAtOnceAndKeepsItsKey(t *testing.T) {
	r := replicate(t, Options{}.Match(1, 0), slowLink, onStreet(2))
	c := r.clients[0]
	c.play = hold(Input{Rocket: true})
	var changes []replica.Change[Rocket]
	for frame := range 2 * TickRate {
		r.run(1)
		changes = append(changes, replica.Changes(c.Client, &c.State().Rockets)...)
		if frame == 2 {
			c.play = hold(Input{})
			if len(changes) != 1 || r.server.State().Rockets.Len() != 0 {
				t.Fatalf("before the server has the rocket, the changes are %v", changes)
			}
		}
	}
	if len(changes) != 2 || changes[1].Kind != replica.Removed || changes[1].Key != changes[0].Key {
		t.Errorf("the changes are %+v", changes)
	}
	if stats := c.Stats(); stats.Corrections != 0 || count[Burst](c) != 1 {
		t.Errorf("there were %d bursts, and\n%v", count[Burst](c), stats)
	}
}

func TestARespawnIsNotDrawnAsAWalk(t *testing.T) {
	r := replicate(t, Options{}.Match(2, 0), slowLink, onStreet(2), onStreet(8))
	r.clients[0].play = hold(Input{Rifle: true})
	var places []fixed.Vec2
	for range 4 * TickRate {
		r.run(1)
		places = append(places, r.clients[1].State().HunterOf(1).Pos)
	}
	if places = slices.Compact(places); len(places) != 2 {
		t.Errorf("the victim was drawn at %v", places)
	}
}

func TestBotsPlayAMatchFromTheirOwnViewsAndItsReplayVerifies(t *testing.T) {
	const seats, ticks = 8, 12 * TickRate
	lossy := slowLink
	lossy.Loss = 0.05
	r := replicate(t, Options{Ticks: ticks}.Match(seats, 0), lossy)
	for seat, bot := range newBots(seats) {
		r.clients[seat].play = bot.Input
	}
	r.run(ticks + TickRate)
	final := r.server.State()
	for seat, c := range r.clients {
		if !c.Done() || !slices.Equal(c.State().Scores, final.Scores) || c.Stats().Panics > 0 {
			t.Errorf("seat %d ends with %v, and the server with %v\n%v", seat, c.State().Scores, final.Scores, c.Stats())
		}
	}
	if kills := count[Killed](r.clients[0]); kills < 3 {
		t.Errorf("there were %d kills", kills)
	}
	testkit.OK(t, r.server.Close())
	replay := testkit.Must(replays.Open(bytes.NewReader(r.replay.Bytes()), int64(r.replay.Len())))
	testkit.OK(t, replays.Verify(Game, replay))
	if replay.Info().Ticks() != ticks {
		t.Errorf("the replay has %d ticks", replay.Info().Ticks())
	}
}
