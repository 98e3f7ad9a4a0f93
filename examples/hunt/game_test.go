package hunt

import (
	"errors"
	"slices"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/simtest"
)

func TestGameIsDeterministic(t *testing.T) { simtest.Check(t, Game) }

// scene is a simulation after its first tick, with no pickups, whose hunters stand where the test has put them.
type scene struct {
	*kernel.Sim[State, Input]
	s *State
}

// The street along y = 8 is open from fence to fence on every map.
func onStreet(x int) fixed.Vec2 { return point(x, BlockSize) }

func newScene(o Options, places ...fixed.Vec2) scene {
	sim := testkit.Must(kernel.New(Game, o.Match(len(places), 1)))
	sim.Step(nil)
	s := sim.State()
	s.Pickups = kernel.Table[Pickup]{}
	for seat, place := range places {
		s.HunterOf(kernel.Seat(seat)).Pos = place
	}
	return scene{sim, s}
}

func (c scene) run(ticks int, inputs ...Input) {
	for range ticks {
		c.Step(inputs)
	}
}

func (c scene) health(seat kernel.Seat) int16 { return c.s.HunterOf(seat).Health }

// acrossAWall returns two places with a thin wall between them. It is in the first row of blocks, beside the street.
func acrossAWall() (west, east fixed.Vec2) {
	firstRow := slices.Concat(newArena(2, 0).Walls[:fewestBlocks]...)
	wall := firstRow[slices.IndexFunc(firstRow, func(b fixed.Box) bool { return b.Size().X == fixed.One })]
	y := wall.Center().Y
	return fixed.Vec2{X: wall.Min.X - fixed.Half, Y: y}, fixed.Vec2{X: wall.Max.X + fixed.Half, Y: y}
}

var aimWest = AimAlong(point(-1, 0))

func TestAHunterSlidesAlongAWallAndIsNoFasterOnTheDiagonal(t *testing.T) {
	c := newScene(Options{}, onStreet(1), onStreet(8))
	c.run(1, Input{}, Input{X: 100, Y: 100})
	if moved := c.s.HunterOf(1).Pos.Dist(onStreet(8)); (moved - stride).Abs() > 4*fixed.Epsilon {
		t.Errorf("a diagonal stride is %v, and a straight one %v", moved, stride)
	}
	c.run(10, Input{X: -1})
	c.run(TickRate, Input{X: -1, Y: 1})
	if p := c.s.HunterOf(0).Pos; p.X < BodyRadius || p.Y < 12*fixed.One {
		t.Errorf("the hunter is at %v", p)
	}
}

func TestTheRifleKillsInThreeShotsAndTheVictimRespawns(t *testing.T) {
	c := newScene(Options{}, onStreet(2), onStreet(12))
	c.run(2*RifleReload, Input{Rifle: true})
	if c.health(1) != FullHealth-2*RifleDamage || c.health(0) != FullHealth {
		t.Fatalf("after two reloads the victim has %d, and the shooter %d", c.health(1), c.health(0))
	}
	c.run(1, Input{Rifle: true})
	if killed := kernel.Events[Killed](c); len(killed) != 1 || killed[0].Value != (Killed{By: 0, Victim: 1, Weapon: Rifle}) {
		t.Fatalf("the kills are %v", killed)
	}
	// One who is down neither walks nor shoots, and is not killed again.
	c.run(RespawnTicks-1, Input{Rifle: true}, Input{X: 1, Rifle: true, Aim: aimWest})
	victim := c.s.HunterOf(1)
	if !victim.Down || victim.Pos != onStreet(12) || c.health(0) != FullHealth {
		t.Fatalf("the victim is at %v, and the shooter has %d", victim.Pos, c.health(0))
	}
	c.run(1)
	if victim.Down || victim.Life != 1 || victim.Health != FullHealth || c.s.Arena.Visible(onStreet(2), victim.Pos) {
		t.Errorf("life %d begins at %v with health %d", victim.Life, victim.Pos, victim.Health)
	}
	if c.s.Scores[0].Kills != 1 || c.s.Scores[1].Deaths != 1 || c.s.Leader() != 0 {
		t.Errorf("the scores are %+v", c.s.Scores)
	}
}

func TestTwoHuntersCanKillEachOther(t *testing.T) {
	c := newScene(Options{}, onStreet(2), onStreet(12))
	c.run(3*RifleReload, Input{Rifle: true}, Input{Rifle: true, Aim: aimWest})
	if c.s.Scores[0] != c.s.Scores[1] || c.s.Scores[0].Kills != 1 || c.s.Leader() != Nobody {
		t.Errorf("the scores are %+v", c.s.Scores)
	}
}

func TestTheRifleHitsWhereTheShooterSawTheTarget(t *testing.T) {
	const ticksAway = 10
	for lag, want := range map[kernel.Lag]int16{0: FullHealth, ticksAway * kernel.LagPerTick: FullHealth - RifleDamage} {
		c := newScene(Options{}, onStreet(2), onStreet(8))
		c.run(ticksAway, Input{}, Input{Y: 1})
		c.run(1, Input{Rifle: true, Lag: lag})
		if c.health(1) != want {
			t.Errorf("with a lag of %d the target has %d", lag, c.health(1))
		}
	}
}

func TestALateShotDoesNotFollowAHunterIntoTheNextLife(t *testing.T) {
	c := newScene(Options{}, onStreet(2), onStreet(8))
	c.run(10)
	c.s.HunterOf(1).Down = true
	c.run(1)
	c.run(1, Input{Rifle: true, Lag: 5 * kernel.LagPerTick})
	if c.health(1) != FullHealth {
		t.Errorf("the new life has %d", c.health(1))
	}
}

func TestAWallStopsBothWeapons(t *testing.T) {
	west, east := acrossAWall()
	c := newScene(Options{}, west, east)
	c.run(1, Input{Rifle: true})
	c.run(RifleReload)
	c.run(1, Input{Rocket: true})
	launched := c.s.Rockets.Len()
	c.run(5)
	if launched != 1 || c.s.Rockets.Len() != 0 || c.health(1) != FullHealth || !west.Within(east, BurstRadius) {
		t.Errorf("%d of %d rockets fly on, and the hunter %v away has %d", c.s.Rockets.Len(), launched, west.Dist(east), c.health(1))
	}
}

func TestARocketBurstsOnceAndHurtsAllNearItButItsOwner(t *testing.T) {
	c := newScene(Options{}, onStreet(2), onStreet(4), onStreet(5), onStreet(9))
	c.run(1, Input{Rocket: true})
	c.run(rocketFuse + 1)
	for seat, want := range []int16{FullHealth, FullHealth - RocketDamage, FullHealth - RocketDamage, FullHealth} {
		if got := c.health(kernel.Seat(seat)); got != want {
			t.Errorf("seat %d has %d, want %d", seat, got, want)
		}
	}
}

func TestRocketsRunOut(t *testing.T) {
	c := newScene(Options{}, onStreet(2))
	launched := 0
	for range (firstRockets + 2) * RocketReload {
		c.run(1, Input{Rocket: true})
		launched += len(kernel.Events[Launched](c))
	}
	if launched != firstRockets {
		t.Errorf("%d rockets were launched", launched)
	}
}

func TestAPickupGoesToOneWhoNeedsItAndIsReplaced(t *testing.T) {
	c := newScene(Options{}, onStreet(2))
	c.s.Pickups.Add(Pickup{Pos: onStreet(2), Kind: Medkit})
	c.s.Pickups.Add(Pickup{Pos: onStreet(2), Kind: RocketBox})
	c.run(1)
	me := c.s.HunterOf(0)
	if c.s.Pickups.Len() != 1 || me.Rockets != firstRockets+rocketsInABox {
		t.Fatalf("%d pickups are left, and the hunter has %d rockets", c.s.Pickups.Len(), me.Rockets)
	}
	me.Health = FullHealth - 1
	c.run(1)
	if c.s.Pickups.Len() != 0 || me.Health != FullHealth {
		t.Fatalf("%d pickups are left, and the hunter has %d health", c.s.Pickups.Len(), me.Health)
	}
	c.run(restockTicks)
	if c.s.Pickups.Len() != c.s.mostPickups() {
		t.Errorf("there are %d pickups", c.s.Pickups.Len())
	}
}

func TestOnlyANewOwnerLosesTheScore(t *testing.T) {
	c := newScene(Options{}, onStreet(2))
	c.s.Scores[0].Kills = 3
	c.SetPresent(0, false)
	c.run(1)
	if c.s.Hunters.Len() != 0 || c.s.Scores[0].Present {
		t.Fatal("an absent player is still in the arena")
	}
	c.SetPresent(0, true)
	c.run(1)
	c.run(1, Input{Rocket: true})
	if c.s.Scores[0].Kills != 3 || c.s.Rockets.Len() != 1 {
		t.Fatalf("a player who came back has %+v and %d rockets in flight", c.s.Scores[0], c.s.Rockets.Len())
	}
	c.SetFresh(0)
	c.run(1)
	if c.s.Scores[0].Kills != 0 || c.s.Rockets.Len() != 0 || c.s.Hunters.Len() != 1 || c.s.HunterOf(0).Rockets != firstRockets {
		t.Errorf("a new owner has %+v and %d rockets in flight", c.s.Scores[0], c.s.Rockets.Len())
	}
}

func TestTheMatchEndsByTimeOrByKills(t *testing.T) {
	for o, want := range map[Options]kernel.Tick{{Ticks: 30}: 30, {Ticks: 600, Kills: 1}: 2 + 2*RifleReload} {
		c := newScene(o, onStreet(2), onStreet(12))
		c.run(100, Input{Rifle: true})
		wantSeconds := int32((o.Ticks - want + TickRate - 1) / TickRate)
		if !c.Ended() || c.Tick() != want || c.s.SecondsLeft != wantSeconds {
			t.Errorf("%+v: ended is %v before tick %d, with %d seconds left", o, c.Ended(), c.Tick(), c.s.SecondsLeft)
		}
	}
}

func TestBotsFightAndStayOutOfTheWallsInAFullMatch(t *testing.T) {
	sim := testkit.Must(kernel.New(Game, Options{Map: 7}.Match(MaxSeats, 1)))
	bots := newBots(MaxSeats)
	inputs := make([]Input, MaxSeats)
	kills, taken := map[Weapon]int{}, 0
	for range 5 * TickRate {
		for seat, bot := range bots {
			inputs[seat] = bot.Input(sim.State())
		}
		sim.Step(inputs)
		testkit.OK(t, nobodyIsInAWall(sim.State()))
		for _, e := range kernel.Events[Killed](sim) {
			kills[e.Value.Weapon]++
		}
		taken += len(kernel.Events[Took](sim))
	}
	if kills[Rifle] == 0 || kills[Launcher] == 0 || taken == 0 {
		t.Errorf("the kills by weapon are %v, and %d pickups were taken", kills, taken)
	}
}

func newBots(seats int) (bots []*Bot) {
	for seat := range kernel.Seat(seats) {
		bots = append(bots, NewBot(seat, 1))
	}
	return bots
}

func nobodyIsInAWall(s *State) error {
	floor := fixed.Box{Max: fixed.Vec2{X: s.Arena.Side(), Y: s.Arena.Side()}}
	for _, h := range s.Hunters.All() {
		if !floor.Contains(h.Pos) || !s.Arena.fits(h.Pos) {
			return errors.New("a hunter is in a wall, or outside the fence")
		}
	}
	return nil
}

func TestWrongOptionsAreNamed(t *testing.T) {
	for options, want := range map[string]string{
		`{"tick":1}`: `"tick"`, `{"ticks":-1}`: "Ticks is -1", `{"kills":-1}`: "Kills is -1", `{} {}`: "after its closing brace",
	} {
		_, err := kernel.New(Game, kernel.Match{Seats: 2, Options: []byte(options)})
		testkit.WantError(t, err, want)
	}
}
